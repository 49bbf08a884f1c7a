// The CUDA chores that the GPU examples share.
#pragma once

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <vector>

#include <cuda_runtime.h>

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
class device_array {
 public:
  explicit device_array(std::size_t size) : size_(size) {
    T* memory = nullptr;
    check(cudaMalloc(&memory, size * sizeof(T)));
    memory_.reset(memory, cudaFree);
  }

  explicit device_array(const std::vector<T>& items) : device_array(items.size()) { write(items); }

  T* data() const { return memory_.get(); }

  /// Replaces the first items.
  void write(const std::vector<T>& items) const {
    if (items.size() > size_) throw std::length_error("the items do not fit in the array");
    check(cudaMemcpy(data(), items.data(), items.size() * sizeof(T), cudaMemcpyHostToDevice));
  }

  /// Waits for the kernels before it, and throws if one failed.
  std::vector<T> read() const {
    check(cudaGetLastError());
    std::vector<T> items(size_);
    check(cudaMemcpy(items.data(), data(), size_ * sizeof(T), cudaMemcpyDeviceToHost));
    return items;
  }

 private:
  std::size_t size_;
  std::shared_ptr<T> memory_;
};

/// The exit status of an example that returns whether its result is right. 77 means no GPU.
inline int run_example(bool (*example)()) try {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
    std::puts("This example needs a GPU.");
    return 77;
  }
  const bool is_right = example();
  std::puts(is_right ? "Checked against the host: right." : "Checked against the host: WRONG.");
  return is_right ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
