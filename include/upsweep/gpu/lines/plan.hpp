// How lines of consecutive items are cut into tiles, and how much scratch they need.
#pragma once

#include <upsweep/gpu/offset_reports.cuh>
#include <upsweep/gpu/plan.hpp>

namespace upsweep::detail {

struct tile_plan : schedule {
  int run_items;
  /// At most a run for every thread.
  int tile_items;
  int prefetch_items;
  /// How far ahead to prefetch offsets.
  int prefetch_lines;
  /// The launcher sets it.
  report_address bad_offsets;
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
  // A compaction passes on its count.
  constexpr std::size_t largest_total = greater(most_stretch_bytes<State>, sizeof(index_t));
  // Slots are padded where items take the accumulator's room, and in a job with few tiles.
  constexpr index_t few_tiles = 300;
  const index_t padded_tiles = greater(divide_up(items, usual_tile),
                                       lesser<index_t>(divide_up(items, least_tile), few_tiles));
  return greater(tree_for<Lines>(padded_tiles, bytes, true).bytes(),
                 tree_for<Lines>(divide_up(items, least_tile), largest_total, false).bytes());
}

/// The sizes that a job's tiles can have: an odd number of packs for each thread.
template <class Shape>
struct tile_sizes {
  static constexpr index_t sweep_items = Shape::threads * Shape::pack_items;
  /// Marks about double the work on an item.
  static constexpr int effort = Shape::has_map ? 2 : 1;

  explicit tile_sizes(const tuning& tuned)
      : least(to_hold(sure_capacity<typename Shape::state>(tuned.sure_tile_bytes))),
        full(fitting(tuned.tile_bytes)),
        lone(clamped<index_t>(tuned.lone_tile_items / effort, least, full)),
        brief(clamped<index_t>(tuned.brief_tile_items / effort, least, fitting(least_tile_bytes))) {
  }

  static index_t to_hold(index_t items) {
    return sweep_items * (divide_up(items, sweep_items) | 1);
  }

  index_t fitting(int bytes) const {
    // Every GPU has room for the map of 4-byte items. Smaller ones make room for the rest.
    if (Shape::has_map && Shape::item_bytes < 4) bytes -= map_bytes(bytes / Shape::item_bytes);
    return greater(tile_capacity(bytes, Shape::threads, Shape::pack_items, Shape::item_bytes),
                   least);
  }

  /// For cutting `items` into about this many tiles.
  index_t share(index_t items, index_t tiles) const {
    return lesser(to_hold(divide_up(items, tiles)), full);
  }

  index_t least;
  index_t full;
  /// See `tuning`.
  index_t lone;
  index_t brief;
};

/// The items in a tile of whole rows, which needs no look-back, or 0 if the rows do not suit one.
template <class Shape>
index_t tile_of_rows(index_t width, index_t share, const tile_sizes<Shape>& sizes,
                     const tuning& tuned) {
  // A large job would rather look back than leave vectors out of line in every tile.
  const int least_alignment = share < sizes.full ? 1 : vector_bytes;
  for (int alignment = tuned.row_alignment_bytes; alignment >= least_alignment; alignment /= 2) {
    const index_t bundle = aligned_rows(width, Shape::narrowest_bytes, alignment);
    if (bundle <= share) return share / bundle * bundle;
    if (bundle == width && width <= sizes.lone) return width;
  }
  return 0;
}

/// Total is what the tiles pass on.
template <class Shape, class Total = typename Shape::stretch, class Lines>
tile_plan plan_tiles(const Lines& lines, const tuning& tuned) {
  using state = typename Shape::state;
  const tile_sizes<Shape> sizes(tuned);
  const auto area = detail::extent(lines);
  const index_t items = area.items();
  const int spread = divide_up(tuned.spread_tiles, is_small_job<Shape>(items, tuned) ? 2 : 1);

  index_t tile_items = 0;
  if (area.many && items > 0) {
    tile_items = tile_of_rows(area.width, sizes.share(items, spread), sizes, tuned);
  }
  if (tile_items == 0 && items <= sizes.lone) tile_items = sizes.share(items, 1);
  const bool independent = tile_items > 0;
  if (!independent) {
    // Having fewer levels to look back through outweighs spreading the work.
    constexpr index_t group_tiles = 1 << tree_level_bits;
    const index_t tiles = items <= group_tiles * sizes.lone ? group_tiles : spread;
    tile_items = greater(sizes.share(items, tiles), sizes.share(sizes.brief, 1));
  }

  tile_plan plan{};
  plan.run_items = static_cast<int>(sizes.to_hold(tile_items) / Shape::threads);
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
  plan.tile_bytes = Shape::array_bytes(room) + (Shape::has_map ? map_bytes(room) : 0);
  plan.scratch = tree_for<Lines>(plan.tiles, sizeof(Total), true);
  if (plan.scratch.bytes() > line_scratch_budget<state, Lines>(items)) {
    plan.scratch = tree_for<Lines>(plan.tiles, sizeof(Total), false);
  }
  return plan;
}

}  // namespace upsweep::detail
