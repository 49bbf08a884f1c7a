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
  /// A group has 2^level_bits bands, and a span as many groups.
  int level_bits;
  int prefetch_tiles;
  /// From a line's slot to that of the next line, and to its own in the next band.
  int slot_words;
  index_t band_words;
};

/// What fits in the shared memory beside a tile.
template <class Shape>
struct column_limits {
  /// A stretch that goes back to the start of its line. A wide one needs only its state.
  using running =
      std::conditional_t<Shape::keeps_range, typename Shape::state, typename Shape::stretch>;
  static constexpr int total_bytes = sizeof(words_for<typename Shape::stretch>);
  static constexpr int running_bytes = sizeof(words_for<running>);
  /// Chunks in a tile whose columns have several.
  static constexpr int chunks = clamped(2048 / total_bytes, 2, Shape::threads);
  /// Columns in a tile that looks back.
  static constexpr int columns =
      clamped(512 / greater<int>(Shape::item_bytes, sizeof(words_for<typename Shape::accumulator>)),
              1, chunks);
  /// Rows this many items apart have the same alignment in every input.
  static constexpr int granule =
      vector_bytes / lesser(array_alignment(Shape::input_bytes),
                            array_alignment(Shape::factor_bytes + vector_bytes));
  /// The size of `column_parts`.
  static constexpr int parts_bytes =
      columns * total_bytes +
      greater(chunks * total_bytes, columns * (2 * total_bytes + running_bytes));
  /// What the tile gives up where that is more than the usual.
  static constexpr int excess_bytes = greater(parts_bytes - 2048, 0);
};

inline constexpr int most_band_level_bits = 4;

/// Every band but the last passes on a stretch for each line, and a recurrence's is at least twice
/// the size of any other. So other jobs can have twice the bands, unless two totals share a word.
template <class State>
inline constexpr int bands_in_budget = sizeof(widened<State>) % 4 == 0 ? 2 : 1;

/// Enough for any plan over these columns, on any GPU, in a buffer that starts on a cache line.
template <class State>
std::size_t column_scratch_budget(const column_lines& lines) {
  constexpr int split = bands_in_budget<State>;
  constexpr index_t least_rows =
      lesser<index_t>(least_band_rows, sure_capacity<State>(most_tile_bytes)) / split;
  const index_t slots = greater<index_t>(lines.height - 1, 0) / least_rows * line_count(lines);
  const std::size_t slot_bytes = tree_layout::packed(1, most_stretch_bytes<State>).slot_bytes;
  return tree_layout::only_notes(slot_bytes / split * slots).bytes();
}

/// The rows that a band of `lines` lines needs for its slots to be under 5% of its input.
/// `least_band_rows` is that figure for 8 bytes of slot to each byte of a row.
template <class Shape>
index_t rows_to_outweigh(index_t slot_bytes, index_t lines, const tuning& tuned) {
  return divide_up(tuned.least_band_rows * (slot_bytes / 8), lines * Shape::read_bytes);
}

/// Wide strips suit the memory, above all where they end within a sector, since the L2 cache is
/// slow to join the halves of one. Narrow ones look back sooner, which counts where there are few.
inline int strip_bytes_for(const column_lines& lines, int item_bytes, const tuning& tuned) {
  const index_t strips = line_count(lines) * item_bytes / tuned.strip_bytes;
  const bool fills_sectors =
      (lines.width | lines.pitch | lines.out_pitch) * item_bytes % sector_bytes == 0;
  if (fills_sectors && strips < 2 * tuned.span_tiles) return tuned.strip_bytes;
  const bool is_wide =
      strips >= tuned.span_tiles / 2 && (!fills_sectors || item_bytes >= vector_bytes);
  return (is_wide ? 4 : 2) * tuned.strip_bytes;
}

