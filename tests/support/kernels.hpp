// The tests' own kernels, written once for CUDA and the stand-in.
#pragma once

#include <upsweep/warp.cuh>

#include "backend.hpp"

namespace test {

using upsweep::detail::simt::block_index;
using upsweep::detail::simt::block_size;
using upsweep::detail::simt::sync_block;
using upsweep::detail::simt::thread_rank;

/// Either side of each size at which a block gains a warp or changes its spans.
inline std::vector<int> block_sizes() {
  return all_or_brief({1, 2, 8, 25, 31, 32, 33, 41, 64, 65, 129, 256, 300, 513, 1024}, {25, 129});
}

/// A kernel is a struct with a call operator. It takes its block's `shared` memory, uncleared.
template <class Kernel>
UPSWEEP_KERNEL(1024, 1)
void run_kernel(Kernel kernel) {
  kernel(*reinterpret_cast<typename Kernel::shared*>(upsweep::detail::simt::shared_memory()));
}

template <class Kernel>
void launch(stream& queue, int blocks, int threads, Kernel kernel) {
  upsweep::detail::simt::launch(&run_kernel<Kernel>, blocks, threads,
                                sizeof(typename Kernel::shared), queue.get(), kernel);
}

template <class Kernel>
void launch_and_wait(int blocks, int threads, Kernel kernel) {
  stream queue;
  launch(queue, blocks, threads, kernel);
  upsweep::detail::simt::synchronize(queue.get());
}

UPSWEEP_DEVICE int thread_in_grid() {
  return static_cast<int>(block_index()) * block_size() + thread_rank();
}

}  // namespace test
