// What the kernels need to run on a GPU.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "item_type.hpp"
#include "stream_memory.cuh"

namespace upsweep::python {

/// A stream of the current device.
struct foreign_stream {
  cudaStream_t handle;
};

template <>
struct halves<foreign_stream> {
  using float16 = __half;
  using bfloat16 = __nv_bfloat16;
};

}  // namespace upsweep::python

template <>
struct upsweep::detail::backend<upsweep::python::foreign_stream> {
  template <class Job>
  static void run(python::foreign_stream where, Job& job, const job_regions& regions) {
    const auto run_on = [&](gpu&& place) { backend<gpu>::run(place, job, regions); };
    if (simt::is_capturing(where.handle)) return run_on(gpu{where.handle});

    if (python::kept_gpu* const kept = python::kept_gpu::of(where.handle)) {
      const std::lock_guard lock(kept->guard);
      launcher& on = backend<gpu>::launcher_of(kept->place);
      const auto plan = worker_for<Job>::plan(job.lines, on.tuned);
      if (plan.independent || plan.scratch.bytes() <= python::kept_gpu::most_scratch_bytes) {
        return on.run(job, regions);
      }
    }
    const std::size_t bytes = caller_scratch_bytes<typename Job::state>(job.lines);
    const python::borrowed_memory memory(bytes, where.handle);
    run_on(gpu{where.handle, scratch{memory.data(), bytes}});
  }
};
