// Where one tile lies among the columns, and where each chunk lies in the tile.
#pragma once

#include <upsweep/gpu/columns/plan.hpp>
#include <upsweep/gpu/copy/strip_store.cuh>
#include <upsweep/gpu/tile_arrays.cuh>

namespace upsweep::detail {

/// Some consecutive rows of one column of a tile.
struct column_chunk {
  index_t line;
  int column;
  /// How many of the column's chunks come before it in scan order.
  int order;
  /// Among all the tile's rows.
  item_range rows;
  /// The cell of its first item in scan order, and the distance to the next.
  int first;
  int stride;
};

/// A chunk as the run of a `thread_run`. See `packed_cells` for the members.
template <class Job>
struct strided_cells {
  UPSWEEP_DEVICE int size() const { return count; }
  UPSWEEP_DEVICE int at(int step) const { return first + step * stride; }

  template <class Prepare, class Visit>
  UPSWEEP_DEVICE void for_each_pack(const tile_arrays<Job>& tile, int first_step, Prepare prepare,
                                    Visit visit) const {
    int cell = at(first_step);
    int left = count - first_step;
    const auto cover_by = [&](auto size, int step) {
      constexpr int batch = decltype(size)::value;
      UPSWEEP_UNROLL(1)
      for (; left >= batch; left -= batch, cell += batch * step) {
        prepare(batch);
        tile.template visit_batch<1, batch>(cell, step, visit);
      }
    };
    const auto cover = [&](auto size) { cover_by(size, stride); };
    // A batch takes up to this much of a thread's registers.
    constexpr int batch_bytes = 96;
    constexpr int item_bytes = sizes_of_job<Job>.item_bytes;
    constexpr int long_batch = min_of(sequential_batch_bytes / item_bytes, warp_lanes);
    if constexpr (Job::in_order && long_batch > 8) {
      // Few columns are cut into strips of one sector, and their time is that of a lone warp's
      // instructions. A constant stride spares it those that work out addresses.
      constexpr int narrowest =
          sector_bytes / sizes_of_job<Job>.narrowest_bytes * (Job::reverse ? -1 : 1);
      constexpr std::integral_constant<int, long_batch> size;
      if (stride == narrowest) cover_by(size, narrowest);
      cover(size);
    }
    if constexpr (8 * item_bytes <= batch_bytes) cover(std::integral_constant<int, 8>{});
    if constexpr (3 * item_bytes <= batch_bytes) cover(std::integral_constant<int, 3>{});
    cover(std::integral_constant<int, 1>{});
  }

  int first;
  int stride;
  int count;
};

/// The rows of each slab that the scan covers, and the bands that they make.
struct covered_rows : step_range {
  unsigned bands;
};

/// Tile numbers go across all chains before they go on to the next band, so a tile is claimed as
/// long as possible after the one that it needs. Bands are cut from the low end in both directions.
template <bool Reverse>
class column_tile {
 public:
  UPSWEEP_DEVICE column_tile(const column_plan& plan, const array_shape& shape,
                             const covered_rows& covered, unsigned number, bool overlaps)
      : band(plan.chains.quotient(number)),
        is_last_band(band == covered.bands - 1),
        inner_(shape.inner),
        chunk_rows_(plan.chunk_rows),
        row_items_(plan.row_items) {
    const int spacing = plan.columns - plan.overlap;
    const unsigned chain = plan.chains.remainder(number);
    const index_t rows_below = index_t{Reverse ? covered.bands - 1 - band : band} * plan.rows;
    first_slab = index_t{plan.strips.quotient(chain)} * plan.slabs;
    first_column_ = index_t{plan.strips.remainder(chain)} * spacing;
    first_row = first_slab * shape.length + covered.first + rows_below;
    first_line = first_slab * shape.inner + first_column_;
    slabs_ = static_cast<int>(min_of<index_t>(plan.slabs, shape.outer - first_slab));
    rows_ = static_cast<int>(min_of<index_t>(plan.rows, covered.count - rows_below));
    const auto remaining =
        static_cast<int>(min_of<index_t>(2 * spacing, shape.inner - first_column_));
    own_columns = min_of(remaining, spacing);
    next_columns = remaining - own_columns;
    columns = overlaps ? min_of(remaining, plan.columns) : own_columns;
    overlap = {overlaps && first_column_ > 0, columns - own_columns};
    chunks_a_column = quotient(rows_ - 1, chunk_rows_) + 1;
  }

  UPSWEEP_DEVICE int chunks() const { return slabs_ * chunks_a_column * columns; }

