// The heads in one thread's run, from a map of the tile's edges.
#pragma once

#include <upsweep/gpu/lines/bit_map.cuh>
#include <upsweep/gpu/lines/tile.cuh>
#include <upsweep/warp/items.cuh>

namespace upsweep::detail {

/// Bit `i` of the map is the edge below item `i`, so in reverse an item's head is the bit above it.
/// See `equal_heads` for the members.
template <bool Reverse>
class mapped_heads {
 public:
  /// The caller says whether the first item is a head, since the map may not know.
  UPSWEEP_DEVICE mapped_heads(bit_map edges, item_range run, bool starts_line)
      : edges_(edges), near_edge_(Reverse ? run.end : run.begin), items_(run.size()) {
    window_ = (from_step(0) & ~1U) | (starts_line ? 1 : 0);
    UPSWEEP_UNROLL(1)
    for (int step = 0; step < items_; step += 32) {
      const unsigned found =
          (step == 0 ? window_ : from_step(step)) & steps_below<unsigned>(items_ - step);
      if (found != 0) last_ = step + simt::highest_bit(found);
    }
  }

  UPSWEEP_DEVICE static bool is_marked(bit_map edges, item_range run) {
    return (edges.from(Reverse ? run.end : run.begin) & 1) != 0;
  }

  UPSWEEP_DEVICE bool any() const { return last_ >= 0; }
  UPSWEEP_DEVICE int last() const { return last_; }
  UPSWEEP_DEVICE bool ends_line() const { return items_ > 0 && (from_step(items_) & 1) != 0; }

  /// The step of the first head, or else the size of the run. Not after `take`.
  UPSWEEP_DEVICE int first() const {
    if (!any()) return items_;
    int step = 0;
    unsigned found = window_;
    while (found == 0) found = from_step(step += 32);
    return step + simt::highest_bit(found & (~found + 1));
  }

  /// Makes the first item a head.
  UPSWEEP_DEVICE void add_first() {
    window_ |= 1;
    last_ = greater(last_, 0);
  }

  UPSWEEP_DEVICE unsigned take(int count) {
    if (step_ + count > window_end_) {
      window_ = from_step(step_);
      window_end_ = step_ + 32;
    }
    const unsigned heads = window_ & steps_below<unsigned>(count);
    window_ = count < 32 ? window_ >> count : 0;
    step_ += count;
    return heads;
  }

 private:
  /// The heads of 32 steps, lowest bit first.
  UPSWEEP_DEVICE unsigned from_step(int step) const {
    if constexpr (Reverse) return simt::reverse_bits(edges_.from(near_edge_ - step - 31));
    return edges_.from(near_edge_ + step);
  }

  bit_map edges_;
  int near_edge_;
  int items_;
  int last_ = -1;
  int step_ = 0;
  unsigned window_;
  int window_end_ = 32;
};

}  // namespace upsweep::detail
