// What counts as a number, and how one becomes another.
#pragma once

#include <upsweep/core/config.hpp>

// Declared rather than included: the CUDA headers are slow to compile and g++ may not have them.
// Their conversion functions are found by argument-dependent lookup when a caller uses the types.
struct __half;         // NOLINT(bugprone-reserved-identifier)
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier)

namespace upsweep::detail {

template <class T>
inline constexpr bool is_half = std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>;

template <class T>
inline constexpr bool is_real = std::is_floating_point_v<T> || is_half<T>;

template <class T>
inline constexpr bool is_number = std::is_integral_v<T> || is_real<T>;

/// The type that arithmetic on T is done in.
template <class T>
using widened = std::conditional_t<is_half<T>, float, T>;

template <class T>
inline constexpr widened<T> highest_finite = (std::numeric_limits<T>::max)();
template <>
inline constexpr float highest_finite<__half> = 0x1.ffcp15F;
template <>
inline constexpr float highest_finite<__nv_bfloat16> = 0x1.fep127F;

/// The ends of T's order. They are variables because device code cannot call `numeric_limits`.
template <class T, bool Real = is_real<T>>
struct extremes {
  static constexpr T bottom = std::numeric_limits<T>::lowest();
  static constexpr T top = (std::numeric_limits<T>::max)();
};

template <class T>
struct extremes<T, true> {
#ifdef __CUDACC_RTC__
  // It has no other constant for infinity in every release.
  static constexpr widened<T> top = widened<T>{1} / widened<T>{0};
#else
  static constexpr widened<T> top = std::numeric_limits<widened<T>>::infinity();
#endif
  static constexpr widened<T> bottom = -top;
};

/// A float that leads argument-dependent lookup to the functions declared beside Half.
template <class Half>
struct float_for {
  float value;
  UPSWEEP_HOST_DEVICE operator float() const { return value; }
};

/// A float that rounds to a half as `value` itself would. The nearest float could be a tie between
/// two halves where `value` is not, so an inexact one is made odd.
template <class From>
UPSWEEP_HOST_DEVICE float rounded_to_odd(From value) {
  if constexpr (std::is_integral_v<From>) {
    // The same trick, for an integer that a double cannot hold.
    if constexpr (sizeof(From) > 4) {
      constexpr From lost = 0x7ff;
      const bool is_long = ::fabs(static_cast<double>(value)) >= 0x1p53;
      if (is_long && (value & lost) != 0) value = (value & ~lost) | (lost + 1);
    }
    return detail::rounded_to_odd(static_cast<double>(value));
  } else if constexpr (sizeof(From) <= sizeof(float)) {
    return value;
  } else {
    auto nearest = static_cast<float>(value);
    const From excess = ::fabs(value) - ::fabs(static_cast<From>(nearest));
    std::uint32_t bits = 0;
    memcpy(&bits, &nearest, sizeof bits);
    if (bits % 2 == 0) bits += excess > 0 ? 1 : excess < 0 ? -1 : 0;
    memcpy(&nearest, &bits, sizeof bits);
    return nearest;
  }
}

/// `static_cast` between numbers, except that halves round once, and convert even where a build has
/// disabled their operators.
template <class To, class From>
UPSWEEP_HOST_DEVICE To convert_number(const From& value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_same_v<From, __half>) {
    return convert_number<To>(__half2float(value));
  } else if constexpr (std::is_same_v<From, __nv_bfloat16>) {
    return convert_number<To>(__bfloat162float(value));
  } else if constexpr (std::is_same_v<To, __half>) {
    return __float2half(float_for<To>{detail::rounded_to_odd(value)});
  } else if constexpr (std::is_same_v<To, __nv_bfloat16>) {
    const float_for<To> rounded{detail::rounded_to_odd(value)};
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    // The instruction that converts a pair has several times the rate of the one for a single.
    return __floats2bfloat162_rn(rounded, 0).x;
#else
    return __float2bfloat16(rounded);
#endif
  } else {
    return static_cast<To>(value);
  }
}

#if defined(__GNUC__) && !defined(__CUDA_ARCH__) && \
    (defined(__FP_FAST_FMA) || defined(__FMA__) || defined(__aarch64__))
/// The optimiser must assume that this can change.
[[gnu::used]] inline int opaque_one = 1;

/// The same value. A host's compiler would fuse a product with a sum at some levels of optimisation
/// and not at others, and now it can fuse only this exact one. An `asm` barrier would also keep
/// loops from being vectorised.
template <class Real>
Real already_rounded(Real value) {
  return value * static_cast<Real>(opaque_one);
}
#else
template <class Real>
UPSWEEP_HOST_DEVICE Real already_rounded(Real value) {
  return value;
}
#endif

/// Rounds on its own. Fused with a product from the caller's transform in one pass over a tile and
/// not in the other, a sum would disagree with itself.
template <class Real>
UPSWEEP_HOST_DEVICE Real add_unfused(Real a, Real b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) {
    return __fadd_rn(a, b);
  } else {
    return __dadd_rn(a, b);
  }
#else
  return detail::already_rounded(a) + detail::already_rounded(b);
#endif
}

/// Always fused on a GPU and never on a host, so that debug and optimized builds round alike.
template <class Real>
UPSWEEP_HOST_DEVICE Real multiply_add_reals(Real a, Real b, Real c) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) {
    return __fmaf_rn(a, b, c);
  } else {
    return __fma_rn(a, b, c);
  }
#else
  return detail::add_unfused(a * b, c);
#endif
}

}  // namespace upsweep::detail
