// The end of generated source, which has defined `arguments` and `job_from(arguments)`.

#include "description.hpp"

namespace upsweep::detail::python {

#ifdef __CUDACC_RTC__

using job_type = decltype(job_from(arguments{}));
using worker = worker_for<job_type>;

extern "C" {

__device__ kernel_description upsweep_description{
    sizes_of_job<job_type>, sizeof(worker::shared_state), job_type::totals_empty_lines};

UPSWEEP_KERNEL(tile_traits<job_type>::threads, blocks_per_multiprocessor)
void upsweep_scan(arguments given, worker::plan_type plan, tree scratch) {
  // The job may read numbers that the last kernel wrote.
  simt::await_previous_kernel();
  job_type job = job_from(given);
  worker(job, plan, scratch).run();
}
}

#else

/// False if memory ran out. Nothing else can fail, since the offsets have been checked.
extern "C" [[gnu::visibility("default")]] bool upsweep_scan(const char* bytes) {
  arguments given;
  memcpy(&given, bytes, sizeof given);
  auto job = job_from(given);
  try {
    backend<cpu>::run(cpu{}, job, {});
  } catch (const std::bad_alloc&) {
    return false;
  }
  return true;
}

#endif

}  // namespace upsweep::detail::python
