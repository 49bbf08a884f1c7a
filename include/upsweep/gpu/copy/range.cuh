// Where a warp's part of a tile lies in the caller's memory.
#pragma once

#include <upsweep/gpu/sizes.hpp>
#include <upsweep/gpu/tuning.hpp>
#include <upsweep/grid/tree.hpp>
#include <upsweep/simt/memory.cuh>
#include <upsweep/warp/scan.cuh>

namespace upsweep::detail {

UPSWEEP_DEVICE int lane_index() { return simt::thread_index() & (warp_lanes - 1); }
UPSWEEP_DEVICE int warp_index() { return simt::thread_index() >> 5; }

/// -1 if there is none.
UPSWEEP_DEVICE int lowest_bit(unsigned mask) { return simt::highest_bit(mask & (~mask + 1)); }

/// A barrier for a block's first `Threads`, which are one warp or all of them.
template <int Threads>
UPSWEEP_DEVICE void sync_first() {
  Threads == warp_lanes ? simt::sync_warp() : simt::sync_block();
}

/// Items of a tile, counted in memory order from its lowest.
struct item_range {
  int begin;
  int end;

  UPSWEEP_DEVICE int size() const { return end - begin; }
};

/// Divides by multiplying, for a divisor up to the bytes of a tile and a number up to twice that. A
/// true division takes some 25 instructions, and a tile of columns would need over a dozen.
struct small_divisor {
  /// The reciprocal is never too high, and is low by under one unit and one part in 2^20. That must
  /// cost `number + 1` less than a whole step.
  static_assert(2ULL * most_tile_bytes * (most_tile_bytes + (1 << 12)) < 1ULL << 32);

  small_divisor() = default;

  UPSWEEP_DEVICE explicit small_divisor(int divisor)
      : reciprocal(static_cast<unsigned>(
            simt::divide_roughly(0x1.fffffp31F, static_cast<float>(divisor)))) {}

  /// The quotient in the upper half, and a fraction in the lower.
  UPSWEEP_DEVICE std::uint64_t scaled(int number) const {
    return std::uint64_t{reciprocal} * static_cast<unsigned>(number + 1);
  }

  UPSWEEP_DEVICE int quotient(int number) const { return static_cast<int>(scaled(number) >> 32); }

  unsigned reciprocal;
};

/// An `int` counts within a tile, and an `index_t` within an array. Neither is negative.
UPSWEEP_DEVICE int quotient(int number, int divisor) {
  return small_divisor(divisor).quotient(number);
}

UPSWEEP_DEVICE index_t quotient(index_t number, index_t divisor) {
  return static_cast<index_t>(static_cast<std::uint64_t>(number) / divisor);
}

/// `count` items from offset `start` on. They are consecutive unless there is a `width`. Then the
/// first is in this `column`, and each row is followed by a gap in memory and another in the tile.
struct memory_range {
  UPSWEEP_DEVICE bool has_rows() const { return width != 0; }

  /// The same range of an array as bytes, whose offsets are then addresses.
  template <class T>
  UPSWEEP_DEVICE memory_range bytes_of(T* global) const {
    constexpr int size = sizeof(T);
    return {simt::global_address(global) + start * size,
            count * size,
            width * size,
            column * size,
            gap * size,
            tile_gap * size};
  }

  index_t start;
  int count;
  int width = 0;
  int column = 0;
  index_t gap = 0;
  int tile_gap = 0;
};

/// `count` items of a matrix at offset `origin`, leaving out its `first` items.
template <class Size>
UPSWEEP_DEVICE memory_range range_in_rows(Size first, int count, Size width, index_t gap,
                                          index_t origin = 0, int tile_gap = 0) {
  if (gap == 0 && tile_gap == 0) return {origin + first, count};
  const Size row = quotient(first, width);
  const index_t start = origin + first + row * gap;
  const Size left_in_row = (row + 1) * width - first;
  if (count <= left_in_row) return {start, count};
  // Rows longer than the range are all alike, and cutting them keeps the arithmetic in 32 bits.
  const auto cut_width = static_cast<int>(min_of<Size>(width, count));
  return {start, count, cut_width, cut_width - static_cast<int>(left_in_row), gap, tile_gap};
}

/// Calls `visit(cell, row)` for each stretch of the range that is consecutive.
template <class Visit>
UPSWEEP_DEVICE void for_each_row(const memory_range& range, Visit visit) {
  memory_range row{range.start, range.has_rows() ? range.width - range.column : range.count};
  UPSWEEP_UNROLL(1)
  for (int left = range.count, cell = 0;;) {
    visit(cell, row);
    left -= row.count;
    if (!range.has_rows() || left == 0) return;
    cell += row.count + range.tile_gap;
    row = {row.start + row.count + range.gap, min_of(range.width, left)};
  }
}

/// Where each item of a range lies in memory, for reading them in any order.
class cell_offsets {
 public:
  cell_offsets() = default;

