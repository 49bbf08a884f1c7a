// What the CPU scans are timed beside.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bench {

/// `std::inclusive_scan`.
template <class T>
void serial_sums(const T* in, T* out, std::size_t n);

/// Plain loops, along the middle axis of an array and over segments.
void loop_along_axis(const float* in, float* out, std::size_t outer, std::size_t length,
                     std::size_t inner);
void loop_by_flags(const float* in, float* out, std::size_t n, const std::uint8_t* flags);

/// False where oneTBB was not found, and `parallel_sums` is then serial.
bool has_tbb();

/// `std::inclusive_scan` with `std::execution::par`.
template <class T>
void parallel_sums(const T* in, T* out, std::size_t n);

/// `memcpy`, with an equal part for each thread.
void copy_bytes(const void* in, void* out, std::size_t bytes, int threads);

}  // namespace bench
