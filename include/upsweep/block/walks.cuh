// Each layout as one sequence of items in scan order, which a block walks in runs.
//
// A position counts the items in that order, and an ordinal counts the lines. Every walk has
// `items`, `mark`, `input` and `output`. Where lines are numbered it also has `lines`, `number`,
// `next_ordinal` and `is_empty`.
#pragma once

#include <upsweep/warp/items.cuh>

namespace upsweep::detail {

/// Where lines begin in one run.
template <int Run>
struct run_marks {
  /// Bit `i` says whether a line begins `i` items into the run. Where lines are numbered, the bit
  /// after the run's last item says whether that ends one. Higher bits mean nothing.
  step_mask<Run> edges = 0;
  /// The line of the run's first item.
  index_t ordinal = 0;
};

/// An offset that moves from item to item.
struct cursor {
  UPSWEEP_DEVICE void advance(bool to_next_line) { offset += to_next_line ? jump : stride; }

  index_t offset;
  index_t stride;
  index_t jump;
};

/// Where item `k` of line `l` lies: at `first + l * line_stride + k * item_stride`.
struct strides {
  index_t first;
  index_t line_stride;
  index_t item_stride;

  UPSWEEP_DEVICE strides in_scan_order(bool reverse, index_t lines, index_t length) const {
    if (!reverse) return *this;
    return {first + (lines - 1) * line_stride + (length - 1) * item_stride, -line_stride,
            -item_stride};
  }
};

/// Rows or columns. Without `Many` it is one line. Lines are numbered from `first_number`.
template <bool Reverse, bool Many>
class strided_walk {
 public:
  UPSWEEP_DEVICE strided_walk(index_t line_count, index_t length, strides in, strides out,
                              index_t first_number = 0)
      : lines(line_count),
        items(line_count * length),
        length_(length),
        in_(in.in_scan_order(Reverse, line_count, length)),
        out_(out.in_scan_order(Reverse, line_count, length)),
        first_number_(first_number) {}

  template <int Run>
  UPSWEEP_DEVICE run_marks<Run> mark(index_t position, const run_marks<Run>& /*earlier*/) const {
    const index_t ordinal = Many ? static_cast<std::uint64_t>(position) / length_ : 0;
    const index_t done = position - ordinal * length_;
    step_mask<Run> edges = done == 0 ? 1 : 0;
    if constexpr (Many) {
      const int period = count_below(length_, 0, Run + 1);
      UPSWEEP_UNROLL(1)
      for (int i = count_below(length_, done, Run + 1); i <= Run; i += period) {
        edges |= step_mask<Run>{1} << i;
      }
    }
    return {edges, ordinal};
  }

  UPSWEEP_DEVICE cursor input(index_t position, index_t ordinal) const {
    return at(in_, position, ordinal);
  }
  UPSWEEP_DEVICE cursor output(index_t position, index_t ordinal) const {
    return at(out_, position, ordinal);
  }

  UPSWEEP_DEVICE index_t number(index_t ordinal) const {
    return first_number_ + (Reverse ? lines - 1 - ordinal : ordinal);
  }
  UPSWEEP_DEVICE index_t next_ordinal(index_t ordinal, index_t /*position*/) const {
    return ordinal + 1;
  }
  UPSWEEP_DEVICE bool is_empty(index_t /*ordinal*/) const { return length_ == 0; }

  const index_t lines;
  const index_t items;

 private:
  UPSWEEP_DEVICE cursor at(const strides& array, index_t position, index_t ordinal) const {
    // With no jump, every offset in a run is a constant distance from the first.
    const index_t jump =
        Many ? array.line_stride - (length_ - 1) * array.item_stride : array.item_stride;
    return {array.first + ordinal * array.line_stride +
                (position - ordinal * length_) * array.item_stride,
            array.item_stride, jump};
  }

  index_t length_;
  strides in_;
  strides out_;
  index_t first_number_;
};

}  // namespace upsweep::detail
