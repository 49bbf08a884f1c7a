// A fixture that repeats its tests with each instruction set, and with the generic loops.
#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <upsweep/cpu.hpp>

namespace test {

inline constexpr std::int64_t no_vectors = HWY_EMU128 | HWY_SCALAR;

class WithInstructionSet : public ::testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override {
    if ((hwy::SupportedTargets() & GetParam()) == 0) GTEST_SKIP() << "this CPU lacks it";
    hwy::SetSupportedTargetsForTest(GetParam());
    ASSERT_EQ(upsweep::detail::simd::best_kernels() == nullptr, GetParam() == no_vectors);
  }

  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

inline std::string name_of_set(const ::testing::TestParamInfo<std::int64_t>& set) {
  return set.param == no_vectors ? "generic" : hwy::TargetName(set.param);
}

#if HWY_ARCH_X86
#define TEST_VECTOR_SETS HWY_AVX3, HWY_AVX2
#define TEST_EVERY_SET TEST_VECTOR_SETS, no_vectors
#else
// No 64-bit Arm core is without vectors.
#define TEST_VECTOR_SETS HWY_NEON
#define TEST_EVERY_SET TEST_VECTOR_SETS
#endif

}  // namespace test
