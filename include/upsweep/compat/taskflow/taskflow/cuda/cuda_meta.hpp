// Taskflow's functors. Each returns a T, the comparisons too.
#pragma once

namespace tf {

template <class T>
struct cuda_plus {
  __device__ T operator()(T a, T b) const { return a + b; }
};

template <class T>
struct cuda_minus {
  __device__ T operator()(T a, T b) const { return a - b; }
};

template <class T>
struct cuda_multiplies {
  __device__ T operator()(T a, T b) const { return a * b; }
};

template <class T>
struct cuda_maximum {
  __device__ T operator()(T a, T b) const { return a > b ? a : b; }
};

template <class T>
struct cuda_minimum {
  __device__ T operator()(T a, T b) const { return a < b ? a : b; }
};

template <class T>
struct cuda_less {
  __device__ T operator()(T a, T b) const { return a < b; }
};

template <class T>
struct cuda_greater {
  __device__ T operator()(T a, T b) const { return a > b; }
};

}  // namespace tf
