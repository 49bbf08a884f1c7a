#include <cub/device/device_select.cuh>

#include "peers.cuh"

namespace bench {

template <class T>
peers cub_select(const T* in, T* out, int n, low_byte_under keep, int* count) {
  return {with_scratch("CUB", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, in, out, count, n, keep, stream());
  })};
}

template <class T>
peers cub_select(const T* in, T* out, int n, const std::uint8_t* keep, int* count) {
  return {with_scratch("CUB", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::Flagged(scratch, bytes, in, keep, out, count, n, stream());
  })};
}

template peers cub_select(const std::uint8_t*, std::uint8_t*, int, low_byte_under, int*);
template peers cub_select(const std::int32_t*, std::int32_t*, int, low_byte_under, int*);
template peers cub_select(const std::int64_t*, std::int64_t*, int, low_byte_under, int*);
template peers cub_select(const std::int32_t*, std::int32_t*, int, const std::uint8_t*, int*);
template peers cub_select(const std::int64_t*, std::int64_t*, int, const std::uint8_t*, int*);

}  // namespace bench
