// The two loads that time scans inside a kernel. Upsweep and CUB plug into the same kernels.
//
// Every block works on its own items, and scans the result of its last scan many times over.
#pragma once

#include "peers.cuh"

namespace bench {

inline constexpr int block_threads = 256;

/// Items and flags for every block. There are as many blocks as fill the GPU a whole number of
/// times.
struct block_load {
  const int* in;
  const std::uint8_t* flags;
  int* out;
  int blocks;
  int repeats;
};

/// `Scan(scratch)(items, heads)` scans each thread's array in place.
template <class Scan, int Count>
__global__ __launch_bounds__(block_threads) void scan_registers(block_load load) {
  __shared__ typename Scan::scratch scratch;
  const unsigned first = (blockIdx.x * block_threads + threadIdx.x) * Count;
  int items[Count];
  unsigned heads = 0;
  for (int i = 0; i < Count; ++i) {
    items[i] = load.in[first + i];
    heads |= (load.flags[first + i] != 0 ? 1U : 0U) << i;
  }
  Scan scan(scratch);
#pragma unroll 4
  for (int repeat = 0; repeat < load.repeats; ++repeat) scan(items, heads);
  for (int i = 0; i < Count; ++i) load.out[first + i] = items[i];
}

inline constexpr int range_items = (48 << 10) / sizeof(int);
inline constexpr int range_bytes = range_items * (sizeof(int) + 1);

/// `Scan(scratch)(items, flags, n)` scans shared memory in place, and ends with a barrier.
template <class Scan>
__global__ __launch_bounds__(block_threads) void scan_shared(block_load load, int n) {
  __shared__ typename Scan::scratch scratch;
  extern __shared__ int4 vectors[];
  int* const items = reinterpret_cast<int*>(vectors);
  auto* const flags = reinterpret_cast<std::uint8_t*>(items + range_items);
  const unsigned first = blockIdx.x * range_items;
  for (unsigned i = threadIdx.x; i < range_items; i += block_threads) {
    items[i] = load.in[first + i];
    flags[i] = load.flags[first + i];
  }
  __syncthreads();
  Scan scan(scratch);
  for (int repeat = 0; repeat < load.repeats; ++repeat) scan(items, flags, n);
  for (unsigned i = threadIdx.x; i < range_items; i += block_threads)
    load.out[first + i] = items[i];
}

template <class Scan, int Count>
action in_registers(block_load load) {
  return [=] {
    scan_registers<Scan, Count><<<load.blocks, block_threads, 0, stream()>>>(load);
    check(cudaGetLastError());
  };
}

template <class Scan>
action in_shared_memory(block_load load) {
  check(cudaFuncSetAttribute(scan_shared<Scan>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             range_bytes));
  return [=] {
    scan_shared<Scan><<<load.blocks, block_threads, range_bytes, stream()>>>(load, range_items);
    check(cudaGetLastError());
  };
}

template <int Count, bool Segmented, bool Exclusive>
peers cub_block_scans(block_load load);
peers cub_block_scan_loops(block_load load);

}  // namespace bench
