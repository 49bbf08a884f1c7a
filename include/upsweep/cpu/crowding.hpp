// Shrinks teams while other programs want the same cores.
//
// An OpenMP team starts and ends at barriers, where its threads spin. If one of them has no core,
// the rest spin until the system gives it a turn, which takes far longer than most scans. No call
// can leave a barrier early, so the cure is to ask for no more threads than have lately had cores.
#pragma once

#include <algorithm>
#include <chrono>
#include <climits>

namespace upsweep::detail::host {

/// What one calling thread has learnt from its teams.
class crowding {
 public:
  using clock = std::chrono::steady_clock;

  /// How many of the `wanted` threads the next team should have.
  int allowed(int wanted) const { return (std::min)(wanted, limit_); }

  /// Takes in a team that ended at `now`. It worked for `working`, and stood still for `stalled`.
  void note(int threads, clock::duration working, clock::duration stalled, clock::time_point now) {
    // A team that has grown had threads to start, which is slow on an idle machine too.
    const bool has_grown = threads > last_threads_;
    last_threads_ = threads;
    if (has_grown) return;
    if (stalled > least_stall && stalled > working / 2) {
      limit_ = (std::max)(static_cast<int>(threads * working / (working + stalled)), 1);
      // One stall may be chance, so the pause is long only if they keep coming.
      const bool is_recurring = now < paused_until_ + pause_;
      pause_ = (std::min)(4 * (is_recurring && pause_ > stalled ? pause_ : stalled), longest_pause);
      paused_until_ = now + pause_;
    } else if (threads == limit_ && now >= paused_until_) {
      limit_ *= 2;
    }
  }

 private:
  /// Waking a thread takes less than this, and a turn on a shared core takes more.
  static constexpr clock::duration least_stall = std::chrono::microseconds(500);
  static constexpr clock::duration longest_pause = std::chrono::milliseconds(500);

  int limit_ = INT_MAX;
  int last_threads_ = 1;
  clock::duration pause_{};
  clock::time_point paused_until_;
};

}  // namespace upsweep::detail::host
