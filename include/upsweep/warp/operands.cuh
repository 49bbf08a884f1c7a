// Device code's calls to the operators and conversions of the user's types. See UPSWEEP_UNCHECKED.
#pragma once

#include <upsweep/core/operators.hpp>
#include <upsweep/simt/threads.cuh>

namespace upsweep::detail::device {

template <class To, class From>
UPSWEEP_DEVICE To convert(const From& value) {
  if constexpr (is_number<To> && is_number<From>) {
    return detail::convert_number<To>(value);
  } else {
    return static_cast<To>(value);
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

/// A built-in operator on a struct is spelt out here, so that a host-only `operator+` is an error.
template <class T, class Op>
UPSWEEP_DEVICE T combine([[maybe_unused]] Op& op, const T& earlier, const T& later) {
  using spelt_out = std::conditional_t<std::is_class_v<T> && !is_number<T>, Op, absent>;
  if constexpr (std::is_same_v<spelt_out, plus>) {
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

}  // namespace upsweep::detail::device
