// The back end that generated source is compiled for: a GPU under NVRTC, and otherwise the CPU.
#pragma once

#ifdef __CUDACC_RTC__
#include <upsweep/gpu/kernel.cuh>
#else
#include <upsweep/cpu.hpp>
#endif

namespace upsweep::detail::python {

#ifdef __CUDACC_RTC__
namespace side = device;
#else
namespace side = host;
#endif

}  // namespace upsweep::detail::python
