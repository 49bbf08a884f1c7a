// Picks the vector form of a job. The choice goes by types and layout, and never by the verb, the
// totals or the threads, so the exclusive and inclusive sums of the same items agree.
#pragma once

#include <upsweep/cpu/chunked_scan.hpp>
#include <upsweep/cpu/simd/narrow_rows.hpp>
#include <upsweep/cpu/simd/patch_scanner.hpp>
#include <upsweep/cpu/simd/piece_scanner.hpp>

namespace upsweep::detail::simd {

/// False if the job is for the generic loops.
template <class Job>
bool try_scan([[maybe_unused]] Job& job, [[maybe_unused]] index_t threads) {
  using lines = typename Job::lines_type;
  if constexpr (!has_kernels<Job> || (Job::kind == form::columns && is_segmented<lines>)) {
    return false;
  } else if constexpr (Job::kind == form::columns) {
    if (best_kernels() == nullptr || !patch_scanner<Job>::suits(job.lines.shape)) return false;
    host::column_scan<patch_scanner<Job>, Job>(job, threads).run();
    return true;
  } else {
    // Along a line, so few lanes do not repay the extra steps of so costly an operator.
    constexpr bool is_slower = std::is_same_v<kernels_for<Job>, kernels<double, log_add_exp>>;
    if (is_slower || best_kernels() == nullptr) return false;
    if constexpr (std::is_same_v<lines, line_layout<form::rows>> && !Job::has_init_per_line &&
                  !Job::keeps_range) {
      if (narrow_rows<Job>::suits(job.lines.shape)) {
        narrow_rows<Job>::run(job, threads);
        return true;
      }
    }
    host::chunked_scan<piece_scanner<Job>, Job>(job).run(threads);
    return true;
  }
}

}  // namespace upsweep::detail::simd
