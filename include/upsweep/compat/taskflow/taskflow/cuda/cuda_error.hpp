// Taskflow's check of a CUDA call.
#pragma once

#ifdef TF_CHECK_CUDA
#error "upsweep: Taskflow's own CUDA headers define the same names, so include only one of the two."
#endif

#include <sstream>

#include <cuda_runtime.h>

#include <upsweep/core/error.hpp>

namespace upsweep::detail::taskflow {

template <class... Pieces>
void check(cudaError_t status, const Pieces&... pieces) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());
  std::ostringstream message;
  (message << ... << pieces) << ": " << cudaGetErrorString(status);
  throw error(message.str(), status);
}

template <class... Pieces>
void check_at(const char* file, int line, cudaError_t status, const Pieces&... pieces) {
  taskflow::check(status, file, ":", line, ": ", pieces...);
}

}  // namespace upsweep::detail::taskflow

/// Takes a `cudaError_t` and the pieces of a message, and throws a `std::runtime_error` on failure.
/// It is a block because callers may leave out the semicolon.
#define TF_CHECK_CUDA(...)                                                  \
  {                                                                         \
    ::upsweep::detail::taskflow::check_at(__FILE__, __LINE__, __VA_ARGS__); \
  }
