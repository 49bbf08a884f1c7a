// A place that runs an exclusive scan as an inclusive one on request, with the same kernel.
#pragma once

#include <upsweep/core/verbs.hpp>

#ifdef UPSWEEP_SIMD
#error "The CPU's vector kernels do not ask `writes_exclusive`."
#endif

namespace upsweep::python {

template <class Place>
struct exclusive_if {
  Place& where;
  bool is_exclusive;
};

template <class ExclusiveJob>
struct either_scan : ExclusiveJob {
  UPSWEEP_HOST_DEVICE bool writes_exclusive() const { return is_exclusive; }

  bool is_exclusive;
};

}  // namespace upsweep::python

template <class Place>
struct upsweep::detail::backend<upsweep::python::exclusive_if<Place>> {
  template <class Job>
  static void run(python::exclusive_if<Place> place, Job& job, const job_regions& regions) {
    static_assert(Job::exclusive);
    python::either_scan<Job> either{job, place.is_exclusive};
    backend<Place>::run(place.where, either, regions);
  }
};
