// The standard headers and annotations that host code and device code share.
#pragma once

// NVRTC has no standard library, and g++ has none of CUDA's.
#if defined(__CUDACC_RTC__) && !__has_include(<cuda/std/type_traits>)
#include <upsweep/core/bare_std.hpp>
#elif defined(__CUDACC_RTC__)
#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <cuda/std/utility>

namespace upsweep::detail {
namespace std = ::cuda::std;
}
#else
#include <math.h>

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <new>
#include <type_traits>
#include <utility>
#endif

// Under -G, inlined code keeps all its variables alive, and a kernel would need too many registers
// to launch in a large block. Relocatable code stays inlined, since there a kernel's launch bounds
// do not reach the functions that it calls, and the link would fail.
#if defined(__CUDACC_DEBUG__) && !defined(__CUDACC_RDC__)
#define UPSWEEP_INLINE inline
#else
#define UPSWEEP_INLINE __forceinline__
#endif

// UPSWEEP_UNCHECKED silences nvcc's warning about a call from a function for both sides to code for
// one. It is for a template that only copies its argument, or that a back end checks in another
// way. See core/access.inl.
#ifdef __CUDACC__
#define UPSWEEP_HOST_DEVICE __host__ __device__ UPSWEEP_INLINE
#define UPSWEEP_UNCHECKED _Pragma("nv_exec_check_disable")
#else
#define UPSWEEP_HOST_DEVICE inline
#define UPSWEEP_UNCHECKED
#endif

// For a function that is seldom called from many places, whose copies would crowd a kernel's hot
// code out of the instruction cache.
#if defined(__CUDACC__) && !defined(__CUDACC_DEBUG__)
#define UPSWEEP_COLD __host__ __device__ __noinline__
#else
#define UPSWEEP_COLD UPSWEEP_HOST_DEVICE
#endif

// A `static_assert` in a function that returns whether all its rules hold. Callers go no further
// when one does not, or its advice would be buried under the errors that follow from it.
#define UPSWEEP_RULE(advice, ...)                 \
  static_assert(__VA_ARGS__, "upsweep: " advice); \
  if (!(__VA_ARGS__)) return false

// An `assert` for device code. The compiler does not know that a failed one never returns, and
// without the trap would spend up to 20 registers on getting past the call.
#if defined(__CUDA_ARCH__) && !defined(NDEBUG)
#define UPSWEEP_ASSERT(fact, misuse) \
  ((fact) ? void() : (assert(false && "upsweep: " misuse), __trap()))
#else
#define UPSWEEP_ASSERT(fact, misuse) assert((fact) && "upsweep: " misuse)
#endif

namespace upsweep::detail {

/// Every size, pitch and position.
using index_t = std::int64_t;

/// Stands for a part that a call does not have.
struct absent {};

template <class T>
inline constexpr bool is_present = !std::is_same_v<T, absent>;

template <class T>
UPSWEEP_HOST_DEVICE constexpr T min_of(T a, T b) {
  return b < a ? b : a;
}

template <class T>
UPSWEEP_HOST_DEVICE constexpr T max_of(T a, T b) {
  return a < b ? b : a;
}

template <class T>
UPSWEEP_HOST_DEVICE constexpr T clamped(T value, T low, T high) {
  return min_of(max_of(value, low), high);
}

/// The highest odd number up to `most`, and at least 1.
UPSWEEP_HOST_DEVICE constexpr int odd_count(int most) { return (max_of(most, 1) - 1) | 1; }

template <class T>
UPSWEEP_HOST_DEVICE constexpr T divide_up(T amount, T unit) {
  return (amount + unit - 1) / unit;
}

template <class T>
UPSWEEP_HOST_DEVICE constexpr T round_up(T amount, T unit) {
  return divide_up(amount, unit) * unit;
}

}  // namespace upsweep::detail
