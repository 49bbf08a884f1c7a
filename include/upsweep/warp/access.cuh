// The device's half of core/access.inl, and the forms of `combine` that only a GPU needs.
#pragma once

#include <upsweep/core/job.hpp>
#include <upsweep/simt/threads.cuh>

namespace upsweep::detail::device {

namespace side = device;
inline constexpr bool is_host = false;

#define UPSWEEP_SIDE UPSWEEP_DEVICE
#include <upsweep/core/access.inl>
#undef UPSWEEP_SIDE

/// The value of `init` or `identity` as an accumulator. No init, or one for each line, stays as it
/// is.
template <class Accumulator, class Init>
UPSWEEP_DEVICE auto start_value(const Init& init) {
  if constexpr (!is_present<Init> || is_per_line<Init>) {
    return init;
  } else {
    if constexpr (is_number<Accumulator> && is_number<Init> && !std::is_same_v<Accumulator, Init>) {
      UPSWEEP_ASSERT(detail::is_in_range<Accumulator>(detail::widen(init)),
                     "init or identity is out of range for the accumulator");
    }
    return device::convert<Accumulator>(init);
  }
}

/// Types is the call's `call_types`.
template <class Types, class... Arguments>
UPSWEEP_DEVICE typename Types::op operator_of(Arguments... arguments) {
  auto op = detail::pick<role::op>(plus{}, arguments...);
  if constexpr (has<role::identity, Arguments...>) {
    return {op, device::start_value<typename Types::state>(
                    detail::pick<role::identity>(absent{}, arguments...))};
  } else {
    return op;
  }
}

template <class To>
struct converter {
  template <class From>
  UPSWEEP_DEVICE To operator()(const From& value) const {
    return device::convert<To>(value);
  }
};

/// The stretch of `first` and the `count` items after it. `for_each(visit)` visits those in order,
/// as fast as it can, and `item_at(i)` gives one of them in as little code as it can.
template <class T, class Op, class ForEach, class ItemAt>
UPSWEEP_DEVICE stretch_for<Op, T> fold(Op& op, const T& first, [[maybe_unused]] int count,
                                       ForEach for_each, [[maybe_unused]] ItemAt item_at) {
  using stretch = stretch_for<Op, T>;
  if constexpr (has_wide_stretches<Op, T>) {
    quick_stretch<T> quick(first);
    for_each([&](const T& item) { quick.append(item); });
    if (quick.stayed_in_range()) return quick.stretch();
    stretch total = stretch::of(first);
    UPSWEEP_UNROLL(1)
    for (int i = 0; i < count; ++i) total = total.then(stretch::of(item_at(i)));
    return total;
  } else {
    box<T> total = first;
    for_each([&](const T& item) { total = device::combine(op, *total, item); });
    return *total;
  }
}

template <class Op, class T>
inline constexpr bool is_word_sum = std::is_same_v<Op, plus> && is_one_of<T, int, unsigned>;

/// `later` alone if `condition` is zero. Most of a segmented scan is this step. For an integer sum
/// the compiler would spend two instructions on it where one will do, and three more on making a
/// bool from a masked word.
template <class T, class Op>
UPSWEEP_DEVICE T combine_if(unsigned condition, Op& op, const T& earlier, const T& later) {
  if constexpr (is_word_sum<Op, T>) {
    return static_cast<T>(simt::add_if(condition, earlier, later));
  } else {
    return condition != 0 ? device::combine(op, earlier, later) : later;
  }
}

template <class T, class Op>
UPSWEEP_DEVICE T combine_unless(unsigned condition, Op& op, const T& earlier, const T& later) {
  if constexpr (is_word_sum<Op, T>) {
    return static_cast<T>(simt::add_unless(condition, earlier, later));
  } else {
    return condition != 0 ? later : device::combine(op, earlier, later);
  }
}

}  // namespace upsweep::detail::device
