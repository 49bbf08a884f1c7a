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
class exponential_sum {
 public:
  using operand = float;

  exponential_sum() = default;

  UPSWEEP_DEVICE static exponential_sum zero() { return {0, -beyond_floats}; }

  /// `exp(logarithm) * factor`.
  UPSWEEP_DEVICE static exponential_sum of(float logarithm, double factor = 1) {
    constexpr double infinity = extremes<double>::top;
    const double power = logarithm * 1.4426950408889634;
    if (power == -infinity) return {0 * factor, -beyond_floats};
    if (!(power < infinity)) return {power * factor, beyond_floats};
    const double whole = ::rint(power);
    return {::exp2(power - whole) * factor, whole};
  }

  UPSWEEP_DEVICE exponential_sum then(const exponential_sum& later) const {
    const double exponent = max_of(exponent_, later.exponent_);
    return {fraction_at(exponent) + later.fraction_at(exponent), exponent};
  }

  /// The logarithm.
  UPSWEEP_DEVICE float state() const {
    return static_cast<float>((exponent_ + ::log2(fraction_)) * 0.6931471805599453);
  }

 private:
  static constexpr double beyond_floats = 1e300;

  UPSWEEP_DEVICE exponential_sum(double fraction, double exponent)
      : fraction_(fraction), exponent_(exponent) {}

  /// For an exponent that is no lower than its own. Far enough down, it vanishes in any sum.
  UPSWEEP_DEVICE double fraction_at(double exponent) const {
    const auto biased = static_cast<int>(max_of(exponent_ - exponent, -512.0)) + 1023;
    return fraction_ * detail::copy_bytes<double>(static_cast<std::uint64_t>(biased) << 52);
  }

  double fraction_;
  double exponent_;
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
    const float ratio = exp_of_minus(gap_between(largest_, item));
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

/// The carry of a run whose results lie between two values.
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
UPSWEEP_DEVICE const Carry& carry_for_run(const Carry& before, const Summary& /*own*/) {
  return before;
}

}  // namespace upsweep::detail
