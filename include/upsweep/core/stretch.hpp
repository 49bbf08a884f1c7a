// What a stretch of consecutive items comes to, in a product or a recurrence of reals.
//
// A stretch's own product can leave the range of its type where a loop from the start of the line
// never would. So threads, tiles, chunks and ranks pass each other stretches made of `wide_real`.
// One that goes back to the start of its line gives the loop's state there, and from that state a
// thread scans on in plain arithmetic. For other scans, a stretch is simply an accumulator.
#pragma once

#include <upsweep/core/wide_real.hpp>

namespace upsweep::detail {

template <class State>
class product_stretch {
  using wide = wide_real<significand_for<State>>;

 public:
  using operand = State;

  product_stretch() = default;
  UPSWEEP_HOST_DEVICE explicit product_stretch(wide product) : product_(product) {}

  UPSWEEP_HOST_DEVICE static product_stretch of(const State& item) {
    return product_stretch(wide::of(detail::widen(item)));
  }

  UPSWEEP_HOST_DEVICE product_stretch then(const product_stretch& later) const {
    return product_stretch(product_.value().times(later.product_.value()));
  }

  UPSWEEP_HOST_DEVICE State state() const {
    return detail::convert_number<State>(product_.value().rounded());
  }

 private:
  stored_wide_real<widened<State>> product_;
};

/// The map h -> scale * h + shift.
///
/// An infinite `a` does not distribute over that sum: the loop goes on with an infinity of the
/// sum's sign, or with NaN if it is zero. So where one follows the first item, the stretch
/// saturates. It then stands for h -> infinity * (scale * h + shift), plus any infinities that
/// later `b` add.
template <class State>
class recurrence_stretch {
  using real = significand_for<State>;
  using wide = wide_real<real>;
  using stored = stored_wide_real<widened<State>>;

 public:
  using operand = step<State>;

  recurrence_stretch() = default;
  UPSWEEP_HOST_DEVICE recurrence_stretch(stored scale, stored shift)
      : scale_(scale), shift_(shift) {}

  UPSWEEP_HOST_DEVICE static recurrence_stretch of(const step<State>& item) {
    return {wide::of(detail::widen(item.scale)), wide::of(detail::widen(item.shift))};
  }

  UPSWEEP_HOST_DEVICE recurrence_stretch then(const recurrence_stretch& later) const {
    const wide factor = later.scale_.value();
    if (is_saturated() || magnitude(factor.significand) == infinity) return saturated_by(later);
    return {{scale_.value().times(factor), later.scale_.tag()},
            {shift_.value().times_plus(factor, later.shift_.value()), later.added_infinities()}};
  }

  /// For a stretch that starts its line.
  UPSWEEP_HOST_DEVICE State state() const {
    if (!is_saturated()) return detail::convert_number<State>(shift_.value().rounded());
    real sum = infinity * shift_.value().significand;
    if ((added_infinities() & positive) != 0) sum += infinity;
    if ((added_infinities() & negative) != 0) sum -= infinity;
    return detail::convert_number<State>(sum);
  }

 private:
  static constexpr real infinity = extremes<real>::top;
  /// Bits of a set of infinities. Both together make NaN.
  static constexpr unsigned positive = 1;
  static constexpr unsigned negative = 2;

  UPSWEEP_HOST_DEVICE bool is_saturated() const { return scale_.tag() != 0; }
  UPSWEEP_HOST_DEVICE unsigned added_infinities() const { return shift_.tag(); }

  /// To a state that is not finite, `later` can only change the sign, add infinities, or make NaN.
  UPSWEEP_HOST_DEVICE recurrence_stretch saturated_by(const recurrence_stretch& later) const {
    const real factor = later.scale_.value().significand;
    const real addend = later.shift_.value().significand;
    unsigned added = added_infinities();
    if (factor < 0) added = (added & positive) << 1 | (added & negative) >> 1;
    if (!(magnitude(factor) > 0)) added = positive | negative;
    if (!(addend < infinity)) added |= positive;
    if (!(addend > -infinity)) added |= negative;
    const auto with_sign = [&](wide value) {
      return wide{factor < 0 ? -value.significand : value.significand, value.exponent};
    };
    return {{with_sign(scale_.value()), 1},
            {with_sign(shift_.value()), added | later.added_infinities()}};
  }

