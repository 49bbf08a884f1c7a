// How columns are cut into tiles, and how much scratch they need.
//
// A tile is a band of rows by a strip of columns, or several whole slabs where they are small. The
// tiles down one strip of one slab form a chain. Within a tile each column is cut into chunks of
// rows, and a thread takes a chunk, so neighbouring lanes read neighbouring items.
#pragma once

#include <upsweep/gpu/plan.hpp>

namespace upsweep::detail {

struct column_plan : schedule {
  /// The size of a full tile.
  int slabs;
  int rows;
  int columns;
  int chunk_rows;
  /// How many of those columns belong to the next strip. See gpu/copy/strip_store.cuh.
  int overlap;
  /// From one row to the next in shared memory. Where that is more than `columns`, the rows have
  /// the alignment of the input's, and room for the vectors that cover them.
  int row_items;
  int room_items;

  fixed_divisor strips;
  fixed_divisor chains;
  unsigned bands;
  int level_bits;
  int prefetch_tiles;
  /// From a line's slot to that of the next line, and to its own in the next band.
  int slot_words;
  index_t band_words;
};

/// Enough for any plan over these columns, on any GPU, in a buffer that starts on a cache line.
inline std::size_t column_scratch_budget(state_sizes state, const layout_sizes& layout) {
  const int split = bands_in_budget(state);
  const index_t least_rows =
      min_of<index_t>(least_band_rows, guaranteed_capacity(state, most_tile_bytes)) / split;
  const index_t slots = max_of<index_t>(layout.shape.length - 1, 0) / least_rows *
                        layout.shape.outer * layout.shape.inner;
  const std::size_t slot_bytes =
      tree_layout::packed(1, state.most_stretch_bytes).slot_bytes / split +
      tree_layout::packed(1, layout.is_segmented() ? sizeof(bool) : 0).slot_bytes;
  return tree_layout::only_notes(slot_bytes * slots).bytes();
}

/// Chooses how many columns and slabs share a tile, which cannot change a result.
inline void shape_column_tiles(column_plan& plan, const job_sizes& job, const layout_sizes& layout,
                               const strip_sizes& sizes, const tuning& tuned) {
  const array_shape& shape = layout.shape;
  const index_t rows = plan.rows;
  index_t columns = plan.columns;
  index_t slabs = 1;
  if (rows == shape.length) {
    const index_t wanted =
        min_of(max_of(layout.items() / tuned.spread_tiles, sizes.capacity(least_tile_bytes)),
               min_of(sizes.capacity(job.without_line_states(tuned.tile_bytes, rows)), sizes.full));
    const index_t chunks = divide_up<index_t>(rows, plan.chunk_rows);
    const index_t most_lines = chunks == 1 ? wanted : sizes.limits.chunks / chunks;
    if (const index_t lines = min_of(wanted / rows, most_lines); lines < shape.inner) {
      const index_t gap = sizes.most_gap(shape.pitch);
      const index_t step = gap > 0 && !sizes.is_short ? sizes.unit : columns;
      columns = max_of(columns, min_of(wanted / rows - gap, lines) / step * step);
    } else {
      columns = shape.inner;
      const index_t slab = rows * columns;
      const index_t bundle = aligned_rows(slab, job.narrowest_bytes, vector_bytes) / slab;
      // Offsets may leave out rows at either end of each slab.
      if (layout.heads != heads_kind::offsets) {
        slabs = min_of(rounded_down(lines / columns, bundle), shape.outer);
      }
    }
  }
  // The grouping has left no room for the gaps that padding may call for.
  while (shape.pitch % job.granule != 0 && columns > 2 * sizes.unit &&
         sizes.spaced(columns, shape.pitch) * rows > sizes.full) {
    columns -= sizes.unit;
  }
  plan.slabs = static_cast<int>(slabs);
  plan.columns = static_cast<int>(columns);
  plan.row_items = static_cast<int>(sizes.row_items(columns, slabs * rows, shape.pitch));
}

/// The columns that neighbouring strips should both scan. This cannot change a result either.
inline int strip_overlap_for(int columns, const job_sizes& job, const layout_sizes& layout,
                             const strip_sizes& sizes, const tuning& tuned) {
  const bool splits_sectors =
      layout.output_splits_sector || layout.shape.out_pitch % sizes.result_unit != 0;
  const int overlap = divide_up(sector_bytes, job.narrowest_result_bytes);
  const bool suits_width = columns >= tuned.least_overlap_ratio * overlap &&
                           columns < layout.shape.inner &&
                           columns * job.written_bytes <= job.threads * vector_bytes;
  return job.may_overlap && splits_sectors && suits_width ? overlap : 0;
}

inline column_plan plan_columns(const job_sizes& job, const layout_sizes& layout,
                                const grouping_table& table, const tuning& tuned) {
  column_plan plan{};
  const array_shape& shape = layout.shape;
  const index_t items = layout.items();
  plan.independent = true;
  if (items == 0) return plan;
  const column_grouping grouping = group_columns(job, shape.length, shape.inner, table);
  plan.rows = grouping.band_rows;
  plan.chunk_rows = grouping.chunk_rows;
  plan.level_bits = grouping.level_bits;
  plan.columns = grouping.columns;
  const strip_sizes sizes(job, shape.length, shape.inner, table);
  shape_column_tiles(plan, job, layout, sizes, tuned);
  plan.overlap = strip_overlap_for(plan.columns, job, layout, sizes, tuned);

  const index_t strips = divide_up<index_t>(shape.inner, plan.columns - plan.overlap);
  const index_t chains = divide_up<index_t>(shape.outer, plan.slabs) * strips;
  const index_t bands = divide_up<index_t>(shape.length, plan.rows);
  plan.strips = fixed_divisor(strips);
  plan.chains = fixed_divisor(chains);
  plan.bands = static_cast<unsigned>(bands);
  plan.independent = bands == 1;

  const int tile_items = plan.slabs * plan.rows * plan.columns;
  plan.prefetch_tiles = set_pace(plan, job, items, tile_items, tuned.strip_prefetch_bytes, tuned);
  plan.room_items = round_up(plan.slabs * plan.rows * plan.row_items, 32);
  plan.tiles = chains * bands;
  plan.tile_bytes = job.array_bytes(plan.room_items) +
                    (job.has_map ? map_bytes(plan.slabs * plan.rows) : 0) +
                    job.line_bytes * plan.slabs * plan.columns;

  // With no levels below it, every slot is a supergroup's.
  const index_t lines = shape.outer * shape.inner;
  plan.slot_words =
      (plan.level_bits == 0 ? sizes.limits.running_bytes : sizes.limits.total_bytes) / 4;
  const std::size_t packed = lines * 8 * plan.slot_words;
  const std::size_t padded = round_up(packed, cache_line_bytes);
  const bool pads = plan.rows >= rows_to_outweigh(job, padded, lines, table) &&
                    tree_layout::only_notes((bands - 1) * padded).bytes() <=
                        column_scratch_budget(job.state, layout);
  plan.band_words = static_cast<index_t>((pads ? padded : packed) / 8);
  plan.scratch = tree_layout::only_notes((bands - 1) * plan.band_words * 8);
  return plan;
}

}  // namespace upsweep::detail
