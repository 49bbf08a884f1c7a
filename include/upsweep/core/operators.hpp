// The built-in operators and their identities.
#pragma once

#include <upsweep/core/affine.hpp>
#include <upsweep/core/complex.hpp>

namespace upsweep {
namespace detail {

/// Unsigned and at least as wide as int, so that neither T nor its promotion can overflow.
template <class T>
using wrapping = std::make_unsigned_t<std::common_type_t<T, int>>;

template <class T>
UPSWEEP_HOST_DEVICE widened<T> widen(const T& value) {
  return detail::convert_number<widened<T>>(value);
}

template <class T>
UPSWEEP_HOST_DEVICE bool is_nan([[maybe_unused]] const T& value) {
  if constexpr (is_real<T>) {
    return detail::widen(value) != detail::widen(value);
  } else {
    return false;
  }
}

/// `|a - b|`, which is 0 for equal infinities, and NaN if either is.
template <class Real>
UPSWEEP_HOST_DEVICE Real gap_between(Real a, Real b) {
  return a == b ? 0 : ::fabs(a - b);
}

/// `exp(-gap)`. On a GPU the general function, like `log1p`, would be most of a scan's time. Unless
/// it is `Exact`, its relative error there grows with the gap, though its absolute error does not.
template <bool Exact, class Real>
UPSWEEP_HOST_DEVICE Real exp_of_minus(Real gap) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) {
    const float power = gap * -1.44269504F;
    float rough = power;
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(rough));
    if (!Exact) return rough;
    // What rounding took from the exponent, with log(2) in two parts. An infinite gap makes it NaN.
    const float lost = __fmaf_rn(power, 1.9046542e-9F, __fmaf_rn(power, -0.693147182F, -gap));
    return __fmaf_rn(rough, fminf(lost, 1), rough);
  } else {
    return ::exp(-gap);
  }
#else
  return ::exp(-gap);
#endif
}

/// `log(1 + x)` for `x` from 0 to 1. For floats this minimax polynomial is within 1.6 units in the
/// last place. Its terms are paired, so that few wait for each other.
template <class Real>
UPSWEEP_HOST_DEVICE Real log1p_of_fraction(Real x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) {
    const float square = x * x;
    const float low = __fmaf_rn(__fmaf_rn(0.1915363F, x, -0.24857157F), square,
                                __fmaf_rn(0.3332132F, x, -0.49999648F));
    const float high = __fmaf_rn(__fmaf_rn(0.005364725F, x, -0.030065399F), square,
                                 __fmaf_rn(0.0792039F, x, -0.1375375F));
    return __fmaf_rn(__fmaf_rn(high, square * square, low), square, x);
  } else {
    return ::log1p(x);
  }
#else
  return ::log1p(x);
#endif
}

}  // namespace detail

/// `a + b`. Integers wrap. The default operator.
struct plus {
  UPSWEEP_UNCHECKED
  template <class T>
  UPSWEEP_HOST_DEVICE T operator()(const T& a, const T& b) const {
    using namespace detail;
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(static_cast<wrapping<T>>(a) + static_cast<wrapping<T>>(b));
    } else if constexpr (is_real<T>) {
      return detail::convert_number<T>(add_unfused(detail::widen(a), detail::widen(b)));
    } else {
      return static_cast<T>(a + b);
    }
  }
};

/// `a * b`. Integers wrap.
struct multiplies {
  UPSWEEP_UNCHECKED
  template <class T>
  UPSWEEP_HOST_DEVICE T operator()(const T& a, const T& b) const {
    using namespace detail;
    if constexpr (std::is_same_v<T, bool>) {
      return a && b;
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(static_cast<wrapping<T>>(a) * static_cast<wrapping<T>>(b));
    } else if constexpr (is_real<T>) {
      return detail::convert_number<T>(detail::widen(a) * detail::widen(b));
    } else {
      return static_cast<T>(a * b);
    }
  }
};

/// The smaller operand, the earlier of equals, or NaN if either is.
struct minimum {
  UPSWEEP_UNCHECKED
  template <class T>
  UPSWEEP_HOST_DEVICE T operator()(const T& a, const T& b) const {
    return detail::widen(b) < detail::widen(a) || detail::is_nan(b) ? b : a;
  }
};

/// The larger operand, the earlier of equals, or NaN if either is.
struct maximum {
  UPSWEEP_UNCHECKED
  template <class T>
  UPSWEEP_HOST_DEVICE T operator()(const T& a, const T& b) const {
    return detail::widen(a) < detail::widen(b) || detail::is_nan(b) ? b : a;
  }
};

/// `a & b`.
struct bit_and {
  UPSWEEP_UNCHECKED
  template <class T>
  UPSWEEP_HOST_DEVICE T operator()(const T& a, const T& b) const {
    return static_cast<T>(a & b);
  }
};

/// `a | b`.
struct bit_or {
  UPSWEEP_UNCHECKED
  template <class T>
  UPSWEEP_HOST_DEVICE T operator()(const T& a, const T& b) const {
    return static_cast<T>(a | b);
  }
};

/// `a ^ b`.
struct bit_xor {
  UPSWEEP_UNCHECKED
  template <class T>
  UPSWEEP_HOST_DEVICE T operator()(const T& a, const T& b) const {
    return static_cast<T>(a ^ b);
  }
};

/// `log(exp(a) + exp(b))`, without overflow.
struct log_add_exp {
  template <class T>
  UPSWEEP_HOST_DEVICE T operator()(const T& a, const T& b) const {
    using namespace detail;
    const widened<T> first = detail::widen(a);
    const widened<T> second = detail::widen(b);
    // A NaN reaches the result by way of the gap.
    const widened<T> ratio = detail::exp_of_minus<true>(detail::gap_between(first, second));
    return detail::convert_number<T>(add_unfused(static_cast<widened<T>>(::fmax(first, second)),
                                                 detail::log1p_of_fraction(ratio)));
  }
};

