#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#if __has_include(<cub/device/device_segmented_scan.cuh>)
#include <cub/device/device_segmented_scan.cuh>
#define BENCH_HAS_SEGMENTED_SCAN
#endif

#include "peers.cuh"

namespace bench {
namespace {

/// With the flags for keys, an item belongs with the one before unless its own is set.
struct continues {
  __host__ __device__ bool operator()(std::uint8_t /*earlier*/, std::uint8_t flag) const {
    return flag == 0;
  }
};

template <class T, class Key, class Equal>
peer by_key(const T* in, T* out, const Key* keys, Equal equal, int n) {
  return with_scratch("CUB by key", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSumByKey(scratch, bytes, keys, in, out, n, equal, stream());
  });
}

}  // namespace

template <class T>
peers cub_sums_by_keys(const T* in, T* out, segments lines) {
  return {by_key(in, out, lines.keys, cuda::std::equal_to<>{}, lines.items)};
}

template <class T>
peers cub_sums_by_flags(const T* in, T* out, segments lines) {
  return {by_key(in, out, lines.flags, continues{}, lines.items)};
}

/// Where CUB takes no offsets, it is given flags that were made beforehand.
template <class T>
peers cub_sums_by_offsets(const T* in, T* out, segments lines) {
#ifdef BENCH_HAS_SEGMENTED_SCAN
  return {with_scratch("CUB segmented", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedScan::InclusiveSegmentedSum(
        scratch, bytes, in, out, lines.offsets, lines.offsets + 1, lines.count, stream());
  })};
#else
  return cub_sums_by_flags(in, out, lines);
#endif
}

template <class T>
peers cub_reduce_by_offsets(const T* in, T* out, segments lines) {
  return {with_scratch("CUB segmented", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(scratch, bytes, in, out, lines.count, lines.offsets,
                                           lines.offsets + 1, stream());
  })};
}

template peers cub_sums_by_keys(const std::int32_t*, std::int32_t*, segments);
template peers cub_sums_by_keys(const float*, float*, segments);
template peers cub_sums_by_flags(const std::int32_t*, std::int32_t*, segments);
template peers cub_sums_by_flags(const float*, float*, segments);
template peers cub_sums_by_offsets(const std::int32_t*, std::int32_t*, segments);
template peers cub_sums_by_offsets(const float*, float*, segments);
template peers cub_reduce_by_offsets(const std::int32_t*, std::int32_t*, segments);
template peers cub_reduce_by_offsets(const float*, float*, segments);

}  // namespace bench
