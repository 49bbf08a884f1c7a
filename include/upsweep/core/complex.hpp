// `std::complex`, `cuda::std::complex` and `thrust::complex`, without their headers.
//
// All three hold a real part and then an imaginary one. The library does their arithmetic itself,
// since a GPU cannot call that of `std::complex`, and so that they round alike.
#pragma once

#include <upsweep/core/numbers.hpp>
#include <upsweep/core/words.hpp>

namespace upsweep::detail {

template <class T, class = void>
inline constexpr bool is_complex = false;
template <template <class> class Complex, class Real>
inline constexpr bool is_complex<
    Complex<Real>,
    std::enable_if_t<std::is_floating_point_v<Real> &&
                     std::is_same_v<typename Complex<Real>::value_type, Real> &&
                     std::is_same_v<decltype(conj(std::declval<Complex<Real>>())), Complex<Real>> &&
                     std::is_same_v<decltype(arg(std::declval<Complex<Real>>())), Real>>> =
    sizeof(Complex<Real>) == 2 * sizeof(Real);

template <class Real>
struct complex_parts {
  template <class Other>
  UPSWEEP_HOST_DEVICE complex_parts<Other> as() const {
    return {static_cast<Other>(re), static_cast<Other>(im)};
  }

  UPSWEEP_HOST_DEVICE complex_parts plus(complex_parts other) const {
    return {add_unfused(re, other.re), add_unfused(im, other.im)};
  }

  /// By the schoolbook formula, so nothing that is not finite ever becomes finite again.
  UPSWEEP_HOST_DEVICE complex_parts times(complex_parts other) const {
    return {multiply_add_reals(re, other.re, -(im * other.im)),
            multiply_add_reals(re, other.im, im * other.re)};
  }

  /// The same with each product rounded, as on any host.
  UPSWEEP_HOST_DEVICE complex_parts times_unfused(complex_parts other) const {
    return {add_unfused(re * other.re, -(im * other.im)),
            add_unfused(re * other.im, im * other.re)};
  }

  UPSWEEP_HOST_DEVICE complex_parts times_plus(complex_parts other, complex_parts addend) const {
    return {multiply_add_reals(re, other.re, multiply_add_reals(-im, other.im, addend.re)),
            multiply_add_reals(re, other.im, multiply_add_reals(im, other.re, addend.im))};
  }

  Real re;
  Real im;
};

template <class Complex>
using parts_type = complex_parts<typename Complex::value_type>;

template <class Complex>
UPSWEEP_HOST_DEVICE parts_type<Complex> parts_of(const Complex& number) {
  return detail::copy_bytes<parts_type<Complex>>(number);
}

UPSWEEP_UNCHECKED
template <class Complex, class Real>
UPSWEEP_HOST_DEVICE Complex complex_from(complex_parts<Real> parts) {
  return *detail::copy_bytes<box<Complex>>(parts.template as<typename Complex::value_type>());
}

}  // namespace upsweep::detail
