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

/// What a tile's slot holds: its total, whether it has a head, and for keys whether the next tile
/// opens with one. Offsets also have a note at each edge of a tile.
inline tree_layout tree_for(const layout_sizes& layout, index_t tiles, int total_bytes,
                            bool padded) {
  constexpr int flag_bytes = sizeof(words_for<bool>);
  const int flags = layout.heads == heads_kind::keys ? 2 : layout.is_segmented() ? 1 : 0;
  tree_layout slots =
      (padded ? tree_layout::padded : tree_layout::packed)(tiles, total_bytes + flags * flag_bytes);
  if (layout.heads == heads_kind::offsets) {
    slots.note_bytes = (tiles + 1) * tree_layout::packed(1, sizeof(index_t)).slot_bytes;
  }
  return slots;
}

/// Enough for any plan over these items, on any GPU, in a buffer that starts on a cache line.
inline std::size_t line_scratch_budget(state_sizes state, const layout_sizes& layout) {
  const index_t items = layout.items();
  const int pack_items = vector_bytes % state.bytes == 0 ? vector_bytes / state.bytes : 1;
  const index_t usual_tile =
      tile_capacity(least_tile_bytes, block_threads(state.bytes), pack_items, state.bytes);
  const index_t most_tiles = divide_up(items, guaranteed_capacity(state, most_tile_bytes));
  // A compaction passes on its count.
  const int largest_total = max_of(state.most_stretch_bytes, int{sizeof(index_t)});
  // Slots are padded where items take the accumulator's room, and in a job with few tiles.
  constexpr index_t few_tiles = 300;
  const index_t padded_tiles = max_of(divide_up(items, usual_tile), min_of(most_tiles, few_tiles));
  return max_of(tree_for(layout, padded_tiles, state.bytes, true).bytes(),
                tree_for(layout, most_tiles, largest_total, false).bytes());
}

/// The sizes that a job's tiles can have: an odd number of packs for each thread.
class tile_sizes {
 public:
  tile_sizes(const job_sizes& job, const tuning& tuned) : job_(job) {
    // Marks about double the work on an item.
    const int effort = job.has_map ? 2 : 1;
    least = to_hold(guaranteed_capacity(job.state, tuned.guaranteed_tile_bytes));
    full = fitting(tuned.tile_bytes);
    single = clamped<index_t>(tuned.single_tile_items / effort, least, full);
    least_chained =
        clamped<index_t>(tuned.least_chained_tile_items / effort, least, fitting(least_tile_bytes));
  }

  index_t to_hold(index_t items) const {
    return capacity_to_hold(items, job_.threads, job_.pack_items);
  }

  /// For cutting `items` into about this many tiles.
  index_t share(index_t items, index_t tiles) const {
    return min_of(to_hold(divide_up(items, tiles)), full);
  }

  index_t least;
  index_t full;
  /// See `tuning`.
  index_t single;
  index_t least_chained;

 private:
  index_t fitting(int tile_bytes) const {
    int bytes = bytes_for_items(job_, tile_bytes);
    // Every GPU has room for the map of 4-byte items, unless large totals have taken it.
    const bool has_room = job_.item_bytes >= 4 && job_.threads == block_threads(1);
    if (job_.has_map && !has_room) bytes -= map_bytes(bytes / job_.item_bytes);
    return max_of(tile_capacity(bytes, job_.threads, job_.pack_items, job_.item_bytes), least);
  }

  const job_sizes& job_;
};

/// The items in a tile of whole rows, which needs no look-back, or 0 if the rows do not suit one.
inline index_t tile_of_rows(const job_sizes& job, index_t width, index_t share,
                            const tile_sizes& sizes, const tuning& tuned) {
  // A large job would rather look back than leave vectors out of line in every tile.
  const int least_alignment = share < sizes.full ? 1 : vector_bytes;
  for (int alignment = tuned.row_alignment_bytes; alignment >= least_alignment; alignment /= 2) {
    const index_t bundle = aligned_rows(width, job.narrowest_bytes, alignment);
    if (bundle <= share) return share / bundle * bundle;
    if (bundle == width && width <= sizes.single) return width;
  }
  return 0;
}

inline tile_plan plan_lines(const job_sizes& job, const layout_sizes& layout, const tuning& tuned) {
  const tile_sizes sizes(job, tuned);
  const index_t items = layout.items();
  const int spread = divide_up(tuned.spread_tiles, is_small_job(job, items, tuned) ? 2 : 1);

  index_t tile_items = 0;
  // With offsets, only the GPU can know how much of each row is scanned.
  if (layout.kind == form::rows && layout.heads != heads_kind::offsets && items > 0) {
    tile_items = tile_of_rows(job, layout.shape.length, sizes.share(items, spread), sizes, tuned);
  }
  if (tile_items == 0 && items <= sizes.single) tile_items = sizes.share(items, 1);
  const bool independent = tile_items > 0;
  if (!independent) {
    // Having fewer levels to look back through outweighs spreading the work.
    constexpr index_t group_tiles = 1 << tree_level_bits;
    const index_t tiles = items <= group_tiles * sizes.single ? group_tiles : spread;
    tile_items = max_of(sizes.share(items, tiles), sizes.share(sizes.least_chained, 1));
  }

  tile_plan plan{};
  plan.run_items = static_cast<int>(sizes.to_hold(tile_items) / job.threads);
  plan.tile_items = static_cast<int>(tile_items);
  plan.independent = independent;
  plan.prefetch_items =
      set_pace(plan, job, items, plan.tile_items, tuned.prefetch_bytes, tuned) * plan.tile_items;
  if (layout.heads == heads_kind::offsets && plan.streaming) {
    const auto distances =
        divide_up<index_t>(items * job.read_bytes, max_of(tuned.prefetch_bytes, 1));
    plan.prefetch_lines =
        static_cast<int>(min_of<index_t>(layout.totals / distances, tuned.prefetch_bytes / 8));
  }
  const int room = job.threads * plan.run_items;
  plan.tiles = divide_up(items, tile_items);
  plan.tile_bytes = job.array_bytes(room) + (job.has_map ? map_bytes(room) : 0);
  if (independent) return plan;
  plan.scratch = tree_for(layout, plan.tiles, job.total_bytes, true);
  if (plan.scratch.bytes() > line_scratch_budget(job.state, layout)) {
    plan.scratch = tree_for(layout, plan.tiles, job.total_bytes, false);
  }
  return plan;
}

}  // namespace upsweep::detail
