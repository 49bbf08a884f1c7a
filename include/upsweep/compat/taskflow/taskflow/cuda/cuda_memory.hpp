// Taskflow's allocation helpers. Sizes count items, and a failure throws `std::runtime_error`.
#pragma once

#include <cstdint>
#include <memory>

#include "cuda_error.hpp"

namespace upsweep::detail::taskflow {

template <class T, class Allocate>
T* allocate_items(std::size_t count, Allocate allocate) {
  void* memory = nullptr;
  const bool overflows = count > SIZE_MAX / sizeof(T);
  // CUDA documents an empty managed allocation as an error, and callers ask for one.
  if (count == 0) return nullptr;
  taskflow::check(overflows ? cudaErrorMemoryAllocation : allocate(&memory, count * sizeof(T)),
                  "upsweep: cannot allocate ", count, " items of ", sizeof(T), " bytes");
  return static_cast<T*>(memory);
}

struct free_memory {
  void operator()(void* memory) const { static_cast<void>(cudaFree(memory)); }
};

}  // namespace upsweep::detail::taskflow

namespace tf {

/// Makes a device current until the end of the scope.
class cudaScopedDevice {
 public:
  explicit cudaScopedDevice(int device) {
    TF_CHECK_CUDA(cudaGetDevice(&previous_), "no usable GPU");
    TF_CHECK_CUDA(cudaSetDevice(device), "cannot select GPU ", device);
  }
  cudaScopedDevice(const cudaScopedDevice&) = delete;
  cudaScopedDevice& operator=(const cudaScopedDevice&) = delete;
  ~cudaScopedDevice() { static_cast<void>(cudaSetDevice(previous_)); }

 private:
  int previous_ = 0;
};

/// Managed memory, or null for no items.
template <class T>
T* cuda_malloc_shared(std::size_t count) {
  return upsweep::detail::taskflow::allocate_items<T>(
      count, [](void** memory, std::size_t bytes) { return cudaMallocManaged(memory, bytes); });
}

/// Memory of the current device, or null for no items.
template <class T>
T* cuda_malloc_device(std::size_t count) {
  return upsweep::detail::taskflow::allocate_items<T>(
      count, [](void** memory, std::size_t bytes) { return cudaMalloc(memory, bytes); });
}

template <class T>
T* cuda_malloc_device(std::size_t count, int device) {
  const cudaScopedDevice scope(device);
  return tf::cuda_malloc_device<T>(count);
}

/// Frees either kind, as `cudaFree` does.
template <class T>
void cuda_free(T* memory) {
  TF_CHECK_CUDA(cudaFree(memory), "cannot free ", static_cast<void*>(memory));
}

template <class T>
void cuda_free(T* memory, int device) {
  const cudaScopedDevice scope(device);
  tf::cuda_free(memory);
}

/// Owns uninitialised items on the current device. It moves, but does not copy.
template <class T>
class cudaDeviceVector {
 public:
  cudaDeviceVector() = default;
  cudaDeviceVector(std::size_t count) : items_(tf::cuda_malloc_device<T>(count)), count_(count) {}

  T* data() { return items_.get(); }
  const T* data() const { return items_.get(); }
  std::size_t size() const { return items_ ? count_ : 0; }

 private:
  std::unique_ptr<T, upsweep::detail::taskflow::free_memory> items_;
  std::size_t count_ = 0;
};

}  // namespace tf
