// A rank's work on a `cpu`.
#pragma once

#include <memory>

#include <upsweep/cpu.hpp>
#include <upsweep/mpi/joiner.hpp>
#include <upsweep/mpi/local.hpp>

namespace upsweep::detail {
namespace distributed {

template <>
class local<cpu> {
 public:
  using access = host::access;

  explicit local(const cpu& where) : where_(where) {}

  /// The place's own checks on the caller's job.
  template <class Job>
  void require_usable(const Job& /*job*/, const job_regions& regions) const {
    backend<cpu>::require_reachable(regions);
  }

  /// Lasts until the end of the call, and holds nothing yet.
  template <class T>
  T* allocate(index_t count) {
    const auto boxes = std::make_shared<std::vector<box<T>>>(static_cast<std::size_t>(count));
    arrays_.push_back(boxes);
    return reinterpret_cast<T*>(boxes->data());
  }

  static void copy_to_host(void* host, const void* place, std::size_t bytes) {
    std::memcpy(host, place, bytes);
  }

  static void copy_from_host(void* place, const void* host, std::size_t bytes) {
    std::memcpy(place, host, bytes);
  }

  /// Calls `function(i)` for each `i` under `count`, in no set order.
  template <class Function>
  void for_each(index_t count, Function function) const {
    for (index_t i = 0; i < count; ++i) function(i);
  }

  template <class Job>
  void run(Job job) const {
    backend<cpu>::run(where_, job, detail::checked_regions(job));
  }

  void wait() const {}

 private:
  cpu where_;
  std::vector<std::shared_ptr<void>> arrays_;
};

}  // namespace distributed

template <class Job>
inline constexpr bool host::may_pack_bits<index_writer<distributed::joiner<host::access, Job>>> =
    host::may_pack_bits<typename Job::out_type>;

}  // namespace upsweep::detail
