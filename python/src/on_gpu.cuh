// What the kernels need to run on a GPU.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <upsweep/gpu.cuh>

#include "calls.hpp"

namespace upsweep::python {

/// A stream of the current device, and the allocator of the library that it belongs to.
struct foreign_stream {
  /// The library may call `cudaMalloc`, which would otherwise ruin another thread's capture.
  void* allocate(std::size_t bytes) const {
    const detail::simt::outside_capture relaxed;
    return library_allocator(bytes);
  }

  cudaStream_t handle;
  const allocator& library_allocator;
};

template <>
struct halves<foreign_stream> {
  using float16 = __half;
  using bfloat16 = __nv_bfloat16;
};

}  // namespace upsweep::python

template <>
struct upsweep::detail::backend<upsweep::python::foreign_stream> {
  /// During a capture the scratch belongs to the graph. CuPy's pool would give the memory to
  /// another array, which every replay would then overwrite.
  template <class Job>
  static void run(python::foreign_stream where, Job& job, const job_regions& regions) {
    gpu place{where.handle};
    const layout_sizes layout = sizes_of(job.lines);
    const launcher& on = backend<gpu>::launcher_of(place);
    const bool needs_scratch =
        !planner_for<Job>()(sizes_of_job<Job>, layout, on.grouping, on.tuned).independent;
    if (needs_scratch && !simt::is_capturing(where.handle)) {
      const std::size_t bytes = caller_scratch_bytes(sizes_of_job<Job>.state, layout);
      place = gpu{where.handle, scratch{where.allocate(bytes), bytes}};
    }
    backend<gpu>::run(place, job, regions);
  }
};
