// How a GPU groups the operands of a line. Nothing here sees the model of GPU, a pitch, an address
// or the number of rows or slabs, so none of those can change a result. tests/support/
// grouping_model.hpp is the same grouping as a serial program.
//
// A line is cut into runs and tiles from its lowest item, at the sizes that `group_line` gives.
//
//   1. Each run is folded in order.
//   2. The runs' totals are scanned in each 32 lanes, and then the warps' totals in each tile.
//   3. The tiles' totals are scanned in each group of 32, and the groups' in each 32 of those.
//      Beyond that, a running value passes from one to the next.
//
// Those scans are Sklansky's network, and a run goes on from what they come to. A sum of reals
// instead folds each level left to right, with the lanes as four parts of eight, and adds each
// level to a run's own results from the inside out.
//
// A column is cut into chunks and bands at the sizes that `group_columns` gives. Its chunks, the
// bands of a group, and those groups are each folded left to right, but for the chunks of a product
// or recurrence that keeps range, which are joined by doubling.
//
// Segments of a line or of rows are cut where they lie, by `group_segments`. An exact job may be
// cut anywhere, and the planners make use of that.
#pragma once

#include <upsweep/core/words.hpp>
#include <upsweep/gpu/sizes.hpp>
#include <upsweep/grid/tree.hpp>

namespace upsweep::detail {

/// The same on every GPU. Tests lower these, to reach every level with few items.
struct grouping_table {
  /// Shared memory for a full tile. `scratch_bytes` relies on this and on the next.
  int tile_bytes = most_tile_bytes;
  int least_band_rows = detail::least_band_rows;
  /// A line too short for this many full tiles is cut into smaller ones, and one of up to
  /// `short_line_bytes` into half as many.
  int spread_tiles = 264;
  int short_line_bytes = 5 << 20;
  /// A short line's time is that of one tile, so its tiles are counted in items. Up to this many
  /// are better in one tile than in several that look back.
  int single_tile_items = 11000;
  /// Where there is a look-back, tiles have at least this many.
  int least_chained_tile_items = 1700;
  /// The same for a line that may be one of many rows, whose tiles must keep memory busy.
  int least_row_tile_items = 5600;
  /// The packs in a run of a line that leaves some threads to other rows. Shorter runs end sooner,
  /// and longer ones have fewer totals to scan.
  int run_packs = 9;
  /// Columns are cut into strips of 1, 2 or 4 times this width.
  int strip_bytes = 128;
  /// Tiles of columns that are claimed in the time that a running value takes to be passed on.
  int supergroup_tiles = 256;
};

/// A `bit_map` has a bit to spare for the tile's far edge, its skew, and a word on either side.
constexpr int map_bytes(int items) { return items / 8 + 16; }

/// What is left for items in a tile of `bytes`, once each array has its slack.
constexpr int bytes_for_items(const job_sizes& job, int bytes) {
  return bytes - max_of(job.arrays - usual_arrays, 0) * array_slack_bytes;
}

/// The fewest whole rows that are a multiple of `alignment` bytes, in items.
inline index_t aligned_rows(index_t width, int item_bytes, int alignment) {
  while (width * item_bytes % alignment != 0) width *= 2;
  return width;
}

// Lines.

/// The sizes that a job's tiles can have within `tile_bytes`: an odd number of packs for each
/// thread.
class tile_sizes {
 public:
  tile_sizes(const job_sizes& job, const grouping_table& table, int tile_bytes = most_tile_bytes)
      : job_(job), table_(table) {
    // Marks about double the work on an item.
    const int effort = job.has_map ? 2 : 1;
    least = to_hold(guaranteed_capacity(job.state, table.tile_bytes));
    full = fitting(tile_bytes);
    single = clamped<index_t>(table.single_tile_items / effort, least, full);
    least_chained =
        clamped<index_t>(table.least_chained_tile_items / effort, least, fitting(least_tile_bytes));
  }

  index_t to_hold(index_t items) const {
    return capacity_to_hold(items, job_.threads, job_.pack_items);
  }

  /// For cutting `items` into about this many tiles.
  index_t share(index_t items, index_t tiles) const {
    return min_of(to_hold(divide_up(items, tiles)), full);
  }

  /// For spreading `items` over a GPU.
  index_t spread(index_t items) const {
    const bool is_short = items * job_.read_bytes <= table_.short_line_bytes;
    return share(items, divide_up(table_.spread_tiles, is_short ? 2 : 1));
  }

