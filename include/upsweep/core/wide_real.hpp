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

/// `significand * 2^exponent`. A significand is within [2^-128, 2^128), unless it is zero, infinite
/// or NaN. It is rescaled only when it leaves that range, so ordinary values have an exponent of 0.
template <class Real>
struct wide_real {
  /// Past this exponent a value has long been infinite or zero in a plain loop. It stays so here
  /// too, at one of the two exponents below. Zero has the lower, so that it never leads a sum.
  static constexpr int last_exponent = 3 * std::numeric_limits<Real>::max_exponent;
  static constexpr int overflowed = 7 * std::numeric_limits<Real>::max_exponent;
  static constexpr int underflowed = -overflowed;

  UPSWEEP_HOST_DEVICE static wide_real of(Real value, int exponent = 0) {
    if (magnitude(value) >= 0x1p-128 && magnitude(value) < 0x1p128) return {value, exponent};
    if (value == 0) return {value, underflowed};
    int power = 0;
    const Real fraction = ::frexp(value, &power);
    // For an infinity or NaN the power is unspecified, and harmless.
    return {fraction, clamped(exponent + power, int{underflowed}, int{overflowed})};
  }

  UPSWEEP_HOST_DEVICE Real rounded() const {
    return exponent == 0 ? significand : ::ldexp(significand, exponent);
  }

  UPSWEEP_HOST_DEVICE wide_real times(wide_real later) const {
    return of(significand * later.significand, exponent_times(later));
  }

  UPSWEEP_HOST_DEVICE wide_real times_plus(wide_real later, wide_real addend) const {
    const int product_exponent = exponent_times(later);
    const int top = greater(product_exponent, addend.exponent);
    return of(multiply_add_reals(significand * later.significand, shrink(product_exponent - top),
                                 addend.significand * shrink(addend.exponent - top)),
              top);
  }

  Real significand;
  int exponent;

 private:
  /// Where both factors have left the range, the earlier one decides, as it does in the loop.
  UPSWEEP_HOST_DEVICE int exponent_times(wide_real later) const {
    const int sum = exponent + later.exponent;
    if (greater(exponent, later.exponent) <= last_exponent) {
      return sum < -last_exponent ? int{underflowed} : sum;
    }
    const bool is_zero = exponent < -last_exponent || later.significand == 0;
    return is_zero ? int{underflowed} : int{overflowed};
  }

  /// 2^power, for a power of 0 or less. At 2^-600 a term is already far too small to change a sum.
  UPSWEEP_HOST_DEVICE static Real shrink(int power) {
    return detail::copy_bytes<double>(std::uint64_t(1023 + greater(power, -600)) << 52);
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

/// The exponent and the tag replace the lowest 16 bits of the double, which leaves it 13 bits more
/// precise than a float.
template <>
class stored_wide_real<float> {
 public:
  stored_wide_real() = default;
  UPSWEEP_HOST_DEVICE stored_wide_real(wide_real<double> value, unsigned tag = 0)
      : bits_(((detail::copy_bytes<std::uint64_t>(value.significand) + spare / 2) & ~spare) |
              ((static_cast<unsigned>(value.exponent) << 2 | tag) & spare)) {}

  UPSWEEP_HOST_DEVICE wide_real<double> value() const {
    return {detail::copy_bytes<double>(bits_ & ~spare), static_cast<std::int16_t>(bits_) >> 2};
  }
  UPSWEEP_HOST_DEVICE unsigned tag() const { return static_cast<unsigned>(bits_) & 3; }

 private:
  static constexpr std::uint64_t spare = 0xffff;

  std::uint64_t bits_;
};

}  // namespace upsweep::detail
