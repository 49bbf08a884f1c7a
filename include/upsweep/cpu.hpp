// Scans of host memory. Needs no CUDA.
#pragma once

#include <upsweep/core/verbs.hpp>
#include <upsweep/cpu/chunked_scan.hpp>
#include <upsweep/cpu/compact.hpp>
#include <upsweep/cpu/expand.hpp>
#include <upsweep/cpu/sequential_scan.hpp>
#include <upsweep/cpu/stretch_scanners.hpp>

// The CMake target defines this where it has compiled the kernels.
#ifdef UPSWEEP_SIMD
#include <upsweep/cpu/simd/scan.hpp>
#endif

#if defined(__CUDACC__) && defined(__linux__)
#include <upsweep/cpu/device_pointers.hpp>
#endif

namespace upsweep {

/// Runs a scan on the host, and returns when it is done. Threads come from OpenMP, so a program
/// built without it uses one. Results do not depend on the number of threads.
class cpu {
 public:
  /// As many threads as OpenMP offers.
  cpu() = default;

  /// At most `threads` threads. Zero means the default.
  explicit cpu(detail::any_size threads)
      : threads_(detail::checked_size("threads", threads.value)) {}

 private:
  friend struct detail::backend<cpu>;

  detail::index_t threads_ = 0;
};

namespace detail {

template <>
struct backend<cpu> {
  static void require_reachable([[maybe_unused]] const job_regions& regions) {
#if defined(__CUDACC__) && defined(__linux__)
    host::require_host_memory(regions);
#endif
  }

  template <class Job>
  static void run(const cpu& where, Job& job, const job_regions& regions) {
    require_sound_functions<Job>();
    require_reachable(regions);
    host::apply_bound(job.lines);
    host::require_valid_offsets(job.lines);
    const index_t threads = host::needs_one_thread<Job>() ? 1 : where.threads_;
#ifdef UPSWEEP_SIMD
    if (simd::try_scan(job, threads)) return;
#endif
    if constexpr (Job::compacts) {
      host::compact(job, threads);
    } else if constexpr (Job::expands) {
      host::expand(job, threads);
    } else if constexpr (Job::kind == form::columns) {
      host::column_scan<host::patch_scanner_for<Job>, Job>(job, threads).run();
    } else if constexpr (Job::in_order) {
      host::scan_lines_in_order(job, threads);
    } else {
      host::chunked_scan<host::piece_scanner_for<Job>, Job>(job).run(threads);
    }
  }

  template <class Lines>
  static void validate(const cpu& /*where*/, Lines& lines, const job_regions& regions) {
    require_reachable(regions);
    host::apply_bound(lines);
    host::require_valid_offsets(lines);
  }
};

template <>
struct backend<const cpu> : backend<cpu> {};

}  // namespace detail
}  // namespace upsweep
