#include <random>
#include <set>

#include <gtest/gtest.h>

#include <upsweep/core/regions.hpp>

namespace {

TEST(Overlap, AgreesWithListingEveryByte) {
  static const char memory[256] = {};
  std::mt19937 bits(1);
  const auto below = [&](unsigned limit) { return static_cast<int>(bits() % limit); };
  int overlapping = 0;
  for (int trial = 0; trial < 50000; ++trial) {
    std::set<int> bytes;
    std::size_t listed = 0;
    const auto draw = [&] {
      const int start = below(40);
      const int height = below(7);
      const int width = 1 + below(4);
      const int pitch = width + below(8);
      for (int i = 0; i < height * width; ++i, ++listed) {
        bytes.insert(start + i / width * pitch + i % width);
      }
      return upsweep::detail::region_of("", memory + start, height, width, pitch);
    };
    const auto a = draw();
    const auto b = draw();
    ASSERT_EQ(overlap(a, b), bytes.size() < listed) << "trial " << trial;
    overlapping += overlap(a, b) ? 1 : 0;
  }
  EXPECT_GT(overlapping, 5000);
}

}  // namespace
