// Compiles the kernels for each instruction set, and picks one at run time.

#ifdef __aarch64__
// That leaves the kinds of NEON, whose names vary with Highway's version.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#else
// The last two stand for a machine with none of the others, where the generic loops serve.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_EMU128 | HWY_SCALAR))
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels.cpp"
#include <hwy/foreach_target.h>

// This must follow foreach_target.h.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <upsweep/cpu/simd/kernels.hpp>

#if HWY_TARGET == HWY_EMU128 || HWY_TARGET == HWY_SCALAR

namespace upsweep::detail::simd::HWY_NAMESPACE {
const kernel_table* table() { return nullptr; }
}  // namespace upsweep::detail::simd::HWY_NAMESPACE

#else

#include "products-inl.hpp"

namespace upsweep::detail::simd::HWY_NAMESPACE {

template <class T, class Op, class Loops = loops<T, Op> >
constexpr void fill(kernels<T, Op>& entry) {
  entry.lanes = lanes_of<T>;
  entry.scan_columns = Loops::scan_columns;
  entry.scan_row = Loops::scan_row;
  entry.combine = Loops::combine;
  entry.join_carries = Loops::join_carries;
  if constexpr (scans_segments<T, Op>) entry.scan_segments = Loops::scan_segments;
  if constexpr (has_wide_stretches<Op, T>) {
    entry.scan = product_loops<T>::scan;
    entry.reduce = product_loops<T>::reduce;
    entry.try_scan = product_loops<T>::try_scan;
    entry.multiply_rows = product_loops<T>::multiply_rows;
  } else {
    entry.scan = Loops::scan;
    entry.reduce = Loops::reduce;
    entry.scan_rows = Loops::scan_rows;
  }
}

template <class T, class... Ops>
constexpr void fill_each(kernels_of<T, Ops...>& entries) {
  (fill<T, Ops>(entries), ...);
}

template <class... Entries>
constexpr kernel_table filled(table_of<Entries...> entries) {
  (fill_each(static_cast<Entries&>(entries)), ...);
  return entries;
}

const kernel_table* table() {
  static constexpr kernel_table all = filled(kernel_table{});
  return &all;
}

}  // namespace upsweep::detail::simd::HWY_NAMESPACE

#endif

#if HWY_ONCE
namespace upsweep::detail::simd {

HWY_EXPORT(table);

const kernel_table* best_kernels() { return HWY_DYNAMIC_DISPATCH(table)(); }

void end_streaming() { hwy::FlushStream(); }

}  // namespace upsweep::detail::simd
#endif
