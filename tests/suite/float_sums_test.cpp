// Sums that round: they repeat bit for bit, and agree with each other.

#include "support/float_sums.hpp"
#include "support/random_layouts.hpp"
#include "support/recipe.hpp"

namespace test {
namespace {

using FloatSums = OnBackend;

/// Its product would round differently if it were fused with the sum.
struct third {
  TEST_CALLABLE float operator()(float item) const { return item * 0.333F; }
};

/// A line of `length` items from index `first`, `stride` apart.
struct strided_line {
  std::int64_t first;
  std::int64_t length;
  std::int64_t stride = 1;
};

/// `line_at(number)` gives each of the lines, which cover `n` items.
template <class LineAt, class Layout, class... Options>
void check_consistency(site& on, std::int64_t n, std::int64_t lines, LineAt line_at, Layout layout,
                       bool reverse, Options... options) {
  random_bits bits(5);
  const std::vector<float> items = weights(n, bits);
  const buffer<float> in(items);
  const buffer<float> inclusive_out(poisoned<float>(items.size()));
  const buffer<float> exclusive_out(poisoned<float>(items.size()));
  const buffer<float> totals_out(poisoned<float>(lines));
  upsweep::inclusive_scan(on.where(), in.data(), inclusive_out.data(), layout, options...);
  upsweep::exclusive_scan(on.where(), in.data(), exclusive_out.data(), layout, options...,
                          upsweep::totals(totals_out.data()));
  on.wait();

  const paired_sums sums{items, exclusive_out.read(), inclusive_out.read()};
  const std::vector<float> totals = totals_out.read();
  for (std::int64_t number = 0; number < lines; ++number) {
    const strided_line line = line_at(number);
    ASSERT_TRUE(sums.agree(line.first, line.length, reverse, totals[number], line.stride));
  }

  const buffer<float> shifted(items, 3);
  upsweep::inclusive_scan(on.where(), shifted.data(), shifted.data(), layout, options...);
  on.wait();
  EXPECT_TRUE(same_bits(shifted.read(), sums.through)) << "at another alignment";
}

TEST_F(FloatSums, OneLineIsConsistent) {
  on_every_site([](site& on) {
    const std::int64_t n = (on.most_tiles() + (is_brief() ? 2 : 40)) * on.tile_items<float>() + 5;
    check_consistency(
        on, n, 1, [&](std::int64_t /*number*/) { return strided_line{0, n}; }, n, false);
  });
}

TEST_F(FloatSums, RowsAreConsistentWithEveryOption) {
  on_every_site([](site& on) {
    const std::int64_t tile = on.tile_items<float>();
    for (const matrix& shape :
         {matrix{70, 333}, matrix{3, (on.most_tiles() % 100 + (is_brief() ? 0 : 9)) * tile + 3}}) {
      check_consistency(
          on, shape.span(shape.width), shape.height,
          [&](std::int64_t row) { return strided_line{row * shape.width, shape.width}; },
          upsweep::rows{shape.height, shape.width}, true, upsweep::reverse, upsweep::init(0.7F),
          upsweep::transform(third{}));
    }
  });
}

TEST_F(FloatSums, SegmentsAreConsistent) {
  on_every_site([](site& on) {
    const std::int64_t tile = on.tile_items<float>();
    const std::vector<std::int64_t> edges{0, 3, 700 + tile, 3 * tile + 900,
                                          (on.most_tiles() % 100 + (is_brief() ? 3 : 60)) * tile};
    const lines_by_offsets<int> listed(edges.back(), edges);
    const auto line_at = [&](std::int64_t i) {
      return strided_line{edges[i], edges[i + 1] - edges[i]};
    };
    check_consistency(on, edges.back(), 4, line_at, listed.layout(), false);
  });
}

/// These have no totals, so the last inclusive sum stands for each.
template <class Lines, class... Options>
void check_marked_segments(site& on, const Lines& listed, bool reverse, Options... options) {
  random_bits bits(8);
  const std::vector<float> items = weights(listed.in_items, bits);
  const buffer<float> before(items);
  const buffer<float> through(items, 1);
  upsweep::exclusive_scan(on.where(), before.data(), before.data(), listed.layout(), options...);
  upsweep::inclusive_scan(on.where(), through.data(), through.data(), listed.layout(), options...);
  on.wait();
  const paired_sums sums{items, before.read(), through.read()};
  for (const std::vector<item_place>& line : listed.lines) {
    const float total = sums.through[(reverse ? line.front() : line.back()).out];
    ASSERT_TRUE(
        sums.agree(line.front().in, static_cast<std::int64_t>(line.size()), reverse, total));
  }
}

TEST_F(FloatSums, FlagsAndKeysAreConsistent) {
  random_bits bits(9);
  on_every_site([&](site& on) {
    const std::int64_t tile = on.tile_items<float>();
    std::vector<std::int64_t> edges = random_edges(2 * tile, bits);
    edges.push_back(3 * tile + 900);
    edges.push_back(edges.back() + (on.most_tiles() % 100 + (is_brief() ? 0 : 40)) * tile);
    check_marked_segments(on, lines_by_flags<std::uint8_t>(edges, bits), false);
    check_marked_segments(on, lines_by_keys(edges), true, upsweep::reverse);
  });
}

TEST_F(FloatSums, ColumnsAreConsistent) {
  on_every_site([](site& on) {
    const int share = is_brief() ? 8 : 1;
    for (const upsweep::columns& shape :
         {upsweep::columns{40000 / share, 3}, upsweep::columns{2500 / share, 70}}) {
      const auto line_at = [&](std::int64_t x) {
        return strided_line{x, shape.height, shape.width};
      };
      check_consistency(on, shape.height * shape.width, shape.width, line_at, shape, true,
                        upsweep::reverse, upsweep::init(0.7F), upsweep::transform(third{}));
    }
  });
}

std::vector<float> sums(site& on, const std::vector<float>& items, int in_shift, int out_shift) {
  const buffer<float> in(items, in_shift);
  const buffer<float> out(poisoned<float>(items.size()), out_shift);
  upsweep::inclusive_scan(on.where(), in.data(), out.data(), items.size());
  on.wait();
  return out.read();
}

TEST_F(FloatSums, NeverFallAtTheLimitOfPrecision) {
  site on;
  std::vector<float> items;
  for (int i = 0; i < 20000; ++i) items.insert(items.end(), {16777216, 1, 1, 0});
  const std::vector<float> out = sums(on, items, 0, 0);
  EXPECT_TRUE(std::is_sorted(out.begin(), out.end()));
}

TEST_F(FloatSums, StayCloseToTheExactSum) {
  site on;
  random_bits bits(6);
  const std::vector<float> items = weights(is_brief() ? 1 << 16 : 1 << 20, bits);
  const std::vector<float> out = sums(on, items, 0, 0);
  const std::vector<double> exact = serial_sums(std::vector<double>(items.begin(), items.end()));
  for (std::size_t i = 0; i < out.size(); ++i) ASSERT_NEAR(out[i], exact[i], 5e-5 * exact[i]) << i;
}

TEST_F(FloatSums, RepeatWhateverTheAlignment) {
  site on;
  random_bits bits(7);
  const std::vector<float> items = weights(5 * on.tile_items<float>() + 3, bits);
  const std::vector<float> first = sums(on, items, 0, 0);
  for (int shift = 0; shift < 16; shift += is_brief() ? 5 : 1) {
    ASSERT_TRUE(same_bits(sums(on, items, shift, shift * 7 % 16), first)) << "shift " << shift;
  }
}

}  // namespace
}  // namespace test
