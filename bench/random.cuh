// Random input, and a test of every item, both on the device.
#pragma once

#include <string>

#include "device.cuh"
#include "items.cuh"

namespace bench {

__host__ __device__ constexpr std::uint64_t random_bits(std::uint64_t index) {
  std::uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// In [0, 1).
__device__ inline double random_fraction(std::int64_t index) {
  return static_cast<double>(random_bits(~index) >> 11) * 0x1p-53;
}

template <class T>
__device__ T random_item(std::uint64_t index) {
  const std::uint64_t bits = random_bits(index);
  const auto small = static_cast<float>(static_cast<int>(bits % 15) - 7);
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(bits);
  } else if constexpr (std::is_same_v<T, affine>) {
    return {bits >> 63 != 0 ? 1.0F : -1.0F, small};
  } else {
    return static_cast<T>(small);
  }
}

template <class Test>
__global__ void count_failures(std::int64_t count, Test passes, unsigned* failures) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count && !passes(i)) atomicAdd(failures, 1);
}

template <class Test>
void require_for_all(std::int64_t count, const std::string& who, Test passes) {
  const auto counter = device_array<unsigned>(1);
  unsigned failures = 0;
  check(cudaMemsetAsync(counter.get(), 0, sizeof failures, stream()));
  count_failures<<<count / 256 + 1, 256, 0, stream()>>>(count, passes, counter.get());
  check(cudaGetLastError());
  check(cudaStreamSynchronize(stream()));
  check(cudaMemcpy(&failures, counter.get(), sizeof failures, cudaMemcpyDeviceToHost));
  if (failures != 0) throw std::runtime_error(who + ": " + std::to_string(failures) + " wrong");
}

template <class T>
std::shared_ptr<T> random_array(std::int64_t count) {
  const auto array = device_array<T>(count);
  require_for_all(count, "input", [items = array.get()] __device__(std::int64_t i) {
    items[i] = random_item<T>(i);
    return true;
  });
  return array;
}

}  // namespace bench
