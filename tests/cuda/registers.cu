// Compiled only. Without `__launch_bounds__` a scan must leave registers for a block of 512
// threads, in a debug build too. With them it must link for 1024.

#include <upsweep/block.cuh>

#ifdef BOUNDED
#define KERNEL __global__ __launch_bounds__(1024)
#else
#define KERNEL __global__
#endif

template <class T, int Threads, class Layout>
KERNEL void scan_range(T* items, Layout layout) {
  __shared__ upsweep::block_scratch<T, Threads> scratch;
  upsweep::inclusive_scan(upsweep::block{scratch}, items, items, layout);
}

template __global__ void scan_range<int, 0>(int*, int);
template __global__ void scan_range<int, 256>(int*, int);
template __global__ void scan_range<float, 0>(float*, upsweep::columns);

KERNEL void scan_item(double* items, const bool* flags) {
  __shared__ upsweep::block_scratch<double> scratch;
  double& item = items[threadIdx.x];
  item = upsweep::block{scratch}.exclusive_scan(item, upsweep::head(flags[threadIdx.x]));
}
