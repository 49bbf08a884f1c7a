// The built-in operators on vectors, with the earlier operand first.

// Highway includes this once for each instruction set.
#if defined(UPSWEEP_SIMD_OPERATORS) == defined(HWY_TARGET_TOGGLE)
#ifdef UPSWEEP_SIMD_OPERATORS
#undef UPSWEEP_SIMD_OPERATORS
#else
#define UPSWEEP_SIMD_OPERATORS
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <upsweep/core/operators.hpp>

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// What `log_add_exp` adds to the greater of two operands with this difference. It is -0.0 where
/// there is nothing to add, which leaves even a zero as it is.
template <class V>
HWY_NOINLINE V excess_over_maximum(V difference) {
  using real = hn::TFromV<V>;
  const hn::DFromV<V> d;
  // Exp needs a finite argument, and infinite operands give none.
  const V gap = hn::Neg(hn::Abs(difference));
  const auto counts = hn::Gt(gap, hn::Set(d, real{sizeof(real) == 4 ? -87 : -708}));
  const V excess = hn::Log1p(d, hn::Exp(d, hn::IfThenElseZero(counts, gap)));
  return hn::IfThenElse(counts, excess, hn::Set(d, real{-0.0}));
}

template <class Op, class V>
HWY_INLINE V apply(V a, V b) {
  if constexpr (std::is_same_v<Op, plus>) {
    return hn::Add(a, b);
  } else if constexpr (std::is_same_v<Op, multiplies>) {
    return hn::Mul(a, b);
  } else if constexpr (std::is_same_v<Op, bit_and>) {
    return hn::And(a, b);
  } else if constexpr (std::is_same_v<Op, bit_or>) {
    return hn::Or(a, b);
  } else if constexpr (std::is_same_v<Op, bit_xor>) {
    return hn::Xor(a, b);
  } else if constexpr (std::is_same_v<Op, log_add_exp>) {
    return hn::Add(apply<maximum>(a, b), excess_over_maximum(hn::Sub(a, b)));
  } else if constexpr (std::is_integral_v<hn::TFromV<V>>) {
    return std::is_same_v<Op, minimum> ? hn::Min(a, b) : hn::Max(a, b);
  } else {
    // Min and Max treat NaN and zeros differently on each instruction set.
    const auto is_beaten = std::is_same_v<Op, minimum> ? hn::Lt(b, a) : hn::Lt(a, b);
    return hn::IfThenElse(hn::Or(is_beaten, hn::IsNaN(b)), b, a);
  }
}

}  // namespace upsweep::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
