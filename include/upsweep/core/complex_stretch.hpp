// What a stretch of consecutive items comes to, in a product or a recurrence of complex numbers.
// These have the members of their namesakes for reals, in core/stretch.hpp.
#pragma once

#include <upsweep/core/wide_complex.hpp>

namespace upsweep::detail {

template <class State>
using wide_for = wide_complex<typename State::value_type>;

template <class State>
UPSWEEP_HOST_DEVICE wide_for<State> widen_complex(const State& number) {
  using real = std::common_type_t<typename State::value_type, double>;
  return wide_for<State>::of(detail::parts_of(number).template as<real>());
}

template <class State>
class complex_product_stretch {
 public:
  using operand = State;

  complex_product_stretch() = default;
  UPSWEEP_HOST_DEVICE explicit complex_product_stretch(wide_for<State> product)
      : product_(product) {}

  UPSWEEP_HOST_DEVICE static complex_product_stretch of(const State& item) {
    return complex_product_stretch(detail::widen_complex(item));
  }

  UPSWEEP_HOST_DEVICE complex_product_stretch then(const complex_product_stretch& later) const {
    return complex_product_stretch(product_.times(later.product_));
  }

  UPSWEEP_HOST_DEVICE State state() const {
    return detail::complex_from<State>(product_.rounded());
  }

 private:
  wide_for<State> product_;
};

template <class State>
class complex_recurrence_stretch {
 public:
  using operand = affine_map<State>;

  complex_recurrence_stretch() = default;
  UPSWEEP_HOST_DEVICE complex_recurrence_stretch(wide_for<State> scale, wide_for<State> shift)
      : scale_(scale), shift_(shift) {}

  UPSWEEP_HOST_DEVICE static complex_recurrence_stretch of(const operand& item) {
    return {detail::widen_complex(item.scale), detail::widen_complex(item.shift)};
  }

  UPSWEEP_HOST_DEVICE complex_recurrence_stretch
  then(const complex_recurrence_stretch& later) const {
    return {scale_.times(later.scale_), shift_.times_plus(later.scale_, later.shift_)};
  }

  UPSWEEP_HOST_DEVICE State state() const { return detail::complex_from<State>(shift_.rounded()); }

 private:
  wide_for<State> scale_;
  wide_for<State> shift_;
};

template <class Accumulator>
class quick_complex_stretch {
  using state = state_of<Accumulator>;
  using part = typename state::value_type;
  using real = std::common_type_t<part, double>;

 public:
  UPSWEEP_HOST_DEVICE explicit quick_complex_stretch(const Accumulator& first)
      : scale_(scale_of(first).template as<real>()) {
    if constexpr (is_affine<Accumulator>) shift_ = detail::parts_of(first.shift);
    note(scale_of(first));
  }

  UPSWEEP_HOST_DEVICE void append(const Accumulator& item) {
    scale_ = scale_.times(scale_of(item).template as<real>());
    if constexpr (is_affine<Accumulator>) {
      shift_ = scale_of(item).times_plus(shift_, detail::parts_of(item.shift));
    }
    note(scale_of(item));
  }

  UPSWEEP_HOST_DEVICE bool stayed_in_range() const {
    return (!has_underflowed_ || has_zero_) && size_of(scale_) < extremes<real>::top &&
           size_of(shift_) < extremes<part>::top;
  }

  UPSWEEP_HOST_DEVICE auto stretch() const {
    using wide = wide_for<state>;
    if constexpr (is_affine<Accumulator>) {
      return complex_recurrence_stretch<state>(wide::of(scale_),
                                               wide::of(shift_.template as<real>()));
    } else {
      return complex_product_stretch<state>(wide::of(scale_));
    }
  }

 private:
  UPSWEEP_HOST_DEVICE static complex_parts<part> scale_of(const Accumulator& item) {
    if constexpr (is_affine<Accumulator>) {
      return detail::parts_of(item.scale);
    } else {
      return detail::parts_of(item);
    }
  }

  /// Floats that underflow a double have long since underflowed the loop.
  UPSWEEP_HOST_DEVICE void note([[maybe_unused]] complex_parts<part> factor) {
    if constexpr (std::is_same_v<part, real>) {
      has_zero_ |= size_of(factor) == 0;
      has_underflowed_ |= size_of(scale_) < 0x1p-1021;
    }
  }

  complex_parts<real> scale_;
  complex_parts<part> shift_{};
  bool has_zero_ = false;
  bool has_underflowed_ = false;
};

}  // namespace upsweep::detail
