// The threads of one host scan.
#pragma once

#include <atomic>
#include <exception>
#include <thread>

#ifdef _OPENMP
#include <omp.h>
#endif

#include <upsweep/core/box.hpp>

namespace upsweep::detail::host {

/// A value that one task leaves for the next.
template <class T>
struct handover {
  void pass(const T& result) {
    value = result;
    ready.store(true, std::memory_order_release);
  }

  std::atomic<bool> ready{false};
  box<T> value;
};

/// Threads that take numbered tasks in ascending order, so a task may wait for any earlier one.
class team {
 public:
  explicit team(index_t tasks) : tasks_(tasks) {}

  /// Runs `work` on up to `threads` threads, or OpenMP's default for zero, and rethrows the first
  /// exception that any of them meets.
  template <class Work>
  void run([[maybe_unused]] index_t threads, Work work) {
#ifdef _OPENMP
    const index_t wanted = threads > 0 ? lesser(threads, most_threads) : omp_get_max_threads();
    const int size = static_cast<int>(clamped<index_t>(tasks_, 1, wanted));
#pragma omp parallel num_threads(size) if (size > 1)
#endif
    try {
      work();
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
    if (failure_) std::rethrow_exception(failure_);
  }

  /// Takes the next task, unless there is none or the team has failed.
  bool take(index_t& task) {
    task = next_.fetch_add(1, std::memory_order_relaxed);
    return task < tasks_ && !failed_.load(std::memory_order_relaxed);
  }

  /// Waits for `flag`. False if the team failed first, since it may then never be set.
  bool await(const std::atomic<bool>& flag) const {
    while (!flag.load(std::memory_order_acquire)) {
      if (failed_.load(std::memory_order_relaxed)) return false;
      std::this_thread::yield();
    }
    return true;
  }

 private:
  /// OpenMP ends the process when it cannot start a thread.
  static constexpr index_t most_threads = 1024;

  index_t tasks_;
  std::atomic<index_t> next_{0};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
};

}  // namespace upsweep::detail::host
