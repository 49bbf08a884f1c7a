// How lines of consecutive items are cut into tiles, and how much scratch they need.
#pragma once

#include <upsweep/gpu/plan.hpp>

namespace upsweep::detail {

struct tile_plan : schedule {
  int run_items;
  /// At most a run for every thread.
  int tile_items;
  int prefetch_items;
  /// How far ahead to prefetch offsets.
  int prefetch_lines;
};

/// A `bit_map` has a bit to spare for the tile's far edge, its skew, and a word on either side.
constexpr int map_bytes(int items) { return items / 8 + 16; }

/// Beside its total, a slot of segments says whether it has a head, and one of keys whether the
/// next tile opens with one. Offsets have a note at each edge of a tile.
template <class Lines>
tree_layout tree_for(index_t tiles, std::size_t total_bytes, bool padded) {
  const std::size_t value_bytes = total_bytes + (has_keys<Lines> ? 8 : is_segmented<Lines> ? 4 : 0);
  tree_layout layout = (padded ? tree_layout::padded : tree_layout::packed)(tiles, value_bytes);
  if (has_offsets<Lines>) layout.note_bytes = (tiles + 1) * 2 * sizeof(index_t);
  return layout;
}

/// Enough for any plan over `items` items, on any GPU, in a buffer that starts on a cache line.
template <class State, class Lines>
std::size_t line_scratch_budget(index_t items) {
  constexpr int bytes = sizeof(widened<State>);
  constexpr index_t usual_tile =
      tile_capacity(least_tile_bytes, block_threads<widened<State>>, pack_items_for(bytes), bytes);
  constexpr index_t least_tile = sure_capacity<State>(most_tile_bytes);
  // A recurrence passes on two values, and a compaction its count.
  constexpr std::size_t largest_total = greater(std::size_t{2} * bytes, sizeof(index_t));
  // Padded slots where items take the accumulator's room. Jobs with more tiles use packed slots.
  return greater(tree_for<Lines>(divide_up(items, usual_tile), bytes, true).bytes(),
                 tree_for<Lines>(divide_up(items, least_tile), largest_total, false).bytes());
}

/// Total is what the tiles pass on.
template <class Shape, class Total = typename Shape::accumulator, class Lines>
tile_plan plan_tiles(const Lines& lines, const tuning& tuned) {
  using state = typename Shape::state;
  constexpr index_t sweep_items = Shape::threads * Shape::pack_items;
  const auto packs_to_hold = [](index_t count) { return divide_up(count, sweep_items) | 1; };
  const index_t least_tile =
      sweep_items * packs_to_hold(sure_capacity<state>(tuned.sure_tile_bytes));
  const auto capacity = [&](int bytes) {
    // Every GPU has room for the map of 4-byte items. Smaller ones make room for the rest.
    if (Shape::has_map && Shape::item_bytes < 4) bytes -= map_bytes(bytes / Shape::item_bytes);
    return greater(tile_capacity(bytes, Shape::threads, Shape::pack_items, Shape::item_bytes),
                   least_tile);
  };
  const auto area = detail::extent(lines);
  const index_t items = area.items();
  const index_t full_tile = capacity(tuned.tile_bytes);

  // Having fewer levels to look back through outweighs spreading the work.
  constexpr index_t group_tiles = 1 << tree_level_bits;
  bool independent = items <= full_tile;
  const int spread = divide_up(tuned.spread_tiles, is_small_job<Shape>(items, tuned) ? 2 : 1);
  const index_t tiles_wanted = items <= group_tiles * full_tile ? group_tiles : spread;
  const index_t wanted =
      independent ? items : greater(divide_up(items, tiles_wanted), capacity(least_tile_bytes));
  index_t tile_items = lesser(sweep_items * packs_to_hold(wanted), full_tile);

  // Tiles of whole rows need no look-back, so they are chosen wherever they still move as vectors.
  constexpr int narrowest =
      lesser(lesser(Shape::input_bytes, Shape::result_bytes),
             Shape::factor_bytes > 0 ? Shape::factor_bytes : Shape::input_bytes);
  for (int alignment = tuned.row_alignment_bytes;
       area.many && !independent && alignment >= vector_bytes; alignment /= 2) {
    const index_t bundle = aligned_rows(area.width, narrowest, alignment);
    independent = bundle <= full_tile;
    if (independent) tile_items = greater(tile_items / bundle, index_t{1}) * bundle;
  }

  tile_plan plan{};
  plan.run_items = static_cast<int>(packs_to_hold(tile_items)) * Shape::pack_items;
  plan.tile_items = static_cast<int>(tile_items);
  plan.independent = independent;
  plan.prefetch_items =
      set_pace<Shape>(plan, items, plan.tile_items, tuned.prefetch_bytes, tuned) * plan.tile_items;
  if (has_offsets<Lines> && plan.streaming) {
    const index_t distances =
        divide_up<index_t>(items * Shape::input_bytes, greater(tuned.prefetch_bytes, 1));
    plan.prefetch_lines = static_cast<int>(
        lesser<index_t>(detail::line_count(lines) / distances, tuned.prefetch_bytes / 8));
  }

  const int room = Shape::threads * plan.run_items;
  plan.tiles = divide_up(items, tile_items);
  plan.tile_bytes = room * Shape::item_bytes + (Shape::has_map ? map_bytes(room) : 0);
  plan.scratch = tree_for<Lines>(plan.tiles, sizeof(Total), true);
  if (plan.scratch.bytes() > line_scratch_budget<state, Lines>(items)) {
    plan.scratch = tree_for<Lines>(plan.tiles, sizeof(Total), false);
  }
  return plan;
}

}  // namespace upsweep::detail
