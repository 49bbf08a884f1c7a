// Reals with the range for the product of any stretch of items, wherever a plain loop stays in its
// own.
//
// A value that does leave this range stays infinite or zero, as the loop's would. But it is not
// taken for an infinity or a zero among the items, so its product with one of those is not NaN.
//
// The two types are used alike, and take twice the room of the real that they widen. That leaves
// two bits spare for the caller's `tag`, which arithmetic clears.
#pragma once

#include <upsweep/core/operators.hpp>
#include <upsweep/core/words.hpp>

namespace upsweep::detail {

template <class Real>
UPSWEEP_HOST_DEVICE Real magnitude(Real value) {
  return ::fabs(value);
}

/// For a power up to 1023. It stops at 2^-600, where a term is far too small to change a sum.
UPSWEEP_HOST_DEVICE double power_of_two(int power) {
  return detail::copy_bytes<double>(static_cast<std::uint64_t>(1023 + max_of(power, -600)) << 52);
}

/// A double has the range for floats. Its extra digits count too: near 1 a float product rounds
/// down more often than up, and a long line cut into short stretches would add all those errors up.
class wide_float {
 public:
  using real = double;

  wide_float() = default;

  /// `value * 2^exponent`.
  UPSWEEP_HOST_DEVICE static wide_float of(double value, int exponent = 0) {
    return {exponent == 0 ? value : ::ldexp(value, exponent),
            value == 0 || !(magnitude(value) < infinity) ? special : 0};
  }

  /// For a product that has come to zero, although none of its factors is.
  UPSWEEP_HOST_DEVICE static wide_float underflowed(double zero) { return {zero, 0}; }

  UPSWEEP_HOST_DEVICE double rounded() const {
    return detail::copy_bytes<double>(bits_ & ~std::uint64_t{spare});
  }

  /// Has the value's sign, and is zero, infinite or NaN only where the items make it so.
  UPSWEEP_HOST_DEVICE double sign_or_special() const {
    return is_special() ? rounded() : ::copysign(1.0, rounded());
  }

  UPSWEEP_HOST_DEVICE wide_float times(wide_float later) const {
    double product = rounded() * later.rounded();
    if (product != product) {
      // Where both have only left the range, the earlier one decides, as it does in the loop.
      product = (later.is_special() ? sign_or_special() : rounded()) * later.sign_or_special();
    }
    return {product, static_cast<unsigned>(bits_ | later.bits_) & special};
  }

  /// `*this * later + addend`, where `later` is not infinite.
  UPSWEEP_HOST_DEVICE wide_float times_plus(wide_float later, wide_float addend) const {
    if (const wide_float sum = plain_times_plus(later, addend); sum.fits()) return sum;
    double product = rounded() * later.rounded();
    if (product != product) product = rounded() * later.sign_or_special();
    // An infinity or NaN from the items outweighs a term that has only overflowed.
    const bool is_product_finite = is_finite() && product == product;
    if (!addend.is_finite()) return of((is_product_finite ? 0 : product) + addend.rounded());
    if (!is_product_finite) return of(product);
    // Nothing but overflow, where again the earlier term decides.
    return {magnitude(product) < infinity ? product + addend.rounded() : product, 0};
  }

  /// These two are right where the result `fits`.
  UPSWEEP_HOST_DEVICE wide_float plain_times(wide_float later) const {
    return {rounded() * later.rounded(), static_cast<unsigned>(bits_ | later.bits_) & special};
  }

  UPSWEEP_HOST_DEVICE wide_float plain_times_plus(wide_float later, wide_float addend) const {
    return {multiply_add_reals(rounded(), later.rounded(), addend.rounded()), 0};
  }

  /// The upper word, read as a float, is finite for a double under 2^1017. That is the cheaper
  /// test.
  UPSWEEP_HOST_DEVICE bool fits() const {
    return magnitude(detail::copy_bytes<float>(static_cast<std::uint32_t>(bits_ >> 32))) <
           extremes<float>::top;
  }

  UPSWEEP_HOST_DEVICE wide_float normalized() const { return *this; }

  /// Not if it has only overflowed.
  UPSWEEP_HOST_DEVICE bool is_infinite() const {
    return magnitude(rounded()) == infinity && is_special();
  }

  UPSWEEP_HOST_DEVICE wide_float negated() const {
    return {-rounded(), static_cast<unsigned>(bits_) & special};
  }

  UPSWEEP_HOST_DEVICE unsigned tag() const { return static_cast<unsigned>(bits_) & 3; }

  UPSWEEP_HOST_DEVICE wide_float tagged(unsigned tag) const {
    return {rounded(), (static_cast<unsigned>(bits_) & special) | tag};
  }

 private:
  static constexpr double infinity = extremes<double>::top;
  /// The lowest bits of the double, which hold the tag and `special`.
  static constexpr unsigned spare = 7;
  /// The value is zero, infinite or NaN because an item is.
  static constexpr unsigned special = 4;

  UPSWEEP_HOST_DEVICE wide_float(double value, unsigned low_bits)
      : bits_((detail::copy_bytes<std::uint64_t>(value) & ~std::uint64_t{spare}) | low_bits) {}

