// Complex numbers with the range for the product of any stretch of items. See core/wide_real.hpp.
#pragma once

#include <upsweep/core/complex.hpp>
#include <upsweep/core/wide_real.hpp>

namespace upsweep::detail {

/// Within a factor of 1.5 of the modulus, and finite only where both parts are.
template <class Real>
UPSWEEP_HOST_DEVICE Real size_of(complex_parts<Real> number) {
  return magnitude(number.re) + magnitude(number.im);
}

/// A double has the range for floats. A value that does leave it stays infinite or zero, as the
/// loop's would. NaN stands for an item that is not finite, which even a zero does not undo.
class wide_complex_float {
 public:
  using parts = complex_parts<double>;

  wide_complex_float() = default;

  UPSWEEP_HOST_DEVICE static wide_complex_float of(parts value) {
    return {value, size_of(value) < infinity ? 0 : not_a_number()};
  }

  UPSWEEP_HOST_DEVICE parts rounded() const { return value_; }

  UPSWEEP_HOST_DEVICE wide_complex_float times(wide_complex_float later) const {
    const wide_complex_float product{value_.times(later.value_), 0};
    return product.fits() ? product : times_out_of_range(later);
  }

  UPSWEEP_HOST_DEVICE wide_complex_float times_plus(wide_complex_float later,
                                                    wide_complex_float addend) const {
    const wide_complex_float sum{value_.times_plus(later.value_, addend.value_), 0};
    if (sum.fits()) return sum;
    const wide_complex_float product = times(later);
    if (product.is_nan() || addend.is_nan()) return {{}, not_a_number()};
    return size_of(product.value_) == 0 ? addend : wide_complex_float{{}, infinity};
  }

 private:
  static constexpr double infinity = extremes<double>::top;

  UPSWEEP_HOST_DEVICE static double not_a_number() {
    return detail::copy_bytes<double>(~std::uint64_t{0});
  }

  /// `outlier` takes the place of the value unless it is zero.
  UPSWEEP_HOST_DEVICE wide_complex_float(parts value, double outlier)
      : value_(outlier == 0 ? value : parts{outlier, 0}) {}

  UPSWEEP_HOST_DEVICE bool fits() const { return size_of(value_) < infinity; }
  UPSWEEP_HOST_DEVICE bool is_nan() const { return value_.re != value_.re; }

  UPSWEEP_HOST_DEVICE wide_complex_float times_out_of_range(wide_complex_float later) const {
    if (is_nan() || later.is_nan()) return {{}, not_a_number()};
    return {{}, size_of(value_) == 0 || size_of(later.value_) == 0 ? 0 : infinity};
  }

  parts value_;
};

/// `significand * 2^exponent`. The significand's larger part is within [2^-128, 2^128), unless it
/// is zero or not finite.
template <class Real>
struct wide_complex_double {
  using parts = complex_parts<Real>;

  /// A value that gets this far out stays there, as the loop's infinity or zero would.
  static constexpr int past_range = 1 << 28;

  UPSWEEP_HOST_DEVICE static wide_complex_double of(parts value, int exponent = 0) {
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

  UPSWEEP_HOST_DEVICE wide_complex_double times(wide_complex_double later) const {
    return of(significand.times(later.significand), exponent_times(later));
  }

  UPSWEEP_HOST_DEVICE wide_complex_double times_plus(wide_complex_double later,
                                                     wide_complex_double addend) const {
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

  UPSWEEP_HOST_DEVICE int exponent_times(wide_complex_double later) const {
    const bool is_zero = later.significand.re == 0 && later.significand.im == 0;
    return is_zero ? -past_range : add_exponents(exponent, later.exponent);
  }

  UPSWEEP_HOST_DEVICE parts scaled_down(int power) const {
    const Real factor = power_of_two(-power);
    return {significand.re * factor, significand.im * factor};
  }
};

template <class Part>
using wide_complex =
    std::conditional_t<std::is_same_v<Part, float>, wide_complex_float, wide_complex_double<Part>>;

}  // namespace upsweep::detail
