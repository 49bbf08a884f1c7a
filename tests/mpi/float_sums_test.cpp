// Float sums stay consistent from one rank to the next, and repeat.

#include "support/float_sums.hpp"
#include "spread_layouts.hpp"

namespace test {
namespace {

struct spread_sums {
  std::vector<float> outputs;
  std::vector<float> totals;
};

template <bool Exclusive, class Spread, class... Options>
spread_sums sum_pieces(world& on, const Spread& spread, const std::vector<float>& items, int shift,
                       Options... options) {
  const buffer<float> in(items, shift);
  const buffer<float> out(poisoned<float>(spread.out_items), shift);
  const buffer<float> totals(poisoned<float>(spread.lines.size()));
  const auto scan = [&](auto... all) {
    const float* const own_in = in.data() + spread.in_start();
    float* const own_out = out.data() + spread.out_start();
    if constexpr (Exclusive) {
      upsweep::exclusive_scan(on.all, own_in, own_out, spread.layout(), all...);
    } else {
      upsweep::inclusive_scan(on.all, own_in, own_out, spread.layout(), all...);
    }
  };
  if constexpr (std::is_base_of_v<marked, Spread>) {
    scan(options...);
  } else {
    scan(upsweep::totals(totals.data()), options...);
  }
  return {gather_pieces(out.data(), poisoned<float>(spread.out_items), spread.out_starts),
          totals.read()};
}

/// `start` is the init among the options, or else zero.
template <class Spread, class... Options>
void expect_consistent(bool reverse, float start, Options... options) {
  for_random_spreads<Spread, float>(7, [&](world& on, const Spread& spread, random_bits& bits) {
    const std::vector<float> items = weights(spread.in_items, bits);
    const spread_sums before = sum_pieces<true>(on, spread, items, 0, options...);
    const spread_sums through = sum_pieces<false>(on, spread, items, 0, options...);
    EXPECT_TRUE(same_bits(before.totals, through.totals));
    EXPECT_TRUE(
        same_bits(sum_pieces<false>(on, spread, items, 1, options...).outputs, through.outputs))
        << "on a second run";

    for (std::size_t number = 0; number < spread.lines.size(); ++number) {
      paired_sums line;
      double exact = start;
      for (const item_place& item : spread.lines[number]) {
        line.items.push_back(items[item.in]);
        line.before.push_back(before.outputs[item.out]);
        line.through.push_back(through.outputs[item.out]);
        exact += items[item.in];
      }
      if (line.items.empty()) continue;
      const float last = reverse ? line.through.front() : line.through.back();
      const float total = std::is_base_of_v<marked, Spread> ? last : through.totals[number];
      EXPECT_TRUE(line.agree(0, line.items.size(), reverse, total)) << "in line " << number;
      EXPECT_EQ(reverse ? line.before.back() : line.before.front(), start);
      EXPECT_NEAR(total, exact, 1e-4 * exact);
    }
  });
}

using FloatSums = OnBackend;

TEST_F(FloatSums, OneLineIsConsistent) { expect_consistent<spread_line>(false, 0); }

TEST_F(FloatSums, KeyedSegmentsAreConsistent) { expect_consistent<spread_keys>(false, 0); }

TEST_F(FloatSums, ColumnsAreConsistent) {
  expect_consistent<spread_columns>(true, 0.3F, upsweep::reverse, upsweep::init(0.3F));
}

#ifdef TEST_EVERY_COMBINATION

TEST_F(FloatSums, OtherLayoutsAreConsistent) {
  expect_consistent<spread_rows>(false, 0.3F, upsweep::init(0.3F));
  expect_consistent<spread_offsets>(true, 0, upsweep::reverse);
  expect_consistent<spread_flags>(true, 0.3F, upsweep::reverse, upsweep::init(0.3F));
}

#endif

TEST_F(FloatSums, NegativeZeroSurvives) {
  world on;
  const buffer<float> items{-0.0F, -0.0F};
  const buffer<float> total{1};
  upsweep::exclusive_scan(on.all, items.data(), items.data(), 2, upsweep::totals(total.data()));
  EXPECT_TRUE(same_bits(items.read(), {own_rank() == 0 ? 0.0F : -0.0F, -0.0F}));
  EXPECT_TRUE(same_bits(total.read(), {-0.0F}));
}

}  // namespace
}  // namespace test