  stored scale_;
  stored shift_;
};

template <class Op, class Accumulator, bool Real = is_real<typename state_of<Accumulator>::type>>
struct stretch_rule {
  using type = Accumulator;
};

template <class State>
struct stretch_rule<multiplies, State, true> {
  using type = product_stretch<State>;
};

template <class State>
struct stretch_rule<compose_steps, step<State>, true> {
  using type = recurrence_stretch<State>;
};

template <class Op, class Accumulator>
using stretch_for = typename stretch_rule<Op, Accumulator>::type;

template <class T>
inline constexpr bool is_wide_stretch = false;
template <class State>
inline constexpr bool is_wide_stretch<product_stretch<State>> = true;
template <class State>
inline constexpr bool is_wide_stretch<recurrence_stretch<State>> = true;

template <class Op, class Accumulator>
inline constexpr bool has_wide_stretches =
    !std::is_same_v<stretch_for<Op, Accumulator>, Accumulator>;

/// The most that a stretch takes in any scan or recurrence with this state.
template <class State>
inline constexpr std::size_t most_stretch_bytes =
    sizeof(stretch_for<compose_steps, step<widened<State>>>);

/// Folds a few items with no exponent, which costs a tenth as much, and notes whether it needed
/// one.
template <class Accumulator>
class quick_stretch {
  using state = typename state_of<Accumulator>::type;
  using real = significand_for<state>;
  using wide = wide_real<real>;
  static constexpr bool has_spare_range = sizeof(state) < sizeof(real);

 public:
  UPSWEEP_HOST_DEVICE explicit quick_stretch(const Accumulator& first) {
    if constexpr (is_step<Accumulator>) {
      scale_ = as_factor(first.scale);
      shift_ = as_factor(first.shift);
    } else {
      scale_ = as_factor(first);
    }
  }

  UPSWEEP_HOST_DEVICE void append(const Accumulator& item) {
    if constexpr (is_step<Accumulator>) {
      const real factor = as_factor(item.scale);
      scale_ = noted(scale_ * factor);
      shift_ = noted(multiply_add_reals(factor, shift_, real{detail::widen(item.shift)}));
    } else {
      scale_ = noted(scale_ * as_factor(item));
    }
  }

  /// An overflow lasts to the end, as an infinity or NaN. An underflow needs a tiny factor.
  UPSWEEP_HOST_DEVICE bool stayed_in_range() const {
    constexpr real infinity = extremes<real>::top;
    return least_ >= tiny && magnitude(scale_) < infinity && magnitude(shift_) < infinity;
  }

  UPSWEEP_HOST_DEVICE auto stretch() const {
    if constexpr (is_step<Accumulator>) {
      return recurrence_stretch<state>(wide::of(scale_), wide::of(shift_));
    } else {
      return product_stretch<state>(wide::of(scale_));
    }
  }

 private:
  /// Twice the high word of 2^-860, whose product with any float is a normal double.
  static constexpr std::uint32_t tiny = std::uint32_t{1023 - 860} << 21;

  UPSWEEP_HOST_DEVICE real as_factor(const state& item) {
    return has_spare_range ? detail::widen(item) : noted(detail::widen(item));
  }

  UPSWEEP_HOST_DEVICE real noted(real value) {
    if constexpr (has_spare_range) {
      // As integers, since most GPUs are slow with doubles. The shift drops the sign, and zero
      // wraps round to the top.
      const auto high = static_cast<std::uint32_t>(detail::copy_bytes<std::uint64_t>(value) >> 32);
      least_ = lesser(least_, (high << 1) - 1);
    } else if (magnitude(value) < 0x1p-510 && value != 0) {
      least_ = 0;
    }
    return value;
  }

  std::uint32_t least_ = ~std::uint32_t{0};
  real scale_ = 1;
  real shift_ = 0;
};

}  // namespace upsweep::detail
