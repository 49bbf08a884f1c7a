// The CUDA scans of Taskflow 3.2 to 3.9, and the helpers that their callers use. Link
// `upsweep::taskflow`, or put compat/taskflow on the include path ahead of Taskflow itself.
#pragma once

// Callers expect Taskflow's CUDA headers to bring these in, and the executor too.
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <stdexcept>
#if !defined(UPSWEEP_TASKFLOW_ALONE) && __has_include(<taskflow/taskflow.hpp>)
#include <taskflow/taskflow.hpp>
#endif

#include "cuda_error.hpp"
#include "cuda_memory.hpp"
#include "cuda_scan.hpp"
#include "cuda_stream.hpp"
