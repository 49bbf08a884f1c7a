// Device code's calls to the operators and conversions of the user's types. See UPSWEEP_UNCHECKED.
#pragma once

#include <upsweep/core/call.hpp>
#include <upsweep/simt/threads.cuh>

namespace upsweep::detail::device {

template <class To, class From>
UPSWEEP_DEVICE To convert(const From& value) {
  if constexpr (is_step<To> && !is_step<From>) {
    const auto state = device::convert<typename state_of<To>::type>(value);
    return {state, state};
  } else if constexpr (is_step<From> && !is_step<To>) {
    return device::convert<To>(value.shift);
  } else if constexpr (is_number<To> && is_number<From>) {
    return detail::convert_number<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class Target, class Value>
UPSWEEP_DEVICE void assign(Target& target, const Value& value) {
  if constexpr (std::is_volatile_v<Target>) {
    target = device::convert<std::remove_volatile_t<Target>>(value);
  } else {
    detail::overwrite(target, device::convert<Target>(value));
  }
}

/// The value of `init` as an accumulator. No init, or one for each line, stays as it is.
template <class Accumulator, class Init>
UPSWEEP_DEVICE auto start_value(const Init& init) {
  if constexpr (!is_present<Init> || is_per_line<Init>) {
    return init;
  } else {
    if constexpr (is_number<Accumulator> && is_number<Init> && !std::is_same_v<Accumulator, Init>) {
      assert(detail::is_in_range<Accumulator>(detail::widen(init)) &&
             "upsweep: init is out of range for the accumulator");
    }
    return device::convert<Accumulator>(init);
  }
}

template <class Op, class T>
UPSWEEP_DEVICE T identity() {
  if constexpr (is_number<T>) {
    return number_identity<Op, T>();
  } else {
    return T();
  }
}

template <class T, class Op>
UPSWEEP_DEVICE T combine(Op& op, const T& earlier, const T& later);

/// Reals are fused on purpose, so that debug and optimized builds round alike.
template <class T>
UPSWEEP_DEVICE T multiply_add(const T& a, const T& b, const T& c) {
  if constexpr (std::is_same_v<T, float>) {
    return ::fmaf(a, b, c);
  } else if constexpr (std::is_same_v<T, double>) {
    return ::fma(a, b, c);
  } else {
    plus add;
    multiplies times;
    return device::combine(add, device::combine(times, a, b), c);
  }
}

/// A built-in operator on a struct is spelt out here, so that a host-only `operator+` is an error.
template <class T, class Op>
UPSWEEP_DEVICE T combine([[maybe_unused]] Op& op, const T& earlier, const T& later) {
  using spelt_out = std::conditional_t<std::is_class_v<T> && !is_number<T>, Op, absent>;
  if constexpr (std::is_same_v<Op, compose_steps>) {
    multiplies times;
    return {device::combine(times, later.scale, earlier.scale),
            device::multiply_add(later.scale, earlier.shift, later.shift)};
  } else if constexpr (std::is_same_v<spelt_out, plus>) {
    return static_cast<T>(earlier + later);
  } else if constexpr (std::is_same_v<spelt_out, multiplies>) {
    return static_cast<T>(earlier * later);
  } else if constexpr (std::is_same_v<spelt_out, minimum>) {
    return later < earlier ? later : earlier;
  } else if constexpr (std::is_same_v<spelt_out, maximum>) {
    return earlier < later ? later : earlier;
  } else if constexpr (std::is_same_v<spelt_out, bit_and>) {
    return static_cast<T>(earlier & later);
  } else if constexpr (std::is_same_v<spelt_out, bit_or>) {
    return static_cast<T>(earlier | later);
  } else if constexpr (std::is_same_v<spelt_out, bit_xor>) {
    return static_cast<T>(earlier ^ later);
  } else {
    return device::convert<T>(op(earlier, later));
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
