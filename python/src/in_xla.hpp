// The handlers of the custom calls in JAX's programs.
//
// A call's one attribute describes it in full, so a program from JAX's cache needs nothing of the
// process that compiled it. Its buffers are the kernel's arrays in order, and on a GPU then
// scratch.
#pragma once

#include <string>
#include <vector>

#include "on_gpu.hpp"
#include "xla_ffi.hpp"

namespace upsweep::detail::python {

/// A launch, and the arguments that follow its arrays.
struct xla_launch {
  gpu_launch launch;
  std::string fixed;
};

/// What the handlers need of Python. Both may throw.
struct xla_callbacks {
  void (*run_on_cpu)(std::string_view call, const std::vector<std::uintptr_t>& addresses);
  /// It is called once for each call and device.
  xla_launch (*plan_for_gpu)(std::string_view call, int device);
};

/// Comes before any handler runs.
void set_xla_callbacks(xla_callbacks callbacks);

xla::handler handle_on_cpu;
xla::handler handle_on_gpu;
/// XLA may record this one in a CUDA graph, and then does not call it for a replay.
xla::handler handle_on_gpu_or_record;

}  // namespace upsweep::detail::python
