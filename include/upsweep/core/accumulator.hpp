// The rule that picks the type a scan accumulates in, and what init it can start from.
#pragma once

#include <upsweep/core/numbers.hpp>

namespace upsweep {
namespace detail {

/// Numbers meet in their common type. Otherwise the first that is present wins.
template <class First, class Second>
UPSWEEP_HOST_DEVICE constexpr auto merge_types() {
  if constexpr (is_number<First> && is_number<Second>) {
    return static_cast<std::common_type_t<widened<First>, widened<Second>>*>(nullptr);
  } else {
    return static_cast<widened<std::conditional_t<is_present<First>, First, Second>>*>(nullptr);
  }
}

template <class First, class Second>
using merged = std::remove_pointer_t<decltype(merge_types<First, Second>())>;

/// Any of the three may be `absent`, and so is the result if they all are.
template <class In, class Out, class Totals>
using deduced_accumulator = merged<merged<std::remove_cv_t<Out>, Totals>, std::remove_cv_t<In>>;

/// A narrow integer as an `int`. Any other type stays as it is.
template <class T>
using promoted = std::conditional_t<std::is_integral_v<T> && sizeof(T) < sizeof(int), int, T>;

template <class T>
inline constexpr bool is_signed_integer = std::is_integral_v<T> && std::is_signed_v<T>;

template <class T>
inline constexpr bool is_unsigned_integer = std::is_unsigned_v<T> && !std::is_same_v<T, bool>;

template <class... Types>
inline constexpr bool mixes_signedness =
    (is_signed_integer<Types> || ...) && (is_unsigned_integer<Types> || ...);

template <class To, class From>
UPSWEEP_HOST_DEVICE bool is_in_range(From value) {
  if constexpr (is_real<To>) {
    using wide = std::common_type_t<From, double>;
    const auto exact = static_cast<wide>(value);
    const wide size = exact < 0 ? -exact : exact;
    return !(size > highest_finite<To>) || size == extremes<wide>::top;
  } else {
    const auto converted = static_cast<To>(value);
    return static_cast<From>(converted) == value && (converted > To{}) == (value > From{});
  }
}

}  // namespace detail

/// The type that a scan from items of type In to items of type Out accumulates in: for numbers
/// their common type, with `__half` and `__nv_bfloat16` as `float`, and otherwise Out.
template <class In, class Out>
using accumulator_t = detail::deduced_accumulator<In, Out, detail::absent>;

}  // namespace upsweep
