// The segmented scan across a warp, one value a lane.
#pragma once

#include <upsweep/core/words.hpp>
#include <upsweep/warp/operands.cuh>

namespace upsweep::detail {

inline constexpr int warp_lanes = 32;

UPSWEEP_DEVICE int lane_index() { return simt::thread_index() & (warp_lanes - 1); }
UPSWEEP_DEVICE int warp_index() { return simt::thread_index() >> 5; }

UPSWEEP_DEVICE unsigned lanes_below(int lane) { return (1U << lane) - 1; }
UPSWEEP_DEVICE unsigned lanes_through(int lane) { return (2U << lane) - 1; }

template <class T>
UPSWEEP_DEVICE box<T> shuffle(const box<T>& value, int source_lane) {
  auto parts = detail::copy_bytes<words_for<T>>(value);
  for (auto& word : parts.at) word = simt::shuffle(word, source_lane);
  return detail::copy_bytes<box<T>>(parts);
}

/// Leaves every real as it is, the zeros included, which +0 does not.
template <class Real>
UPSWEEP_DEVICE Real negative_zero() {
  return device::convert<Real>(-0.0F);
}

/// Gives each active lane the combination of the values of lanes `first` through its own. Active
/// lanes are the lowest ones, and lanes in one segment agree on `first`.
///
/// Sums whose outputs must never decrease are `Nested`: every result has to be the one before it
/// plus a value, which no tree gives. Those are folded left to right, through shared memory.
template <class T, bool Nested>
struct warp_scanner {
  template <class Op>
  UPSWEEP_DEVICE box<T> scan(box<T> value, int first, bool active, Op& op) {
    const int lane = lane_index();
    // Sklansky's network: the upper half of each run of lanes takes the lower half's total.
    UPSWEEP_UNROLL(sizeof(T) <= 16 ? 5 : 1)
    for (int half = 1; half < warp_lanes; half *= 2) {
      const int source = (lane & ~(2 * half - 1)) + half - 1;
      const box<T> lower = detail::shuffle(value, source);
      if (active && source < lane && source >= first) value = device::combine(op, *lower, *value);
    }
    return value;
  }
};

template <class T>
struct warp_scanner<T, true> {
  /// A block barrier must separate two calls.
  template <class Op>
  UPSWEEP_DEVICE box<T> scan(box<T> value, int first, bool /*active*/, Op& op) {
    values[lane_index()] = *value;
    simt::sync_warp();
    const unsigned wanted = lanes_through(lane_index()) & ~lanes_below(first);
    T sum = negative_zero<T>();
    UPSWEEP_UNROLL(warp_lanes)
    for (int lane = 0; lane < warp_lanes; ++lane) {
      const T next = op(sum, values[lane]);
      if ((wanted >> lane & 1) != 0) sum = next;
    }
    return sum;
  }

  alignas(16) T values[warp_lanes];
};

}  // namespace upsweep::detail
