// The item types that C++ lacks, and the casts between all of them. They need no header of CUDA's.
#pragma once

#include <upsweep/core/complex.hpp>

// The library knows the 16-bit reals by CUDA's names, and converts them with these functions. They
// round to the nearest, and ties go to even.
// NOLINTBEGIN(bugprone-reserved-identifier)

struct __half {
  unsigned short bits;
};

struct __nv_bfloat16 {
  unsigned short bits;
};

UPSWEEP_HOST_DEVICE float __bfloat162float(__nv_bfloat16 value) {
  return upsweep::detail::copy_bytes<float>(unsigned{value.bits} << 16);
}

namespace upsweep::detail::python {

/// Drops the low `count` bits.
UPSWEEP_HOST_DEVICE unsigned short rounded_shift(unsigned bits, int count) {
  return static_cast<unsigned short>((bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >>
                                     count);
}

}  // namespace upsweep::detail::python

UPSWEEP_HOST_DEVICE __nv_bfloat16 __float2bfloat16(float value) {
  using namespace upsweep::detail;
  if (value != value) return {0x7fc0};
  return {python::rounded_shift(copy_bytes<unsigned>(value), 16)};
}

#ifdef __CUDACC_RTC__

__device__ inline float __half2float(__half value) {
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
}

__device__ inline __half __float2half(float value) {
  __half narrow;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(value));
  return narrow;
}

struct __nv_bfloat162 {
  __nv_bfloat16 x;
  __nv_bfloat16 y;
};

__device__ inline __nv_bfloat162 __floats2bfloat162_rn(float low, float high) {
  unsigned both;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(high), "f"(low));
  return {{static_cast<unsigned short>(both)}, {static_cast<unsigned short>(both >> 16)}};
}

#else

namespace upsweep::detail::python::half_format {

inline constexpr unsigned sign_bit = 0x8000;
inline constexpr unsigned infinity = 0x7c00;
inline constexpr unsigned least_normal = 0x0400;
inline constexpr int missing_digits = 13;
inline constexpr unsigned bias_difference = (127 - 15) << 23;

inline unsigned bits_of_size(float size) {
  if (size != size) return infinity | 0x200;
  if (size >= 0x1p16F) return infinity;
  if (size < 0x1p-14F) return static_cast<unsigned>(::lrint(size * 0x1p24F));
  return rounded_shift(copy_bytes<unsigned>(size) - bias_difference, missing_digits);
}

inline float size_of_bits(unsigned size) {
  if (size < least_normal) return static_cast<float>(size) * 0x1p-24F;
  // Twice the difference fills a float's exponent, as infinities and NaNs need.
  return copy_bytes<float>((size << missing_digits) + (size >= infinity ? 2 : 1) * bias_difference);
}

}  // namespace upsweep::detail::python::half_format

inline float __half2float(__half value) {
  using namespace upsweep::detail::python::half_format;
  const float size = size_of_bits(value.bits & ~sign_bit);
  return (value.bits & sign_bit) != 0 ? -size : size;
}

inline __half __float2half(float value) {
  using namespace upsweep::detail::python::half_format;
  return {static_cast<unsigned short>((signbit(value) ? sign_bit : 0) | bits_of_size(fabs(value)))};
}

#endif

// NOLINTEND(bugprone-reserved-identifier)

namespace upsweep::detail::python {

/// A bool in an array. Any byte but 0 is true, as NumPy and Pillow have it.
struct boolean {
  UPSWEEP_HOST_DEVICE bool operator==(boolean other) const {
    return (byte != 0) == (other.byte != 0);
  }

  unsigned char byte;
};

template <class Real>
struct complex {
  using value_type = Real;

  Real re;
  Real im;
};

template <class Real>
UPSWEEP_HOST_DEVICE complex<Real> operator+(complex<Real> a, complex<Real> b) {
  return complex_from<complex<Real>>(parts_of(a).plus(parts_of(b)));
}

/// Rounds each product, as NumPy's loops do.
template <class Real>
UPSWEEP_HOST_DEVICE complex<Real> operator*(complex<Real> a, complex<Real> b) {
  return complex_from<complex<Real>>(parts_of(a).times_unfused(parts_of(b)));
}

// The library knows a complex type by these two.

template <class Real>
UPSWEEP_HOST_DEVICE complex<Real> conj(complex<Real> number) {
  return {number.re, -number.im};
}

template <class Real>
UPSWEEP_HOST_DEVICE Real arg(complex<Real> number) {
  return ::atan2(number.im, number.re);
}

/// As the array libraries cast.
template <class To, class From>
UPSWEEP_HOST_DEVICE To cast(const From& value) {
  if constexpr (std::is_same_v<From, boolean>) {
    return python::cast<To>(value.byte != 0);
  } else if constexpr (is_complex<To> && is_complex<From>) {
    return complex_from<To>(parts_of(value));
  } else if constexpr (is_complex<To>) {
    return {python::cast<typename To::value_type>(value), 0};
  } else if constexpr (is_complex<From> && std::is_same_v<To, bool>) {
    return value.re != 0 || value.im != 0;
  } else if constexpr (is_complex<From>) {
    return python::cast<To>(value.re);
  } else if constexpr (is_real<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    // A GPU would clamp these, where the libraries wrap.
    const auto real = convert_number<widened<From>>(value);
    const bool wraps = sizeof(To) < sizeof(int) || (std::is_unsigned_v<To> && real < 0);
    return wraps ? static_cast<To>(static_cast<std::int64_t>(real)) : static_cast<To>(real);
  } else {
    return convert_number<To>(value);
  }
}

/// Casts to each type in turn.
template <class First, class... Rest>
struct casts {
  template <class From>
  UPSWEEP_HOST_DEVICE static auto of(const From& value) {
    if constexpr (sizeof...(Rest) == 0) {
      return python::cast<First>(value);
    } else {
      return casts<Rest...>::of(python::cast<First>(value));
    }
  }
};

/// A transform that takes one item of each array through its Casts, to a member of the result.
template <class Accumulator, class... Casts>
struct lift {
  template <class... Items>
  UPSWEEP_HOST_DEVICE Accumulator operator()(const Items&... items) const {
    return Accumulator{Casts::of(items)...};
  }
};

}  // namespace upsweep::detail::python
