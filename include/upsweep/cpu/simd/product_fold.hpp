// The stretches of a product of reals, by vectors. The order of the factors does not matter once
// their exponents are summed apart, so the items are taken as wide rows, a lane to a column.
#pragma once

#include <cmath>
#include <vector>

#include <upsweep/cpu/simd/kernels.hpp>

namespace upsweep::detail::simd {

/// For up to a chunk of items at a time, which keeps each significand within 2^-512 and 2^512.
template <class T>
class product_fold {
 public:
  /// The items are dense rows of `lines` columns.
  product_fold(const kernels<T, multiplies>& loops, index_t lines)
      : loops_(loops),
        lines_(lines),
        width_(lines >= least_width ? lines : round_up(least_width, lines * most_lanes)) {}

  /// The items that `take` is best given.
  index_t slice_items() const { return 8 * width_; }

  void start() {
    significands_.assign(static_cast<std::size_t>(width_), 1);
    exponents_.assign(static_cast<std::size_t>(width_), 0);
  }

  /// Whole rows.
  void take(const T* items, index_t count) {
    const index_t rows = count / width_;
    const index_t by_vectors = width_ / most_lanes * most_lanes;
    loops_.multiply_rows(items, rows, by_vectors, width_, significands_.data(), exponents_.data());
    for (index_t first = 0; first < count; first += width_) {
      const index_t end = min_of(width_, count - first);
      for (index_t i = end == width_ ? by_vectors : 0; i < end; ++i) {
        multiply(significands_[i], exponents_[i], items[first + i]);
      }
    }
  }

  product_stretch<T> stretch_of(index_t line) const {
    double significand = 1;
    std::int64_t exponent = 0;
    for (index_t i = line; i < width_; i += lines_) {
      multiply(significand, exponent, significands_[i]);
      exponent += exponents_[i];
    }
    return product_stretch<T>(wide_real<T>::of(significand, static_cast<int>(exponent)));
  }

 private:
  static constexpr index_t least_width = 64;
  static constexpr index_t most_lanes = most_vector_bytes / sizeof(double);

  static void multiply(double& significand, std::int64_t& exponent, double factor) {
    int power = 0;
    significand *= std::frexp(factor, &power);
    exponent += power;
  }

  const kernels<T, multiplies>& loops_;
  index_t lines_;
  index_t width_;
  std::vector<double> significands_;
  std::vector<std::int64_t> exponents_;
};

/// Takes the place of a `product_fold` in other jobs.
struct no_fold {
  template <class Kernels>
  no_fold(const Kernels& /*loops*/, index_t /*lines*/) {}
};

template <class Job>
using fold_for =
    std::conditional_t<Job::keeps_range, product_fold<typename Job::accumulator>, no_fold>;

}  // namespace upsweep::detail::simd