namespace detail {

template <class T, class... Choices>
inline constexpr bool is_one_of = (std::is_same_v<T, Choices> || ...);

template <class Op>
inline constexpr bool is_bitwise = is_one_of<Op, bit_and, bit_or, bit_xor>;

/// Their results outgrow their operands.
template <class Op>
inline constexpr bool is_sum_or_product = is_one_of<Op, plus, multiplies, compose_affine>;

/// Declared only, for the expression that each built-in operator needs.
template <class T>
UPSWEEP_HOST_DEVICE auto operation(plus op, const T& a) -> decltype(void(a + a));
template <class T>
UPSWEEP_HOST_DEVICE auto operation(multiplies op, const T& a) -> decltype(void(a * a));
template <class T>
UPSWEEP_HOST_DEVICE auto operation(minimum op, const T& a) -> decltype(void(a < a));
template <class T>
UPSWEEP_HOST_DEVICE auto operation(maximum op, const T& a) -> decltype(void(a < a));
template <class T>
UPSWEEP_HOST_DEVICE auto operation(bit_and op, const T& a) -> decltype(void(a & a));
template <class T>
UPSWEEP_HOST_DEVICE auto operation(bit_or op, const T& a) -> decltype(void(a | a));
template <class T>
UPSWEEP_HOST_DEVICE auto operation(bit_xor op, const T& a) -> decltype(void(a ^ a));

/// Whether a built-in operator can take a T. The host cannot ask that of a device lambda, so the
/// caller's own operators are checked where they are called.
template <class Op, class T, class = void>
inline constexpr bool has_operation =
    is_number<T> || !(is_bitwise<Op> || is_one_of<Op, plus, multiplies, minimum, maximum>);
template <class Op, class T>
inline constexpr bool has_operation<Op, T, decltype(detail::operation(Op{}, std::declval<T>()))> =
    true;

/// What a function returns, or `absent` if it cannot be called so.
template <class Void, class F, class... Arguments>
struct result_impl {
  using type = absent;
};
template <class F, class... Arguments>
struct result_impl<std::void_t<decltype(std::declval<F&>()(std::declval<const Arguments&>()...))>,
                   F, Arguments...> {
  using type = std::decay_t<decltype(std::declval<F&>()(std::declval<const Arguments&>()...))>;
};
template <class F, class... Arguments>
using result_of = typename result_impl<void, F, Arguments...>::type;

template <class Op, class T>
UPSWEEP_HOST_DEVICE constexpr bool is_binary_operator() {
  UPSWEEP_RULE(
      "the operator must take two accumulators; pass a function of one item as "
      "upsweep::transform(f).",
      is_present<result_of<Op, T, T>>);
  return true;
}

template <bool TakesItems>
UPSWEEP_HOST_DEVICE constexpr bool is_predicate() {
  UPSWEEP_RULE(
      "the predicate must take one item of each input; to go by the index, pass "
      "upsweep::from_index(f) as keep.",
      TakesItems);
  return true;
}

/// An operator and the value that `upsweep::identity` gave for it.
template <class Op, class T>
struct with_identity {
  Op op;
  T identity;
};

template <class Op>
struct bare_operator_impl {
  using type = Op;
};

template <class Op, class T>
struct bare_operator_impl<with_identity<Op, T>> {
  using type = Op;
};

template <class Op>
using bare_operator = typename bare_operator_impl<Op>::type;

template <class Op>
inline constexpr bool has_given_identity = !std::is_same_v<Op, bare_operator<Op>>;

/// A recurrence without init starts from a state of zero, as a sum does.
template <class Op, class T>
inline constexpr bool has_identity =
    is_one_of<Op, plus, compose_affine>
        ? is_number<T> || std::is_default_constructible_v<T>
        : has_given_identity<Op> || (is_complex<T> && std::is_same_v<Op, multiplies>) ||
              (is_number<T> &&
               (is_bitwise<Op> || is_one_of<Op, multiplies, minimum, maximum, log_add_exp>));

/// What an exclusive scan writes first, and an empty line totals, when there is no init. For a sum
/// of anything but numbers that is `T()`, which each back end calls for itself.
template <class Op, class T>
UPSWEEP_HOST_DEVICE T number_identity() {
  if constexpr (std::is_same_v<Op, minimum>) {
    constexpr auto top = extremes<T>::top;
    return detail::convert_number<T>(top);
  } else if constexpr (is_one_of<Op, maximum, log_add_exp>) {
    constexpr auto bottom = extremes<T>::bottom;
    return detail::convert_number<T>(bottom);
  } else if constexpr (std::is_same_v<Op, bit_and>) {
    return detail::convert_number<T>(-1);
  } else {
    return detail::convert_number<T>(std::is_same_v<Op, multiplies> ? 1 : 0);
  }
}

/// Whether every grouping of the operands is known to give the same bits.
template <class Op, class T>
inline constexpr bool regroups_exactly =
    (is_number<T> && is_one_of<Op, minimum, maximum>) ||
    (std::is_integral_v<state_of<T>> && std::is_integral_v<factor_of<T>> &&
     (is_sum_or_product<Op> || is_bitwise<Op>));

/// Sums of reals promise never to decrease, which constrains how their partial sums are grouped.
template <class Op, class T>
inline constexpr bool is_real_sum = std::is_same_v<Op, plus> && is_real<T>;

}  // namespace detail
}  // namespace upsweep
