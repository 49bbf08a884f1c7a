// What the kernels need to run on the CPU.
#pragma once

#include <upsweep/cpu.hpp>

#include "host_halves.hpp"
#include "item_type.hpp"

namespace upsweep::python {

template <>
struct halves<cpu> {
  using float16 = python::float16;
  using bfloat16 = python::bfloat16;
};

}  // namespace upsweep::python
