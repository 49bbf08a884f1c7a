// What the kernels need to run on a GPU.
//
// The streams belong to other libraries, which destroy them and reuse their handles unseen. So no
// `upsweep::gpu` is kept between calls, and scratch is borrowed in the stream's order.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <optional>

#include <upsweep/gpu.cuh>

#include "item_type.hpp"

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

/// Device memory for the work that is put on the stream during this object's life.
class borrowed_memory {
 public:
  borrowed_memory(std::size_t bytes, cudaStream_t stream);
  borrowed_memory(const borrowed_memory&) = delete;
  borrowed_memory& operator=(const borrowed_memory&) = delete;
  ~borrowed_memory();

  void* data() const { return memory_; }

 private:
  void* memory_ = nullptr;
  cudaStream_t stream_;
};

}  // namespace upsweep::python

template <>
struct upsweep::detail::backend<upsweep::python::foreign_stream> {
  template <class Job>
  static void run(python::foreign_stream where, Job& job, const job_regions& regions) {
    gpu place{where.handle};
    std::optional<python::borrowed_memory> memory;
    // Borrowing would double the cost of a small call, and most of those need no scratch.
    if (!worker_for<Job>::plan(job.lines, backend<gpu>::launcher_of(place).tuned).independent) {
      const std::size_t bytes = caller_scratch_bytes<typename Job::state>(job.lines);
      place = gpu{where.handle, scratch{memory.emplace(bytes, where.handle).data(), bytes}};
    }
    backend<gpu>::run(place, job, regions);
  }
};
