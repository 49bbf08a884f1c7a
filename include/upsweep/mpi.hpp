// Scans across processes. Needs MPI, and for a `gpu` nvcc.
#pragma once

#include <upsweep/mpi/on_cpu.hpp>
#include <upsweep/mpi/scan.hpp>
#include <upsweep/upsweep.hpp>

#ifdef __CUDACC__
#include <upsweep/mpi/on_gpu.cuh>
#endif

namespace upsweep {

/// Runs a scan over all ranks of a communicator, each of which passes its own consecutive piece of
/// every line. A call is collective: it returns when every rank is done, or throws on all of them.
/// It is for one host thread at a time. Where is `cpu`, `gpu` or a reference, and is deduced.
template <class Where>
class mpi {
 public:
  /// Not collective. The communicator must outlive it, and so must a `gpu` that is not a temporary.
  mpi(MPI_Comm communicator, Where where)
      : parts_{detail::distributed::group(communicator), std::forward<Where>(where)} {}

 private:
  friend struct detail::backend<mpi>;

  using place = std::decay_t<Where>;
  using local = detail::distributed::local<place>;

  struct parts {
    detail::distributed::group ranks;
    Where where;
  };

  mutable parts parts_;
};

template <class Where>
mpi(MPI_Comm, Where&&)
    -> mpi<std::conditional_t<std::is_same_v<std::decay_t<Where>, cpu>, cpu, Where>>;

namespace detail {

template <class Where>
struct backend<mpi<Where>> {
  using on_one_rank = backend<typename mpi<Where>::place>;

  static distributed::group& group_of(const mpi<Where>& all) { return all.parts_.ranks; }

  template <class Job>
  static void run(const mpi<Where>& all, Job& job, const job_regions& regions) {
    using lines = typename Job::lines_type;
    constexpr bool spans_ranks = distributed::can_span_ranks<Job>();
    auto& [ranks, where] = all.parts_;
    typename mpi<Where>::local here(where);
    if (ranks.size() == 1) {
      on_one_rank::run(where, job, regions);
    } else if constexpr (spans_ranks && distributed::can_send_known_keys<lines>()) {
      here.require_usable(job, regions);
      ranks.declare(distributed::signature_of(job));
      distributed::scan(ranks, here, job);
    }
    here.wait();
  }

  template <class Lines>
  static void validate(const mpi<Where>& all, Lines& lines, const job_regions& regions) {
    group_of(all).declare(distributed::signature_to_validate(lines));
    on_one_rank::validate(all.parts_.where, lines, regions);
  }
};

template <class Where>
struct call_scope<mpi<Where>> {
  template <class Call>
  static void run(const mpi<Where>& all, Call call) {
    backend<mpi<Where>>::group_of(all).succeed_or_fail_together(call);
  }
};

template <class Where>
struct backend<const mpi<Where>> : backend<mpi<Where>> {};

template <class Where>
struct call_scope<const mpi<Where>> : call_scope<mpi<Where>> {};

}  // namespace detail
}  // namespace upsweep
