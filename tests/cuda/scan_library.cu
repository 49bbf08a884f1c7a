// A library with one scan, which two_libraries_test.cu loads in builds for two GPUs.

#include <upsweep/gpu.cuh>

extern "C" void sum_ints(cudaStream_t stream, const int* in, int* out, int n) {
  upsweep::inclusive_scan(upsweep::gpu{stream}, in, out, n);
}
