#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#if __has_include(<cub/device/device_segmented_scan.cuh>)
#include <cub/device/device_segmented_scan.cuh>
#define BENCH_HAS_SEGMENTED_SCAN
#endif

#include "peers.cuh"

namespace bench {
namespace {

struct start_of {
  int width;
  __host__ __device__ int operator()(int row) const { return row * width; }
};

// Keys and offsets are computed rather than stored, so CUB moves no more bytes than Upsweep.

auto row_keys(shape size) {
  return thrust::make_transform_iterator(thrust::make_counting_iterator(0U),
                                         line_of{static_cast<unsigned>(size.width)});
}

auto row_starts(shape size) {
  return thrust::make_transform_iterator(thrust::make_counting_iterator(0),
                                         start_of{static_cast<int>(size.width)});
}

}  // namespace

template <class T>
peers cub_row_sums(const T* in, T* out, shape size) {
  peers all{with_scratch("CUB by key", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSumByKey(scratch, bytes, row_keys(size), in, out,
                                              static_cast<int>(size.items()),
                                              cuda::std::equal_to<>{}, stream());
  })};
#ifdef BENCH_HAS_SEGMENTED_SCAN
  all.push_back(with_scratch("CUB segmented", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedScan::InclusiveSegmentedSum(
        scratch, bytes, in, out, row_starts(size), row_starts(size) + 1, size.height, stream());
  }));
#endif
  return all;
}

template <class T>
peers cub_reduce(const T* in, T* out, shape size) {
  if (size.height == 1) {
    return {with_scratch("CUB", [=](void* scratch, std::size_t& bytes) {
      return cub::DeviceReduce::Sum(scratch, bytes, in, out, static_cast<int>(size.width),
                                    stream());
    })};
  }
  return {with_scratch("CUB segmented", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(scratch, bytes, in, out, size.height, row_starts(size),
                                           row_starts(size) + 1, stream());
  })};
}

template peers cub_row_sums(const std::int32_t*, std::int32_t*, shape);
template peers cub_row_sums(const float*, float*, shape);
template peers cub_reduce(const std::int32_t*, std::int32_t*, shape);
template peers cub_reduce(const float*, float*, shape);

}  // namespace bench
