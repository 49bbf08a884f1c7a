#include <cmath>

#include "support/layout_recipe.hpp"

namespace test {
namespace {

using Recurrence = OnBackend;
using word = std::uint32_t;
using along_axes = layout_recipe<recurs | reversed | with_inits | with_totals, axis_lines, word>;

TEST_F(Recurrence, OneLine) {
  layout_recipe<recurs | with_init | with_totals, line_up_to, word>::check_sizes();
}

TEST_F(Recurrence, AnyAxis) { along_axes::check_sizes(); }

TEST_F(Recurrence, StripsOutOfLineWithVectors) {
  random_bits bits(1);
  on_every_site([&](site& on) {
    for (const int length : {3, 170})
      along_axes::check(on, axis_lines({2, length, 20000 / length | 1}), bits);
  });
}

TEST_F(Recurrence, PaddedColumnsByOneNumber) {
  layout_recipe<recurs_by_number | with_totals, matrix_lines<upsweep::columns>,
                word>::check_sizes();
}

TEST_F(Recurrence, Segments) {
  layout_recipe<recurs | with_totals, lines_by_offsets<int>, std::uint16_t, upsweep::plus,
                word>::check_sizes();
  layout_recipe<recurs_by_number | reversed, lines_by_keys, word>::check_sizes();
}

TEST_F(Recurrence, KnownAnswers) {
  site on;
  const buffer<float> a{2, 3, 5};
  const buffer<float> b{1, 4, 2};
  const buffer<float> h(poisoned<float>(3));
  upsweep::linear_recurrence(on.where(), a.data(), b.data(), h.data(), upsweep::rows{1, 3});
  on.wait();
  EXPECT_TRUE(same_bits(h.read(), {1, 7, 37}));

  // The state is a double because `a` is, although the items are integers.
  const buffer<int> rewards{0, 1, 1, 9};
  upsweep::linear_recurrence(on.where(), 0.5, rewards.data(), rewards.data(), 4, upsweep::reverse,
                             upsweep::init(1));
  on.wait();
  EXPECT_TRUE(same_bits(rewards.read(), {1, 3, 5, 9}));
}

struct short_vector {
  TEST_CALLABLE float operator[](std::int64_t i) const { return i == 0 ? x : y; }
  TEST_CALLABLE short_vector operator+(short_vector other) const {
    return {x + other.x, y + other.y};
  }
  TEST_CALLABLE short_vector operator*(short_vector other) const {
    return {x * other.x, y * other.y};
  }

  float x;
  float y;
};

TEST_F(Recurrence, OneVectorIsNotAnArrayOfFactors) {
  site on;
  const buffer<short_vector> states{{1, 1}, {1, 1}};
  upsweep::linear_recurrence(on.where(), short_vector{0.5F, 0.25F}, states.data(), states.data(),
                             2);
  on.wait();
  EXPECT_TRUE(same_bits(states.read(), {{1, 1}, {1.5F, 1.25F}}));
}

/// Every other line overflows or is NaN, in `a` and in `b`.
template <class Layout>
void check_lines_stay_apart(site& on, const listed_lines& listed, Layout layout) {
  random_bits bits(1);
  std::vector<float> a(listed.in_items);
  std::vector<float> b = random_items<float>(listed.in_items, bits);
  for (std::size_t number = 0; number < listed.lines.size(); ++number) {
    for (const item_place& item : listed.lines[number]) {
      a[item.in] = number % 2 == 1   ? static_cast<float>(bits() % 1000) / 999
                   : number % 4 == 0 ? INFINITY
                                     : NAN;
      if (number % 4 == 0) b[item.in] = a[item.in];
    }
    // Without an init, a line's first `a` has nothing to multiply.
    a[listed.lines[number].front().in] = NAN;
  }
  const buffer<float> factors(a);
  const buffer<float> states(b);
  upsweep::linear_recurrence(on.where(), factors.data(), states.data(), states.data(), layout);
  on.wait();
  const std::vector<float> h = states.read();
  for (std::size_t number = 1; number < listed.lines.size(); number += 2) {
    std::optional<double> exact;
    for (const item_place& item : listed.lines[number]) {
      exact = exact ? a[item.in] * *exact + b[item.in] : b[item.in];
      ASSERT_NEAR(h[item.in], *exact, 1e-4) << item.in;
    }
  }
}

TEST_F(Recurrence, InfinityAndNanStayInTheirLines) {
  random_bits bits(2);
  on_every_site([&](site& on) {
    const std::int64_t tile = on.tile_items<float>();
    const matrix_lines<upsweep::rows> rows({6, tile + 3});
    check_lines_stay_apart(on, rows, rows.layout());
    const lines_by_flags<std::uint8_t> flagged(
        {0, 5, 9, tile, 2 * tile + 1, 3 * tile, 3 * tile + 70}, bits);
    check_lines_stay_apart(on, flagged, flagged.layout());
  });
}

}  // namespace
}  // namespace test
