// Takes the place of the package's own, so that a generated job runs the GPU's code on the host
// stand-in. UPSWEEP_TEST_SITE chooses among the ways in which the C++ suite sets up a GPU.

#include <cstdlib>

#include "support/gpu_backend.hpp"

extern "C" [[gnu::visibility("default")]] bool upsweep_scan(const char* bytes) {
  namespace detail = upsweep::detail;
  detail::python::arguments given;
  memcpy(&given, bytes, sizeof given);
  auto job = detail::python::job_from(given);
  host_simt::most_shared_bytes = 64 << 10;
  test::site on(std::atoi(std::getenv("UPSWEEP_TEST_SITE")));
  detail::backend<upsweep::gpu>::run(on.where(), job, {});
  on.wait();
  return true;
}
