// What a stretch of consecutive items comes to, in a product or a recurrence of reals.
//
// A stretch's own product can leave the range of its type where a loop from the start of the line
// never would. So threads, tiles, chunks and ranks pass each other stretches made of `wide_real`.
// One that goes back to the start of its line gives the loop's state there, and from that state a
// thread scans on in plain arithmetic. For other scans, a stretch is simply an accumulator.
#pragma once

#include <upsweep/core/complex_stretch.hpp>
#include <upsweep/core/wide_real.hpp>

namespace upsweep::detail {

template <class State>
class product_stretch {
  using wide = wide_real<State>;

 public:
  using operand = State;

  product_stretch() = default;
  UPSWEEP_HOST_DEVICE explicit product_stretch(wide product) : product_(product) {}

  UPSWEEP_HOST_DEVICE static product_stretch of(const State& item) {
    return product_stretch(wide::of(detail::widen(item)));
  }

  UPSWEEP_HOST_DEVICE product_stretch then(const product_stretch& later) const {
    return product_stretch(product_.times(later.product_));
  }

  UPSWEEP_HOST_DEVICE State state() const {
    return detail::convert_number<State>(product_.rounded());
  }

 private:
  wide product_;
};

/// The map h -> scale * h + shift.
///
/// An infinite `a` does not distribute over that sum: the loop goes on with an infinity of the
/// sum's sign, or with NaN if it is zero. So where one follows the first item, the stretch
/// saturates. It then stands for h -> infinity * (scale * h + shift), plus any infinities that
/// later `b` add.
template <class State>
class recurrence_stretch {
  using wide = wide_real<State>;
  using real = typename wide::real;

 public:
  using operand = affine_map<State>;

  recurrence_stretch() = default;
  UPSWEEP_HOST_DEVICE recurrence_stretch(wide scale, wide shift) : scale_(scale), shift_(shift) {}

  UPSWEEP_HOST_DEVICE static recurrence_stretch of(const affine_map<State>& item) {
    return {wide::of(detail::widen(item.scale)), wide::of(detail::widen(item.shift))};
  }

  UPSWEEP_HOST_DEVICE recurrence_stretch then(const recurrence_stretch& later) const {
    // Scans spend much of their time here, and nearly always on ordinary values.
    const wide scale = scale_.plain_times(later.scale_);
    const wide shift = shift_.plain_times_plus(later.scale_, later.shift_);
    const bool is_ordinary =
        (scale_.tag() | later.scale_.tag()) == 0 && scale.fits() && shift.fits();
    return is_ordinary ? recurrence_stretch{scale.normalized(), shift}
                       : compose_with_care(*this, later);
  }

