// The memory that this process holds. cudaMemGetInfo would count the other processes' too.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <fstream>

#include "support/cuda_stream.hpp"

namespace soak {

inline std::int64_t host_bytes_in_use() {
  std::int64_t mapped_pages = 0;
  std::int64_t resident_pages = 0;
  if (!(std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages)) {
    throw std::runtime_error("cannot read /proc/self/statm");
  }
  return resident_pages * sysconf(_SC_PAGESIZE);
}

/// The library allocates only on streams, and so from the device's pool or for a graph.
inline std::int64_t device_bytes_in_use() {
  test::check_cuda(cudaDeviceSynchronize());
  test::check_cuda(cudaDeviceGraphMemTrim(0));
  cudaMemPool_t pool = nullptr;
  std::uint64_t pooled = 0;
  std::uint64_t in_graphs = 0;
  test::check_cuda(cudaDeviceGetMemPool(&pool, 0));
  test::check_cuda(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &pooled));
  test::check_cuda(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &in_graphs));
  return static_cast<std::int64_t>(pooled + in_graphs);
}

}  // namespace soak
