// The memory that a test's back end can reach, without the library:
//
//   allocate, copy_bytes       on the GPU under nvcc or TEST_ON_CUDA, and otherwise on the host
//   is_backend_available()     false skips the test
#pragma once

#include <gtest/gtest.h>

#include "brief.hpp"

#if defined(__CUDACC__) || defined(TEST_ON_CUDA)
#include "cuda_stream.hpp"
#else
#include "host_memory.hpp"
#endif

namespace test {

class OnBackend : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!is_backend_available()) GTEST_SKIP() << "needs a GPU";
  }
};

}  // namespace test
