// The suite is compiled once for each back end, and sees it through the same few names:
//
//   place                      the first argument of a scan
//   site                       owns a place set up one way; `where()`, `wait()`, `tile_items<T>()`
//   site_count                 how many ways there are; `site{0}` is the default
//   allocate, copy_bytes       memory that the place can reach
//   is_backend_available()     false skips the test
#pragma once

#include <gtest/gtest.h>

#if defined(TEST_ON_CPU)
#include "cpu_backend.hpp"
#else
#include "gpu_backend.hpp"
#endif

namespace test {

class OnBackend : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!is_backend_available()) GTEST_SKIP() << "needs a GPU";
  }
};

/// Calls `check(site)` for each way of setting up the place, and stops at the first failure.
template <class Check>
void on_every_site(Check check) {
  for (int variant = 0; variant < site_count && !::testing::Test::HasFailure(); ++variant) {
    SCOPED_TRACE("site " + std::to_string(variant));
    site chosen{variant};
    check(chosen);
  }
}

}  // namespace test
