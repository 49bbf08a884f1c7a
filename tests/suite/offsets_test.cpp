#include <array>

#include "support/errors.hpp"
#include "support/layout_recipe.hpp"

namespace test {
namespace {

using Offsets = OnBackend;
using narrow = lines_by_offsets<int>;
using wide = lines_by_offsets<std::uint64_t>;
using maps_with_everything =
    layout_recipe<exclusive | reversed | with_inits | with_totals, wide, affine, compose>;
using sums_with_totals = layout_recipe<with_totals, narrow>;
using float_totals = layout_recipe<reduces, narrow, float>;

TEST_F(Offsets, Scans) {
  sums_with_totals::check_sizes();
  maps_with_everything::check_sizes();
}

TEST_F(Offsets, Reduces) {
  float_totals::check_sizes();
  layout_recipe<reduces | reversed, wide, affine, compose>::check_sizes();
  layout_recipe<reduces | with_inits, narrow, std::uint8_t, upsweep::plus,
                std::uint64_t>::check_sizes();
}

TEST_F(Offsets, KnownAnswerWithEmptySegments) {
  site on;
  const buffer<int> items{7, 1, 4, 2, 6};
  const buffer<int> offsets{0, 0, 2, 2, 5, 5};
  const buffer<int> totals(poisoned<int>(5));
  upsweep::inclusive_scan(on.where(), items.data(), items.data(),
                          upsweep::by_offsets(5, offsets.data(), 5),
                          upsweep::totals(totals.data()));
  on.wait();
  EXPECT_TRUE(same_bits(items.read(), {7, 8, 4, 6, 12}));
  EXPECT_TRUE(same_bits(totals.read(), {0, 8, 0, 12, 0}));
}

/// Crowds of empty segments at both ends, on the edge of a tile, and between neighbouring items.
TEST_F(Offsets, NearlyAllSegmentsAreEmpty) {
  random_bits bits(1);
  site on{1};
  const std::int64_t tile = on.tile_items<int>();
  std::vector<std::int64_t> edges;
  for (const std::int64_t edge : {std::int64_t{0}, tile, tile + 5, tile + 6, 4 * tile + 9}) {
    if (edge == tile + 5) edges.insert(edges.end(), {tile + 1, tile + 2});
    edges.insert(edges.end(), 10000, edge);
  }
  sums_with_totals::check(on, narrow(edges.back(), edges), bits);
  float_totals::check(on, narrow(edges.back(), edges), bits);
  maps_with_everything::check(on, wide(edges.back() + 3, edges), bits);
}

/// Every item is followed by empty segments, more of them as it goes, so tiles lie on both sides of
/// being crowded.
TEST_F(Offsets, EmptySegmentsThickenGradually) {
  random_bits bits(4);
  site on{1};
  const std::int64_t n = std::min<std::int64_t>(8 * on.tile_items<int>(), 4096);
  std::vector<std::int64_t> edges;
  for (std::int64_t i = 0; i <= n; ++i) edges.insert(edges.end(), 8 + 16 * i / n, i);
  float_totals::check(on, narrow(n, edges), bits);
}

TEST_F(Offsets, OneSegmentHoldsHalfTheItems) {
  random_bits bits(2);
  site on{1};
  const std::int64_t quarter = std::min<std::int64_t>(35, on.most_tiles()) * on.tile_items<int>();
  std::vector<std::int64_t> edges{0};
  while (edges.back() < 4 * quarter) {
    edges.push_back(edges.back() + (edges.back() / quarter == 1 ? 2 * quarter : below(8, bits)));
  }
  sums_with_totals::check(on, narrow(edges.back(), edges), bits);
  float_totals::check(on, narrow(edges.back(), edges), bits);
}

/// On a GPU each thread has room for the inits and totals of a few times the mean number of
/// segments. Here some threads have more, some just as many, and their neighbours none.
TEST_F(Offsets, ShortSegmentsClusterAmongLongOnes) {
  random_bits bits(5);
  on_every_site([&](site& on) {
    std::vector<std::int64_t> edges{0};
    for (int cluster = 1; cluster < 14; ++cluster) {
      edges.push_back(edges.back() + 2000 + below(200, bits));
      for (int i = 0; i < cluster; ++i) edges.push_back(edges.back() + below(3, bits));
    }
    maps_with_everything::check(on, wide(edges.back(), edges), bits);
  });
}

TEST_F(Offsets, ValidateNamesTheFirstBadOne) {
  site on;
  std::vector<int> values(3000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int>(i / 2);
  buffer<int> offsets(values);
  const auto layout = upsweep::by_offsets(1500, offsets.data(), values.size() - 1);
  const auto validate_with = [&](std::size_t index, int value) {
    values[index] = value;
    offsets.assign(values);
    upsweep::validate(on.where(), layout);
  };
  EXPECT_NO_THROW(validate_with(2999, 1500));
  EXPECT_ERROR("offsets[2999] is 1501, which is outside [0, 1500]", validate_with(2999, 1501));
  EXPECT_ERROR("offsets[700] is 5, which is less than the 349 before it", validate_with(700, 5));
  EXPECT_ERROR("offsets[0] is -1, which is outside [0, 1500]", validate_with(0, -1));

  const buffer<std::uint64_t> huge{0, ~std::uint64_t{0}};
  EXPECT_ERROR("offsets[1] is 18446744073709551615",
               upsweep::validate(on.where(), upsweep::by_offsets(9, huge.data(), 1)));
  EXPECT_ERROR("width is -2", upsweep::validate(on.where(), upsweep::columns{3, -2}));
  EXPECT_NO_THROW(
      upsweep::validate(on.where(), upsweep::by_offsets(9, static_cast<int*>(nullptr), 0)));
}

/// The CPU refuses them before it writes. A GPU reports them later, and stays within bounds.
TEST_F(Offsets, BadOnesEndAndStayInBounds) {
  random_bits bits(3);
  on_every_site([&](site& on) {
    const std::int64_t n = 3 * on.tile_items<int>() + 7;
    for (const std::int64_t segments : {3, 900, 20000}) {
      std::vector<std::int64_t> values(segments + 1);
      for (std::int64_t& value : values) value = below(3 * n, bits) - n;
      values[0] = 0;
      values[1] = std::numeric_limits<std::int64_t>::min();
      values[2] = std::numeric_limits<std::int64_t>::max();
      values[segments] = n + 1;
      const buffer<std::int64_t> offsets(values);
      const buffer<int> items(poisoned<int>(n));
      const buffer<int> totals(poisoned<int>(segments));
      const auto layout = upsweep::by_offsets(n, offsets.data(), segments);
      const auto scan = [&] {
        upsweep::exclusive_scan(on.where(), items.data(), items.data(), layout, upsweep::reverse,
                                upsweep::init_from(totals.data()), upsweep::totals(totals.data()));
      };
      const auto reduce = [&] { upsweep::reduce(on.where(), items.data(), totals.data(), layout); };
#ifdef TEST_ON_CPU
      EXPECT_ERROR("offsets[1] is", scan());
      EXPECT_ERROR("offsets[1] is", reduce());
      EXPECT_TRUE(same_bits(items.read(), poisoned<int>(n)));
      EXPECT_TRUE(same_bits(totals.read(), poisoned<int>(segments)));
#else
      scan();
      EXPECT_ERROR("offsets[1] is", on.wait());
      reduce();
      EXPECT_ERROR("offsets[1] is", on.wait());
      items.read();
      totals.read();
#endif
      EXPECT_ERROR("offsets[1] is", upsweep::validate(on.where(), layout));
    }
  });
}

TEST_F(Offsets, OnesThatDescendAreAnErrorOnce) {
  site on;
  const buffer<int> items{1, 2, 3, 4};
  const buffer<int> sums(poisoned<int>(4));
  const auto sum_by = [&](const buffer<int>& offsets, int n) {
    upsweep::inclusive_scan(on.where(), items.data(), sums.data(),
                            upsweep::by_offsets(n, offsets.data(), 1));
    on.wait();
  };
  EXPECT_ERROR("offsets[1] is 1, which is less than the 3 before it", sum_by({3, 1}, 4));
  EXPECT_ERROR("offsets[1] is 5, which is outside [0, 0]", sum_by({0, 5}, 0));
  sum_by({0, 4}, 4);
  EXPECT_TRUE(same_bits(sums.read(), {1, 3, 6, 10}));
}

/// Whichever tile or block reads it, and whatever follows it.
TEST_F(Offsets, AScanNamesTheFirstBadOne) {
  random_bits bits(4);
  on_every_site([&](site& on) {
    const std::int64_t n = 3 * on.tile_items<int>() + 7;
    const buffer<int> items(poisoned<int>(n));
    for (int trial = 0; trial < (is_brief() ? 2 : 18); ++trial) {
      const std::int64_t counts[] = {2, n / 50 + 2, n / 2, 9 * n + 20000};
      std::vector<int> values(counts[below(4, bits)]);
      // All the lines but a few may crowd into one tile, or there may be no tile at all.
      const std::int64_t covered = std::array<std::int64_t, 4>{1, 5, n, n}[below(4, bits)];
      const std::int64_t strays = bits() % 2 == 0 ? 1 : 30;
      for (int& value : values) {
        value = static_cast<int>(1 + (below(strays, bits) == 0 ? below(covered, bits) : 0));
      }
      std::sort(values.begin(), values.end());
      const auto last = static_cast<std::int64_t>(values.size() - 1);
      const std::int64_t bad = trial % 3 == 0 ? last : 1 + below(last, bits);
      values[bad] = bits() % 2 == 0 ? values[bad - 1] - 1 : static_cast<int>(n + 1);
      if (bad < last && bits() % 2 == 0) values[bad + 1 + below(last - bad, bits)] = -7;

      const buffer<int> offsets(values);
      const auto layout = upsweep::by_offsets(n, offsets.data(), last);
      const auto scan = [&](auto... options) {
        upsweep::inclusive_scan(on.where(), items.data(), items.data(), layout, options...);
        on.wait();
      };
      EXPECT_ERROR("offsets[" + std::to_string(bad) + "] is " + std::to_string(values[bad]),
                   trial % 2 == 0 ? scan() : scan(upsweep::reverse));
      EXPECT_NO_THROW(on.wait());
    }
  });
}

#ifndef TEST_ON_CPU
TEST_F(Offsets, AReportGoesToItsOwnStreamWhateverBecameOfTheGpu) {
  site on;
  site other;
  const buffer<int> items{1, 2, 3, 4};
  const buffer<std::uint64_t> huge{0, ~std::uint64_t{0}};
  const buffer<std::uint64_t> descending{3, 1};
  const auto scan = [&](const buffer<std::uint64_t>& offsets) {
    upsweep::inclusive_scan(upsweep::gpu{on.queue.get()}, items.data(), items.data(),
                            upsweep::by_offsets(4, offsets.data(), 1));
  };
  scan(huge);
  scan(descending);
  upsweep::detail::simt::synchronize(on.queue.get());
  EXPECT_NO_THROW(other.wait());
  EXPECT_ERROR("offsets[1] is 18446744073709551615", on.wait());

  const graph captured(on.queue, [&] { scan(descending); });
  EXPECT_EQ(captured.nodes(), 1U);
  EXPECT_NO_THROW(on.wait());
  for (int replay = 0; replay < 2; ++replay) {
    captured.replay_and_wait();
    EXPECT_ERROR("offsets[1] is 1, which is less", on.wait());
  }
}
#endif

}  // namespace
}  // namespace test
