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
  /// With offsets, the line states that each run has room for.
  int states_a_run;

  // The rest is for rows that are each cut alone.

  /// How many threads share each of a tile's rows, and their runs. The runs above then only say
  /// what each warp moves. It is 0 where a tile has one row, or a thread has whole ones.
  int row_lanes;
  int row_run_items;
  /// What is cut into tiles: one row, or all of them where a tile has whole ones.
  index_t span_items;
  fixed_divisor tiles_a_span;
};

/// What a tile's slot holds: its total, whether it has a head, and for keys whether the next tile
/// opens with one. Then comes its count of heads, if segments are to be numbered. Offsets also have
/// a note at each edge of a tile.
inline tree_layout tree_for(const layout_sizes& layout, index_t tiles, int total_bytes,
                            bool numbers_segments, bool padded) {
  constexpr int flag_bytes = sizeof(words_for<bool>);
  const int flags = layout.heads == heads_kind::keys ? 2 : layout.is_segmented() ? 1 : 0;
  const int count_bytes = numbers_segments ? sizeof(index_t) : 0;
  tree_layout slots = (padded ? tree_layout::padded : tree_layout::packed)(
      tiles, total_bytes + flags * flag_bytes + count_bytes);
  if (layout.heads == heads_kind::offsets) {
    slots.note_bytes = (tiles + 1) * tree_layout::packed(1, sizeof(index_t)).slot_bytes;
  }
  return slots;
}

/// Enough for any plan over these items, on any GPU, in a buffer that starts on a cache line.
inline std::size_t line_scratch_budget(state_sizes state, const layout_sizes& layout) {
  const index_t items = layout.items();
  const int pack_items = most_pack_items(state.bytes);
  const index_t usual_tile =
      tile_capacity(least_tile_bytes, block_threads(state.bytes), pack_items, state.bytes);
  const index_t most_tiles = divide_up(items, guaranteed_capacity(state, most_tile_bytes));
  // A compaction passes on its count.
  const int largest_total = max_of(state.most_stretch_bytes, int{sizeof(index_t)});
  // Slots are padded where items take the accumulator's room, and in a job with few tiles.
  constexpr index_t few_tiles = 300;
  const index_t padded_tiles = max_of(divide_up(items, usual_tile), min_of(most_tiles, few_tiles));
  const bool may_number =
      layout.kind == form::line && layout.is_segmented() && layout.heads != heads_kind::offsets;
  return max_of(tree_for(layout, padded_tiles, state.bytes, may_number, true).bytes(),
                tree_for(layout, most_tiles, largest_total, may_number, false).bytes());
}

/// The run of a thread that takes whole rows, of about `wanted` items. It is made of whole packs,
/// and an odd number of them, where the width allows.
inline int run_of_rows(int width, int wanted, int pack_items) {
  const auto bundle = static_cast<int>(aligned_rows(width, 1, pack_items));
  if (bundle > wanted) return max_of(wanted / width, 1) * width;
  return bundle * (bundle / pack_items % 2 != 0 ? odd_count(wanted / bundle) : wanted / bundle);
}

/// Cuts a line or each row as its grouping says. Only the number of rows in a tile is left open.
inline void cut_each_row(tile_plan& plan, const job_sizes& job, const layout_sizes& layout,
                         const line_grouping& grouping, const tile_sizes& sizes) {
  const index_t length = layout.shape.length;
  plan.run_items = grouping.run_items;
  plan.tile_items = job.threads * grouping.run_items;
  plan.independent = length <= plan.tile_items;
  if (layout.kind != form::rows || !plan.independent) return;
  const index_t share = sizes.spread_rows(layout.items(), length);
  if (grouping.lanes == 1) {
    plan.run_items =
        run_of_rows(grouping.run_items, static_cast<int>(share / job.threads), job.pack_items);
    plan.tile_items = job.threads * plan.run_items;
    return;
  }
  // With fewer rows than this, some threads would have none.
  const index_t for_all_threads = min_of(job.threads / grouping.lanes * length, sizes.full);
  const int eighths = job.waits_to_write ? shared_rows_tile_eighths : 8;
  const index_t room = min_of(share, max_of(sizes.full * eighths / 8, for_all_threads));
  plan.tile_items = static_cast<int>(max_of(tile_of_rows(job, length, room, 1, sizes), length));
  if (plan.tile_items == length) return;
  plan.row_lanes = grouping.lanes;
  plan.row_run_items = grouping.run_items;
  plan.run_items = static_cast<int>(sizes.to_hold(plan.tile_items) / job.threads);
}

