// The walks of layouts that divide consecutive items into segments: by flags, keys or offsets.
#pragma once

#include <upsweep/block/flags.cuh>
#include <upsweep/block/walks.cuh>

namespace upsweep::detail {

/// Consecutive items from index `first`, which the segmented walks divide.
template <bool Reverse>
struct dense_walk {
  UPSWEEP_DEVICE cursor input(index_t position, index_t /*ordinal*/) const {
    constexpr index_t stride = Reverse ? -1 : 1;
    return {first + (Reverse ? items - 1 - position : position), stride, stride};
  }
  UPSWEEP_DEVICE cursor output(index_t position, index_t ordinal) const {
    return input(position, ordinal);
  }

  index_t first;
  index_t items;
};

template <bool Reverse, class Flags>
struct flag_walk : dense_walk<Reverse> {
  /// For the whole block.
  template <int Run>
  UPSWEEP_DEVICE run_marks<Run> mark(index_t position, const run_marks<Run>& /*earlier*/) {
    // In reverse, an item is a head if the one above it has a flag.
    const index_t lowest = this->first + (Reverse ? this->items - position - (Run - 1) : position);
    const step_mask<Run> found = read<Run>(lowest);
    const step_mask<Run> edges =
        Reverse ? simt::reverse_bits(found) >> (mask_bits<step_mask<Run>> - Run) : found;
    return {edges | (position == 0 ? 1 : 0)};
  }

  template <int Run>
  UPSWEEP_DEVICE step_mask<Run> read(index_t lowest) {
    if constexpr (are_bytes<Flags>) {
      const lane_group<> lanes(thread);
      const int runs_below = Reverse ? warp_lanes - 1 - lanes.rank() : lanes.rank();
      if ((thread | (warp_lanes - 1)) < threads) {
        return detail::read_flags_together<Run>(lanes, flags, this->first + this->items,
                                                lowest - runs_below * Run, lowest);
      }
    }
    return detail::read_flags<Run>(flags, this->first + this->items, lowest);
  }

  Flags flags;
  int thread;
  int threads;
};

template <bool Reverse, class Heads>
struct key_walk : dense_walk<Reverse> {
  /// The output may be the keys, and by the next round the key before it is gone. So a thread marks
  /// its next run's first item a round ahead, and keeps that in bit `Run`.
  template <int Run>
  UPSWEEP_DEVICE run_marks<Run> mark(index_t position, const run_marks<Run>& earlier) {
    const int count = count_below(this->items, position, Run);
    if (count == 0) return {};
    const index_t round_items = threads * Run;
    step_mask<Run> edges = earlier.edges >> Run;
    if (position < round_items) edges = position == 0 || is_head(position) ? 1 : 0;
    if (position + round_items < this->items && is_head(position + round_items)) {
      edges |= step_mask<Run>{1} << Run;
    }
    UPSWEEP_UNROLL(Run)
    for (int i = 1; i < Run; ++i) {
      if (i < count && is_head(position + i)) edges |= step_mask<Run>{1} << i;
    }
    return {edges};
  }

  UPSWEEP_DEVICE bool is_head(index_t position) {
    return device::starts_segment(heads,
                                  this->first + (Reverse ? this->items - position : position));
  }

  Heads heads;
  int threads;
};

/// With offsets that descend or leave [0, n], it still ends and stays inside its arrays.
template <bool Reverse, class Offsets>
class offset_walk : public dense_walk<Reverse> {
 public:
  UPSWEEP_DEVICE offset_walk(offset_heads<Offsets> heads, index_t length)
      : lines(heads.segments), offsets_(heads.offsets) {
    const step_range covered = device::covered_steps(heads, length);
    this->first = covered.first;
    this->items = covered.count;
  }

  template <int Run>
  UPSWEEP_DEVICE run_marks<Run> mark(index_t position, const run_marks<Run>& earlier) {
    if (position >= this->items) return earlier;
    run_marks<Run> marks{0, search(earlier.ordinal, position)};
    if (position == 0 || start(marks.ordinal) == position) marks.edges = 1;
    index_t reached = position;
    UPSWEEP_UNROLL(1)
    for (index_t ordinal = marks.ordinal;; ordinal = next_ordinal(ordinal, reached)) {
      const index_t end = start(ordinal + 1);
      if (end <= reached || end > position + Run) return marks;
      marks.edges |= step_mask<Run>{1} << (end - position);
      reached = end;
    }
  }

  UPSWEEP_DEVICE index_t number(index_t ordinal) const {
    return Reverse ? lines - 1 - ordinal : ordinal;
  }
  UPSWEEP_DEVICE index_t next_ordinal(index_t ordinal, index_t position) {
    return search(min_of(ordinal + 1, lines - 1), position);
  }
  UPSWEEP_DEVICE bool is_empty(index_t ordinal) {
    return this->items == 0 || start(ordinal) == start(ordinal + 1);
  }

  /// The position at which a line begins.
  UPSWEEP_DEVICE index_t start(index_t ordinal) {
    const index_t end = this->first + this->items;
    const index_t edge = clamped(offset(Reverse ? lines - ordinal : ordinal), this->first, end);
    return Reverse ? end - edge : edge - this->first;
  }

  /// The line that holds `position`, which is not before line `low`. The stride doubles and then
  /// halves, so the cost grows with the logarithm of the distance.
  UPSWEEP_DEVICE index_t search(index_t low, index_t position) {
    bool doubles = true;
    UPSWEEP_UNROLL(1)
    for (index_t stride = 1; stride > 0; stride = doubles ? stride * 2 : stride / 2) {
      if (low + stride < lines && start(low + stride) <= position) {
        low += stride;
      } else {
        doubles = false;
      }
    }
    return low;
  }

  const index_t lines;

 private:
  UPSWEEP_DEVICE index_t offset(index_t number) {
    return static_cast<index_t>(device::read(offsets_, number));
  }

  Offsets offsets_;
};

/// One of those walks, along one line of a matrix or an axis.
template <class Walk>
struct placed_walk : Walk {
  UPSWEEP_DEVICE cursor input(index_t position, index_t ordinal) const {
    return at(in, position, ordinal);
  }

  UPSWEEP_DEVICE cursor output(index_t position, index_t ordinal) const {
    return at(out, position, ordinal);
  }

  UPSWEEP_DEVICE index_t number(index_t ordinal) const {
    return first_number + Walk::number(ordinal) * number_stride;
  }

  UPSWEEP_DEVICE cursor at(const strides& array, index_t position, index_t ordinal) const {
    const cursor dense = Walk::input(position, ordinal);
    const index_t stride = dense.stride * array.item_stride;
    return {array.first + dense.offset * array.item_stride, stride, stride};
  }

  strides in;
  strides out;
  index_t first_number;
  index_t number_stride;
};

}  // namespace upsweep::detail
