// CUB reads several arrays, and writes several, through iterators.

// Newer releases move this output iterator, and older ones have it nowhere else.
#define CCCL_IGNORE_DEPRECATED_API

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/tabulate_output_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_scan.cuh>

#include "arrays.cuh"

namespace bench {
namespace {

template <class Read>
auto reading(Read read) {
  return thrust::make_transform_iterator(thrust::make_counting_iterator(0), read);
}

/// CUB's tuning for later GPUs takes the size of the output's value type, which is otherwise void.
template <class Value, class Write>
struct writing : thrust::tabulate_output_iterator<Write> {
  using thrust::tabulate_output_iterator<Write>::tabulate_output_iterator;
  using value_type = Value;
};

template <class Read, class Write, class Op>
peers scan_line(Read read, Write write, Op op, int n) {
  return {with_scratch("CUB", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveScan(
        scratch, bytes, reading(read), writing<decltype(read(0)), Write>(write), op, n, stream());
  })};
}

struct candidates {
  __host__ __device__ candidate operator()(int i) const { return {x[i], i}; }
  __host__ __device__ void operator()(std::ptrdiff_t i, candidate found) const {
    best[i] = found.value;
    where[i] = found.index;
  }

  const float* x;
  float* best;
  int* where;
};

template <bool Weighted>
struct samples {
  __host__ __device__ moments operator()(int i) const {
    return to_moments{}(x[i], Weighted ? weights[i] : 1);
  }

  __host__ __device__ void operator()(std::ptrdiff_t i, moments all) const {
    const statistics found = to_statistics{}(all);
    means[i] = found.mean;
    variances[i] = found.variance;
  }

  const float* x;
  const float* weights;
  float* means;
  float* variances;
};

template <class Samples>
peers merge_rows(Samples arrays, shape size) {
  return {with_scratch("CUB by key", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveScanByKey(
        scratch, bytes, reading(line_of{static_cast<unsigned>(size.width)}), reading(arrays),
        thrust::make_tabulate_output_iterator(arrays), merge_moments{},
        static_cast<int>(size.items()), cuda::std::equal_to<>{}, stream());
  })};
}

template <class Factor, class State>
struct maps {
  struct map {
    Factor scale;
    State shift;
  };

  struct compose {
    __host__ __device__ map operator()(const map& first, const map& then) const {
      return {then.scale * first.scale, then.scale * first.shift + then.shift};
    }
  };

  __host__ __device__ map operator()(int i) const { return {a[i], b[i]}; }
  __host__ __device__ void operator()(std::ptrdiff_t i, const map& all) const { h[i] = all.shift; }

  const Factor* a;
  const State* b;
  State* h;
};

}  // namespace

peers cub_arg_max(const float* x, float* best, int* where, int n) {
  const candidates arrays{x, best, where};
  return scan_line(arrays, arrays, arg_max{}, n);
}

peers cub_statistics(const float* x, const float* weights, float* means, float* variances,
                     shape size) {
  if (weights == nullptr) return merge_rows(samples<false>{x, weights, means, variances}, size);
  return merge_rows(samples<true>{x, weights, means, variances}, size);
}

template <class Factor, class State>
peers cub_recurrence_of(const Factor* a, const State* b, State* h, int n) {
  const maps<Factor, State> arrays{a, b, h};
  return scan_line(arrays, arrays, typename maps<Factor, State>::compose{}, n);
}

template peers cub_recurrence_of(const complex*, const complex*, complex*, int);
template peers cub_recurrence_of(const matrix2*, const vector2*, vector2*, int);

}  // namespace bench
