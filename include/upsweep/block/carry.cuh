// Everything in a line that precedes one thread's items.
#pragma once

#include <upsweep/warp/scan.cuh>

namespace upsweep::detail {

/// Where part of a carry comes from, nearest first.
enum carry_level { earlier_lanes, earlier_warps, earlier_tiles, earlier_groups, earlier_spans };

inline constexpr int carry_levels = earlier_spans + 1;

/// A thread scans its items on from `start()`, and passes each running value through `finish`.
/// The parts are merged once, into the starting value.
template <class T, bool Nested>
class carry {
 public:
  /// Levels are given nearest first, and may be left out.
  template <class Op>
  UPSWEEP_DEVICE void prepend(int /*level*/, const T& part, Op& op) {
    merged_ = is_empty_ ? part : device::combine(op, part, *merged_);
    is_empty_ = false;
  }

  /// Holds no value if nothing was prepended.
  UPSWEEP_DEVICE box<T> start() const { return merged_; }

  template <class Op>
  UPSWEEP_DEVICE T finish(const T& running, Op& /*op*/) const {
    return running;
  }

 private:
  box<T> merged_;
  bool is_empty_ = true;
};

/// For sums of reals the parts stay apart, and each is added to a finished inner result. Every part
/// is exactly the last inner result of the sibling before, so a thread, warp, tile or group takes
/// over from its neighbour without a rounding step between them. Rounding is monotonic, so
/// non-negative input never makes the output decrease, and a zero leaves it unchanged.
template <class T>
class carry<T, true> {
 public:
  UPSWEEP_DEVICE carry() {
    for (T& part : parts_) part = negative_zero<T>();
  }

  template <class Op>
  UPSWEEP_DEVICE void prepend(int level, const T& part, Op& /*op*/) {
    parts_[level] = part;
  }

  UPSWEEP_DEVICE box<T> start() const { return negative_zero<T>(); }

  template <class Op>
  UPSWEEP_DEVICE T finish(T running, Op& op) const {
    for (const T& part : parts_) running = op(part, running);
    return running;
  }

 private:
  T parts_[carry_levels];
};

}  // namespace upsweep::detail
