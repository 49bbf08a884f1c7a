// How columns are cut into tiles, and how much scratch they need.
//
// A tile is a band of rows by a strip of columns, or several whole slabs where they are small. The
// tiles down one strip of one slab form a chain. Within a tile each column is cut into chunks of
// rows, and a thread takes a chunk, so neighbouring lanes read neighbouring items.
#pragma once

#include <upsweep/core/words.hpp>
#include <upsweep/gpu/plan.hpp>

namespace upsweep::detail {

/// A divisor that the host prepares, so that a kernel divides a number under 2^31 by multiplying.
class fixed_divisor {
 public:
  fixed_divisor() = default;

  explicit fixed_divisor(index_t divisor) : value_(static_cast<unsigned>(divisor)) {
    while (shift_ < 62 && index_t{1} << (shift_ - 31) < divisor) ++shift_;
    reciprocal_ = static_cast<unsigned>(((std::uint64_t{1} << shift_) - 1) / divisor + 1);
  }

  UPSWEEP_HOST_DEVICE unsigned quotient(unsigned number) const {
    return static_cast<unsigned>(std::uint64_t{number} * reciprocal_ >> shift_);
  }

  UPSWEEP_HOST_DEVICE unsigned remainder(unsigned number) const {
    return number - quotient(number) * value_;
  }

  UPSWEEP_HOST_DEVICE unsigned value() const { return value_; }

 private:
  unsigned value_ = 0;
  unsigned reciprocal_ = 0;
  int shift_ = 31;
};

struct column_plan : schedule {
  /// The size of a full tile.
  int slabs;
  int rows;
  int columns;
  int chunk_rows;
  /// From one row to the next in shared memory. Where that is more than `columns`, the rows have
  /// the alignment of the input's, and room for the vectors that cover them.
  int row_items;
  int room_items;

