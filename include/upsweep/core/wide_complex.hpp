// Complex numbers with the range for the product of any stretch of items. See core/wide_real.hpp.
#pragma once

#include <upsweep/core/complex.hpp>
#include <upsweep/core/wide_real.hpp>

namespace upsweep::detail {

/// `significand * 2^exponent`. The significand's larger part is within [2^-128, 2^128), unless it
/// is zero or not finite.
template <class Real>
struct scaled_complex {
  using parts = complex_parts<Real>;

  /// A value that gets this far out stays there, as the loop's infinity or zero would.
  static constexpr int past_range = 1 << 28;

  UPSWEEP_HOST_DEVICE static scaled_complex of(parts value, int exponent = 0) {
    const Real size = max_of(magnitude(value.re), magnitude(value.im));
    if (size >= 0x1p-128 && size < 0x1p128) return {value, exponent};
    if (size == 0) return {value, -past_range};
    int power = 0;
    if (size < extremes<Real>::top) static_cast<void>(::frexp(size, &power));
    return {{::ldexp(value.re, -power), ::ldexp(value.im, -power)}, add_exponents(exponent, power)};
  }

  UPSWEEP_HOST_DEVICE parts rounded() const {
    if (exponent == 0) return significand;
    return {::ldexp(significand.re, exponent), ::ldexp(significand.im, exponent)};
  }

  UPSWEEP_HOST_DEVICE scaled_complex times(scaled_complex later) const {
    return of(significand.times(later.significand), exponent_times(later));
  }

  UPSWEEP_HOST_DEVICE scaled_complex times_plus(scaled_complex later, scaled_complex addend) const {
    const int product_exponent = exponent_times(later);
    const int top = max_of(product_exponent, addend.exponent);
    return of(significand.times_plus(later.scaled_down(top - product_exponent),
                                     addend.scaled_down(top - addend.exponent)),
              top);
  }

  parts significand;
  int exponent;

 private:
  /// Where both are past the range, the earlier one decides, as it does in the loop.
  UPSWEEP_HOST_DEVICE static int add_exponents(int earlier, int later) {
    if (max_of(earlier, -earlier) == past_range) return earlier;
    if (max_of(later, -later) == past_range) return later;
    return clamped(earlier + later, -past_range, +past_range);
  }

  UPSWEEP_HOST_DEVICE int exponent_times(scaled_complex later) const {
    const bool is_zero = later.significand.re == 0 && later.significand.im == 0;
    return is_zero ? -past_range : add_exponents(exponent, later.exponent);
  }

  UPSWEEP_HOST_DEVICE parts scaled_down(int power) const {
    const Real factor = power_of_two(-power);
    return {significand.re * factor, significand.im * factor};
  }
};

/// Holds a `scaled_complex` in no more than twice the room of a complex number of these parts.
template <class Part>
class wide_complex {
 public:
  using scaled = scaled_complex<Part>;

  wide_complex() = default;
  UPSWEEP_HOST_DEVICE wide_complex(scaled value) : value_(value) {}
  UPSWEEP_HOST_DEVICE scaled get() const { return value_; }

 private:
  scaled value_;
};

/// Floats widen to doubles, whose lowest bits each hold half of the exponent.
template <>
class wide_complex<float> {
 public:
  using scaled = scaled_complex<double>;

  wide_complex() = default;

  UPSWEEP_HOST_DEVICE wide_complex(scaled value)
      : re_(with_low_bits(value.significand.re, static_cast<unsigned>(value.exponent) >> 16)),
        im_(with_low_bits(value.significand.im, static_cast<unsigned>(value.exponent))) {}

  UPSWEEP_HOST_DEVICE scaled get() const {
    return {{detail::copy_bytes<double>(re_ & ~low), detail::copy_bytes<double>(im_ & ~low)},
            static_cast<int>(static_cast<unsigned>((re_ & low) << 16 | (im_ & low)))};
  }

 private:
  static constexpr std::uint64_t low = 0xffff;

  UPSWEEP_HOST_DEVICE static std::uint64_t with_low_bits(double part, unsigned bits) {
    return (detail::copy_bytes<std::uint64_t>(part) & ~low) | (bits & low);
  }

  std::uint64_t re_;
  std::uint64_t im_;
};

}  // namespace upsweep::detail
