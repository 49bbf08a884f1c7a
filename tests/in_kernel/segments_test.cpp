// A block's scans of segments.

#include "range_recipe.hpp"

namespace test {
namespace {

using Segments = OnBackend;
using byte_flags = lines_by_flags<std::uint8_t>;

TEST_F(Segments, ByFlags) {
  check_range<0, byte_flags>();
  check_range<0, byte_flags, int, upsweep::plus, 256>();
  check_range<exclusive | reversed, byte_flags>();
  check_range<exclusive | with_init, byte_flags, affine, compose>();
  check_range<reversed, lines_by_flags<std::uint64_t>, affine, compose>();
}

TEST_F(Segments, ByPackedFlags) {
  check_range<exclusive, lines_by_flags<std::uint32_t, true>, double>();
  check_range<reversed, lines_by_flags<std::int8_t, true>, std::uint8_t>();
  check_range<reversed, lines_by_flags<std::uint64_t, true>, affine, compose>();
}

TEST_F(Segments, ByKeys) {
  check_range<0, lines_by_keys, affine, compose>();
  check_range<exclusive | reversed, lines_by_keys, double, upsweep::maximum>();
}

TEST_F(Segments, ByOffsets) {
  check_range<exclusive | with_inits | with_totals, lines_by_offsets<int>, affine, compose>();
  check_range<reversed | with_totals, lines_by_offsets<std::uint64_t>, affine, compose>();
  check_range<reduces, lines_by_offsets<unsigned>, double>();
}

TEST_F(Segments, EmptyOnes) {
  const buffer<int> items{7, 1, 4, 2, 6};
  const buffer<int> offsets{0, 0, 2, 2, 5, 5};
  const buffer<int> totals(poisoned<int>(5));
  const auto layout = upsweep::by_offsets(5, offsets.data(), 5);
  launch_and_wait(1, 8,
                  range_kernel<with_totals, decltype(layout), int, upsweep::plus>{
                      items.data(), items.data(), layout, nullptr, totals.data()});
  EXPECT_TRUE(same_bits(items.read(), {7, 8, 4, 6, 12}));
  EXPECT_TRUE(same_bits(totals.read(), {0, 8, 0, 12, 0}));
}

TEST_F(Segments, UpToACountInMemory) {
  const buffer<int> items{7, 1, 4, 2, 6};
  const buffer<int> offsets{0, 2, 3, -9};
  const buffer<int> segments{2};
  const buffer<int> totals{9, 9, 9};
  const auto layout = upsweep::by_offsets(5, offsets.data(), upsweep::up_to(3, segments.data()));
  launch_and_wait(1, 8,
                  range_kernel<with_totals, decltype(layout), int, upsweep::plus>{
                      items.data(), items.data(), layout, nullptr, totals.data()});
  EXPECT_TRUE(same_bits(items.read(), {7, 8, 4, 2, 6}));
  EXPECT_TRUE(same_bits(totals.read(), {8, 4, 9}));
}

/// Holds only with the lower index first.
struct counts_up {
  UPSWEEP_DEVICE bool operator()(int lower, int higher) const { return higher == lower + 1; }
};

template <unsigned Features>
void check_output_over_keys(int threads) {
  constexpr int n = 6000;
  constexpr int period = 1000;
  std::vector<int> keys(n);
  std::vector<int> expected(n);
  for (int i = 0; i < n; ++i) {
    keys[i] = i % period;
    expected[i] = 3 * (Features == reversed ? period - keys[i] : keys[i] + 1);
  }
  const buffer<int> threes(std::vector<int>(n, 3));
  const buffer<int> out(keys);
  const auto layout = upsweep::by_keys(n, out.data(), counts_up{});
  launch_and_wait(1, threads,
                  range_kernel<Features, decltype(layout), int, upsweep::plus>{threes.data(),
                                                                               out.data(), layout});
  EXPECT_TRUE(same_bits(out.read(), expected)) << threads << " threads";
}

TEST_F(Segments, TheOutputMayBeTheKeys) {
  for (const int threads : {1, 25, 64}) {
    check_output_over_keys<0>(threads);
    check_output_over_keys<reversed>(threads);
  }
}

}  // namespace
}  // namespace test
