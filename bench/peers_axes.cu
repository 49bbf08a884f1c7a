// CUB has no scan along an axis. These visit the lines one after another through iterators, and
// scan by a computed key, so they move no more items than Upsweep.

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <cub/device/device_scan.cuh>

#include "peers.cuh"

namespace bench {
namespace {

struct offset_of {
  unsigned length;
  unsigned inner;

  __host__ __device__ unsigned operator()(unsigned position) const {
    const unsigned line = position / length;
    return (line / inner * length + position % length) * inner + line % inner;
  }
};

struct step_at {
  const float* a;
  const float* b;
  __host__ __device__ affine operator()(unsigned offset) const { return {a[offset], b[offset]}; }
};

struct shift_of {
  __host__ __device__ float operator()(affine map) const { return map.shift; }
};

auto positions() { return thrust::make_counting_iterator(0U); }

auto offsets_by_line(volume size) {
  return thrust::make_transform_iterator(positions(), offset_of{static_cast<unsigned>(size.length),
                                                                static_cast<unsigned>(size.inner)});
}

template <class In, class Out, class Op>
peers by_line(In in, Out out, Op op, volume size) {
  const auto keys =
      thrust::make_transform_iterator(positions(), line_of{static_cast<unsigned>(size.length)});
  return {with_scratch("CUB by key", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveScanByKey(scratch, bytes, keys, in, out, op,
                                               static_cast<int>(size.items()),
                                               cuda::std::equal_to<>{}, stream());
  })};
}

template <class Offsets, class Out>
peers recur(step_at steps, Offsets offsets, Out h, volume size) {
  return by_line(thrust::make_transform_iterator(offsets, steps),
                 thrust::make_transform_output_iterator(h, shift_of{}), compose{}, size);
}

}  // namespace

peers cub_axis_sums(const float* in, float* out, volume size) {
  return by_line(thrust::make_permutation_iterator(in, offsets_by_line(size)),
                 thrust::make_permutation_iterator(out, offsets_by_line(size)), cuda::std::plus<>{},
                 size);
}

template <class T>
peers cub_products(const T* in, T* out, volume size) {
  const cuda::std::multiplies<> times;
  if (size.inner > 1) {
    return by_line(thrust::make_permutation_iterator(in, offsets_by_line(size)),
                   thrust::make_permutation_iterator(out, offsets_by_line(size)), times, size);
  }
  if (size.outer > 1) return by_line(in, out, times, size);
  return {with_scratch("CUB", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveScan(scratch, bytes, in, out, times, size.length, stream());
  })};
}

template peers cub_products(const float*, float*, volume);
template peers cub_products(const double*, double*, volume);

peers cub_recurrence(const float* a, const float* b, float* h, volume size) {
  if (size.inner == 1) return recur({a, b}, positions(), h, size);
  return recur({a, b}, offsets_by_line(size),
               thrust::make_permutation_iterator(h, offsets_by_line(size)), size);
}

}  // namespace bench