  /// The same for whole rows. Nothing looks back, so they can afford more tiles.
  index_t spread_rows(index_t items, index_t width) const {
    return clamped(width, share(items, index_t{2} * table_.spread_tiles), spread(items));
  }

  /// For `items` in tiles that look back, and hold at least `fewest`.
  index_t chained(index_t items, index_t fewest) const {
    // Having fewer levels to look back through outweighs spreading the work.
    constexpr index_t group_tiles = 1 << tree_level_bits;
    return max_of(items <= group_tiles * single ? share(items, group_tiles) : spread(items),
                  share(fewest, 1));
  }

  index_t least;
  index_t full;
  /// See `grouping_table`.
  index_t single;
  index_t least_chained;

 private:
  index_t fitting(int tile_bytes) const {
    const int thirds = job_.has_places && job_.item_bytes > 4 ? backward_tile_thirds : 3;
    int bytes = bytes_for_items(job_, min_of(tile_bytes, table_.tile_bytes) * thirds / 3);
    // Every GPU has room for the map of 4-byte items, unless large totals have taken it.
    const bool has_room = job_.item_bytes >= 4 && job_.threads == block_threads(1);
    if (job_.has_map && !has_room) bytes -= map_bytes(bytes / job_.item_bytes);
    return max_of(tile_capacity(bytes, job_.threads, job_.pack_items, job_.item_bytes), least);
  }

  const job_sizes& job_;
  const grouping_table& table_;
};

struct line_grouping {
  int run_items;
  /// The threads that share the line, a power of two. A tile has a run for each thread of a block,
  /// so it has room for several lines if these are fewer, and a longer line takes several tiles.
  int lanes;
};

inline line_grouping group_line(const job_sizes& job, index_t length, const grouping_table& table) {
  const tile_sizes sizes(job, table);
  const auto longest_run = static_cast<int>(sizes.full / job.threads);
  // A total this much wider than its operands takes as long to work out as a short run does.
  const bool has_costly_totals = job.total_bytes > 2 * job.accumulator_bytes;
  const int usual_run =
      has_costly_totals ? longest_run : min_of(table.run_packs * job.pack_items, longest_run);
  // The lanes of rows in groups of two would crowd into few banks of shared memory.
  if (length <= min_of(2 * usual_run, longest_run)) return {max_of(static_cast<int>(length), 1), 1};
  int lanes = 4;
  while (lanes < job.threads && length > lanes * usual_run) lanes *= 2;

  index_t tile_items = length;
  if (lanes == job.threads && length > sizes.single) {
    // A reduce keeps memory busy with its loads alone.
    const index_t fewest = has_costly_totals || !job.waits_to_write
                               ? sizes.full
                               : max_of<index_t>(table.least_row_tile_items, sizes.full / 2);
    tile_items = divide_up(length, divide_up(length, sizes.chained(length, fewest)));
  }
  return {static_cast<int>(capacity_to_hold(tile_items, lanes, job.pack_items) / lanes), lanes};
}

/// The most whole rows within `share` items that keep each tile aligned, in items. Failing
/// `least_alignment` bytes, it is 0.
inline index_t tile_of_rows(const job_sizes& job, index_t width, index_t share, int least_alignment,
                            const tile_sizes& sizes) {
  for (int alignment = cache_line_bytes; alignment >= least_alignment; alignment /= 2) {
    const index_t bundle = aligned_rows(width, job.narrowest_bytes, alignment);
    if (bundle <= share) return share / bundle * bundle;
    if (bundle == width && width <= sizes.single) return width;
  }
  return 0;
}

struct segment_grouping {
  int tile_items;
  /// No line crosses from one tile into another.
  bool independent;
};

/// Cuts all the items of a layout as one sequence, whatever heads lie among them.
inline segment_grouping group_segments(const job_sizes& job, const layout_sizes& layout,
                                       const tile_sizes& sizes) {
  const index_t items = layout.items();
  index_t tile_items = 0;
  // With offsets, only the GPU can know how much of each row is scanned.
  if (layout.kind == form::rows && layout.heads != heads_kind::offsets && items > 0) {
    const index_t share = sizes.spread_rows(items, layout.shape.length);
    // A large job would rather look back than leave vectors out of line in every tile.
    tile_items =
        tile_of_rows(job, layout.shape.length, share, share < sizes.full ? 1 : vector_bytes, sizes);
  }
  if (tile_items == 0 && items <= sizes.single) tile_items = sizes.share(items, 1);
  if (tile_items > 0) return {static_cast<int>(tile_items), true};
  return {static_cast<int>(sizes.chained(items, sizes.least_chained)), false};
}

// Columns.

/// What fits in the shared memory beside a tile.
struct column_limits {
  constexpr explicit column_limits(const job_sizes& job)
      : total_bytes(round_up(job.total_bytes, 4) + (job.has_map ? 4 : 0)),
        running_bytes(round_up(job.running_bytes, 4)),
        chunks(clamped((job.has_places ? most_chunk_totals_bytes : chunk_totals_bytes) /
                           round_up(job.total_bytes, 4),
                       2, job.threads)),
        columns(
            clamped(most_strip_bytes / max_of(job.item_bytes, round_up(job.accumulator_bytes, 4)),
                    1, chunks)) {}

