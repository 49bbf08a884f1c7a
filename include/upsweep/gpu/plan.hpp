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
  /// The time between the starts of two of the first tiles.
  int stagger_cycles;
  int group_delay_cycles;
  /// No line crosses from one tile into another.
  bool independent;
  bool streaming;
  /// The job is so small that latency is all of its cost.
  bool small;
};

/// The items in the largest tile that fits in `tile_bytes` with an odd number of packs a thread.
constexpr index_t tile_capacity(int tile_bytes, int threads, int pack_items, int item_bytes) {
  const int packs = tile_bytes / (threads * pack_items * item_bytes);
  return index_t{threads} * pack_items * ((greater(packs, 1) - 1) | 1);
}

/// The fewest whole rows that are a multiple of `alignment` bytes, in items.
inline index_t aligned_rows(index_t width, int item_bytes, int alignment) {
  while (width * item_bytes % alignment != 0) width *= 2;
  return width;
}

template <class Shape, bool Many>
tile_plan plan_tiles(const equal_lines<Many>& lines, const tuning& tuned) {
  constexpr index_t sweep_items = Shape::threads * Shape::pack_items;
  const auto packs_to_hold = [](index_t count) { return divide_up(count, sweep_items) | 1; };
  const auto capacity = [](int bytes) {
    return tile_capacity(bytes, Shape::threads, Shape::pack_items, Shape::item_bytes);
  };
  const index_t items = lines.items();
  const index_t full_tile = capacity(tuned.tile_bytes);

  // Having fewer levels to look back through outweighs spreading the work.
  constexpr index_t group_tiles = 1 << tree_level_bits;
  bool independent = items <= full_tile;
  const index_t tiles_wanted = items <= group_tiles * full_tile ? group_tiles : tuned.spread_tiles;
  const index_t wanted =
      independent ? items : greater(divide_up(items, tiles_wanted), capacity(least_tile_bytes));
  index_t tile_items = lesser(sweep_items * packs_to_hold(wanted), full_tile);

  // Tiles of whole rows need no look-back, so they are chosen wherever they still move as vectors.
  constexpr int narrowest = lesser(Shape::input_bytes, Shape::result_bytes);
  for (int alignment = tuned.row_alignment_bytes; Many && !independent && alignment >= vector_bytes;
       alignment /= 2) {
    const index_t bundle = aligned_rows(lines.width, narrowest, alignment);
    independent = bundle <= full_tile;
    if (independent) tile_items = greater(tile_items / bundle, index_t{1}) * bundle;
  }

  tile_plan plan{};
  plan.run_items = static_cast<int>(packs_to_hold(tile_items)) * Shape::pack_items;
  plan.tile_items = static_cast<int>(tile_items);
  plan.independent = independent;
  plan.streaming = items * (Shape::input_bytes + Shape::result_bytes) > tuned.streaming_bytes;
  plan.small = items * Shape::input_bytes <= tuned.small_job_bytes;
  // A reduce keeps memory busy with its loads alone, and the rest would only slow it.
  if (!Shape::has_out) return plan;

  const int tile_input_bytes = plan.tile_items * Shape::input_bytes;
  plan.stagger_cycles = tile_input_bytes / tuned.start_bytes_a_cycle;
  // These two pay once a job reaches a steady state. Reads through an iterator never fill memory.
  if (Shape::copies_input && items * Shape::input_bytes > tuned.streaming_bytes) {
    plan.prefetch_items = tuned.prefetch_bytes / tile_input_bytes * plan.tile_items;
    // Separate results halve the bytes in flight, so stores arrive sooner.
    plan.group_delay_cycles = tuned.group_delay_cycles / (Shape::in_place ? 1 : 2);
  }
  return plan;
}

/// Enough for any plan over `items` items, on any GPU, in a buffer that starts on a cache line.
template <class Accumulator>
std::size_t scratch_budget(index_t items) {
  constexpr int threads = block_threads<Accumulator>;
  constexpr int bytes = sizeof(Accumulator);
  constexpr index_t least_tile =
      tile_capacity(least_tile_bytes, threads, 1, most_item_bytes<Accumulator>);
  constexpr index_t usual_tile =
      tile_capacity(least_tile_bytes, threads, pack_items_for(bytes, bytes), bytes);
  // Padded slots where items take the accumulator's room. Jobs with more tiles use packed slots.
  return greater(tree_layout::padded(divide_up(items, usual_tile), bytes).bytes(),
                 tree_layout::packed(divide_up(items, least_tile), bytes).bytes());
}

template <class Accumulator>
tree_layout plan_tree(index_t items, index_t tiles) {
  const tree_layout padded = tree_layout::padded(tiles, sizeof(Accumulator));
  return padded.bytes() <= scratch_budget<Accumulator>(items)
             ? padded
             : tree_layout::packed(tiles, sizeof(Accumulator));
}

}  // namespace upsweep::detail
