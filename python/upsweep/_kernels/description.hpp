// What the launcher must know of a kernel's types. NVRTC works it out, and it is kept with the
// code.
#pragma once

#include <upsweep/gpu/sizes.hpp>

namespace upsweep::detail::python {

/// See `launch_request`.
struct kernel_description {
  job_sizes sizes;
  int fixed_shared_bytes;
  bool totals_empty_lines;
};

}  // namespace upsweep::detail::python
