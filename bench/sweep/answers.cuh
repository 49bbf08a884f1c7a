// A case's input, and the proof of its output: each item must be the one before it combined with an
// input. Reals are chosen so that no partial result rounds, even in bf16.
#pragma once

#include <cmath>

#include <cuda/functional>
#include <cuda/std/functional>

#include "job.cuh"

namespace bench::sweep {

/// The functors that CUB has tunings for.
template <class Kind, class T = typename Kind::accumulator>
using standard_op =
    typename Kind::template op_among<cuda::std::plus<T>, cuda::std::multiplies<T>, cuda::minimum<T>,
                                     cuda::maximum<T>, cuda::std::bit_and<T>, cuda::std::bit_or<T>,
                                     cuda::std::bit_xor<T>>;

/// How far along its row or column an item lies.
__device__ inline std::int64_t step_of(const job& given, std::int64_t offset) {
  return given.size.inner == 1 ? offset % given.pitch()
                               : offset / given.pitch() % given.size.length;
}

/// The offset of the item before this one in its line, or -1 at a head.
__device__ inline std::int64_t previous(const job& given, std::int64_t offset, bool reverse) {
  const std::int64_t stride = given.size.inner == 1 ? 1 : given.pitch();
  if (step_of(given, offset) == (reverse ? given.size.length - 1 : 0)) return -1;
  if (given.lines.flags != nullptr && given.lines.flags[offset + (reverse ? 1 : 0)] != 0) return -1;
  return reverse ? offset + stride : offset - stride;
}

/// Uniform input would soon leave a running maximum or `or` constant, and a misplaced item unseen.
/// So each operator gets input that changes its result all along a line.
template <class Kind>
struct draws_input {
  using item = typename Kind::item;

  __device__ bool operator()(std::int64_t i) const {
    item& value = static_cast<item*>(given.in)[i];
    if constexpr (std::is_integral_v<item>) {
      value = integer<item>(i, random_bits(i));
    } else if constexpr (!Kind::is_real) {
      std::uint64_t bits = i;
      for (auto& field : value.at) {
        field = integer<std::decay_t<decltype(field)>>(i, bits = random_bits(bits));
      }
    } else if constexpr (Kind::op == operation::sum) {
      const std::int64_t before = previous(given, i, Kind::reverse);
      value = random_item<float>(i) - (before < 0 ? 0 : random_item<float>(before));
    } else if constexpr (Kind::op == operation::product) {
      value = random_item<affine>(i).scale;
    } else {
      value = static_cast<float>(integer<std::uint32_t>(i, random_bits(i)));
    }
    return true;
  }

  template <class T>
  __device__ T integer(std::int64_t i, std::uint64_t bits) const {
    constexpr int width = 8 * sizeof(T);
    const std::int64_t step = min(step_of(given, i), given.size.length - 1);
    const std::int64_t steps_done = Kind::reverse ? given.size.length - step : step + 1;
    const double progress = static_cast<double>(steps_done) / (given.size.length + 1);
    // Half are at the limit that rises along the line, and the rest anywhere below it.
    const double share = bits >> 63 != 0 ? 1 : static_cast<double>(bits % 1024) / 1024;
    const auto rising = static_cast<T>(std::ldexp(share * progress, width));
    const auto widening = static_cast<T>(bits >> (63 - static_cast<int>(progress * width)));
    switch (Kind::op) {
      case operation::product: return static_cast<T>(bits | 1);
      case operation::maximum: return rising;
      case operation::minimum: return static_cast<T>(~rising);
      case operation::bit_or: return widening;
      case operation::bit_and: return static_cast<T>(~widening);
      default: return static_cast<T>(bits);
    }
  }

  job given;
};

template <class Kind>
struct is_right {
  using item = typename Kind::item;

  __device__ bool operator()(std::int64_t i) const {
    const item actual = static_cast<const item*>(given.out)[i];
    if (i % given.pitch() < given.row_items()) return same(actual, expected(i));
    item untouched;
    memset(static_cast<void*>(&untouched), poison, sizeof untouched);
    return same(actual, untouched);
  }

  __device__ item expected(std::int64_t i) const {
    const auto* const in = static_cast<const item*>(given.in);
    const std::int64_t before = previous(given, i, Kind::reverse);
    if (before < 0) return Kind::exclusive ? static_cast<item>(Kind::init()) : in[i];
    return standard_op<Kind>{}(static_cast<const item*>(given.out)[before],
                               in[Kind::exclusive ? before : i]);
  }

  __device__ static bool same(item a, item b) {
    if constexpr (Kind::is_real) {
      return a == b;
    } else {
      return !(a < b) && !(b < a);
    }
  }

  job given;
};

}  // namespace bench::sweep
