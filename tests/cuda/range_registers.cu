// Compiled only, for its register counts. Without `__launch_bounds__`, a range scan must leave room
// for a block of 512 threads.

#include <upsweep/block.cuh>

template <class T, int Threads, class Layout>
__global__ void scan_range(T* items, Layout layout) {
  __shared__ upsweep::block_scratch<T, Threads> scratch;
  upsweep::inclusive_scan(upsweep::block{scratch}, items, items, layout);
}

template __global__ void scan_range<int, 0>(int*, int);
template __global__ void scan_range<int, 256>(int*, int);
template __global__ void scan_range<float, 0>(float*, upsweep::columns);
