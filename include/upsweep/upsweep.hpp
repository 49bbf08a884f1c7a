// Everything that the compiler at hand can build: g++ the CPU, NVRTC the scans inside a kernel, and
// nvcc those and the GPU's.
#pragma once

#ifndef __CUDACC_RTC__
#include <upsweep/cpu.hpp>
#endif

#ifdef __CUDACC__
#include <upsweep/block.cuh>
#include <upsweep/grid.cuh>
#include <upsweep/warp.cuh>
#endif

#if defined(__CUDACC__) && !defined(__CUDACC_RTC__)
#include <upsweep/gpu.cuh>
#endif
