// Products and recurrences of reals stay in range wherever a plain loop does.

#include <numeric>

#include "support/range_problem.hpp"

namespace test {
namespace {

using RealRange = OnBackend;

template <unsigned Features, class T, class Lines>
void follow_the_loop_on(site& on, const Lines& listed, random_bits& bits) {
  SCOPED_TRACE(std::to_string(listed.in_items) + " items in " +
               std::to_string(listed.lines.size()) + " lines");
  const range_problem<Features, T> problem(listed, bits);
  problem.submit(on.where(), listed.layout());
  on.wait();
  problem.expect_solved();
}

/// Small tiles also cross groups.
template <unsigned Features, class Lines, class T = float>
void follow_the_loop_at_random_sizes() {
  random_bits bits(Features);
  on_every_site([&](site& on) {
    const std::int64_t tile = on.tile_items<T>();
    for (const std::int64_t most : all_or_brief<std::int64_t>(
             {40, 700, tile, 3 * tile, (tile < 1000 ? 80 : 5) * tile}, {3 * tile})) {
      follow_the_loop_on<Features, T>(on, Lines(most - below(most / 2, bits), bits), bits);
    }
  });
}

TEST_F(RealRange, ProductsAlongLines) {
  follow_the_loop_at_random_sizes<with_totals, counted_line>();
  follow_the_loop_at_random_sizes<exclusive | reversed | with_inits | with_totals,
                                  matrix_lines<upsweep::rows>, double>();
}

TEST_F(RealRange, ProductsOfSegments) {
  follow_the_loop_at_random_sizes<reduces, lines_by_offsets<int>>();
  follow_the_loop_at_random_sizes<exclusive, lines_by_keys>();
}

TEST_F(RealRange, ProductsDownColumns) {
  follow_the_loop_at_random_sizes<exclusive | with_totals, matrix_lines<upsweep::columns>>();
  follow_the_loop_at_random_sizes<reduces | reversed | with_inits, matrix_lines<upsweep::columns>,
                                  double>();
}

TEST_F(RealRange, Recurrences) {
  follow_the_loop_at_random_sizes<recurs | with_totals, counted_line, double>();
  follow_the_loop_at_random_sizes<recurs | reversed | with_inits | with_totals, axis_lines>();
  follow_the_loop_at_random_sizes<recurs, lines_by_flags<std::uint8_t>>();
}

TEST_F(RealRange, RecurrencesThroughEveryLevelOfColumns) {
  random_bits bits(1);
  on_every_site([&](site& on) {
    const std::int64_t height = is_brief() ? 900 : 12000;
    follow_the_loop_on<recurs | reversed | with_inits | with_totals, float>(
        on, axis_lines({1, height, 21}), bits);
  });
}

/// Lengths that end within a thread's run, within a tile, and after several tiles or chunks.
template <class Check>
void at_each_length(Check check) {
  on_every_site([&](site& on) {
    for (const std::int64_t n : {std::int64_t{65}, std::int64_t{601}, 3 * on.tile_items<float>()}) {
      SCOPED_TRACE(std::to_string(n) + " items");
      check(on, n);
    }
  });
}

std::vector<float> products_of(site& on, const std::vector<float>& items) {
  const buffer<float> in(items);
  const buffer<float> out(poisoned<float>(items.size()));
  const buffer<float> total(poisoned<float>(1));
  upsweep::inclusive_scan(on.where(), in.data(), out.data(), items.size(), upsweep::multiplies{},
                          upsweep::totals(total.data()));
  on.wait();
  return out.read();
}

std::vector<float> states_of(site& on, float a, const std::vector<float>& b) {
  const buffer<float> states(b);
  upsweep::linear_recurrence(on.where(), a, states.data(), states.data(), b.size());
  on.wait();
  return states.read();
}

TEST_F(RealRange, AZeroOutlastsAnyGrowth) {
  at_each_length([](site& on, std::int64_t n) {
    std::vector<float> items(n);
    std::iota(items.begin(), items.end(), 0.0F);
    EXPECT_TRUE(same_bits(products_of(on, items), std::vector<float>(n)));

    std::vector<float> b(n);
    b.back() = 1;
    EXPECT_TRUE(same_bits(states_of(on, 2, b), b));
    EXPECT_TRUE(same_bits(states_of(on, 1.05F, b), b));
    EXPECT_TRUE(same_bits(states_of(on, 1e38F, b), b));
  });
}

TEST_F(RealRange, AnInfinityOutlastsAnyDecay) {
  at_each_length([](site& on, std::int64_t n) {
    std::vector<float> b(n, 1);
    b.front() = -INFINITY;
    EXPECT_TRUE(same_bits(states_of(on, 0.5F, b), std::vector<float>(n, -INFINITY)));
  });
}

TEST_F(RealRange, TinyFactorsFollowAHugeOne) {
  at_each_length([](site& on, std::int64_t n) {
    for (const std::int64_t second : {std::int64_t{4}, n / 2, n - 2}) {
      std::vector<float> items(n, 1);
      items.front() = 1e30F;
      items[second] = items[second + 1] = 1e-30F;
      EXPECT_FLOAT_EQ(products_of(on, items).back(), 1e-30F);
    }
  });
}

/// A few steps far apart, so that they meet only as stretches. Whether an infinite `a` gives an
/// infinity, and of which sign, depends on all that came before it.
TEST_F(RealRange, InfinitiesSpreadAsInTheLoop) {
  random_bits bits(4);
  site on{1};
  const std::int64_t n = std::max<std::int64_t>(5 * on.tile_items<float>() / 2, 6000);
  const float factors[] = {INFINITY, -INFINITY, INFINITY, -1, -1, 2, 0};
  const float addends[] = {0, 0, 1, -1, 3, -3, INFINITY, -INFINITY};
  for (int trial = 0; trial < (is_brief() ? 4 : 100) && !HasFailure(); ++trial) {
    std::vector<float> a(n, 1);
    std::vector<float> b(n, 0);
    b[0] = trial % 2 == 0 ? 1 : -1;
    for (int event = 0; event < 3; ++event) {
      a[1 + below(n - 1, bits)] = factors[below(std::size(factors), bits)];
      b[1 + below(n - 1, bits)] = addends[below(std::size(addends), bits)];
    }
    std::vector<loop_result<float>> expected{{b[0]}};
    for (std::int64_t i = 1; i < n; ++i) expected.push_back({a[i] * expected.back().value + b[i]});

    const buffer<float> gates(a);
    const buffer<float> states(b);
    upsweep::linear_recurrence(on.where(), gates.data(), states.data(), states.data(), n);
    on.wait();
    EXPECT_TRUE(follow_the_loop(states.read(), expected)) << "in trial " << trial;
  }
}

/// The sum of two neighbouring `b` is out of range, although no state is.
TEST_F(RealRange, AShiftHasItsOwnExponentToo) {
  at_each_length([](site& on, std::int64_t n) {
    constexpr float large = 0x1p127F;
    std::vector<float> b(n);
    std::vector<float> expected(n);
    for (std::int64_t i = 1; i < n; ++i) {
      b[i] = i % 4 < 2 ? -large : large;
      expected[i] = expected[i - 1] + b[i];
    }
    EXPECT_TRUE(same_bits(states_of(on, 1, b), expected));
  });
}

/// The loop reaches zero and stays there. The exact product comes back to 1 and no further.
TEST_F(RealRange, AProductThatUnderflowsForLongNeverOverflows) {
  site on;
  std::vector<float> items(is_brief() ? 20000 : 200000, 0x1p-100F);
  std::fill(items.begin() + static_cast<std::int64_t>(items.size() / 2), items.end(), 0x1p100F);
  const std::vector<float> products = products_of(on, items);
  EXPECT_LE(*std::max_element(products.begin(), products.end()), 1);
}

TEST_F(RealRange, FactorsNearOneDoNotDrift) {
  random_bits bits(5);
  std::vector<float> items(is_brief() ? 30000 : 1000000);
  for (float& item : items) item = std::uniform_real_distribution<float>(0.9999F, 1.0001F)(bits);
  const auto worst_error = [&](auto result_at) {
    double exact = 1;
    double worst = 0;
    for (std::size_t i = 0; i < items.size(); ++i) {
      exact *= items[i];
      worst = std::max(worst, std::abs(result_at(i) / exact - 1));
    }
    return worst;
  };
  float running = 1;
  const double loops_error = worst_error([&](std::size_t i) { return running *= items[i]; });

  site on;
  const std::vector<float> products = products_of(on, items);
  EXPECT_LE(worst_error([&](std::size_t i) { return products[i]; }), 2 * loops_error);

  const buffer<float> a(items);
  const buffer<float> h(std::vector<float>(items.size()));
  const buffer<float> one{1};
  const buffer<float> last(poisoned<float>(1));
  upsweep::linear_recurrence(on.where(), a.data(), h.data(), h.data(),
                             upsweep::columns{items.size(), 1}, upsweep::reverse,
                             upsweep::init_from(one.data()), upsweep::totals(last.data()));
  on.wait();
  EXPECT_NEAR(last.read()[0] / products.back(), 1, 2 * loops_error);
}

}  // namespace
}  // namespace test
