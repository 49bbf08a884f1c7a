// How a job under `sequential` is shared among blocks. None of this can change a result.
//
// The job is seen as tracks of steps, along which lines follow each other. A track is one column
// through all the slabs, or one long row, or all the items of short or segmented rows. Offsets
// leave out rows of each slab, so with them each slab has tracks of its own.
//
// A block takes a bundle: a strip of neighbouring tracks, and on those the lines that begin within
// one span of steps. It goes through them a tile at a time.
#pragma once

#include <upsweep/gpu/lines/plan.hpp>

namespace upsweep::detail {

/// `tiles` counts its bundles.
struct sequential_plan : schedule {
  /// The size of a full tile.
  int tracks;
  int steps;
  /// From one row to the next in a tile of several, and otherwise 0.
  int row_cells;
  /// Of each of a block's two tiles.
  int room_items;
  int buffer_bytes;
  /// Whether a block asks the L2 cache for the tile after the one that it loads.
  bool prefetches;

  unsigned strips;
  unsigned spans;
  index_t span_steps;
};

/// The items in each of two tiles that share `bytes`.
inline int sequential_room(const job_sizes& job, int bytes) {
  const int for_items = bytes / 2 - job.array_bytes(0) - cache_line_bytes;
  const int fitting = 8 * for_items / (8 * job.item_bytes + (job.has_map ? 1 : 0));
  return max_of(fitting / 16 * 16, block_threads(job.accumulator_bytes) / 2);
}

/// Rows lie side by side where they are many and long. Short ones follow each other, and the lanes
/// share out those in a tile.
inline void shape_sequential_rows(sequential_plan& plan, const job_sizes& job,
                                  const layout_sizes& layout, const tuning& tuned) {
  constexpr int enough_lanes = 8;
  // Whole cache lines of a row, and then a pack of gap that spreads the rows over the banks.
  const int unit = 8 * job.pack_items;
  const int piece = max_of(least_piece_bytes / job.narrowest_bytes, unit) + job.pack_items;
  const int most_rows = clamped(plan.room_items / piece, 1, 32);
  plan.tracks = 1;
  plan.steps = plan.room_items;
  if (layout.is_segmented() || layout.shape.length * enough_lanes <= plan.room_items) return;
  plan.tracks = static_cast<int>(
      min_of<index_t>(divide_up<index_t>(layout.shape.outer, tuned.sequential_blocks), most_rows));
  if (plan.tracks == 1) return;
  plan.steps = (plan.room_items / plan.tracks - job.pack_items) / unit * unit;
  plan.row_cells = plan.steps + job.pack_items;
}

/// A lane takes a column, or several where a tile holds all their steps.
inline void shape_sequential_columns(sequential_plan& plan, const job_sizes& job,
                                     const layout_sizes& layout, index_t track_steps,
                                     const tuning& tuned) {
  const index_t unit = aligned_rows(1, job.narrowest_bytes, sector_bytes);
  const bool counts_lines = !layout.is_segmented() || layout.heads == heads_kind::offsets;
  // Narrow strips waste the memory's time, so columns are spread over half as many blocks as rows.
  const index_t share = divide_up<index_t>(2 * (counts_lines ? layout.totals : layout.items()),
                                           tuned.sequential_blocks);
  const index_t most_columns =
      max_of<index_t>(plan.room_items / track_steps / 32 * 32, min_of(plan.room_items, 32));
  plan.tracks = static_cast<int>(
      min_of(min_of(round_up(max_of<index_t>(share, 1), unit), most_columns), layout.shape.inner));
  plan.steps = plan.room_items / plan.tracks;
  if (plan.steps < track_steps) plan.steps = static_cast<int>(rounded_down(plan.steps, 16));
}

inline sequential_plan plan_sequential(const job_sizes& job, const layout_sizes& layout,
                                       const grouping_table& table, const tuning& tuned) {
  sequential_plan plan{};
  const array_shape& shape = layout.shape;
  plan.independent = true;
  if (layout.items() == 0) return plan;
  // A long segment keeps only one lane of its block busy, so there blocks are smaller and more.
  const int crowding = layout.is_segmented() ? 2 : 1;
  plan.resident_blocks = crowding * tuned.resident_blocks;
  plan.streaming = layout.items() * (job.read_bytes + job.written_bytes) > tuned.streaming_bytes;
  plan.room_items = sequential_room(job, min_of(tuned.tile_bytes, table.tile_bytes) / crowding);

  const bool has_offsets = layout.heads == heads_kind::offsets;
  const index_t slabs = layout.kind == form::columns && has_offsets ? shape.outer : 1;
  index_t track_steps = shape.outer / slabs * shape.length;
  index_t tracks = shape.inner;
  if (layout.kind == form::columns) {
    shape_sequential_columns(plan, job, layout, track_steps, tuned);
  } else {
    shape_sequential_rows(plan, job, layout, tuned);
    if (plan.row_cells > 0) track_steps = shape.length, tracks = shape.outer;
  }
  plan.buffer_bytes =
      round_up<int>(job.array_bytes(plan.room_items) + (job.has_map ? map_bytes(plan.steps) : 0),
                    cache_line_bytes);
  plan.tile_bytes = 2 * plan.buffer_bytes;

  // Bundles of segments differ in length, so there are a few for each resident block.
  constexpr index_t bundles_a_block = 4;
  const index_t strips = divide_up<index_t>(tracks, plan.tracks);
  index_t bundles = bundles_a_block * plan.resident_blocks;
  // Each bundle of flags or keys leaves a note of where its lines begin. If they are numbered, it
  // has a slot of that size too, and a share of the tree above.
  const bool has_notes = layout.is_segmented() && !has_offsets;
  const std::size_t note_bytes = tree_layout::packed(1, sizeof(index_t)).slot_bytes;
  if (has_notes) {
    const std::size_t room = line_scratch_budget(job.state, layout) - cache_line_bytes;
    bundles = min_of(
        bundles, static_cast<index_t>(room / (job.numbers_segments ? 3 * note_bytes : note_bytes)));
  }
  const index_t share = divide_up(track_steps, max_of<index_t>(bundles / (slabs * strips), 1));
  plan.span_steps = round_up(max_of<index_t>(share, plan.steps),
                             layout.is_segmented() ? plan.steps : shape.length);
  const index_t spans = divide_up(track_steps, plan.span_steps);
  plan.strips = static_cast<unsigned>(strips);
  plan.spans = static_cast<unsigned>(spans);
  plan.tiles = slabs * strips * spans;
  // Few blocks cannot keep memory busy with their loads alone.
  plan.prefetches = plan.streaming && plan.tiles < plan.resident_blocks;
  plan.independent = !has_notes || spans == 1;
  if (plan.independent) return plan;
  plan.scratch = tree_layout::packed(job.numbers_segments ? plan.tiles : 0, sizeof(index_t));
  plan.scratch.note_bytes = plan.tiles * note_bytes;
  return plan;
}

}  // namespace upsweep::detail
