// How a job describes itself and its kernel to the launcher.
#pragma once

#include <upsweep/gpu/kernel.cuh>
#include <upsweep/gpu/launcher.cuh>

namespace upsweep::detail {

template <class Job>
constexpr planner<typename worker_for<Job>::plan_type> planner_for() {
  if constexpr (Job::in_order) {
    return plan_sequential;
  } else if constexpr (Job::kind == form::columns) {
    return plan_columns;
  } else {
    return plan_lines;
  }
}

/// Whether an output could be the same array as an input. Iterators do not show their addresses.
template <class Output, class Input>
bool may_be_same([[maybe_unused]] const Output& output, [[maybe_unused]] const Input& input) {
  if constexpr (std::is_pointer_v<Output> && std::is_pointer_v<Input>) {
    return static_cast<const volatile void*>(output) == static_cast<const volatile void*>(input);
  } else {
    return is_indexable<Output> && is_indexable<Input>;
  }
}

template <class Outputs, class Inputs>
bool may_share_array(const Outputs& outputs, const Inputs& inputs) {
  bool found = false;
  detail::for_each_index<array_count<Outputs> * array_count<Inputs>>([&](auto pair) {
    constexpr int both = decltype(pair)::value;
    found |= detail::may_be_same(detail::array_at<both / array_count<Inputs>>(outputs),
                                 detail::array_at<both % array_count<Inputs>>(inputs));
  });
  return found;
}

/// Whether a tile may write what another has read. In a scan in place, each has only its own items.
template <class Job>
bool overwrites_across_tiles([[maybe_unused]] const Job& job) {
  if constexpr (Job::compacts) {
    return detail::may_share_array(job.out, job.in) ||
           detail::may_share_array(job.rejected, job.in);
  } else if constexpr (has_keys<typename Job::lines_type> && Job::kind == form::line) {
    return detail::may_share_array(job.out, job.lines.heads.keys);
  } else if constexpr (Job::has_init_per_line) {
    return detail::may_share_array(job.totals, job.init.iterator);
  } else {
    return false;
  }
}

template <class Job>
launch_request request_for(Job& job) {
  return {simt::handle_of<&scan_kernel<Job>>(),
          &job,
          sizes_of_job<Job>,
          detail::sizes_of(job.lines),
          sizeof(typename worker_for<Job>::shared_state),
          Job::totals_empty_lines,
          detail::overwrites_across_tiles(job)};
}

template <bool HasHostFunction, class Accumulator = int>
constexpr bool suits_a_gpu() {
  UPSWEEP_RULE(
      "a GPU cannot call a function by its host address, or a lambda without __device__, so write "
      "[=] __device__(...) and compile with --extended-lambda, or use a struct.",
      !HasHostFunction);
  UPSWEEP_RULE("shared memory is aligned to 128 bytes, so lower the type's alignas.",
               alignof(Accumulator) <= cache_line_bytes);
  return true;
}

}  // namespace upsweep::detail
