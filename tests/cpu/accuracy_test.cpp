// Equal items round the same way again and again, so they are the hardest for a long sum.

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include <upsweep/cpu.hpp>

namespace test {
namespace {

/// A pointer takes the vector loops where there are any, and an index the generic ones.
void expect_accurate_sums(upsweep::axis shape) {
  static std::vector<float> sums(300'000'000);
  const auto worst_error = [&] {
    double worst = 0;
    for (std::int64_t step = 0; step < shape.length; step += 1 + step / 1000) {
      const double exact = static_cast<double>(step + 1) * 0.1F;
      worst = std::max(worst, std::abs(sums[step * shape.inner] - exact) / exact);
    }
    return worst;
  };
  SCOPED_TRACE(std::to_string(shape.length) + " by " + std::to_string(shape.inner));
  std::fill_n(sums.begin(), shape.length * shape.inner, 0.1F);
  upsweep::inclusive_scan(upsweep::cpu{}, sums.data(), sums.data(), shape);
  EXPECT_LT(worst_error(), 1e-5) << "from a pointer";
  const auto tenths = upsweep::from_index([](std::int64_t /*i*/) { return 0.1F; });
  upsweep::inclusive_scan(upsweep::cpu{}, tenths, sums.data(), shape);
  EXPECT_LT(worst_error(), 1e-5) << "from an index";
}

TEST(Accuracy, SumsOfATenthAlongALine) { expect_accurate_sums({1, 300'000'000, 1}); }

TEST(Accuracy, SumsOfATenthDownColumns) {
  for (const std::int64_t inner : {2, 17, 300, 3000}) {
    expect_accurate_sums({1, 300'000'000 / inner, inner});
  }
}

}  // namespace
}  // namespace test
