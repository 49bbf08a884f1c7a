// The rule that picks the type a scan accumulates in, and the conversion of init to it.
#pragma once

#include <upsweep/core/error.hpp>
#include <upsweep/core/numbers.hpp>

namespace upsweep {
namespace detail {

/// Numbers meet in their common type. Otherwise the first that is present wins.
template <class First, class Second>
constexpr auto merge_types() {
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
using deduced_accumulator = merged<merged<Out, Totals>, In>;

template <class T>
inline constexpr bool is_signed_integer = std::is_integral_v<T> && std::is_signed_v<T>;

template <class T>
inline constexpr bool is_unsigned_integer = std::is_unsigned_v<T> && !std::is_same_v<T, bool>;

template <class... Types>
inline constexpr bool mixes_signedness =
    (is_signed_integer<Types> || ...) && (is_unsigned_integer<Types> || ...);

template <class To, class From>
bool is_in_range(From value) {
  if constexpr (is_real<To>) {
    const auto exact = static_cast<long double>(value);
    const long double size = exact < 0 ? -exact : exact;
    return !(size > highest_finite<To>) || size == extremes<long double>::top;
  } else {
    const auto converted = static_cast<To>(value);
    return static_cast<From>(converted) == value && (converted > To{}) == (value > From{});
  }
}

/// `std::to_string` has no form for 128-bit integers.
template <class Number>
auto printable(Number number) {
  return static_cast<std::conditional_t<(sizeof(Number) > 8), long double, decltype(+number)>>(
      number);
}

template <class Accumulator, class Value>
constexpr void require_init_type() {
  static_assert(!(is_real<Value> && std::is_integral_v<Accumulator>),
                "upsweep: a floating-point init would be truncated by an integer scan, so pass an "
                "integer or add upsweep::accumulate_as<double>.");
}

template <class Accumulator, class Value>
Accumulator checked_init(const Value& value) {
  require_init_type<Accumulator, Value>();
  if constexpr (is_number<Accumulator> && is_number<Value>) {
    const auto number = convert_number<widened<Value>>(value);
    if (!is_in_range<Accumulator>(number)) {
      fail("init is ", printable(number), ", which is out of range for the ", sizeof(Accumulator),
           is_unsigned_integer<Accumulator> ? "-byte unsigned accumulator" : "-byte accumulator");
    }
    return convert_number<Accumulator>(value);
  } else {
    return static_cast<Accumulator>(value);
  }
}

}  // namespace detail

/// The type that a scan from items of type In to items of type Out accumulates in: for numbers
/// their common type, with `__half` and `__nv_bfloat16` as `float`, and otherwise Out.
template <class In, class Out>
using accumulator_t =
    detail::deduced_accumulator<std::remove_cv_t<In>, std::remove_cv_t<Out>, detail::absent>;

}  // namespace upsweep