  UPSWEEP_DEVICE explicit cell_offsets(const memory_range& range)
      : start_(range.start),
        gap_(range.gap),
        column_(range.column),
        per_row_(max_of(range.width, 1)) {}

  UPSWEEP_DEVICE index_t of(int cell) const {
    return start_ + cell + per_row_.quotient(column_ + cell) * gap_;
  }

 private:
  index_t start_;
  index_t gap_;
  int column_;
  small_divisor per_row_;
};

/// One past the offset of the range's last item.
UPSWEEP_DEVICE index_t end_of(const memory_range& range) {
  return range.count == 0 ? range.start : cell_offsets(range).of(range.count - 1) + 1;
}

/// An item of a range: where it lies in the warp's part of the tile, and in memory.
struct located {
  int cell;
  index_t offset;
};

/// Goes through every `step`th item of a range, from `item` on.
class range_cursor {
 public:
  UPSWEEP_DEVICE range_cursor(const memory_range& range, int item, int step)
      : next_{item, range.start + item}, gap_(range.gap), tile_gap_(range.tile_gap), step_(step) {
    if (!range.has_rows()) return;
    const small_divisor per_row(range.width);
    rows_ = per_row.scaled(range.column + item);
    rows_a_step_ = per_row.scaled(step - 1);
  }

  UPSWEEP_DEVICE located take() {
    const auto rows = static_cast<unsigned>(rows_ >> 32);
    const located taken{next_.cell + static_cast<int>(rows) * tile_gap_,
                        next_.offset + rows * gap_};
    next_ = {next_.cell + step_, next_.offset + step_};
    rows_ += rows_a_step_;
    return taken;
  }

 private:
  located next_;
  index_t gap_;
  int tile_gap_;
  int step_;
  std::uint64_t rows_ = 0;
  std::uint64_t rows_a_step_ = 0;
};

/// Whether an iterator has `stored_items()`, a pointer to about the same items, or null. It may
/// lack the last.
template <class Iterator, class = void>
inline constexpr bool has_stored_items = false;
template <class Iterator>
inline constexpr bool has_stored_items<Iterator, std::void_t<decltype(&Iterator::stored_items)>> =
    true;

/// For a whole warp: asks the L2 cache for these items of a pointer, or of such an iterator.
template <class Iterator>
UPSWEEP_DEVICE void prefetch_items([[maybe_unused]] const Iterator& array,
                                   [[maybe_unused]] const memory_range& range) {
  if constexpr (has_stored_items<Iterator>) {
    if (array.stored_items() != nullptr)
      detail::prefetch_items(array.stored_items(), {range.start, range.count - 1});
  } else if constexpr (std::is_pointer_v<Iterator>) {
    const memory_range bytes = range.bytes_of(array);
    if (!bytes.has_rows()) return simt::prefetch(simt::global_at(bytes.start), bytes.count);

    // About one request for each cache line, unless that would be mostly padding.
    constexpr int line_bytes = cache_line_bytes;
    const index_t pitch = bytes.width + bytes.gap;
    const int spacing = pitch < line_bytes
                            ? quotient(line_bytes * bytes.width, static_cast<int>(pitch))
                            : min_of(bytes.width, line_bytes);
    if (2 * spacing < line_bytes) return;
    range_cursor cursor(bytes, lane_index() * spacing, warp_lanes * spacing);
    UPSWEEP_UNROLL(1)
    for (int byte = lane_index() * spacing; byte < bytes.count; byte += warp_lanes * spacing) {
      simt::prefetch_line(simt::global_at(cursor.take().offset));
    }
  }
}

}  // namespace upsweep::detail
