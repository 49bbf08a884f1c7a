// Everything in a line that precedes one thread's items.
//
// A scan offers a carry its parts through `prepend_if`, nearest first: earlier lanes, then earlier
// warps, then whatever lies before the block. The thread then either joins the carry to each result
// of its own scan, or scans on from `start()` and passes each running value through `finish`.
// Conditions are words that are zero or not, as for `combine_if`.
#pragma once

#include <upsweep/warp/access.cuh>

namespace upsweep::detail {

/// Leaves every real as it is, the zeros included, which +0 does not.
template <class Real>
UPSWEEP_DEVICE Real negative_zero() {
  if constexpr (is_real<Real>) {
    return device::convert<Real>(-0.0F);
  } else {
    return Real::zero();
  }
}

/// What a carry needs from the scan across lanes.
enum class lane_parts { none, each_level, previous_result, own_result };

/// Merges the parts once, into the starting value. They are stretches of T.
template <class T, class Op, class Stretch = stretch_for<Op, T>>
class merged_carry {
  /// Such a sum can start from the box's zero.
  static constexpr bool is_word_sum = device::is_word_sum<Op, T>;

 public:
  static constexpr int levels = 0;

  /// An addition at each level is cheaper than one more shuffle, unless each needs its own
  /// condition.
  UPSWEEP_DEVICE static constexpr lane_parts takes(bool segmented) {
    return is_word_sum && !segmented ? lane_parts::each_level : lane_parts::previous_result;
  }

  UPSWEEP_DEVICE void prepend_if(unsigned applies, int /*level*/, const Stretch& part, Op& op) {
    if constexpr (is_word_sum) {
      merged_ = device::combine_if(applies, op, part, *merged_);
    } else if (applies != 0) {
      merged_ = is_empty_ ? part : device::combine(op, part, *merged_);
      is_empty_ = false;
    }
  }

  /// Not for a sum of words.
  UPSWEEP_DEVICE bool is_empty() const { return is_empty_; }

  /// Holds no value if nothing was prepended.
  UPSWEEP_DEVICE box<T> start() const { return device::convert<T>(*merged_); }

  UPSWEEP_DEVICE T finish(const T& running, Op& /*op*/) const { return running; }

  UPSWEEP_DEVICE Stretch join_if(unsigned applies, const Stretch& value, Op& op) const {
    return device::combine_if(is_word_sum || !is_empty_ ? applies : 0, op, *merged_, value);
  }

 private:
  box<Stretch> merged_;
  bool is_empty_ = true;
};

/// For sums of reals the parts stay apart, and each is added to a finished inner result. Every part
/// is exactly the last inner result of the sibling before, so a thread, warp, tile or group takes
/// over from its neighbour without a rounding step between them. Rounding is monotonic, so
/// non-negative input never makes the output decrease, and a zero leaves it unchanged.
template <class T, int Levels>
class nested_carry {
 public:
  static constexpr int levels = Levels;
  UPSWEEP_DEVICE static constexpr lane_parts takes(bool /*segmented*/) {
    return lane_parts::each_level;
  }

  UPSWEEP_DEVICE nested_carry() {
    for (T& part : parts_) part = negative_zero<T>();
  }

  template <class Op>
  UPSWEEP_DEVICE void prepend_if(unsigned applies, int level, const T& part, Op /*op*/) {
    if (applies != 0) parts_[level] = part;
  }

  UPSWEEP_DEVICE box<T> start() const { return negative_zero<T>(); }

  template <class Op>
  UPSWEEP_DEVICE T finish(T running, Op op) const {
    for (const T& part : parts_) running = device::combine(op, part, running);
    return running;
  }

  template <class Op>
  UPSWEEP_DEVICE T join_if(unsigned applies, const T& value, Op op) const {
    return applies != 0 ? finish(value, op) : value;
  }

 private:
  T parts_[Levels];
};

template <class T, class Op, int Levels, bool Nested = is_real_sum<Op, T>,
          class Stretch = stretch_for<Op, T>>
using carry = std::conditional_t<Nested && (Levels > 0), nested_carry<Stretch, Levels>,
                                 merged_carry<T, Op, Stretch>>;

/// A thread with a single item can take its lane's result, and join each later part to that on
/// arrival. This nests too.
template <class T>
struct joining_carry {
  UPSWEEP_DEVICE static constexpr lane_parts takes(bool /*segmented*/) {
    return lane_parts::own_result;
  }

  template <class Op>
  UPSWEEP_DEVICE void prepend_if(unsigned applies, int /*level*/, const T& part, Op& op) {
    result = device::combine_if(applies, op, part, *result);
  }

  box<T> result;
};

/// For a scan whose total is all that is wanted.
struct no_carry {
  UPSWEEP_DEVICE static constexpr lane_parts takes(bool /*segmented*/) { return lane_parts::none; }

  template <class T, class Op>
  UPSWEEP_DEVICE void prepend_if(unsigned /*applies*/, int /*level*/, const T& /*part*/,
                                 Op& /*op*/) {}
};

}  // namespace upsweep::detail
