// Taskflow's four scans.
//
// Each accumulates in the output's value type, runs on the policy's stream, and neither waits nor
// allocates. `output` may be `first`. `buffer` has the size that either query gives and may hold
// anything, or is null for up to 8 of the policy's tiles. A bad argument throws `upsweep::error`.
#pragma once

#include "cuda_execution_policy.hpp"

namespace tf {

/// The spelling of `scan_bufsz` in Taskflow 3.2 to 3.5.
template <class P, class T>
unsigned cuda_scan_buffer_size(std::size_t count) {
  return upsweep::detail::taskflow::buffer_bytes<T>(count);
}

template <class P, class I, class O, class C, class U>
void cuda_transform_inclusive_scan(P&& policy, I first, I last, O output, C op, U transform,
                                   void* buffer) {
  upsweep::detail::taskflow::scan<false>(policy, first, last, output, op, transform, buffer);
}

/// The first output is `T{}` whatever the operator, and is not combined into the others.
template <class P, class I, class O, class C, class U>
void cuda_transform_exclusive_scan(P&& policy, I first, I last, O output, C op, U transform,
                                   void* buffer) {
  upsweep::detail::taskflow::scan<true>(policy, first, last, output, op, transform, buffer);
}

template <class P, class I, class O, class C>
void cuda_inclusive_scan(P&& policy, I first, I last, O output, C op, void* buffer) {
  tf::cuda_transform_inclusive_scan(policy, first, last, output, op,
                                    upsweep::detail::taskflow::unchanged{}, buffer);
}

/// The first output is `T{}` whatever the operator, and is not combined into the others.
template <class P, class I, class O, class C>
void cuda_exclusive_scan(P&& policy, I first, I last, O output, C op, void* buffer) {
  tf::cuda_transform_exclusive_scan(policy, first, last, output, op,
                                    upsweep::detail::taskflow::unchanged{}, buffer);
}

}  // namespace tf
