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

template <class V>
HWY_NOINLINE V add_exponentials(V a, V b);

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
    return add_exponentials(a, b);
  } else if constexpr (std::is_integral_v<hn::TFromV<V>>) {
    return std::is_same_v<Op, minimum> ? hn::Min(a, b) : hn::Max(a, b);
  } else {
    // Min and Max treat NaN and zeros differently on each instruction set.
    const auto is_beaten = std::is_same_v<Op, minimum> ? hn::Lt(b, a) : hn::Lt(a, b);
    return hn::IfThenElse(hn::Or(is_beaten, hn::IsNaN(b)), b, a);
  }
}

template <class V>
HWY_NOINLINE V add_exponentials(V a, V b) {
  using real = hn::TFromV<V>;
  const hn::DFromV<V> d;
  const V high = apply<maximum>(a, b);
  // Exp needs a finite argument. Infinities give none, and leave `high` as it is.
  const V gap = hn::Sub(apply<minimum>(a, b), high);
  const auto counts = hn::Gt(gap, hn::Set(d, real{sizeof(real) == 4 ? -87 : -708}));
  const V excess = hn::Log1p(d, hn::Exp(d, hn::IfThenElseZero(counts, gap)));
  return hn::IfThenElse(counts, hn::Add(high, excess), high);
}

}  // namespace upsweep::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
