// A real with an exponent of its own, which no product of items can overflow or underflow.
#pragma once

#include <upsweep/core/operators.hpp>
#include <upsweep/core/words.hpp>

namespace upsweep::detail {

/// Products of floats are formed as doubles. Near 1 a float product rounds down more often than up,
/// and a long line cut into short stretches would add all those errors up.
template <class T>
using significand_for = std::common_type_t<widened<T>, double>;

template <class Real>
UPSWEEP_HOST_DEVICE Real magnitude(Real value) {
  return ::fabs(value);
}

/// `significand * 2^(256 * exponent)`. A significand is within [2^-128, 2^128), unless it is zero,
/// infinite or NaN. So ordinary values have an exponent of 0, and are seldom rescaled.
template <class Real>
struct wide_real {
  static constexpr Real radix = 0x1p256;
  static constexpr Real greatest_significand = 0x1p128;
  /// No value that a Real can hold has an exponent beyond this.
  static constexpr int real_exponents = std::numeric_limits<Real>::max_exponent / 256 + 2;
  /// Past this exponent a value has long been infinite or zero in a plain loop. It stays so here
  /// too, which keeps every exponent within 12 bits.
  static constexpr int last_exponent = 1000;

  UPSWEEP_HOST_DEVICE static wide_real of(Real value, int exponent = 0) {
    constexpr Real high = greatest_significand;
    if (magnitude(value) >= 1 / high && magnitude(value) < high) return {value, exponent};
    for (int i = 1; i < real_exponents && value != 0; ++i) {
      const bool is_large = magnitude(value) >= high;
      value *= is_large ? 1 / radix : radix;
      exponent += is_large ? 1 : -1;
      if (magnitude(value) >= 1 / high && magnitude(value) < high) break;
    }
    return {value, exponent};
  }

  UPSWEEP_HOST_DEVICE Real rounded() const {
    Real value = significand;
    const int steps = lesser(greater(exponent, -exponent), int{real_exponents});
    for (int i = 0; i < steps; ++i) value *= exponent < 0 ? 1 / radix : radix;
    return value;
  }

  UPSWEEP_HOST_DEVICE wide_real times(wide_real later) const {
    return of(significand * later.significand, exponent_times(later));
  }

  UPSWEEP_HOST_DEVICE wide_real times_plus(wide_real later, wide_real addend) const {
    const wide_real product{significand * later.significand, exponent_times(later)};
    const bool product_leads =
        addend.significand == 0 || (product.significand != 0 && product.exponent > addend.exponent);
    const wide_real leading = product_leads ? product : addend;
    const wide_real trailing = product_leads ? addend : product;
    // Two steps down, a term is already far too small to change the sum.
    const int gap = leading.exponent - trailing.exponent;
    const Real shrink = gap == 0 ? 1 : gap == 1 ? 1 / radix : 1 / radix / radix;
    return of(add_unfused(leading.significand, trailing.significand * shrink), leading.exponent);
  }

  Real significand;
  int exponent;

 private:
  UPSWEEP_HOST_DEVICE int exponent_times(wide_real later) const {
    const int deciding = greater(exponent, -exponent) > last_exponent ? exponent : later.exponent;
    if (greater(deciding, -deciding) <= last_exponent) return exponent + later.exponent;
    return deciding < 0 ? -2 * last_exponent : 2 * last_exponent;
  }
};

/// A `wide_real` and a tag of two bits, in twice the room of a T.
template <class T>
class stored_wide_real {
 public:
  using real = significand_for<T>;

  stored_wide_real() = default;
  UPSWEEP_HOST_DEVICE stored_wide_real(wide_real<real> value, unsigned tag = 0)
      : significand_(value.significand), exponent_(value.exponent), tag_(tag) {}

  UPSWEEP_HOST_DEVICE wide_real<real> value() const { return {significand_, exponent_}; }
  UPSWEEP_HOST_DEVICE unsigned tag() const { return tag_; }

 private:
  real significand_;
  int exponent_;
  unsigned tag_;
};

/// The exponent and the tag replace the lowest 14 bits of the double, which leaves it 15 bits more
/// precise than a float.
template <>
class stored_wide_real<float> {
 public:
  stored_wide_real() = default;
  UPSWEEP_HOST_DEVICE stored_wide_real(wide_real<double> value, unsigned tag = 0)
      : bits_(((detail::copy_bytes<std::uint64_t>(value.significand) + spare / 2) & ~spare) |
              ((static_cast<unsigned>(value.exponent) << 2 | tag) & spare)) {}

  UPSWEEP_HOST_DEVICE wide_real<double> value() const {
    return {detail::copy_bytes<double>(bits_ & ~spare),
            static_cast<int>(static_cast<unsigned>(bits_) << 18) >> 20};
  }
  UPSWEEP_HOST_DEVICE unsigned tag() const { return static_cast<unsigned>(bits_) & 3; }

 private:
  static constexpr std::uint64_t spare = (1 << 14) - 1;

  std::uint64_t bits_;
};

}  // namespace upsweep::detail
