// Device memory and timing for the benchmark. Everything runs on one stream.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <vector>

#include <cuda_runtime.h>

namespace bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

inline cudaStream_t stream() {
  static const cudaStream_t shared = [] {
    cudaStream_t created = nullptr;
    check(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking));
    return created;
  }();
  return shared;
}

/// From a pool that keeps what is freed. The driver clears memory that it gets back, in the
/// background, and that would slow the next case.
template <class T>
std::shared_ptr<T> device_array(std::size_t count) {
  cudaMemPool_t pool = nullptr;
  std::uint64_t keep_all = UINT64_MAX;
  check(cudaDeviceGetDefaultMemPool(&pool, 0));
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
  T* memory = nullptr;
  check(cudaMallocAsync(&memory, std::max<std::size_t>(count, 1) * sizeof(T), stream()));
  return {memory, [](T* owned) { cudaFreeAsync(owned, stream()); }};
}

using action = std::function<void()>;

struct timing {
  double microseconds;
  /// The interquartile range over the median.
  double noise;
};

/// Single calls, each after the L2 cache has been filled with something else.
timing time_cold(const action& run);

/// The time a call when many follow each other with nothing between.
timing time_back_to_back(const action& run);

}  // namespace bench
