// The public calls: verb(where, in, out, layout [, operator] [, options...]).
#pragma once

#include <upsweep/core/checks.hpp>
#include <upsweep/core/regions.hpp>

namespace upsweep {
namespace detail {

/// Each place specialises this with `static void run(Where&, Job&, const job_regions&)`.
template <class Where>
struct backend {
  static_assert(sizeof(Where) == 0,
                "upsweep: the first argument says where to run, so pass upsweep::cpu{}, a "
                "non-const upsweep::gpu, or inside a kernel an upsweep::block.");
};

template <verb Verb, class Where, class In, class Out, class Totals, class Layout,
          class... Arguments>
void submit(Where& where, In in, Out out, Totals totals, Layout layout, Arguments... arguments) {
  auto job = detail::make_job<Verb>(detail::unwrap_input(in), detail::unwrap(out),
                                    detail::unwrap(totals), layout, arguments...);
  backend<Where>::run(where, job, detail::checked_regions(job));
}

}  // namespace detail

/// Writes to each item of `out` the combination of its line's inputs up to and including its own.
/// `out` may be `in`. A bad argument throws `error` before anything is written.
template <class Where, class In, class Out, class Layout, class... Arguments>
void inclusive_scan(Where&& where, In in, Out out, Layout layout, Arguments... arguments) {
  detail::submit<detail::verb::inclusive_scan>(
      where, in, out, detail::pick<detail::role::totals>(detail::absent{}, arguments...), layout,
      arguments...);
}

/// As `inclusive_scan`, leaving out each item's own input. A line's first output is its init, or
/// without one the built-in operator's identity.
template <class Where, class In, class Out, class Layout, class... Arguments>
void exclusive_scan(Where&& where, In in, Out out, Layout layout, Arguments... arguments) {
  detail::submit<detail::verb::exclusive_scan>(
      where, in, out, detail::pick<detail::role::totals>(detail::absent{}, arguments...), layout,
      arguments...);
}

/// Writes each line's total to `out[line]`, as the `totals` option does, and nothing else.
template <class Where, class In, class Out, class Layout, class... Arguments>
void reduce(Where&& where, In in, Out out, Layout layout, Arguments... arguments) {
  detail::submit<detail::verb::reduce>(where, in, detail::absent{}, out, layout, arguments...);
}

}  // namespace upsweep
