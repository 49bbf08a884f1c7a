// The accumulators and functions of the cases with several arrays, which Upsweep and CUB share.
#pragma once

#include <cuda/std/complex>

#include "peers.cuh"

namespace bench {

struct candidate {
  float value;
  int index;
};

struct arg_max {
  __host__ __device__ candidate operator()(candidate a, candidate b) const {
    return b.value > a.value ? b : a;
  }
};

struct moments {
  float weight;
  float mean;
  /// The weighted sum of squared distances from the mean.
  float spread;
};

struct to_moments {
  __host__ __device__ moments operator()(float x, float weight = 1) const { return {weight, x, 0}; }
};

struct merge_moments {
  __host__ __device__ moments operator()(moments a, moments b) const {
    const float weight = a.weight + b.weight;
    const float gap = b.mean - a.mean;
    const float move = gap * (b.weight / weight);
    return {weight, a.mean + move, a.spread + b.spread + gap * move * a.weight};
  }
};

struct statistics {
  float mean;
  float variance;
};

struct to_statistics {
  __host__ __device__ statistics operator()(moments all) const {
    return {all.mean, all.spread / all.weight};
  }
};

using complex = cuda::std::complex<float>;

struct alignas(8) vector2 {
  __host__ __device__ vector2 operator+(vector2 other) const { return {x + other.x, y + other.y}; }

  float x;
  float y;
};

struct alignas(16) matrix2 {
  __host__ __device__ vector2 operator*(vector2 h) const {
    return {left.x * h.x + right.x * h.y, left.y * h.x + right.y * h.y};
  }

  __host__ __device__ matrix2 operator*(matrix2 other) const {
    return {*this * other.left, *this * other.right};
  }

  vector2 left;
  vector2 right;
};

peers cub_arg_max(const float* x, float* best, int* where, int n);

/// `weights` may be null.
peers cub_statistics(const float* x, const float* weights, float* means, float* variances,
                     shape size);

template <class Factor, class State>
peers cub_recurrence_of(const Factor* a, const State* b, State* h, int n);

}  // namespace bench
