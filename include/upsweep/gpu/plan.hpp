// How a job is cut into tiles, and how much scratch they need.
//
// The cut depends on the layout, the types and the GPU, and never on an address. That is what makes
// results repeat whatever the pointers' alignment.
#pragma once

#include <upsweep/gpu/tile_shape.hpp>
#include <upsweep/gpu/tuning.hpp>
#include <upsweep/grid/tree.hpp>

namespace upsweep::detail {

struct tile_plan {
  int run_items;
  /// At most a run for every thread.
  int tile_items;
  int prefetch_items;
  /// No line crosses from one tile into another.
  bool independent;
  bool streaming;
  int experiment;
};

/// The largest odd number of `pack_bytes` packs a thread that fits in `tile_bytes`, or one.
constexpr int most_packs(int tile_bytes, int threads, int pack_bytes) {
  return (greater(tile_bytes / (threads * pack_bytes), 1) - 1) | 1;
}

template <class Shape, bool Many>
tile_plan plan_tiles(const equal_lines<Many>& lines, const tuning& tuned) {
  constexpr index_t sweep_items = Shape::threads * Shape::pack_items;
  constexpr int pack_bytes = Shape::pack_items * Shape::item_bytes;
  const index_t items = lines.items();
  const index_t full_tile = sweep_items * most_packs(tuned.tile_bytes, Shape::threads, pack_bytes);
  const auto packs_to_hold = [](index_t count) { return divide_up(count, sweep_items) | 1; };

  const bool lone = items * Shape::item_bytes <= tuned.lone_tile_bytes;
  const index_t wanted = lone ? items : divide_up(items, index_t{tuned.spread_tiles});
  index_t tile_items = lesser(sweep_items * packs_to_hold(wanted), full_tile);
  bool independent = items <= tile_items;

  if (Many && !independent) {
    // Whole rows, as many as keep every tile as aligned as the first.
    index_t bundle = lines.width;
    const int narrowest = lesser(Shape::input_bytes, Shape::result_bytes);
    while (bundle <= full_tile && bundle * narrowest % tuned.row_alignment != 0) bundle *= 2;
    if (bundle <= full_tile && !(tuned.experiment & 64)) {
      tile_items = greater(tile_items / bundle, index_t{1}) * bundle;
      independent = true;
    }
  }

  tile_plan plan{};
  plan.run_items = static_cast<int>(packs_to_hold(tile_items)) * Shape::pack_items;
  plan.tile_items = static_cast<int>(tile_items);
  plan.prefetch_items =
      tuned.prefetch_bytes / Shape::input_bytes / plan.tile_items * plan.tile_items;
  plan.independent = independent;
  plan.streaming = items * (Shape::input_bytes + Shape::result_bytes) > tuned.streaming_bytes;
  plan.experiment = tuned.experiment;
  return plan;
}

/// Enough for any plan over `items` items, on any GPU, in a buffer that starts on a cache line.
template <class Accumulator>
std::size_t scratch_budget(index_t items) {
  constexpr int threads = block_threads<Accumulator>;
  constexpr index_t least_full_tile =
      index_t{threads} * most_packs(least_tile_bytes, threads, most_item_bytes<Accumulator>);
  const index_t spread = lesser(divide_up(items, index_t{threads}), index_t{most_spread_tiles});
  const index_t most_tiles = greater(spread, divide_up(items, least_full_tile));
  // Padded slots for the tiles of ordinary jobs; the rare ones with more make do with packed slots.
  const index_t usual_tiles =
      greater(spread, divide_up(items * index_t{sizeof(Accumulator)}, index_t{least_tile_bytes}));
  return greater(tree_layout::packed(most_tiles, sizeof(Accumulator)).bytes(),
                 tree_layout::padded(lesser(usual_tiles, most_tiles), sizeof(Accumulator)).bytes());
}

template <class Accumulator>
tree_layout plan_tree(index_t items, index_t tiles) {
  const tree_layout padded = tree_layout::padded(tiles, sizeof(Accumulator));
  return padded.bytes() <= scratch_budget<Accumulator>(items)
             ? padded
             : tree_layout::packed(tiles, sizeof(Accumulator));
}

}  // namespace upsweep::detail
