// A rank's work on a `gpu`. See `local<cpu>` for the members.
#pragma once

#include <vector>

#include <upsweep/gpu.cuh>
#include <upsweep/mpi/local.hpp>

namespace upsweep::detail::distributed {

inline constexpr int for_each_threads = 128;

template <class Function>
UPSWEEP_KERNEL(for_each_threads, 1)
void for_each_kernel(index_t count, Function function) {
  const index_t stride = index_t{simt::block_count()} * for_each_threads;
  for (index_t i = index_t{simt::block_index()} * for_each_threads + simt::thread_index();
       i < count; i += stride) {
    function(i);
  }
}

template <>
class local<gpu> {
 public:
  using access = device::access;

  explicit local(const gpu& where) : on_(backend<gpu>::launcher_of(where)), scope_(on_.device) {
    if (simt::is_capturing(on_.stream)) fail("mpi waits for the stream, so it cannot be captured");
  }

  template <class Job>
  void require_usable(const Job& job, const job_regions& regions) const {
    on_.require_usable(regions, scratch_for(job), false);
  }

  template <class T>
  T* allocate(index_t count) {
    arrays_.push_back(scratch_lease::of_bytes(*on_.pool, count * sizeof(T), on_.stream, false));
    return static_cast<T*>(arrays_.back().data());
  }

  void copy_to_host(void* host, const void* place, std::size_t bytes) const {
    simt::copy_to_host(host, place, bytes, on_.stream);
  }

  void copy_from_host(void* place, const void* host, std::size_t bytes) const {
    simt::copy_to_device(place, host, bytes, on_.stream);
  }

  template <class Function>
  void for_each(index_t count, Function function) const {
    if (count == 0) return;
    const index_t blocks =
        min_of<index_t>(divide_up<index_t>(count, for_each_threads), 2 * on_.tuned.resident_blocks);
    simt::launch(&for_each_kernel<Function>, static_cast<unsigned>(blocks), for_each_threads, 0,
                 on_.stream, count, function);
  }

  /// A caller's scratch is sized for the caller's accumulator, and this job's may be wider.
  template <class Job>
  void run(Job job) const {
    if (on_.callers.is_given && on_.callers.bytes < scratch_for(job)) {
      launcher(on_.stream).run(detail::request_for(job), planner_for<Job>(), {});
    } else {
      on_.run(detail::request_for(job), planner_for<Job>(), {});
    }
  }

  void wait() const { on_.synchronize(); }

 private:
  template <class Job>
  static std::size_t scratch_for(const Job& job) {
    return caller_scratch_bytes(state_sizes_of<typename Job::accumulator>(),
                                detail::sizes_of(job.lines));
  }

  const launcher& on_;
  simt::device_scope scope_;
  std::vector<scratch_lease> arrays_;
};

}  // namespace upsweep::detail::distributed
