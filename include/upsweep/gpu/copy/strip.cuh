// A block's copies of a strip of columns.
//
// A thread keeps to one place in the row and goes down the strip, so each vector costs it one sum.
// The general copies work out a row and a column for each, and there that is a third of a scan.
#pragma once

#include <upsweep/gpu/copy/by_lanes.cuh>
#include <upsweep/gpu/copy/realign.cuh>

namespace upsweep::detail {

/// Its rows lie `row_items` apart in the tile, and a pitch apart in an array.
struct strip {
  /// Whether its rows are whole, aligned vectors in both of these, few enough for a block of
  /// `Threads`.
  template <int Threads, class T>
  UPSWEEP_DEVICE bool is_of_vectors(const T* shared, const T* array) const {
    constexpr unsigned size = sizeof(T);
    const auto edges = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(shared) |
                                             reinterpret_cast<std::uintptr_t>(array + offset) |
                                             columns * size | row_items * size | pitch * size);
    return edges % vector_bytes == 0 && columns * size <= Threads * vector_bytes;
  }

  /// Whether such a block can store it from `shared` to `array`.
  template <int Threads, class T>
  UPSWEEP_DEVICE bool can_store(const T* shared, const T* array) const {
    const int width = columns * sizeof(T);
    return is_of_vectors<Threads>(shared, array) ||
           (Threads >= 2 * sector_bytes && width >= 2 * sector_bytes &&
            width <= Threads * vector_bytes);
  }

  /// Calls `visit(byte in the tile, address, byte in the row)` for the thread's share of every
  /// `Unit` among the first `bytes` of each row.
  template <int Threads, int Unit, class T, class Visit>
  UPSWEEP_DEVICE void for_each_unit(const T* array, int bytes, Visit visit) const {
    constexpr int size = sizeof(T);
    const auto units = static_cast<int>(divide_up<unsigned>(bytes, Unit));
    const small_divisor per_row(units);
    const int rows_a_turn = per_row.quotient(Threads);
    const int first_row = per_row.quotient(simt::thread_index());
    const int within = (simt::thread_index() - first_row * units) * Unit;
    const int end = first_row < rows_a_turn ? rows * row_items * size : 0;
    index_t address = simt::global_address(array) + (offset + first_row * pitch) * size + within;
    const int bytes_a_turn = rows_a_turn * row_items * size;
    const index_t addresses_a_turn = rows_a_turn * pitch * size;
    // Unrolled by hand, since the compiler would divide to count the turns.
    constexpr int batch = Unit <= vector_bytes ? 4 : 1;
    UPSWEEP_UNROLL(1)
    for (int byte = first_row * row_items * size + within; byte < end;) {
      UPSWEEP_UNROLL(batch)
      for (int i = 0; i < batch; ++i, byte += bytes_a_turn, address += addresses_a_turn) {
        if (byte < end) visit(byte, address, within);
      }
    }
  }

  index_t offset;
  index_t pitch;
  int rows;
  int columns;
  int row_items;
};

/// It has arrived after `simt::await_async_copies` and a barrier.
template <int Threads, class T>
UPSWEEP_DEVICE void start_strip_load(T* shared, const T* array, const strip& items) {
  items.template for_each_unit<Threads, vector_bytes>(
      array, items.columns * sizeof(T), [&](int byte, index_t address, int /*within*/) {
        simt::start_async_copy<vector_bytes>(reinterpret_cast<unsigned char*>(shared) + byte,
                                             simt::global_at(address));
      });
}

/// The 16 bytes at a place in the tile that is aligned only to `Unit`.
template <int Unit>
UPSWEEP_DEVICE byte_vector unaligned_vector(const unsigned char* shared) {
  if constexpr (Unit >= 4) {
    const auto parts = *reinterpret_cast<const words<vector_bytes, Unit>*>(shared);
    return detail::copy_bytes<byte_vector>(parts);
  } else {
    const auto skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(shared) % 4);
    const auto* const parts = reinterpret_cast<const unsigned*>(shared - skew);
    byte_vector spliced;
    UPSWEEP_UNROLL(4)
    for (int i = 0; i < 4; ++i) {
      spliced.at[i] = simt::shift_pair(parts[i], i < 3 || skew != 0 ? parts[i + 1] : 0, 8 * skew);
    }
    return spliced;
  }
}

/// The L2 cache is slow to join the parts of a sector. So each whole sector of a row goes as two
/// vectors, and the lanes then share what is left at its two ends.
template <int Threads, class T>
UPSWEEP_DEVICE void store_strip(T* array, const T* shared, const strip& items) {
  constexpr int unit = unit_bytes<T>;
  const auto* const from = reinterpret_cast<const unsigned char*>(shared);
  const int width = items.columns * sizeof(T);
  if (items.is_of_vectors<Threads>(shared, array)) {
    return items.for_each_unit<Threads, vector_bytes>(
        array, width, [&](int byte, index_t address, int /*within*/) {
          unit_at<vector_bytes>(simt::global_at(address)) = unit_at<vector_bytes>(from + byte);
        });
  }

  const auto whole_sectors = [&](index_t row_address) {
    const auto lead = static_cast<int>(-row_address & (sector_bytes - 1));
    return item_range{lead, lead + ((width - lead) & -sector_bytes)};
  };
  items.for_each_unit<Threads, vector_bytes>(
      array, width & -sector_bytes, [&](int byte, index_t address, int within) {
        const item_range whole = whole_sectors(address - within);
        if (within >= whole.size()) return;
        unit_at<vector_bytes>(simt::global_at(address + whole.begin)) =
            detail::unaligned_vector<unit>(from + (byte + whole.begin));
      });
  items.for_each_unit<Threads, unit>(
      array, sector_bytes + width % sector_bytes, [&](int byte, index_t address, int within) {
        const item_range whole = whole_sectors(address - within);
        const int skipped = within < whole.begin ? 0 : whole.size();
        if (within + skipped >= width) return;
        unit_at<unit>(simt::global_at(address + skipped)) = unit_at<unit>(from + (byte + skipped));
      });
}

template <int Threads, class T>
UPSWEEP_DEVICE void prefetch_strip(const T* array, const strip& items) {
  items.template for_each_unit<Threads, cache_line_bytes>(
      array, items.columns * sizeof(T), [](int /*byte*/, index_t address, int /*within*/) {
        simt::prefetch_line(simt::global_at(address));
      });
}

}  // namespace upsweep::detail
