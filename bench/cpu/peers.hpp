// What the CPU scans are timed beside.
#pragma once

#include <cstddef>

namespace bench {

/// `std::inclusive_scan`.
template <class T>
void serial_sums(const T* in, T* out, std::size_t n);

/// False where oneTBB was not found, and `parallel_sums` is then serial.
bool has_tbb();

/// `std::inclusive_scan` with `std::execution::par`.
template <class T>
void parallel_sums(const T* in, T* out, std::size_t n);

/// `memcpy`, with an equal part for each thread.
void copy_bytes(const void* in, void* out, std::size_t bytes, int threads);

}  // namespace bench