  UPSWEEP_HOST_DEVICE bool is_special() const {
    return (static_cast<unsigned>(bits_) & special) != 0;
  }

  UPSWEEP_HOST_DEVICE bool is_finite() const { return magnitude(sign_or_special()) < infinity; }

  std::uint64_t bits_;
};

/// `significand * 2^exponent`. A significand is within [2^-128, 2^128), unless it is zero, infinite
/// or NaN. It is rescaled only when it leaves that range, so ordinary values have an exponent of 0.
template <class Real>
class wide_double {
 public:
  using real = Real;

  wide_double() = default;

  UPSWEEP_HOST_DEVICE static wide_double of(Real value, int exponent = 0) {
    return is_moderate(value) ? wide_double{value, exponent} : rescaled(value, exponent);
  }

  /// The same with a significand near 1, which many products can follow before it is rescaled
  /// again.
  UPSWEEP_HOST_DEVICE static wide_double rescaled(Real value, int exponent = 0) {
    if (value == 0) return {value, -past_range};
    int power = 0;
    const Real fraction = ::frexp(value, &power);
    // For an infinity or NaN the power is unspecified, and harmless.
    return {fraction, exponent + power};
  }

  UPSWEEP_HOST_DEVICE Real rounded() const {
    return exponent_ == 0 ? significand_ : ::ldexp(significand_, exponent_);
  }

  UPSWEEP_HOST_DEVICE Real sign_or_special() const { return significand_; }

  UPSWEEP_HOST_DEVICE wide_double times(wide_double later) const {
    return of(significand_ * later.significand_, exponent_times(later));
  }

  UPSWEEP_HOST_DEVICE wide_double times_plus(wide_double later, wide_double addend) const {
    const int product_exponent = exponent_times(later);
    const int top = max_of(product_exponent, addend.exponent_);
    return of(multiply_add_reals<Real>(significand_ * later.significand_,
                                       power_of_two(product_exponent - top),
                                       addend.significand_ * power_of_two(addend.exponent_ - top)),
              top);
  }

  UPSWEEP_HOST_DEVICE wide_double plain_times(wide_double later) const {
    return {significand_ * later.significand_, exponent_ + later.exponent_};
  }

  UPSWEEP_HOST_DEVICE wide_double plain_times_plus(wide_double later, wide_double addend) const {
    const Real factor = later.significand_ * power_of_two(min_of(later.exponent_, 600));
    const bool is_plain = (exponent_ | addend.exponent_) == 0 && later.exponent_ <= 600;
    return {multiply_add_reals(significand_, factor, addend.significand_),
            is_plain ? 0 : int{past_range}};
  }

  UPSWEEP_HOST_DEVICE bool fits() const {
    return is_moderate(significand_) && max_of(exponent_, -exponent_) <= last_exponent;
  }

  /// For a value that `fits`: the same with a significand near 1, so that its products fit too.
  UPSWEEP_HOST_DEVICE wide_double normalized() const {
    const auto bits = detail::copy_bytes<std::uint64_t>(static_cast<double>(significand_));
    const int power = static_cast<int>(bits >> 52 & 0x7ff) - 1023;
    return {significand_ * power_of_two(-power), exponent_ + power};
  }

  UPSWEEP_HOST_DEVICE bool is_infinite() const {
    return magnitude(significand_) == extremes<Real>::top;
  }

  UPSWEEP_HOST_DEVICE wide_double negated() const { return {-significand_, exponent_}; }
  UPSWEEP_HOST_DEVICE unsigned tag() const { return tag_; }

  UPSWEEP_HOST_DEVICE wide_double tagged(unsigned tag) const {
    return {significand_, exponent_, tag};
  }

 private:
  static constexpr int last_exponent = 1 << 27;
  /// So far out that no factor within range brings it back. Zero has it too, so that it never leads
  /// a sum.
  static constexpr int past_range = 3 * last_exponent;

  UPSWEEP_HOST_DEVICE wide_double(Real significand, int exponent, unsigned tag = 0)
      : significand_(significand), exponent_(exponent), tag_(tag) {}

  /// Where both factors are past the range, the earlier one decides, as it does in the loop.
  UPSWEEP_HOST_DEVICE int exponent_times(wide_double later) const {
    const int sum = exponent_ + later.exponent_;
    if (max_of(exponent_, later.exponent_) <= last_exponent) {
      return sum < -last_exponent ? -past_range : sum;
    }
    const bool is_zero = exponent_ < -last_exponent || later.significand_ == 0;
    return is_zero ? -past_range : int{past_range};
  }

  UPSWEEP_HOST_DEVICE static bool is_moderate(Real value) {
    return magnitude(value) >= 0x1p-128 && magnitude(value) < 0x1p128;
  }

  Real significand_;
  int exponent_;
  unsigned tag_;
};

/// Halves widen as floats do, and a `long double` as a double.
template <class T>
using wide_real = std::conditional_t<std::is_same_v<widened<T>, float>, wide_float, wide_double<T>>;

}  // namespace upsweep::detail