/// The length of the lines that a tile should have states for. That of segments is a guess.
inline index_t staged_line_length(const layout_sizes& layout) {
  if (!layout.is_segmented()) return max_of<index_t>(layout.shape.length, 1);
  return max_of<index_t>(
      layout.shape.length / max_of<index_t>(layout.segments, 1) / segment_crowding, 1);
}

inline tile_plan plan_lines(const job_sizes& job, const layout_sizes& layout,
                            const grouping_table& table, const tuning& tuned) {
  const index_t line_length = staged_line_length(layout);
  const int spare_states = layout.is_segmented() ? spare_states_a_run : 0;
  const auto sizes_within = [&](int bytes) {
    if (job.cuts_as_without_totals && layout.is_segmented()) return tile_sizes(job, table, bytes);
    bytes -= spare_states * job.threads * job.line_bytes;
    return tile_sizes(job, table, job.without_line_states(bytes, line_length));
  };
  const tile_sizes tuned_sizes = sizes_within(tuned.tile_bytes);
  const index_t items = layout.items();
  const bool cuts_each_row = !job.is_exact && !layout.is_segmented();
  tile_plan plan{};
  if (cuts_each_row) {
    cut_each_row(plan, job, layout, group_line(job, layout.shape.length, table), tuned_sizes);
  } else {
    const segment_grouping grouping =
        group_segments(job, layout, job.is_exact ? tuned_sizes : sizes_within(most_tile_bytes));
    plan.tile_items = grouping.tile_items;
    plan.run_items = static_cast<int>(tuned_sizes.to_hold(plan.tile_items) / job.threads);
    plan.independent = grouping.independent;
  }
  const bool chains_each_row = cuts_each_row && layout.kind == form::rows && !plan.independent;
  const index_t spans = chains_each_row ? layout.shape.outer : 1;
  plan.span_items = chains_each_row ? layout.shape.length : items;
  const index_t tiles_a_span = divide_up<index_t>(plan.span_items, plan.tile_items);
  plan.tiles_a_span = fixed_divisor(max_of<index_t>(tiles_a_span, 1));
  plan.tiles = spans * tiles_a_span;

  plan.prefetch_items =
      set_pace(plan, job, items, plan.tile_items, tuned.prefetch_bytes, tuned) * plan.tile_items;
  if (layout.heads == heads_kind::offsets && plan.streaming) {
    const auto distances =
        divide_up<index_t>(items * job.read_bytes, max_of(tuned.prefetch_bytes, 1));
    plan.prefetch_lines =
        static_cast<int>(min_of<index_t>(layout.totals / distances, tuned.prefetch_bytes / 8));
  }
  const int room = job.threads * plan.run_items;
  plan.tile_bytes = job.array_bytes(room) + (job.has_map ? map_bytes(room) : 0);
  if (job.line_bytes > 0 && layout.is_segmented()) {
    const int wanted =
        min_of(static_cast<int>(plan.run_items / line_length) + spare_states, plan.run_items);
    const int left = max_of(most_bytes_with_states - plan.tile_bytes, 0);
    plan.states_a_run =
        job.cuts_as_without_totals ? min_of(wanted, left / (job.threads * job.line_bytes)) : wanted;
    plan.tile_bytes += plan.states_a_run * job.threads * job.line_bytes;
  } else {
    plan.tile_bytes += static_cast<int>(plan.tile_items / line_length + 2) * job.line_bytes;
  }
  if (plan.independent) return plan;
  const auto lay_out_scratch = [&](bool padded) {
    // Nothing reads the last tile of a row, and `scratch_bytes` has no room for its slot.
    plan.scratch = tree_for(layout, tiles_a_span - (chains_each_row ? 1 : 0), job.total_bytes,
                            job.numbers_segments, padded);
    plan.scratch.lines = static_cast<std::size_t>(spans);
  };
  lay_out_scratch(true);
  if (plan.scratch.bytes() > line_scratch_budget(job.state, layout)) lay_out_scratch(false);
  return plan;
}

}  // namespace upsweep::detail
