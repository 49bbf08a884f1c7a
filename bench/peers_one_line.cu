#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_scan.cuh>
#include <cub/version.cuh>

#include "peers.cuh"

namespace bench {
namespace {

/// Counts are `int`, which CUB runs fastest with.
template <class In, class Out>
peers inclusive_sum(In in, Out out, shape size) {
  return {with_scratch("CUB", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, static_cast<int>(size.width),
                                         stream());
  })};
}

struct add_as_float {
  __host__ __device__ float operator()(float a, float b) const { return a + b; }
};

}  // namespace

std::string cub_version() {
  return std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION) + "." +
         std::to_string(CUB_SUBMINOR_VERSION);
}

template <class T>
peers cub_sum(const T* in, T* out, shape size) {
  return inclusive_sum(in, out, size);
}

peers cub_sum(const __nv_bfloat16* in, __nv_bfloat16* out, shape size) {
  return {with_scratch("CUB", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveScanInit(scratch, bytes, in, out, add_as_float{}, 0.0F,
                                              static_cast<int>(size.width), stream());
  })};
}

peers cub_compose(const affine* in, affine* out, shape size) {
  return {with_scratch("CUB", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveScan(scratch, bytes, in, out, compose{},
                                          static_cast<int>(size.width), stream());
  })};
}

template <class T>
peers cub_transform_sum(const T* in, T* out, shape size) {
  return inclusive_sum(thrust::make_transform_iterator(in, triple{}), out, size);
}

template <class T>
peers cub_reverse_sum(const T* in, T* out, shape size) {
  return inclusive_sum(thrust::make_reverse_iterator(in + size.width),
                       thrust::make_reverse_iterator(out + size.width), size);
}

template peers cub_sum(const std::uint8_t*, std::uint8_t*, shape);
template peers cub_sum(const std::int16_t*, std::int16_t*, shape);

#define BENCH_INSTANTIATE(T)                                \
  template peers cub_sum<T>(const T*, T*, shape);           \
  template peers cub_transform_sum<T>(const T*, T*, shape); \
  template peers cub_reverse_sum<T>(const T*, T*, shape)

BENCH_INSTANTIATE(std::int32_t);
BENCH_INSTANTIATE(float);
BENCH_INSTANTIATE(std::int64_t);
BENCH_INSTANTIATE(double);

}  // namespace bench
