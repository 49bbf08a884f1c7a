// The functions that a traced operator may call, beside those of <math.h>, with NumPy's names and
// results. Both operands have one type. None may trap, whatever it is given.
#pragma once

#include <upsweep/core/operators.hpp>

#include "items.hpp"

namespace upsweep::detail::python::elementwise {

template <class T>
UPSWEEP_HOST_DEVICE T add(T a, T b) {
  return plus{}(a, b);
}

template <class T>
UPSWEEP_HOST_DEVICE T negative(T a) {
  if constexpr (is_complex<T>) {
    return {-a.re, -a.im};
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(0 - static_cast<wrapping<T>>(a));
  } else {
    return -a;
  }
}

/// A sum is never fused with a product, so an operator rounds as it does in the library.
template <class T>
UPSWEEP_HOST_DEVICE T subtract(T a, T b) {
  return add(a, negative(b));
}

template <class T>
UPSWEEP_HOST_DEVICE T multiply(T a, T b) {
  return multiplies{}(a, b);
}

template <class T>
UPSWEEP_HOST_DEVICE T divide(T a, T b) {
  if constexpr (is_complex<T>) {
    // Smith's method, which squares neither part.
    if (::fabs(b.re) < ::fabs(b.im)) {
      a = {a.im, -a.re};
      b = {b.im, -b.re};
    }
    if (b.re == 0) return {a.re / ::fabs(b.re), a.im / ::fabs(b.re)};
    const auto ratio = b.im / b.re;
    const auto size = add(b.re, b.im * ratio);
    return {add(a.re, a.im * ratio) / size, subtract(a.im, a.re * ratio) / size};
  } else {
    return a / b;
  }
}

template <class T>
UPSWEEP_HOST_DEVICE constexpr bool is_negative([[maybe_unused]] T a) {
  if constexpr (std::is_signed_v<T>) {
    return a < 0;
  } else {
    return false;
  }
}

/// The lowest integer divided by this would trap.
template <class T>
UPSWEEP_HOST_DEVICE bool is_minus_one(T a) {
  return is_negative(a) && a == static_cast<T>(-1);
}

/// Rounds towards zero.
template <class T>
UPSWEEP_HOST_DEVICE T trunc_divide(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return b == 0 ? T{0} : is_minus_one(b) ? negative(a) : static_cast<T>(a / b);
  } else {
    return ::trunc(a / b);
  }
}

/// Has the sign of `a`.
template <class T>
UPSWEEP_HOST_DEVICE T fmod(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return b == 0 || is_minus_one(b) ? T{0} : static_cast<T>(a % b);
  } else {
    return ::fmod(a, b);
  }
}

/// Has the sign of `b`.
template <class T>
UPSWEEP_HOST_DEVICE T remainder(T a, T b) {
  const T rest = fmod(a, b);
  if (rest == 0) return is_negative(b) ? negative(T{0}) : T{0};
  return is_negative(rest) != is_negative(b) ? add(rest, b) : rest;
}

template <class T>
UPSWEEP_HOST_DEVICE T floor_divide(T a, T b) {
  const T rest = fmod(a, b);
  const auto excess = static_cast<T>(rest != 0 && is_negative(rest) != is_negative(b));
  if constexpr (std::is_integral_v<T>) {
    return subtract(trunc_divide(a, b), excess);
  } else {
    return b == 0 ? a / b : ::rint((a - rest) / b) - excess;
  }
}

template <class T>
UPSWEEP_HOST_DEVICE T power(T base, T exponent) {
  // The exponent is seldom another, and is never a constant here.
  if constexpr (is_complex<T>) {
    if (exponent.re == 2 && exponent.im == 0) return base * base;
    if (exponent.re == 0 && exponent.im == 0) return {1, 0};
    if (base.re == 0 && base.im == 0 && exponent.re > 0) return {0, 0};
    const T logarithm = exponent * T{::log(::hypot(base.re, base.im)), arg(base)};
    const auto size = ::exp(logarithm.re);
    return {size * ::cos(logarithm.im), size * ::sin(logarithm.im)};
  } else if constexpr (std::is_integral_v<T>) {
    // Only the powers of 1 and -1 have whole reciprocals.
    if (is_negative(exponent) && base != 1 && !is_minus_one(base)) return 0;
    T product = 1;
    for (auto bits = static_cast<wrapping<T>>(exponent); bits != 0; bits /= 2) {
      if (bits % 2 != 0) product = multiply(product, base);
      base = multiply(base, base);
    }
    return product;
  } else {
    return exponent == 2 ? base * base : ::pow(base, exponent);
  }
}

template <class T>
UPSWEEP_HOST_DEVICE auto absolute(T a) {
  if constexpr (is_complex<T>) {
    return ::hypot(a.re, a.im);
  } else if constexpr (std::is_integral_v<T>) {
    return is_negative(a) ? negative(a) : a;
  } else {
    return ::fabs(a);
  }
}

template <class T>
UPSWEEP_HOST_DEVICE T gcd(T a, T b) {
  while (b != 0) {
    const T rest = fmod(a, b);
    a = b;
    b = rest;
  }
  return absolute(a);
}

template <class T>
UPSWEEP_HOST_DEVICE T lcm(T a, T b) {
  return multiply(absolute(trunc_divide(a, gcd(a, b))), absolute(b));
}

template <class Integer, class Real>
UPSWEEP_HOST_DEVICE Integer clamp_to(Real a) {
  constexpr Integer bottom = extremes<Integer>::bottom;
  constexpr Integer top = extremes<Integer>::top;
  if (a != a) return 0;
  // As a real, `top` may have been rounded up.
  if (a >= static_cast<Real>(top)) return top;
  return a <= static_cast<Real>(bottom) ? bottom : static_cast<Integer>(a);
}

template <class T>
UPSWEEP_HOST_DEVICE T sign(T a) {
  return a > 0 ? T{1} : is_negative(a) ? static_cast<T>(-1) : a;
}

template <class T>
UPSWEEP_HOST_DEVICE bool equal(T a, T b) {
  if constexpr (is_complex<T>) {
    return a.re == b.re && a.im == b.im;
  } else {
    return a == b;
  }
}

template <class T>
UPSWEEP_HOST_DEVICE T invert(T a) {
  if constexpr (std::is_same_v<T, bool>) {
    return !a;
  } else {
    return static_cast<T>(~a);
  }
}

template <class T>
UPSWEEP_HOST_DEVICE bool shifts_out(T count) {
  return static_cast<std::uint64_t>(count) >= 8 * sizeof(T);
}

template <class T>
UPSWEEP_HOST_DEVICE T left_shift(T a, T count) {
  return shifts_out(count) ? T{0} : static_cast<T>(static_cast<wrapping<T>>(a) << count);
}

template <class T>
UPSWEEP_HOST_DEVICE T right_shift(T a, T count) {
  return static_cast<T>(!shifts_out(count) ? a >> count : is_negative(a) ? -1 : 0);
}

template <class T>
UPSWEEP_HOST_DEVICE T exp(T a) {
  if constexpr (is_complex<T>) {
    const auto size = ::exp(a.re);
    return {size * ::cos(a.im), a.im == 0 ? a.im : size * ::sin(a.im)};
  } else {
    return ::exp(a);
  }
}

template <class T>
UPSWEEP_HOST_DEVICE T log(T a) {
  if constexpr (is_complex<T>) {
    return {::log(absolute(a)), arg(a)};
  } else {
    return ::log(a);
  }
}

}  // namespace upsweep::detail::python::elementwise
