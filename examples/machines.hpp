// The two places the demo runs, behind the same few members.
#pragma once

#include <omp.h>

#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <upsweep/upsweep.hpp>

struct cpu_machine {
  upsweep::cpu where;

  static std::string name() {
    return "the CPU, with " + std::to_string(omp_get_max_threads()) + " threads";
  }

  template <class T>
  static std::shared_ptr<T[]> allocate(std::size_t count) {
    return std::shared_ptr<T[]>(new T[count]);
  }

  static void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

  void wait() const {}
};

#ifdef __CUDACC__

struct gpu_machine {
  upsweep::gpu where;

  static bool exists() {
    int devices = 0;
    return cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
  }

  static void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  }

  static std::string name() {
    cudaDeviceProp device{};
    check(cudaGetDeviceProperties(&device, 0));
    return std::string("the GPU, ") + device.name;
  }

  template <class T>
  static std::shared_ptr<T[]> allocate(std::size_t count) {
    T* memory = nullptr;
    check(cudaMalloc(&memory, count * sizeof(T)));
    return {memory, cudaFree};
  }

  static void copy(void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault));
  }

  void wait() const { where.synchronize(); }
};

#define DEMO_CALLABLE __host__ __device__
#else
#define DEMO_CALLABLE
#endif
