// The one kernel behind every verb and layout.
#pragma once

#include <upsweep/gpu/columns/worker.cuh>
#include <upsweep/gpu/lines/compact_worker.cuh>
#include <upsweep/gpu/lines/worker.cuh>

namespace upsweep::detail {

template <class Job>
using worker_for = std::conditional_t<Job::compacts, compact_worker<Job>,
                                      std::conditional_t<has_columns<typename Job::lines_type>,
                                                         column_worker<Job>, line_worker<Job>>>;

template <class Job>
int shared_bytes(const schedule& plan) {
  return int{sizeof(typename worker_for<Job>::shared_state)} + plan.tile_bytes;
}

template <class Job>
UPSWEEP_KERNEL(tile_shape<Job>::threads, blocks_per_multiprocessor)
void scan_kernel(Job job, typename worker_for<Job>::plan_type plan, tree scratch) {
  simt::await_previous_kernel();
  worker_for<Job>(job, plan, scratch).run();
}

}  // namespace upsweep::detail