  /// For a stretch that starts its line.
  UPSWEEP_HOST_DEVICE State state() const {
    if (!is_saturated()) return detail::convert_number<State>(shift_.rounded());
    real sum = infinity * shift_.rounded();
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

  UPSWEEP_COLD static recurrence_stretch compose_with_care(recurrence_stretch earlier,
                                                           recurrence_stretch later) {
    if (earlier.is_saturated() || later.scale_.is_infinite()) return earlier.saturated_by(later);
    return {earlier.scale_.times(later.scale_).tagged(later.scale_.tag()),
            earlier.shift_.times_plus(later.scale_, later.shift_).tagged(later.added_infinities())};
  }

  /// To a state that is not finite, `later` can only change the sign, add infinities, or make NaN.
  UPSWEEP_HOST_DEVICE recurrence_stretch saturated_by(const recurrence_stretch& later) const {
    const real factor = later.scale_.sign_or_special();
    const real addend = later.shift_.sign_or_special();
    unsigned added = added_infinities();
    if (factor < 0) added = (added & positive) << 1 | (added & negative) >> 1;
    if (!(magnitude(factor) > 0)) added = positive | negative;
    if (!(addend < infinity)) added |= positive;
    if (!(addend > -infinity)) added |= negative;
    return {(factor < 0 ? scale_.negated() : scale_).tagged(1),
            (factor < 0 ? shift_.negated() : shift_).tagged(added | later.added_infinities())};
  }

  wide scale_;
  wide shift_;
};

template <class Op, class Accumulator, bool IsReal = is_real<state_of<Accumulator>>,
          bool IsComplex = is_complex<state_of<Accumulator>>>
struct stretch_rule {
  using type = Accumulator;
};
template <class State>
struct stretch_rule<multiplies, State, true, false> {
  using type = product_stretch<State>;
};
template <class State>
struct stretch_rule<compose_affine, affine_map<State>, true, false> {
  using type = recurrence_stretch<State>;
};
template <class State>
struct stretch_rule<multiplies, State, false, true> {
  using type = complex_product_stretch<State>;
};
template <class State>
struct stretch_rule<compose_affine, affine_map<State>, false, true> {
  using type = complex_recurrence_stretch<State>;
};

template <class Op, class Accumulator>
using stretch_for = typename stretch_rule<Op, Accumulator>::type;

template <class T>
inline constexpr bool is_wide_stretch = false;
template <class State>
inline constexpr bool is_wide_stretch<product_stretch<State>> = true;
template <class State>
inline constexpr bool is_wide_stretch<recurrence_stretch<State>> = true;
template <class State>
inline constexpr bool is_wide_stretch<complex_product_stretch<State>> = true;
template <class State>
inline constexpr bool is_wide_stretch<complex_recurrence_stretch<State>> = true;

template <class Op, class Accumulator>
inline constexpr bool has_wide_stretches =
    !std::is_same_v<stretch_for<Op, Accumulator>, Accumulator>;

/// The most that a stretch takes in any scan or recurrence with this state.
template <class State>
inline constexpr std::size_t most_stretch_bytes =
    sizeof(stretch_for<compose_affine, affine_map<widened<State>>>);

/// Folds a few items in plain arithmetic, which costs far less, and notes whether that was enough.
template <class Accumulator>
class quick_real_stretch {
  using state = state_of<Accumulator>;
  using wide = wide_real<state>;
  using real = typename wide::real;
  static constexpr bool has_spare_range = std::is_same_v<wide, wide_float>;

 public:
  UPSWEEP_HOST_DEVICE explicit quick_real_stretch(const Accumulator& first) {
    if constexpr (is_affine<Accumulator>) {
      multiply(first.scale);
      shift_ = detail::widen(first.shift);
    } else {
      multiply(first);
    }
  }

  UPSWEEP_HOST_DEVICE void append(const Accumulator& item) {
    if constexpr (is_affine<Accumulator>) {
      multiply(item.scale);
      shift_ = multiply_add_reals(detail::widen(item.scale), shift_, detail::widen(item.shift));
    } else {
      multiply(item);
    }
  }

  /// An overflow lasts to the end, as an infinity or NaN. A factor of zero makes up for an
  /// underflow.
  UPSWEEP_HOST_DEVICE bool stayed_in_range() const {
    constexpr real infinity = extremes<real>::top;
    return (!has_underflowed_ || has_zero_) && magnitude(scale_) < infinity &&
           magnitude(shift_) < infinity;
  }

  UPSWEEP_HOST_DEVICE auto stretch() const {
    if constexpr (is_affine<Accumulator>) {
      return recurrence_stretch<state>(wide_scale(), wide::of(shift_));
    } else {
      return product_stretch<state>(wide_scale());
    }
  }

 private:
  UPSWEEP_HOST_DEVICE wide wide_scale() const {
    if constexpr (has_spare_range) {
      return scale_ == 0 && !has_zero_ ? wide::underflowed(scale_) : wide::of(scale_);
    } else {
      return wide::rescaled(scale_);
    }
  }

  UPSWEEP_HOST_DEVICE void multiply(const state& factor) {
    scale_ *= detail::widen(factor);
    has_zero_ |= detail::widen(factor) == 0;
    if constexpr (!has_spare_range) has_underflowed_ |= magnitude(scale_) < 0x1p-1022;
  }

  bool has_zero_ = false;
  bool has_underflowed_ = false;
  real scale_ = 1;
  /// It needs no more range than the loop's state, of which it is a part: an overflow shows, and
  /// what underflows is lost in that state's rounding.
  widened<state> shift_ = 0;
};

template <class Accumulator>
using quick_stretch =
    std::conditional_t<is_complex<state_of<Accumulator>>, quick_complex_stretch<Accumulator>,
                       quick_real_stretch<Accumulator>>;

}  // namespace upsweep::detail
