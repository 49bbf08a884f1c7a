// The threads of one host scan.
#pragma once

#include <atomic>
#include <cfenv>
#include <exception>
#include <thread>

#ifdef _OPENMP
#include <omp.h>
#endif

#include <upsweep/cpu/crowding.hpp>
#include <upsweep/cpu/forked.hpp>
#include <upsweep/cpu/grouping.hpp>

namespace upsweep::detail::host {

/// How many of the `offered` threads, or of OpenMP's for zero, are worth waking for these items.
template <class Accumulator>
int useful_threads([[maybe_unused]] index_t offered, [[maybe_unused]] index_t items) {
#ifdef _OPENMP
  // OpenMP ends the process when it cannot start a thread.
  constexpr index_t most_threads = 1024;
  const index_t wanted = min_of(items / (2 * chunk_items<Accumulator>), most_threads);
  if (wanted > 1) {
    return static_cast<int>(min_of<index_t>(wanted, offered > 0 ? offered : omp_get_max_threads()));
  }
#endif
  return 1;
}

/// Threads that take numbered tasks in ascending order, so a task may wait for any earlier one.
class team {
 public:
  explicit team(index_t tasks) : tasks_(tasks) {}

  /// Runs `work` on up to `threads` threads, and rethrows the first exception that any meets.
  template <class Work>
  void run(int threads, Work work) {
    // One copy of the threads' code serves every kind of scan, and `work` is compiled once.
    work_ = &work;
    call_work_ = [](void* erased) { (*static_cast<Work*>(erased))(); };
    threads == 1 || tasks_ <= 1 ? call_work_(work_) : share(threads);
  }

  /// Whether other threads may be taking tasks too.
  bool is_shared() const { return is_shared_; }

  /// Takes the next task, unless there is none or the team has failed.
  bool take(index_t& task) {
    // A locked addition is a good part of a small scan's time.
    task = is_shared_ ? next_.fetch_add(1, std::memory_order_relaxed) : next_alone_++;
    return task < tasks_ && !failed_.load(std::memory_order_relaxed);
  }

  /// Waits for `flag`. False if the team failed first, since it may then never be set.
  bool await(const std::atomic<bool>& flag) {
    // A running thread sets it within microseconds. Any other needs this core.
    constexpr int spins_before_yielding = 4000;
    for (int spins = 0; spins < spins_before_yielding; ++spins) {
      if (flag.load(std::memory_order_acquire)) return true;
    }
    return yield_until(flag);
  }

 private:
  using clock = crowding::clock;

  /// The longest of the times that threads report.
  class longest_time {
   public:
    void note_since(clock::time_point start) {
      const clock::duration taken = clock::now() - start;
      for (clock::duration seen = get(); seen < taken;) {
        if (longest_.compare_exchange_weak(seen, taken, std::memory_order_relaxed)) return;
      }
    }

    clock::duration get() const { return longest_.load(std::memory_order_relaxed); }

   private:
    std::atomic<clock::duration> longest_{clock::duration::zero()};
  };

  [[gnu::noinline]] bool yield_until(const std::atomic<bool>& flag) {
    const clock::time_point start = clock::now();
    while (!flag.load(std::memory_order_acquire)) {
      if (failed_.load(std::memory_order_relaxed)) return false;
      std::this_thread::yield();
    }
    longest_wait_.note_since(start);
    return true;
  }

  [[gnu::noinline]] void share(int wanted) {
    static thread_local crowding crowd;
    const int threads = crowd.allowed(static_cast<int>(min_of<index_t>(wanted, tasks_)));
    const clock::time_point start = clock::now();
    threads == 1 ? call_work_(work_) : fork_and_join(threads);
    const clock::time_point end = clock::now();
    const clock::duration working =
        threads == 1 ? end - start : longest_work_.get() - longest_wait_.get();
    crowd.note(threads, working, may_spin(threads) ? end - start - working : clock::duration(),
               end);
  }

  void fork_and_join(int threads) {
    is_shared_ = true;
    std::fegetenv(&callers_mode_);
    forks.fetch_add(1, std::memory_order_release);
    if (may_have_lost_its_pool()) {
      // A new thread has a new pool.
      std::thread([&] { fork(this, threads); }).join();
    } else {
      fork(this, threads);
    }
    static_cast<void>(joins.load(std::memory_order_acquire));
    if (failure_) std::rethrow_exception(failure_);
  }

  /// OpenMP's threads sleep at a barrier when they alone outnumber the cores.
  static bool may_spin([[maybe_unused]] int threads) {
#ifdef _OPENMP
    static const int cores = omp_get_num_procs();
    return threads <= cores;
#else
    return false;
#endif
  }

  /// OpenMP keeps a pool for each thread that has led a team. A process's fork copies GCC's record
  /// of the pool but not its threads, and the next team would wait for them for ever.
  static bool may_have_lost_its_pool() {
#ifdef _OPENMP
    return omp_in_parallel() == 0 && is_forked_child();
#else
    return false;
#endif
  }

  /// ThreadSanitizer cannot see the order that OpenMP gives, so two counters state it again.
  [[gnu::no_sanitize_thread]] static void fork(team* self, [[maybe_unused]] int threads) {
#ifdef _OPENMP
#pragma omp parallel num_threads(threads)
#endif
    self->take_part();
  }

  void take_part() {
    static_cast<void>(forks.load(std::memory_order_acquire));
    // A pooled thread rounds, and flushes to zero, as its maker did when it started.
    std::fenv_t own_mode;
    std::fegetenv(&own_mode);
    std::fesetenv(&callers_mode_);
    const clock::time_point start = clock::now();
    try {
      call_work_(work_);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
    longest_work_.note_since(start);
    std::fesetenv(&own_mode);
    joins.fetch_add(1, std::memory_order_release);
  }

  /// Static, or their own construction would come before them with no order.
  static inline std::atomic<unsigned> forks{0};
  static inline std::atomic<unsigned> joins{0};

  index_t tasks_;
  void* work_ = nullptr;
  void (*call_work_)(void*) = nullptr;
  bool is_shared_ = false;
  index_t next_alone_ = 0;
  std::fenv_t callers_mode_{};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
  longest_time longest_work_;
  longest_time longest_wait_;
  alignas(64) std::atomic<index_t> next_{0};
};

}  // namespace upsweep::detail::host
