// A block's copies of a strip of columns whose rows are whole, aligned vectors, as most are.
//
// A thread keeps to one place in the row and goes down the strip, so each vector costs it one sum.
// The general copies work out a row and a column for each, and there that is a third of a scan.
#pragma once

#include <upsweep/gpu/copy/by_lanes.cuh>

namespace upsweep::detail {

/// Its rows follow each other in the tile, and lie a pitch apart in an array.
struct strip {
  /// Whether a block of `Threads` can copy it between these two.
  template <int Threads, class T>
  UPSWEEP_DEVICE bool is_of_vectors(const T* shared, const T* array) const {
    constexpr unsigned size = sizeof(T);
    const auto edges = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(shared) |
                                             reinterpret_cast<std::uintptr_t>(array + offset) |
                                             columns * size | pitch * size);
    return edges % vector_bytes == 0 && columns * size <= Threads * vector_bytes;
  }

  /// Calls `visit(byte in the tile, address)` for the thread's share of every `Unit` of each row.
  template <int Threads, int Unit, class T, class Visit>
  UPSWEEP_DEVICE void for_each_unit(const T* array, Visit visit) const {
    constexpr int size = sizeof(T);
    const auto units = static_cast<int>(divide_up<unsigned>(columns * size, Unit));
    const small_divisor per_row(units);
    const int rows_a_turn = per_row.quotient(Threads);
    const int first_row = per_row.quotient(simt::thread_index());
    const int within = (simt::thread_index() - first_row * units) * Unit;
    const int end = first_row < rows_a_turn ? rows * columns * size : 0;
    index_t address = simt::global_address(array) + (offset + first_row * pitch) * size + within;
    const int bytes_a_turn = rows_a_turn * columns * size;
    const index_t addresses_a_turn = rows_a_turn * pitch * size;
    // Unrolled by hand, since the compiler would divide to count the turns.
    constexpr int batch = Unit == vector_bytes ? 4 : 1;
    UPSWEEP_UNROLL(1)
    for (int byte = first_row * columns * size + within; byte < end;) {
      UPSWEEP_UNROLL(batch)
      for (int i = 0; i < batch; ++i, byte += bytes_a_turn, address += addresses_a_turn) {
        if (byte < end) visit(byte, address);
      }
    }
  }

  index_t offset;
  index_t pitch;
  int rows;
  int columns;
};

/// It has arrived after `simt::await_async_copies` and a barrier.
template <int Threads, class T>
UPSWEEP_DEVICE void start_strip_load(T* shared, const T* array, const strip& items) {
  items.template for_each_unit<Threads, vector_bytes>(array, [&](int byte, index_t address) {
    simt::start_async_copy<vector_bytes>(reinterpret_cast<unsigned char*>(shared) + byte,
                                         simt::global_at(address));
  });
}

template <int Threads, class T>
UPSWEEP_DEVICE void store_strip(T* array, const T* shared, const strip& items) {
  items.template for_each_unit<Threads, vector_bytes>(array, [&](int byte, index_t address) {
    unit_at<vector_bytes>(simt::global_at(address)) =
        unit_at<vector_bytes>(reinterpret_cast<const unsigned char*>(shared) + byte);
  });
}

template <int Threads, class T>
UPSWEEP_DEVICE void prefetch_strip(const T* array, const strip& items) {
  items.template for_each_unit<Threads, cache_line_bytes>(
      array, [](int /*byte*/, index_t address) { simt::prefetch_line(simt::global_at(address)); });
}

}  // namespace upsweep::detail
