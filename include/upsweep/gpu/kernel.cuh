// The one kernel behind every verb and layout. It includes no host code, so NVRTC can compile it.
#pragma once

#include <upsweep/gpu/columns/worker.cuh>
#include <upsweep/gpu/lines/compact_worker.cuh>
#include <upsweep/gpu/lines/worker.cuh>
#include <upsweep/gpu/sequential/worker.cuh>

namespace upsweep::detail {

template <class Job>
using worker_for = std::conditional_t<
    Job::compacts, compact_worker<Job>,
    std::conditional_t<
        Job::in_order, sequential_worker<Job>,
        std::conditional_t<Job::kind == form::columns, column_worker<Job>, line_worker<Job>>>>;

template <class Job>
UPSWEEP_KERNEL(tile_traits<Job>::threads, blocks_per_multiprocessor)
void scan_kernel(Job job, typename worker_for<Job>::plan_type plan, tree scratch) {
  require_sound_functions<Job>();
  simt::await_previous_kernel();
  device::apply_bound(job.lines);
  worker_for<Job>(job, plan, scratch).run();
}

}  // namespace upsweep::detail
