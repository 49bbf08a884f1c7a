// Where one tile lies among the columns, and where each chunk lies in the tile.
#pragma once

#include <upsweep/gpu/columns/plan.hpp>
#include <upsweep/gpu/copy/range.cuh>

namespace upsweep::detail {

/// Some consecutive rows of one column of a tile.
struct column_chunk {
  index_t line;
  int column;
  /// Among the column's chunks, in scan order.
  int rank;
  /// The place in the tile of its first item, and the distance to the next.
  int first;
  int stride;
  int count;
};

/// Tile numbers go across all chains before they go on to the next band, so a tile is claimed as
/// long as possible after the one that it needs. Bands are cut from the low end in both directions.
template <bool Reverse>
class column_tile {
 public:
  UPSWEEP_DEVICE column_tile(const column_plan& plan, const column_lines& lines, unsigned number)
      : band(plan.chains.quotient(number)),
        width_(lines.width),
        chunk_rows_(plan.chunk_rows),
        row_items_(plan.row_items) {
    const unsigned chain = plan.chains.remainder(number);
    const index_t first_slab = index_t{plan.strips.quotient(chain)} * plan.slabs;
    const index_t row_in_slab = index_t{Reverse ? plan.bands - 1 - band : band} * plan.rows;
    first_column_ = index_t{plan.strips.remainder(chain)} * plan.columns;
    first_row_ = first_slab * lines.height + row_in_slab;
    first_line = first_slab * lines.width + first_column_;
    slabs_ = static_cast<int>(lesser<index_t>(plan.slabs, lines.slabs - first_slab));
    rows_ = static_cast<int>(lesser<index_t>(plan.rows, lines.height - row_in_slab));
    columns = static_cast<int>(lesser<index_t>(plan.columns, lines.width - first_column_));
    chunks_a_column = quotient(rows_ - 1, chunk_rows_) + 1;
  }

  UPSWEEP_DEVICE int chunks() const { return slabs_ * chunks_a_column * columns; }

  /// Chunks are counted by slab, then rank, then column.
  UPSWEEP_DEVICE column_chunk chunk(int index) const {
    const int tier = quotient(index, columns);
    const int slab = quotient(tier, chunks_a_column);
    return chunk_at(slab, tier - slab * chunks_a_column, index - tier * columns);
  }

  /// The same where a column is one chunk.
  UPSWEEP_DEVICE column_chunk whole_column(int index) const {
    const int slab = quotient(index, columns);
    return chunk_at(slab, 0, index - slab * columns);
  }

  /// Of the tile's lowest item, in an array of this pitch.
  UPSWEEP_DEVICE index_t offset(index_t pitch) const { return first_row_ * pitch + first_column_; }

  UPSWEEP_DEVICE int rows() const { return slabs_ * rows_; }

  /// Whether the layout has `before` items before each of the tile's rows, and goes on after each
  /// as far as the tile's next row.
  UPSWEEP_DEVICE bool has_margins(const column_lines& lines, int before) const {
    if (lines.pitch != lines.width) {
      return first_column_ >= before && first_column_ + row_items_ <= lines.width;
    }
    const index_t first = offset(lines.width);
    return first >= before &&
           first + (rows() - 1) * lines.width + row_items_ <= extent(lines).items();
  }

  /// Where the calling warp's share of the items begins in the tile.
  template <int Warps>
  UPSWEEP_DEVICE int warp_place() const {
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
  index_t first_line;
  int columns;
  int chunks_a_column;

 private:
  UPSWEEP_DEVICE column_chunk chunk_at(int slab, int rank, int column) const {
    const int done = rank * chunk_rows_;
    const int row = slab * rows_ + (Reverse ? rows_ - 1 - done : done);
    return {first_line + slab * width_ + column,
            column,
            rank,
            row * row_items_ + column,
            Reverse ? -row_items_ : row_items_,
            lesser(chunk_rows_, rows_ - done)};
  }

  template <int Warps>
  UPSWEEP_DEVICE int first_item_of(int warp) const {
    const int items = slabs_ * rows_ * columns;
    return lesser<int>(warp * round_up<unsigned>(divide_up<unsigned>(items, Warps), 128), items);
  }

  index_t width_;
  int chunk_rows_;
  int row_items_;
  index_t first_row_;
  index_t first_column_;
  int slabs_;
  int rows_;
};

}  // namespace upsweep::detail
