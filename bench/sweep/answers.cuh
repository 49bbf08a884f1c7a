// A case's input, and the proof of its output: each item must be the one before it combined with an
// input. Reals are chosen so that no partial result rounds, even in bf16.
#pragma once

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

/// The offset of the item before this one in its line, or -1 at a head.
__device__ inline std::int64_t previous(const job& given, std::int64_t offset, bool reverse) {
  const std::int64_t stride = given.size.inner == 1 ? 1 : given.pitch();
  const std::int64_t step =
      given.size.inner == 1 ? offset % given.pitch() : offset / stride % given.size.length;
  if (step == (reverse ? given.size.length - 1 : 0)) return -1;
  if (given.lines.flags != nullptr && given.lines.flags[offset + (reverse ? 1 : 0)] != 0) return -1;
  return reverse ? offset + stride : offset - stride;
}

template <class Kind>
struct draws_input {
  using item = typename Kind::item;

  /// Products have odd factors, so that they do not end up as zero.
  __device__ bool operator()(std::int64_t i) const {
    constexpr unsigned odd = Kind::op == operation::product ? 1 : 0;
    item& value = static_cast<item*>(given.in)[i];
    if constexpr (std::is_integral_v<item>) {
      value = random_bits(i) | odd;
    } else if constexpr (!Kind::is_real) {
      std::uint64_t bits = i;
      for (auto& field : value.at) field = (bits = random_bits(bits)) | odd;
    } else if constexpr (Kind::op == operation::sum) {
      const std::int64_t before = previous(given, i, Kind::reverse);
      value = random_item<float>(i) - (before < 0 ? 0 : random_item<float>(before));
    } else {
      value = odd != 0 ? random_item<affine>(i).scale : static_cast<float>(random_item<int>(i));
    }
    return true;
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
