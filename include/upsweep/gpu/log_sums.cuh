// How a scan of floats under `log_add_exp` is kept from stepping down.
//
// The operator never gives less than its earlier operand, so results cannot fall within a run. But
// the next run's carry is grouped differently, and might round to less. So runs pass each other
// exponentials, whose plain sum nests as any sum of reals does: a run knows, to the bit, the value
// that the next one will start from. It keeps its own results at or under that.
#pragma once

#include <upsweep/warp/scan.cuh>

namespace upsweep::detail {

/// `fraction * 2^exponent`. Scaling by a power of two is exact, so these add as doubles of
/// unbounded range would.
///
/// From 2^29 up, no sum of exponentials can move a float's logarithm. For those the exponent holds
/// the float's bits instead, so that a sum keeps the largest.
class exponential_sum {
 public:
  using operand = float;

  exponential_sum() = default;

  UPSWEEP_DEVICE static exponential_sum zero() {
    return {0, -first_huge - (infinity_bits - huge_bits)};
  }

  /// `exp(logarithm) * factor`.
  UPSWEEP_DEVICE static exponential_sum of(float logarithm, double factor = 1) {
    const int beyond =
        min_of(detail::copy_bytes<int>(logarithm) & 0x7fffffff, int{infinity_bits}) - huge_bits;
    if (beyond >= 0) {
      const int exponent = first_huge + beyond;
      return {is_nan(logarithm) ? logarithm : factor, logarithm < 0 ? -exponent : exponent};
    }
    const double power = logarithm * 1.4426950408889634;
    const double whole = ::rint(power);
    // Rounded up, so that even a logarithm next to zero does not come back smaller.
    const double margin = logarithm == 0 ? 1 : 1 + 0x1p-50;
    return {::exp2(power - whole) * factor * margin, static_cast<int>(whole)};
  }

  UPSWEEP_DEVICE exponential_sum then(const exponential_sum& later) const {
    const int exponent = max_of(exponent_, later.exponent_);
    return {::fma(fraction_, scale_to(exponent), later.fraction_ * later.scale_to(exponent)),
            exponent};
  }

  /// The logarithm.
  UPSWEEP_DEVICE float state() const {
    const int beyond = max_of(exponent_, -exponent_) - first_huge;
    if (beyond >= 0 && !is_nan(fraction_)) {
      const auto size = detail::copy_bytes<float>(huge_bits + beyond);
      return exponent_ < 0 ? -size : size;
    }
    return static_cast<float>((exponent_ + ::log2(fraction_)) * 0.6931471805599453);
  }

 private:
  static constexpr int huge_bits = (127 + 29) << 23;
  static constexpr int infinity_bits = 255 << 23;
  /// Above the exponent of any smaller logarithm.
  static constexpr int first_huge = 1 << 30;

  UPSWEEP_DEVICE exponential_sum(double fraction, int exponent)
      : fraction_(fraction), exponent_(exponent) {}

  /// For an exponent that is no lower than its own. Far enough down, it vanishes in any sum.
  UPSWEEP_DEVICE double scale_to(int exponent) const {
    const unsigned drop =
        min_of(static_cast<unsigned>(exponent) - static_cast<unsigned>(exponent_), 512U);
    return detail::copy_bytes<double>(std::uint64_t{1023 - drop} << 52);
  }

  double fraction_;
  int exponent_;
};

template <>
inline constexpr bool is_wide_stretch<exponential_sum> = true;
template <>
inline constexpr bool is_real_sum<log_add_exp, exponential_sum> = true;

/// Sums a run in floats, relative to its largest item. No item waits for another's exponential.
class quick_exponential_sum {
 public:
  UPSWEEP_DEVICE explicit quick_exponential_sum(float first) : largest_(first) {}

  UPSWEEP_DEVICE void append(float item) {
    const float ratio = exp_of_minus<false>(gap_between(largest_, item));
    const bool is_larger = item > largest_;
    others_ = multiply_add_reals(others_, is_larger ? ratio : 1.0F, ratio);
    largest_ = is_larger ? item : largest_;
  }

  UPSWEEP_DEVICE exponential_sum stretch() const {
    return exponential_sum::of(largest_, 1.0 + others_);
  }

 private:
  float largest_;
  float others_ = 0;
};

/// The carry of a run that scans on from `lowest`, and cuts its results down to `highest`.
struct bounded_carry {
  UPSWEEP_DEVICE box<float> start() const { return lowest; }

  UPSWEEP_DEVICE float finish(float running, log_add_exp /*op*/) const {
    return highest < running ? highest : running;
  }

  float lowest;
  float highest;
};

/// What a run scans on from, given its carry and the summary of its own items.
template <int Levels>
UPSWEEP_DEVICE bounded_carry carry_for_run(const nested_carry<exponential_sum, Levels>& before,
                                           const summary<exponential_sum>& own) {
  const float lowest = before.finish(exponential_sum::zero(), log_add_exp{}).state();
  const exponential_sum through =
      own.has_head != 0 ? *own.total : before.finish(*own.total, log_add_exp{});
  return {lowest, through.state()};
}

/// Any other carry serves as it is.
template <class Carry, class Summary>
UPSWEEP_DEVICE Carry carry_for_run(const Carry& before, const Summary& /*own*/) {
  return before;
}

}  // namespace upsweep::detail
