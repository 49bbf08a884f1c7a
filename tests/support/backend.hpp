// The suite is compiled once for each back end, and sees it through the same few names:
//
//   place                      the first argument of a scan
//   site                       owns a place set up one way; `where()`, `wait()`, `tile_items<T>()`
//   site_count                 how many ways there are; `site{0}` is the default
#pragma once

#include "memory.hpp"

#if defined(TEST_ON_CPU)
#include "cpu_backend.hpp"
#else
#include "gpu_backend.hpp"
#endif

namespace test {

/// Calls `check(site)` for each way of setting up the place, and stops at the first failure.
template <class Check>
void on_every_site(Check check) {
  for (int variant = 0; variant < site_count && !::testing::Test::HasFailure(); ++variant) {
    // On a GPU these two are the smallest tiles and the largest.
    if (is_brief() && variant != 1 && variant != 2) continue;
    SCOPED_TRACE("site " + std::to_string(variant));
    site chosen{variant};
    check(chosen);
  }
}

}  // namespace test
