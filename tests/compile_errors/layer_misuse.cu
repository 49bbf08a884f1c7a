// Uses of the drop-in layers that nvcc must reject, selected as in misuse.cpp.

#if defined(BOTH_TASKFLOWS)  // upsweep: Taskflow's own CUDA headers
#define TF_CHECK_CUDA(...)
#include <upsweep/compat/taskflow/taskflow/cuda/cuda_error.hpp>
#elif defined(UNTYPED_LAMBDA)  // upsweep: CUB accumulates in the operator's result
#include <upsweep/compat/cub.cuh>

void misuse(void* temp, std::size_t bytes, int* items) {
  const auto add = [] __device__(int a, int b) { return a + b; };
  upsweep::compat::cub::DeviceScan::InclusiveScan(temp, bytes, items, add, 4);
}
#endif