/// Chooses the slabs, rows and columns of a full tile.
template <class Shape>
void shape_column_tiles(column_plan& plan, const column_lines& lines, const tuning& tuned) {
  using limits = column_limits<Shape>;
  constexpr int narrowest = Shape::narrowest_bytes;
  const index_t sure = sure_capacity<typename Shape::state>(tuned.sure_tile_bytes);
  const auto capacity = [&](int bytes) {
    return greater<index_t>((bytes - limits::excess_bytes) / Shape::item_bytes / 32 * 32, sure);
  };
  const auto rounded_down = [](index_t amount, index_t unit) {
    return amount >= unit ? amount / unit * unit : amount;
  };
  const index_t frugal_rows =
      lesser(rows_to_outweigh<Shape>(2 * limits::total_bytes, 1, tuned), capacity(most_tile_bytes));
  const index_t full = greater(capacity(tuned.tile_bytes), frugal_rows);
  const index_t wanted =
      lesser(greater(extent(lines).items() / tuned.spread_tiles, capacity(least_tile_bytes)), full);
  constexpr int split =
      is_step<typename Shape::accumulator> ? 1 : bands_in_budget<typename Shape::state>;
  const index_t least_rows =
      greater(lesser<index_t>(tuned.least_band_rows, sure) / split, frugal_rows);

  // Rows that are out of line with vectors get gaps in the tile, so that vectors can cover them. So
  // do long ones, where that costs little, in case the pointer is out of line.
  constexpr index_t least_gap = limits::granule - 1;
  const bool is_short = lines.height * long_row_bytes <= full * narrowest;
  const bool has_gaps = is_short || (lines.width | lines.pitch) % limits::granule != 0;
  const index_t most_gap = has_gaps ? 2 * least_gap : 0;
  const auto row_items = [&](index_t count, index_t height) {
    const index_t spaced = count + least_gap + ((lines.pitch - count - least_gap) & least_gap);
    return has_gaps && count < lines.width && spaced * height <= full ? spaced : count;
  };

  const index_t unit = aligned_rows(1, narrowest, sector_bytes);
  const index_t widest = clamped<index_t>(full / least_rows - most_gap, 1, limits::columns);
  const index_t strip = rounded_down(
      lesser(
          round_up(divide_up<index_t>(strip_bytes_for(lines, narrowest, tuned), narrowest), unit),
          widest),
      unit);
  index_t columns = lines.width;
  if (columns > widest || (columns % strip == 0 && strip * narrowest % cache_line_bytes == 0)) {
    columns = lesser(round_up(divide_up(columns, divide_up(columns, strip)), unit), strip);
  }

  index_t rows = lines.height;
  index_t slabs = 1;
  if (rows * lines.width <= wanted) {
    columns = lines.width;
    const index_t slab = rows * columns;
    const index_t bundle = aligned_rows(slab, narrowest, vector_bytes) / slab;
    slabs = lesser(rounded_down(wanted / slab, bundle), lines.slabs);
  } else if (const index_t room = row_items(columns, least_rows); rows * room <= full) {
    const index_t step = has_gaps && !is_short ? unit : strip;
    columns = greater(columns, (wanted / rows - most_gap) / step * step);
  } else {
    const index_t most_rows = greater(wanted / room, least_rows);
    const index_t bundle = aligned_rows(columns, narrowest, tuned.row_alignment_bytes) / columns;
    const index_t tallest = greater(rounded_down(most_rows, bundle), least_rows);
    rows = lesser(round_up(divide_up(rows, divide_up(rows, tallest)), bundle), tallest);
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

template <class Shape>
column_plan plan_columns(const column_lines& lines, const tuning& tuned) {
  column_plan plan{};
  const index_t items = extent(lines).items();
  plan.independent = true;
  if (items == 0) return plan;
  shape_column_tiles<Shape>(plan, lines, tuned);

  const int chunks = greater(column_limits<Shape>::chunks / (plan.slabs * plan.columns), 1);
  plan.chunk_rows = spread_over_banks(divide_up(plan.rows, chunks), plan.row_items);

  const index_t strips = divide_up<index_t>(lines.width, plan.columns);
  const index_t chains = divide_up<index_t>(lines.slabs, plan.slabs) * strips;
  const index_t bands = divide_up<index_t>(lines.height, plan.rows);
  plan.strips = fixed_divisor(strips);
  plan.chains = fixed_divisor(chains);
  plan.bands = static_cast<unsigned>(bands);
  plan.independent = bands == 1;
  // Wide stretches take longer to read and join, so there a lower tree is worth a longer chain.
  constexpr int level_weight = Shape::keeps_range ? 3 : 2;
  while (plan.level_bits < most_band_level_bits &&
         chains << (level_weight * plan.level_bits) < tuned.span_tiles) {
    ++plan.level_bits;
  }

  const int tile_items = plan.slabs * plan.rows * plan.columns;
  plan.prefetch_tiles = set_pace<Shape>(plan, items, tile_items, tuned.strip_prefetch_bytes, tuned);
  plan.room_items = round_up(plan.slabs * plan.rows * plan.row_items, 32);
  plan.tiles = chains * bands;
  plan.tile_bytes = Shape::array_bytes(plan.room_items);

  // With no levels below it, every slot is a span's.
  using limits = column_limits<Shape>;
  plan.slot_words = (plan.level_bits == 0 ? limits::running_bytes : limits::total_bytes) / 4;
  const std::size_t packed = line_count(lines) * 8 * plan.slot_words;
  const std::size_t padded = round_up(packed, cache_line_bytes);
  const bool pads = plan.rows >= rows_to_outweigh<Shape>(padded, line_count(lines), tuned) &&
                    tree_layout::only_notes((bands - 1) * padded).bytes() <=
                        column_scratch_budget<typename Shape::state>(lines);
  plan.band_words = static_cast<index_t>((pads ? padded : packed) / 8);
  plan.scratch = tree_layout::only_notes((bands - 1) * plan.band_words * 8);
  return plan;
}

}  // namespace upsweep::detail
