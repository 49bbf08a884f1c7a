// Where one tile lies among the items, and where each thread's run lies in the tile.
#pragma once

#include <upsweep/gpu/plan.hpp>
#include <upsweep/warp/scan.cuh>

namespace upsweep::detail {

UPSWEEP_DEVICE int lane_index() { return simt::thread_index() & (warp_lanes - 1); }
UPSWEEP_DEVICE int warp_index() { return simt::thread_index() >> 5; }

/// Items of a tile, counted in memory order from its lowest.
struct item_range {
  int begin;
  int end;

  UPSWEEP_DEVICE int size() const { return end - begin; }
};

/// Tiles and runs are cut from the low end in both directions, so that they stay aligned. Tile
/// numbers and thread indices follow the scan, so under `Reverse` the ragged ones come first.
template <bool Reverse>
class tile_view {
 public:
  UPSWEEP_DEVICE tile_view(const tile_plan& plan, index_t all_items, unsigned tiles, unsigned tile)
      : first_index(index_t{Reverse ? tiles - 1 - tile : tile} * plan.tile_items),
        items(static_cast<int>(lesser(all_items - first_index, index_t{plan.tile_items}))),
        first_position(Reverse ? all_items - first_index - items : first_index),
        runs(static_cast<int>(divide_up<unsigned>(items, plan.run_items))),
        run_items_(plan.run_items) {}

  UPSWEEP_DEVICE item_range thread_items() const { return items_of(simt::thread_index(), 1); }

  UPSWEEP_DEVICE item_range warp_items() const {
    return items_of(warp_index() * warp_lanes, warp_lanes);
  }

  /// The position of the range's first item in scan order.
  UPSWEEP_DEVICE index_t position_of(item_range range) const {
    return first_position + (Reverse ? items - range.end : range.begin);
  }

  UPSWEEP_DEVICE int item_at(index_t position) const {
    const auto step = static_cast<int>(position - first_position);
    return Reverse ? items - 1 - step : step;
  }

  const index_t first_index;
  const int items;
  const index_t first_position;
  const int runs;

 private:
  UPSWEEP_DEVICE item_range items_of(int first_thread, int threads) const {
    const int first_run = Reverse ? runs - first_thread - threads : first_thread;
    const auto edge = [&](int run) { return lesser(greater(run, 0) * run_items_, items); };
    return {edge(first_run), edge(first_run + threads)};
  }

  int run_items_;
};

/// The heads in one thread's run. Steps count the run's items in scan order.
template <bool Many>
class run_heads {
 public:
  UPSWEEP_DEVICE run_heads(const equal_lines<Many>& lines, index_t position, int items)
      : first_rank_(lines.lines_before(position)), items_(items) {
    // Distances beyond the run are all alike, and cutting them keeps the arithmetic in 32 bits.
    const auto cut = [&](index_t steps) {
      return static_cast<int>(lesser<index_t>(steps, items + 1));
    };
    const index_t column = position - first_rank_ * lines.width;
    period_ = cut(lines.width);
    first_ = column == 0 ? 0 : cut(lines.width - column);
    later_heads_ = Many && any() ? static_cast<int>(static_cast<unsigned>(items - 1 - first_) /
                                                    static_cast<unsigned>(period_))
                                 : 0;
    until_next_ = first_;
  }

  UPSWEEP_DEVICE bool any() const { return first_ < items_; }

  /// The step of the last head, if there is any.
  UPSWEEP_DEVICE int last() const { return first_ + later_heads_ * period_; }

  /// Whether the run's last item is the last of its line.
  UPSWEEP_DEVICE bool ends_line() const {
    return items_ > 0 && items_ == (any() ? last() + period_ : first_);
  }

  /// The ranks in scan order of the lines that hold the run's first and last items.
  UPSWEEP_DEVICE index_t first_rank() const { return first_rank_; }
  UPSWEEP_DEVICE index_t last_rank() const {
    return first_rank_ + later_heads_ + (any() && first_ > 0 ? 1 : 0);
  }

  /// Whether the next item is a head. Called once an item.
  UPSWEEP_DEVICE bool take() {
    const bool is_head = until_next_ == 0;
    until_next_ = (is_head ? period_ : until_next_) - 1;
    return is_head;
  }

 private:
  index_t first_rank_;
  int items_;
  int period_;
  int first_;
  int later_heads_;
  int until_next_;
};

}  // namespace upsweep::detail