  /// Chunks are counted by slab, then order, then column. One that does not exist is empty.
  UPSWEEP_DEVICE column_chunk chunk(int index, bool exists) const {
    const int tier = exists ? quotient(index, columns) : 0;
    const int slab = quotient(tier, chunks_a_column);
    column_chunk found = chunk_at(slab, tier - slab * chunks_a_column, index - tier * columns);
    if (!exists) found.rows.end = found.rows.begin;
    return found;
  }

  /// The same where a column is one chunk.
  UPSWEEP_DEVICE column_chunk whole_column(int index) const {
    const int slab = quotient(index, columns);
    return chunk_at(slab, 0, index - slab * columns);
  }

  UPSWEEP_DEVICE bool starts_column(const column_chunk& chunk) const {
    return chunk.rows.size() > 0 && band == 0 && chunk.order == 0;
  }

  UPSWEEP_DEVICE bool ends_column(const column_chunk& chunk) const {
    return chunk.rows.size() > 0 && is_last_band && chunk.order == chunks_a_column - 1;
  }

  /// Of the tile's lowest item, in an array of this pitch.
  UPSWEEP_DEVICE index_t offset(index_t pitch) const { return first_row * pitch + first_column_; }

  /// Where all its cells lie in that array, counting those in the gaps between rows.
  UPSWEEP_DEVICE memory_range cells(index_t pitch) const {
    return {offset(pitch), rows() * row_items_, row_items_, 0, pitch - row_items_};
  }

  /// Whether the array has gaps between its rows. Consecutive rows are better copied in bulk.
  UPSWEEP_DEVICE bool is_strip(index_t pitch) const { return columns < pitch; }

  UPSWEEP_DEVICE strip as_strip(index_t pitch) const {
    return {offset(pitch), pitch, rows(), columns, row_items_};
  }

  /// The numbers of its lines. A tile of several slabs has all their columns.
  UPSWEEP_DEVICE step_range lines() const { return {first_line, slabs_ * columns}; }

  UPSWEEP_DEVICE int rows() const { return slabs_ * rows_; }

  /// Whether the layout has `margin` items on either side of each of the tile's rows, and goes on
  /// after each as far as the tile's next row.
  UPSWEEP_DEVICE bool has_margins(const array_shape& shape, int margin,
                                  bool covers_all_rows) const {
    const int reach = max_of(row_items_, columns + margin);
    if (shape.pitch != shape.inner || !covers_all_rows) {
      return first_column_ >= margin && first_column_ + reach <= shape.inner;
    }
    const index_t first = offset(shape.inner);
    return first >= margin &&
           first + (rows() - 1) * shape.inner + reach <= shape.outer * shape.length * shape.inner;
  }

  /// Where the calling warp's share of the items begins in the tile.
  template <int Warps>
  UPSWEEP_DEVICE int warp_cell() const {
    const int item = first_item_of<Warps>(warp_index());
    return item + quotient(item, columns) * (row_items_ - columns);
  }

  /// Where that share lies in an array.
  template <int Warps>
  UPSWEEP_DEVICE memory_range warp_range(index_t pitch) const {
    const int item = first_item_of<Warps>(warp_index());
    return range_in_rows(item, first_item_of<Warps>(warp_index() + 1) - item, columns,
                         pitch - columns, offset(pitch), row_items_ - columns);
  }

  /// In scan order.
  unsigned band;
  bool is_last_band;
  index_t first_slab;
  /// Rows and lines count through all the slabs.
  index_t first_row;
  index_t first_line;
  /// Those that it scans, those of its own strip among them, and those of the next strip.
  int columns;
  int own_columns;
  int next_columns;
  strip_overlap overlap;
  int chunks_a_column;

 private:
  UPSWEEP_DEVICE column_chunk chunk_at(int slab, int order, int column) const {
    const int done = order * chunk_rows_;
    const int count = min_of(chunk_rows_, rows_ - done);
    const int lowest = slab * rows_ + (Reverse ? rows_ - done - count : done);
    return {first_line + slab * inner_ + column,
            column,
            order,
            {lowest, lowest + count},
            (Reverse ? lowest + count - 1 : lowest) * row_items_ + column,
            Reverse ? -row_items_ : row_items_};
  }

  /// Shares are whole cache lines, whatever the size of an item.
  template <int Warps>
  UPSWEEP_DEVICE int first_item_of(int warp) const {
    const int items = slabs_ * rows_ * columns;
    const auto share = round_up<unsigned>(divide_up<unsigned>(items, Warps), cache_line_bytes);
    return min_of<int>(warp * share, items);
  }

  index_t inner_;
  int chunk_rows_;
  int row_items_;
  index_t first_column_;
  int slabs_;
  int rows_;
};

}  // namespace upsweep::detail
