// Threads, warps and blocks. Every call that involves a warp needs all 32 of its lanes.
#pragma once

#include <cuda_runtime.h>

#include <upsweep/core/config.hpp>

#define UPSWEEP_DEVICE __device__ __forceinline__
#define UPSWEEP_KERNEL(threads, resident_blocks) \
  __global__ __launch_bounds__(threads, resident_blocks)
#define UPSWEEP_PRAGMA(text) _Pragma(#text)
#define UPSWEEP_UNROLL(times) UPSWEEP_PRAGMA(unroll times)

namespace upsweep::detail::simt {

UPSWEEP_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
UPSWEEP_DEVICE unsigned block_index() { return blockIdx.x; }
UPSWEEP_DEVICE unsigned block_count() { return gridDim.x; }

UPSWEEP_DEVICE void sync_block() { __syncthreads(); }
UPSWEEP_DEVICE void sync_warp() { __syncwarp(); }

/// Sleeps for at least this long.
UPSWEEP_DEVICE void pause(int cycles) {
  const auto now = [] { return static_cast<unsigned>(clock()); };
  for (const unsigned start = now(); static_cast<int>(now() - start) < cycles;) __nanosleep(50);
}

/// Comes first in a kernel, since `launch` may start it before the one ahead of it has ended.
UPSWEEP_DEVICE void await_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Bit `i` is lane `i`'s vote.
UPSWEEP_DEVICE unsigned ballot(bool vote) { return __ballot_sync(~0U, vote); }

/// The word that `source_lane` passes.
UPSWEEP_DEVICE std::uint32_t shuffle(std::uint32_t word, int source_lane) {
  return __shfl_sync(~0U, word, source_lane);
}

/// `mask` must not be zero.
UPSWEEP_DEVICE int highest_bit(unsigned mask) { return 31 - __clz(static_cast<int>(mask)); }

/// The block's dynamic shared memory, on a 128-byte boundary.
UPSWEEP_DEVICE unsigned char* shared_memory() {
  extern __shared__ __align__(128) unsigned char upsweep_shared_memory[];
  return upsweep_shared_memory;
}

}  // namespace upsweep::detail::simt
