// Built as machine code for sm_75 alone, which no later GPU can run.

#include "support/errors.hpp"
#include "support/recipe.hpp"

namespace test {

using WrongArchitecture = OnBackend;

TEST_F(WrongArchitecture, IsAnErrorThatNamesTheRightOne) {
  cudaDeviceProp device{};
  check_cuda(cudaGetDeviceProperties(&device, 0));
  if (device.major == 7) GTEST_SKIP() << "needs a GPU newer than sm_75";
  site on;
  const std::vector<int> ones(100000, 1);
  const buffer<int> items(ones);
  EXPECT_ERROR("another GPU architecture; rebuild with -arch=sm_" +
                   std::to_string(10 * device.major + device.minor),
               upsweep::inclusive_scan(on.where(), items.data(), items.data(), ones.size()));
  on.wait();
  EXPECT_EQ(items.read(), ones);
}

}  // namespace test
