#include "support/layout_recipe.hpp"

namespace test {
namespace {

using Flags = OnBackend;
using Keys = OnBackend;
using byte_flags = lines_by_flags<std::uint8_t>;
using flagged_maps = layout_recipe<exclusive | reversed | with_init, byte_flags, affine, compose>;
using flagged_sums = layout_recipe<0, byte_flags, float>;
using keyed_maps = layout_recipe<0, lines_by_keys, affine, compose>;

TEST_F(Flags, Bytes) {
  flagged_sums::check_sizes();
  flagged_maps::check_sizes();
}

TEST_F(Flags, WideIntegers) {
  layout_recipe<reversed, lines_by_flags<std::uint32_t>, int, upsweep::maximum>::check_sizes();
  layout_recipe<0, lines_by_flags<std::uint64_t>, std::int16_t>::check_sizes();
}

TEST_F(Flags, PackedBits) {
  layout_recipe<exclusive, lines_by_flags<std::uint32_t, true>, std::uint8_t>::check_sizes();
  layout_recipe<reversed, lines_by_flags<std::int8_t, true>, affine, compose>::check_sizes();
}

/// Heads lie in the tile before, in earlier groups, and in earlier spans.
TEST_F(Flags, SegmentsCrossEveryLevel) {
  random_bits bits(1);
  site on{1};
  const auto edges = [&](std::int64_t tile) {
    std::vector<std::int64_t> all{0};
    for (const std::int64_t tiles : {1, 3, 70, 0, 31, 32, 900, 1100}) {
      all.push_back(all.back() + std::min(tiles, 2 * on.most_tiles()) * tile + tiles % 7 + 1);
    }
    return all;
  };
  flagged_sums::check(on, byte_flags(edges(on.tile_items<float>()), bits), bits);
  flagged_maps::check(on, byte_flags(edges(on.tile_items<affine>()), bits), bits);
}

TEST_F(Keys, RunsOfEqualKeys) {
  keyed_maps::check_sizes();
  layout_recipe<exclusive | reversed, lines_by_keys, std::uint8_t, upsweep::plus,
                std::uint32_t>::check_sizes();
}

TEST_F(Keys, RunsEndWithTheTiles) {
  random_bits bits(2);
  site on{1};
  const std::int64_t tile = on.tile_items<affine>();
  keyed_maps::check(on, lines_by_keys({0, tile, 3 * tile, 3 * tile + 1, 4 * tile + 1}), bits);
}

/// Holds only with the lower index first.
struct counts_up {
  TEST_CALLABLE bool operator()(int lower, int higher) const { return higher == lower + 1; }
};

template <class... Reverse>
void check_output_over_keys(site& on, Reverse... reverse) {
  const auto period = static_cast<int>(on.tile_items<int>() / 2 * 3);
  std::vector<int> keys(6 * period);
  std::vector<int> expected(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    keys[i] = static_cast<int>(i % period);
    expected[i] = 3 * (sizeof...(Reverse) > 0 ? period - keys[i] : keys[i] + 1);
  }
  const buffer<int> threes(std::vector<int>(keys.size(), 3));
  const buffer<int> out(keys);
  upsweep::inclusive_scan(on.where(), threes.data(), out.data(),
                          upsweep::by_keys(keys.size(), out.data(), counts_up{}), reverse...);
  on.wait();
  EXPECT_TRUE(same_bits(out.read(), expected));
}

TEST_F(Keys, TheOutputMayBeTheKeys) {
  on_every_site([](site& on) {
    check_output_over_keys(on);
    check_output_over_keys(on, upsweep::reverse);
  });
}

TEST_F(Keys, EachNanIsASegmentAndZerosAreEqual) {
  site on;
  const buffer<float> keys{NAN, NAN, 0, -0.0F};
  const buffer<int> counts{1, 1, 1, 1};
  upsweep::inclusive_scan(on.where(), counts.data(), counts.data(),
                          upsweep::by_keys(4, keys.data()));
  on.wait();
  EXPECT_TRUE(same_bits(counts.read(), {1, 1, 1, 2}));
}

}  // namespace
}  // namespace test
