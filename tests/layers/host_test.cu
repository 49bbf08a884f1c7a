// What the CUB and Taskflow layers do before they reach a GPU.

#include <taskflow/cuda/algorithm/scan.hpp>

#include <upsweep/compat/cub.cuh>

#include "support/errors.hpp"

namespace test {

using layer = upsweep::compat::cub::DeviceScan;
using policy = tf::cudaDefaultExecutionPolicy;

TEST(CubDeathTest, ACudaFailureKeepsItsCode) {
  const auto gives_cudas_code = [] {
    setenv("CUDA_VISIBLE_DEVICES", "-1", 1);
    float item = 0;
    int device = 0;
    std::size_t bytes = 0;
    return layer::InclusiveSum(nullptr, bytes, &item, 1) == cudaSuccess &&
           layer::InclusiveSum(&device, bytes, &item, 1) == cudaGetDevice(&device);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::_Exit(gives_cudas_code() ? 42 : 1), ::testing::ExitedWithCode(42), "");
}

TEST(TaskflowErrors, NameTheirCause) {
  float item = 0;
  const auto scan = [&](float* first, float* last) {
    tf::cuda_inclusive_scan(policy{}, first, last, &item, tf::cuda_plus<float>{}, nullptr);
  };
  std::vector<float> items(36865);
  EXPECT_ERROR("the buffer is null", scan(items.data(), items.data() + items.size()));
  EXPECT_ERROR("last is 2 items before first", scan(&items[2], items.data()));
  EXPECT_ERROR("output is null",
               tf::cuda_inclusive_scan(policy{}, &item, &item + 1, static_cast<float*>(nullptr),
                                       tf::cuda_plus<float>{}, nullptr));
  EXPECT_ERROR("over 4 GiB", policy::scan_bufsz<int>(std::size_t{1} << 45));
  EXPECT_ERROR("cannot allocate", tf::cuda_malloc_device<int>(SIZE_MAX / 4 + 2));
  EXPECT_ERROR("cannot allocate", tf::cuda_malloc_device<char>(std::size_t{1} << 50));
  EXPECT_ERROR("step 3: invalid argument", TF_CHECK_CUDA(cudaErrorInvalidValue, "step ", 3));
}

TEST(TaskflowPolicy, HasTheScanMembersOfEveryRelease) {
  static_assert(policy::nt == 512 && policy::vt == 7 && policy::nv == 3584);
  tf::cudaExecutionPolicy<128, 3> small = cudaStreamPerThread;
  EXPECT_EQ(small.stream(), cudaStreamPerThread);
  small.stream(cudaStreamLegacy);
  EXPECT_EQ(small.stream(), cudaStreamLegacy);
  EXPECT_EQ(policy{}.stream(), nullptr);
  EXPECT_EQ(small.num_blocks(385), 2U);

  unsigned before = 1;
  for (unsigned n = 1; n < 3U << 30; n += n / 64 + 1) {
    const unsigned bytes = small.scan_bufsz<double>(n);
    ASSERT_GE(bytes, before);
    ASSERT_EQ((tf::cuda_scan_buffer_size<decltype(small)&, double>(n)), bytes);
    before = bytes;
  }
}

}  // namespace test
