// CUB's way of doing each case. Scratch is allocated beforehand, outside the timing.
#pragma once

#include <string>

#include "device.cuh"
#include "items.cuh"

namespace bench {

struct peer {
  std::string name;
  action run;
};

using peers = std::vector<peer>;

std::string cub_version();

template <class T>
peers cub_sum(const T* in, T* out, shape size);
peers cub_sum(const __nv_bfloat16* in, __nv_bfloat16* out, shape size);
peers cub_compose(const affine* in, affine* out, shape size);
template <class T>
peers cub_transform_sum(const T* in, T* out, shape size);
template <class T>
peers cub_reverse_sum(const T* in, T* out, shape size);
template <class T>
peers cub_row_sums(const T* in, T* out, shape size);
template <class T>
peers cub_reduce(const T* in, T* out, shape size);
peers cub_axis_sums(const float* in, float* out, volume size);
template <class T>
peers cub_products(const T* in, T* out, volume size);
peers cub_recurrence(const float* a, const float* b, float* h, volume size);
template <class T>
peers cub_sums_by_offsets(const T* in, T* out, segments lines);
template <class T>
peers cub_sums_by_flags(const T* in, T* out, segments lines);
template <class T>
peers cub_sums_by_keys(const T* in, T* out, segments lines);
template <class T>
peers cub_reduce_by_offsets(const T* in, T* out, segments lines);
template <class T>
peers cub_select(const T* in, T* out, int n, low_byte_under keep, int* count);
template <class T>
peers cub_select(const T* in, T* out, int n, const std::uint8_t* keep, int* count);

/// Binds a CUB call of the form `call(scratch, bytes)` to scratch of the size it asks for.
template <class Call>
peer with_scratch(const std::string& name, Call call) {
  std::size_t bytes = 0;
  check(call(nullptr, bytes));
  const auto scratch = device_array<char>(bytes);
  return {name, [=]() mutable { check(call(scratch.get(), bytes)); }};
}

}  // namespace bench
