#include "peers.hpp"

#include <algorithm>
#include <cstring>
#include <execution>
#include <numeric>

namespace bench {

template <class T>
void serial_sums(const T* in, T* out, std::size_t n) {
  std::inclusive_scan(in, in + n, out);
}

void loop_along_axis(const float* in, float* out, std::size_t outer, std::size_t length,
                     std::size_t inner) {
  const std::size_t slab = length * inner;
  for (; outer > 0; --outer, in += slab, out += slab) {
    if (inner == 1) {
      std::partial_sum(in, in + slab, out);
    } else {
      std::copy_n(in, inner, out);
      for (std::size_t i = inner; i < slab; ++i) out[i] = out[i - inner] + in[i];
    }
  }
}

void loop_by_flags(const float* in, float* out, std::size_t n, const std::uint8_t* flags) {
  float sum = 0;
  for (std::size_t i = 0; i < n; ++i) out[i] = sum = flags[i] != 0 ? in[i] : sum + in[i];
}

#ifdef _PSTL_PAR_BACKEND_TBB
bool has_tbb() { return true; }
#else
bool has_tbb() { return false; }
#endif

template <class T>
void parallel_sums(const T* in, T* out, std::size_t n) {
  std::inclusive_scan(std::execution::par, in, in + n, out);
}

void copy_bytes(const void* in, void* out, std::size_t bytes, int threads) {
  const auto copy_part = [&](int part) {
    const std::size_t begin = bytes * part / threads;
    std::memcpy(static_cast<char*>(out) + begin, static_cast<const char*>(in) + begin,
                bytes * (part + 1) / threads - begin);
  };
  if (threads == 1) return copy_part(0);
#pragma omp parallel for num_threads(threads)
  for (int part = 0; part < threads; ++part) copy_part(part);
}

template void serial_sums(const std::uint32_t*, std::uint32_t*, std::size_t);
template void serial_sums(const float*, float*, std::size_t);
template void parallel_sums(const std::uint32_t*, std::uint32_t*, std::size_t);
template void parallel_sums(const float*, float*, std::size_t);

}  // namespace bench
