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
/// Where is `cpu`, `gpu` or `gpu&`, and is deduced.
template <class Where>
class mpi {
 public:
  /// Not collective. The communicator must outlive it, and so must a `gpu` that is not a temporary.
  mpi(MPI_Comm communicator, Where where)
      : ranks_(communicator), where_(std::forward<Where>(where)) {}

 private:
  friend struct detail::backend<mpi>;
  friend struct detail::call_scope<mpi>;

  using local = detail::distributed::local<std::remove_reference_t<Where>>;

  detail::distributed::group ranks_;
  Where where_;
  typename local::memory memory_;
};

template <class Where>
mpi(MPI_Comm, Where&&)
    -> mpi<std::conditional_t<std::is_same_v<std::decay_t<Where>, cpu>, cpu, Where>>;

namespace detail {

template <class Where>
struct call_scope<mpi<Where>> {
  template <class Call>
  static void run(mpi<Where>& where, Call call) {
    where.ranks_.succeed_or_fail_together(call);
  }
};

template <class Where>
struct backend<mpi<Where>> {
  static distributed::group& group_of(mpi<Where>& where) { return where.ranks_; }

  template <class Job>
  static void run(mpi<Where>& where, Job& job, const job_regions& regions) {
    static_assert(!Job::compacts,
                  "upsweep: compact does not span ranks, so compact each piece on its own cpu or "
                  "gpu, and scan the counts with mpi.");
    if constexpr (!Job::compacts) {
      typename mpi<Where>::local here(where.where_, where.memory_);
      if (where.ranks_.size() == 1) {
        backend<std::remove_reference_t<Where>>::run(where.where_, job, regions);
      } else {
        here.require_usable(job, regions);
        where.ranks_.declare(distributed::signature_of(job));
        distributed::scan(where.ranks_, here, job);
      }
      here.wait();
    }
  }

  template <class Lines>
  static void validate(mpi<Where>& where, Lines& lines, const job_regions& regions) {
    where.ranks_.declare(distributed::signature_to_validate(lines));
    backend<std::remove_reference_t<Where>>::validate(where.where_, lines, regions);
  }
};

template <class Where>
struct backend<const mpi<Where>> {
  static_assert(sizeof(Where) == 0,
                "upsweep: an mpi reuses its memory from call to call, so do not make it const.");
};

}  // namespace detail
}  // namespace upsweep
