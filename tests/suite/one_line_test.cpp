#include <thread>

#include "support/recipe.hpp"

namespace test {
namespace {

using OneLine = OnBackend;

TEST_F(OneLine, InclusiveSum) { check_lengths<recipe<0, int>>(); }
TEST_F(OneLine, KeepsOperandOrder) { check_lengths<recipe<0, affine, compose>>(); }

TEST_F(OneLine, ExclusiveSumWithTotal) { check_lengths<recipe<exclusive | with_totals, float>>(); }

TEST_F(OneLine, ReverseExclusiveWithInitAndTotal) {
  check_lengths<recipe<exclusive | reversed | with_init | with_totals, affine, compose>>();
}

TEST_F(OneLine, ReverseSumFromInitOnTheDevice) {
  check_lengths<recipe<reversed | with_inits | with_totals, double>>(33);
}

TEST_F(OneLine, Reduce) { check_lengths<recipe<reduces, float>>(33); }

TEST_F(OneLine, ReverseReduceKeepsOperandOrder) {
  check_lengths<recipe<reduces | reversed | with_inits, affine, compose>>();
}

TEST_F(OneLine, UpTo) { check_lengths<recipe<bounded | exclusive | with_totals, int>>(33); }

TEST_F(OneLine, UpToInReverse) {
  check_lengths<recipe<bounded | reversed | with_init | with_totals, affine, compose>>(33);
}

TEST_F(OneLine, UpToReduce) { check_lengths<recipe<bounded | reduces, affine, compose>>(6); }

template <class Length>
std::vector<int> ones_scanned_up_to(Length length) {
  site on;
  const buffer<int> items{1, 1, 1};
  const buffer<Length> stored{length};
  upsweep::inclusive_scan(on.where(), items.data(), items.data(), upsweep::up_to(3, stored.data()));
  on.wait();
  return items.read();
}

TEST_F(OneLine, UpToClampsItsLength) {
  EXPECT_EQ(ones_scanned_up_to(-1), (std::vector{1, 1, 1}));
  EXPECT_EQ(ones_scanned_up_to(2), (std::vector{1, 2, 1}));
  EXPECT_EQ(ones_scanned_up_to(4), (std::vector{1, 2, 3}));
  EXPECT_EQ(ones_scanned_up_to(~std::uint64_t{0}), (std::vector{1, 2, 3}));
}

// The stand-in has one host thread.
#if defined(TEST_ON_CPU) || defined(__CUDACC__)

TEST_F(OneLine, FromEightHostThreads) {
  std::vector<std::thread> threads(8);
  for (int index = 0; index < 8; ++index) {
    threads[index] = std::thread([index] {
      site on;
      random_bits bits(index);
      for (int run = 0; run < (is_brief() ? 1 : 10); ++run) {
        recipe<0, int>::check(on, {1, (is_brief() ? 7001 : 70001) * (index + 1) + run},
                              random_placement(bits), bits);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

#endif

}  // namespace
}  // namespace test