  /// What the tile gives up where `column_parts` is larger than usual.
  constexpr int excess_bytes() const {
    const int parts_bytes =
        columns * total_bytes +
        max_of(chunks * total_bytes, columns * (2 * total_bytes + running_bytes));
    return max_of(parts_bytes - chunk_totals_bytes, 0);
  }

  /// A total of segments also says whether it has a head.
  int total_bytes;
  int running_bytes;
  /// Chunks in a tile whose columns have several.
  int chunks;
  /// Columns in a tile that looks back.
  int columns;
};

inline constexpr int most_band_level_bits = 4;

/// Every band but the last passes on a stretch for each line, and a recurrence's is at least twice
/// the size of any other. So other jobs can have twice the bands, unless two totals share a word.
constexpr int bands_in_budget(state_sizes state) { return state.bytes % 4 == 0 ? 2 : 1; }

/// The rows that a band of `lines` lines needs for its slots to be under 5% of its input, or
/// of its output if that is larger. `least_band_rows` is that figure for 8 bytes of slot to each
/// byte of a row.
inline index_t rows_to_outweigh(const job_sizes& job, index_t slot_bytes, index_t lines,
                                const grouping_table& table) {
  return divide_up(table.least_band_rows * (slot_bytes / 8),
                   lines * max_of(job.read_bytes, job.written_bytes));
}

/// Lengthens a chunk so that those which share a warp fall in different banks. Any odd count of
/// rows does that where the columns divide a warp, and one more than a multiple of 32 does it
/// everywhere.
inline int spread_over_banks(int rows, int columns) {
  if (columns % 32 == 0) return rows;
  const int always = round_up(rows - 1, 32) + 1;
  return 32 % columns != 0 && always <= rows + rows / 6 ? always : rows | 1;
}

/// The sizes that a job's tiles of columns can have, in items.
class strip_sizes {
 public:
  strip_sizes(const job_sizes& job, index_t length, index_t inner, const grouping_table& table)
      : limits(job),
        unit(aligned_rows(1, job.narrowest_bytes, sector_bytes)),
        result_unit(aligned_rows(1, job.narrowest_result_bytes, sector_bytes)),
        job_(job),
        inner_(inner),
        guaranteed_(guaranteed_capacity(job.state, table.tile_bytes)) {
    const index_t rows_for_small_scratch =
        min_of(rows_to_outweigh(job, 2 * limits.total_bytes, 1, table), capacity(most_tile_bytes));
    full = max_of(capacity(table.tile_bytes), rows_for_small_scratch);
    const int split =
        2 * job.total_bytes > job.state.most_stretch_bytes ? 1 : bands_in_budget(job.state);
    least_rows =
        max_of(min_of<index_t>(table.least_band_rows, guaranteed_) / split, rows_for_small_scratch);
    is_short = length * long_row_bytes <= full * job.narrowest_bytes;
  }

  index_t capacity(int tile_bytes) const {
    int bytes = bytes_for_items(job_, tile_bytes) - limits.excess_bytes();
    // The map has a bit for each row, and strips may be half as wide as they are allowed.
    const index_t fewest_columns = clamped<index_t>(limits.columns / 2, 1, inner_);
    if (job_.has_map) bytes -= static_cast<int>(bytes / job_.item_bytes / fewest_columns / 8);
    return max_of<index_t>(bytes / job_.item_bytes / 32 * 32, guaranteed_);
  }

  /// Rows that are out of line with vectors get gaps in the tile, so that vectors can cover them.
  /// So do long ones, where that costs little, in case the pointer is out of line.
  /// Results would have the same gaps, so a job that widens does without.
  index_t most_gap(index_t pitch) const {
    if (job_.widens) return 0;
    return is_short || (inner_ | pitch) % job_.granule != 0 ? 2 * (job_.granule - 1) : 0;
  }

