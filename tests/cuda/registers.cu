// Compiled only. Without `__launch_bounds__` a scan must leave registers for a block of 1024
// threads, in a debug build too. With them it must link.

#include <upsweep/gpu.cuh>

#include "large_block.cuh"

namespace test {

using by_flags = decltype(upsweep::by_flags(0, static_cast<const bool*>(nullptr)));
using by_offsets = decltype(upsweep::by_offsets(0, static_cast<const int*>(nullptr), 0));

template __global__ void scan_range<int>(int*, int);
template __global__ void scan_range<float>(float*, by_flags);

#ifdef USUAL
__global__ void scan_in_a_small_block(int* items, by_flags layout) {
  __shared__ upsweep::block_scratch<int, 256> scratch;
  upsweep::inclusive_scan(upsweep::block{scratch}, items, items, layout);
}

/// Small changes to a worker can make the compiler keep its job in local memory.
void scan_on_a_gpu(upsweep::gpu& gpu, unsigned char* items, by_offsets layout) {
  upsweep::inclusive_scan(gpu, items, items, layout, upsweep::reverse);
}
#else
template __global__ void scan_range<int>(int*, upsweep::axis);
template __global__ void scan_range<float>(float*, upsweep::columns);
template __global__ void scan_range<double>(double*, by_flags);
template __global__ void scan_range<double>(double*, by_offsets);
template __global__ void scan_range<field_sums<int, 2> >(field_sums<int, 2>*, by_flags);
template __global__ void scan_range<field_sums<double, 2> >(field_sums<double, 2>*, upsweep::rows);
template __global__ void scan_range<field_sums<short, 8> >(field_sums<short, 8>*, upsweep::columns);
template __global__ void recur_over_range<float>(float*, upsweep::rows);
template __global__ void recur_over_range<double>(double*, upsweep::axis);
template __global__ void scan_item<double>(double*, const bool*);
template __global__ void scan_item<field_sums<double, 2> >(field_sums<double, 2>*, const bool*);

KERNEL void add_logarithms(double* items, by_offsets layout) {
  __shared__ upsweep::block_scratch<double> scratch;
  upsweep::inclusive_scan(upsweep::block{scratch}, items, items, layout, upsweep::log_add_exp{});
}
#endif

}  // namespace test
