// Where one tile lies among the columns, and where each chunk lies in the tile.
#pragma once

#include <upsweep/gpu/columns/plan.hpp>
#include <upsweep/gpu/lane_copy.cuh>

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
      : band(number / plan.chains), width_(lines.width), chunk_rows_(plan.chunk_rows) {
    const unsigned chain = number % plan.chains;
    const index_t first_slab = index_t{chain / plan.strips} * plan.slabs;
    const index_t row_in_slab = index_t{Reverse ? plan.bands - 1 - band : band} * plan.rows;
    first_column_ = index_t{chain % plan.strips} * plan.columns;
    first_row_ = first_slab * lines.height + row_in_slab;
    first_line = first_slab * lines.width + first_column_;
    slabs_ = static_cast<int>(lesser<index_t>(plan.slabs, lines.slabs - first_slab));
    rows_ = static_cast<int>(lesser<index_t>(plan.rows, lines.height - row_in_slab));
    columns = static_cast<int>(lesser<index_t>(plan.columns, lines.width - first_column_));
    chunks_a_column = static_cast<int>(divide_up<unsigned>(rows_, chunk_rows_));
  }

  UPSWEEP_DEVICE int chunks() const { return slabs_ * chunks_a_column * columns; }

  /// Chunks are counted by slab, then rank, then column.
  UPSWEEP_DEVICE column_chunk chunk(unsigned index) const {
    const auto column = static_cast<int>(index % columns);
    const auto rank = static_cast<int>(index / columns % chunks_a_column);
    const auto slab = static_cast<int>(index / columns / chunks_a_column);
    const int done = rank * chunk_rows_;
    const int row = slab * rows_ + (Reverse ? rows_ - 1 - done : done);
    return {first_line + slab * width_ + column,
            column,
            rank,
            row * columns + column,
            Reverse ? -columns : columns,
            lesser(chunk_rows_, rows_ - done)};
  }

  /// Where the calling warp's share of the items begins in the tile.
  template <int Warps>
  UPSWEEP_DEVICE int warp_place(int warp = warp_index()) const {
    const int items = slabs_ * rows_ * columns;
    return lesser<int>(warp * round_up<unsigned>(divide_up<unsigned>(items, Warps), 128), items);
  }

  /// Where that share lies in an array.
  template <int Warps>
  UPSWEEP_DEVICE padded_range warp_range(index_t pitch) const {
    const int place = warp_place<Warps>();
    return {place, warp_place<Warps>(warp_index() + 1) - place, columns, pitch - columns,
            first_row_ * pitch + first_column_};
  }

  /// In scan order.
  unsigned band;
  index_t first_line;
  int columns;
  int chunks_a_column;

 private:
  index_t width_;
  int chunk_rows_;
  index_t first_row_;
  index_t first_column_;
  int slabs_;
  int rows_;
};

}  // namespace upsweep::detail