  /// From one row of a strip to the next in the tile, if there is room for gaps.
  index_t spaced(index_t columns, index_t pitch) const {
    return most_gap(pitch) == 0 || columns == inner_ ? columns
                                                     : with_gap(columns, pitch, job_.granule);
  }

  /// The same, for a tile of this many rows.
  index_t row_items(index_t columns, index_t rows, index_t pitch) const {
    return spaced(columns, pitch) * rows <= full ? spaced(columns, pitch) : columns;
  }

  const column_limits limits;
  /// The fewest columns that fill whole sectors in every array, and in the outputs.
  const index_t unit;
  const index_t result_unit;
  index_t full;
  index_t least_rows;
  /// A tile has room for long rows of whole columns.
  bool is_short;

 private:
  const job_sizes& job_;
  index_t inner_;
  index_t guaranteed_;
};

/// Leaves an amount under one unit as it is.
inline index_t rounded_down(index_t amount, index_t unit) {
  return amount >= unit ? amount / unit * unit : amount;
}

/// Wide strips suit the memory, above all where they end within a sector, since the L2 cache is
/// slow to join the halves of one. Narrow ones look back sooner, which counts where there are few.
inline index_t strip_columns(const job_sizes& job, index_t inner, const strip_sizes& sizes,
                             const grouping_table& table) {
  const int item_bytes = job.narrowest_bytes;
  const index_t strips = inner * item_bytes / table.strip_bytes;
  const bool fills_sectors = inner * item_bytes % sector_bytes == 0;
  const bool is_narrow = fills_sectors && strips < 2 * table.supergroup_tiles;
  const bool is_wide =
      strips >= table.supergroup_tiles / 2 && (!fills_sectors || item_bytes >= vector_bytes);
  const index_t bytes = (is_narrow ? 1 : is_wide ? 4 : 2) * table.strip_bytes;

  const auto fitting = [&](index_t gap) {
    return clamped<index_t>(sizes.full / sizes.least_rows - gap, 1, sizes.limits.columns);
  };
  const index_t widest = fitting(sizes.most_gap(inner));
  const index_t strip = rounded_down(
      min_of(round_up(divide_up<index_t>(bytes, item_bytes), sizes.unit), widest), sizes.unit);
  const bool divides_evenly = inner % strip == 0 && strip * item_bytes % cache_line_bytes == 0;
  // Whole rows need no gaps.
  if (inner <= fitting(0) && !divides_evenly) return inner;
  return min_of(round_up(divide_up(inner, divide_up(inner, strip)), sizes.unit), strip);
}

struct column_grouping {
  int band_rows;
  int chunk_rows;
  /// A group has 2^level_bits bands, and a supergroup as many groups.
  int level_bits;
  /// A tile can hold a band of this many columns, with a thread for each chunk.
  int columns;
};

/// For a slab that may be alone or one of many. So its tiles are full, and its tree is as high as
/// its own strips need.
inline column_grouping group_columns(const job_sizes& job, index_t length, index_t inner,
                                     const grouping_table& table) {
  const strip_sizes sizes(job, length, inner, table);
  const index_t columns = strip_columns(job, inner, sizes, table);
  const index_t room = sizes.row_items(columns, sizes.least_rows, inner);
  index_t rows = length;
  if (length * min_of(room, inner) > sizes.full) {
    const index_t bundle = aligned_rows(columns, job.narrowest_bytes, cache_line_bytes) / columns;
    const index_t tallest = max_of(rounded_down(sizes.full / room, bundle), sizes.least_rows);
    rows = min_of(round_up(divide_up(length, divide_up(length, tallest)), bundle), tallest);
  }
  const index_t tile_lines = rows == length ? max_of(columns, sizes.full / rows) : columns;
  const index_t chunks = max_of<index_t>(sizes.limits.chunks / tile_lines, 1);
  const int chunk_rows = spread_over_banks(static_cast<int>(divide_up(rows, chunks)),
                                           static_cast<int>(sizes.row_items(columns, rows, inner)));

  // Wide stretches and totals with heads take longer to read and join, so for those a lower tree is
  // worth a longer chain.
  const int level_weight = job.keeps_range || job.has_map ? 3 : 2;
  int level_bits = 0;
  while (level_bits < most_band_level_bits &&
         divide_up(inner, columns) << (level_weight * level_bits) < table.supergroup_tiles) {
    ++level_bits;
  }
  return {static_cast<int>(rows), chunk_rows, level_bits, static_cast<int>(columns)};
}

}  // namespace upsweep::detail
