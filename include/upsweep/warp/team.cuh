// A group of lanes as the threads of one scan.
#pragma once

#include <upsweep/warp/scan.cuh>

namespace upsweep::detail {

/// The flags of the thread with the next index, and of the one with index 0.
struct other_flags {
  bool next;
  bool lowest;
};

/// What a team's scan gives each thread.
template <class T, class Carry>
struct team_prefix {
  /// All that precedes the thread in its line.
  Carry before;
  /// The running value after the last active thread.
  box<T> total;
  /// Whether no earlier lane of the thread's span has a head.
  bool is_open;
};

/// `block_team` has the same members. An index counts threads as the caller does, and a rank counts
/// them in scan order.
template <int Lanes, bool Reverse>
class warp_team {
 public:
  /// How many parts `scan` offers a carry.
  template <class Incoming>
  static constexpr int levels = lane_levels(Lanes, 2) + (is_present<Incoming> ? 1 : 0);

  /// The block's last group may be short of lanes.
  UPSWEEP_DEVICE warp_team(int thread, int block_threads)
      : thread_(thread), size_(Lanes == 1 ? 1 : min_of(Lanes, block_threads - (thread & -Lanes))) {}

  UPSWEEP_DEVICE int index() const { return thread_ & (Lanes - 1); }
  UPSWEEP_DEVICE int size() const { return size_; }
  UPSWEEP_DEVICE int rank() const { return group().rank(); }
  UPSWEEP_DEVICE warp_team afresh() const { return *this; }

  /// The ranks of the threads whose index is under `count`, which is at least 1.
  UPSWEEP_DEVICE active_ranks lowest(int count, bool includes_caller) const {
    return {Reverse ? Lanes - count : 0, Reverse ? Lanes : count, includes_caller};
  }

  /// `incoming`, a T or `absent`, precedes the line that is open where the team begins.
  template <bool Segmented, class Carry, bool WantsTotal = true, class T, class Incoming, class Op>
  UPSWEEP_DEVICE team_prefix<T, Carry> scan(const summary<T>& own, active_ranks active,
                                            [[maybe_unused]] const Incoming& incoming,
                                            Op& op) const {
    team_prefix<T, Carry> result;
    const lane_prefix<T> scanned =
        detail::scan_lanes<Segmented, 2>(group(), Lanes, own, active, result.before, op);
    result.is_open = scanned.enters;
    if constexpr (WantsTotal) result.total = group().shuffle(scanned.through.total, active.end - 1);
    if constexpr (is_present<Incoming>) {
      result.before.prepend_if(scanned.enters, levels<Incoming> - 1, incoming, op);
      if constexpr (WantsTotal) {
        result.total = device::combine_if(scanned.heads == 0, op, incoming, *result.total);
      }
    }
    return result;
  }

  /// Every thread brings a flag. A `scan` must separate two calls.
  UPSWEEP_DEVICE other_flags exchange_flags(bool flag) const {
    const unsigned flags = lane_group<Lanes>(thread_).ballot(flag);
    return {(flags >> index() & 2) != 0, (flags & 1) != 0};
  }

 private:
  UPSWEEP_DEVICE lane_group<Lanes, Reverse> group() const {
    return lane_group<Lanes, Reverse>(thread_);
  }

  int thread_;
  int size_;
};

}  // namespace upsweep::detail
