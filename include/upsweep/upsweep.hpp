// Everything that the compiler at hand can build: the CPU always, and the GPU under nvcc.
#pragma once

#include <upsweep/cpu.hpp>

#ifdef __CUDACC__
#include <upsweep/gpu.cuh>
#endif
