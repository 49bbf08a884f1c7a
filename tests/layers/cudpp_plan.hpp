#pragma once

#include <cudpp.h>

#include "support/buffer.hpp"

namespace test {

/// A library and one plan of it.
class cudpp_plan {
 public:
  cudpp_plan(CUDPPAlgorithm algorithm, CUDPPOperator op, CUDPPDatatype type, unsigned options,
             std::size_t n, std::size_t rows = 1, std::size_t pitch = 0) {
    CUDPPConfiguration config;
    std::memset(&config, poison_byte, sizeof config);
    config.algorithm = algorithm;
    if (algorithm != CUDPP_COMPACT) config.op = op;
    config.datatype = type;
    config.options = options;
    EXPECT_EQ(cudppCreate(&library), CUDPP_SUCCESS);
    EXPECT_EQ(cudppPlan(library, &plan_, config, n, rows, pitch), CUDPP_SUCCESS)
        << upsweep_cudpp_last_error();
  }
  cudpp_plan(const cudpp_plan&) = delete;
  cudpp_plan& operator=(const cudpp_plan&) = delete;
  ~cudpp_plan() {
    EXPECT_EQ(cudppDestroyPlan(plan_), CUDPP_SUCCESS);
    EXPECT_EQ(cudppDestroy(library), CUDPP_SUCCESS);
  }

  operator CUDPPHandle() const { return plan_; }

  CUDPPHandle library = 0;

 private:
  CUDPPHandle plan_ = 0;
};

}  // namespace test

/// A buffer is read on a stream that waits for the default one, so nothing else has to.
#define EXPECT_SUCCESS(call) EXPECT_EQ(call, CUDPP_SUCCESS) << upsweep_cudpp_last_error()