  fixed_divisor strips;
  fixed_divisor chains;
  unsigned bands;
  /// A group has 2^level_bits bands, and a supergroup as many groups.
  int level_bits;
  int prefetch_tiles;
  /// From a line's slot to that of the next line, and to its own in the next band.
  int slot_words;
  index_t band_words;
};

/// What fits in the shared memory beside a tile.
struct column_limits {
  constexpr explicit column_limits(const job_sizes& job)
      : total_bytes(round_up(job.total_bytes, 4) + (job.has_map ? 4 : 0)),
        running_bytes(round_up(job.running_bytes, 4)),
        chunks(clamped(chunk_totals_bytes / round_up(job.total_bytes, 4), 2, job.threads)),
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

/// The rows that a band of `lines` lines needs for its slots to be under 5% of its input.
/// `least_band_rows` is that figure for 8 bytes of slot to each byte of a row.
inline index_t rows_to_outweigh(const job_sizes& job, index_t slot_bytes, index_t lines,
                                const tuning& tuned) {
  return divide_up(tuned.least_band_rows * (slot_bytes / 8), lines * job.read_bytes);
}

/// Wide strips suit the memory, above all where they end within a sector, since the L2 cache is
/// slow to join the halves of one. Narrow ones look back sooner, which counts where there are few.
inline int strip_bytes_for(const array_shape& shape, int item_bytes, const tuning& tuned) {
  const index_t strips = shape.outer * shape.inner * item_bytes / tuned.strip_bytes;
  const bool fills_sectors =
      (shape.inner | shape.pitch | shape.out_pitch) * item_bytes % sector_bytes == 0;
  if (fills_sectors && strips < 2 * tuned.supergroup_tiles) return tuned.strip_bytes;
  const bool is_wide =
      strips >= tuned.supergroup_tiles / 2 && (!fills_sectors || item_bytes >= vector_bytes);
  return (is_wide ? 4 : 2) * tuned.strip_bytes;
}

/// Chooses the slabs, rows and columns of a full tile.
inline void shape_column_tiles(column_plan& plan, const job_sizes& job, const layout_sizes& layout,
                               const tuning& tuned) {
  const array_shape& shape = layout.shape;
  const column_limits limits(job);
  const int narrowest = job.narrowest_bytes;
  const index_t guaranteed = guaranteed_capacity(job.state, tuned.guaranteed_tile_bytes);
  const auto capacity = [&](int tile_bytes) {
    int bytes = bytes_for_items(job, tile_bytes) - limits.excess_bytes();
    // The map has a bit for each row, and strips may be half as wide as they are allowed.
    const index_t fewest_columns = clamped<index_t>(limits.columns / 2, 1, shape.inner);
    if (job.has_map) bytes -= static_cast<int>(bytes / job.item_bytes / fewest_columns / 8);
    return max_of<index_t>(bytes / job.item_bytes / 32 * 32, guaranteed);
  };
  const auto rounded_down = [](index_t amount, index_t unit) {
    return amount >= unit ? amount / unit * unit : amount;
  };
  const index_t rows_for_small_scratch =
      min_of(rows_to_outweigh(job, 2 * limits.total_bytes, 1, tuned), capacity(most_tile_bytes));
  const index_t full = max_of(capacity(tuned.tile_bytes), rows_for_small_scratch);
  const index_t wanted =
      min_of(max_of(layout.items() / tuned.spread_tiles, capacity(least_tile_bytes)), full);
  const int split =
      2 * job.total_bytes > job.state.most_stretch_bytes ? 1 : bands_in_budget(job.state);
  const index_t least_rows =
      max_of(min_of<index_t>(tuned.least_band_rows, guaranteed) / split, rows_for_small_scratch);

  // Rows that are out of line with vectors get gaps in the tile, so that vectors can cover them. So
  // do long ones, where that costs little, in case the pointer is out of line.
  const index_t least_gap = job.granule - 1;
  const bool is_short = shape.length * long_row_bytes <= full * narrowest;
  const bool has_gaps = is_short || (shape.inner | shape.pitch) % job.granule != 0;
  const index_t most_gap = has_gaps ? 2 * least_gap : 0;
  const auto row_items = [&](index_t count, index_t height) {
    const index_t spaced = count + least_gap + ((shape.pitch - count - least_gap) & least_gap);
    return has_gaps && count < shape.inner && spaced * height <= full ? spaced : count;
  };

  const index_t unit = aligned_rows(1, narrowest, sector_bytes);
  const index_t widest = clamped<index_t>(full / least_rows - most_gap, 1, limits.columns);
  const index_t strip = rounded_down(
      min_of(
          round_up(divide_up<index_t>(strip_bytes_for(shape, narrowest, tuned), narrowest), unit),
          widest),
      unit);
  index_t columns = shape.inner;
  if (columns > widest || (columns % strip == 0 && strip * narrowest % cache_line_bytes == 0)) {
    columns = min_of(round_up(divide_up(columns, divide_up(columns, strip)), unit), strip);
  }

  index_t rows = shape.length;
  index_t slabs = 1;
  if (rows * shape.inner <= wanted) {
    columns = shape.inner;
    const index_t slab = rows * columns;
    const index_t bundle = aligned_rows(slab, narrowest, vector_bytes) / slab;
    // Offsets may leave out rows at either end of each slab.
    if (layout.heads != heads_kind::offsets) {
      slabs = min_of(rounded_down(wanted / slab, bundle), shape.outer);
    }
  } else if (const index_t room = row_items(columns, least_rows); rows * room <= full) {
    const index_t step = has_gaps && !is_short ? unit : strip;
    columns = max_of(columns, (wanted / rows - most_gap) / step * step);
  } else {
    const index_t most_rows = max_of(wanted / room, least_rows);
    const index_t bundle = aligned_rows(columns, narrowest, tuned.row_alignment_bytes) / columns;
    const index_t tallest = max_of(rounded_down(most_rows, bundle), least_rows);
    rows = min_of(round_up(divide_up(rows, divide_up(rows, tallest)), bundle), tallest);
  }
  plan.slabs = static_cast<int>(slabs);
  plan.rows = static_cast<int>(rows);
  plan.columns = static_cast<int>(columns);
  plan.row_items = static_cast<int>(row_items(columns, slabs * rows));
}

/// Lengthens a chunk so that those which share a warp fall in different banks. Any odd count of
/// rows does that where the columns divide a warp, and one more than a multiple of 32 does it
/// everywhere.
inline int spread_over_banks(int rows, int columns) {
  if (columns % 32 == 0) return rows;
  const int always = round_up(rows - 1, 32) + 1;
  return 32 % columns != 0 && always <= rows + rows / 6 ? always : rows | 1;
}

inline column_plan plan_columns(const job_sizes& job, const layout_sizes& layout,
                                const tuning& tuned) {
  column_plan plan{};
  const array_shape& shape = layout.shape;
  const column_limits limits(job);
  const index_t items = layout.items();
  plan.independent = true;
  if (items == 0) return plan;
  shape_column_tiles(plan, job, layout, tuned);

  const int chunks = max_of(limits.chunks / (plan.slabs * plan.columns), 1);
  plan.chunk_rows = spread_over_banks(divide_up(plan.rows, chunks), plan.row_items);

  const index_t strips = divide_up<index_t>(shape.inner, plan.columns);
  const index_t chains = divide_up<index_t>(shape.outer, plan.slabs) * strips;
  const index_t bands = divide_up<index_t>(shape.length, plan.rows);
  plan.strips = fixed_divisor(strips);
  plan.chains = fixed_divisor(chains);
  plan.bands = static_cast<unsigned>(bands);
  plan.independent = bands == 1;
  // Wide stretches and totals with heads take longer to read and join, so for those a lower tree is
  // worth a longer chain.
  const int level_weight = job.keeps_range || layout.is_segmented() ? 3 : 2;
  while (plan.level_bits < most_band_level_bits &&
         chains << (level_weight * plan.level_bits) < tuned.supergroup_tiles) {
    ++plan.level_bits;
  }

  const int tile_items = plan.slabs * plan.rows * plan.columns;
  plan.prefetch_tiles = set_pace(plan, job, items, tile_items, tuned.strip_prefetch_bytes, tuned);
  plan.room_items = round_up(plan.slabs * plan.rows * plan.row_items, 32);
  plan.tiles = chains * bands;
  plan.tile_bytes =
      job.array_bytes(plan.room_items) + (job.has_map ? map_bytes(plan.slabs * plan.rows) : 0);

  // With no levels below it, every slot is a supergroup's.
  const index_t lines = shape.outer * shape.inner;
  plan.slot_words = (plan.level_bits == 0 ? limits.running_bytes : limits.total_bytes) / 4;
  const std::size_t packed = lines * 8 * plan.slot_words;
  const std::size_t padded = round_up(packed, cache_line_bytes);
  const bool pads = plan.rows >= rows_to_outweigh(job, padded, lines, tuned) &&
                    tree_layout::only_notes((bands - 1) * padded).bytes() <=
                        column_scratch_budget(job.state, layout);
  plan.band_words = static_cast<index_t>((pads ? padded : packed) / 8);
  plan.scratch = tree_layout::only_notes((bands - 1) * plan.band_words * 8);
  return plan;
}

}  // namespace upsweep::detail
