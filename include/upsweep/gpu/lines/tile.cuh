// Where one tile lies among the items, and where each thread's run lies in the tile.
#pragma once

#include <upsweep/gpu/copy/range.cuh>
#include <upsweep/gpu/lines/plan.hpp>

namespace upsweep::detail {

UPSWEEP_DEVICE unsigned tile_at_index(const tile_plan& plan, index_t index) {
  return static_cast<unsigned>(static_cast<std::uint64_t>(index) /
                               static_cast<unsigned>(plan.tile_items));
}

/// The host's count is for all that the layout might cover.
UPSWEEP_DEVICE unsigned tiles_to_hold(const tile_plan& plan, index_t items) {
  return tile_at_index(plan, items + plan.tile_items - 1);
}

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

}  // namespace upsweep::detail
