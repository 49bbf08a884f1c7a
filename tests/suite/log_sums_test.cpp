// Scans of floats under `log_add_exp` on a GPU, which are accurate and never step down.

#include <cmath>

#include "support/recipe.hpp"

namespace test {
namespace {

using LogSums = OnBackend;

/// Most items of the falling kinds add less than one rounding, where a regrouping shows most.
std::vector<float> draw_logarithms(std::int64_t n, int kind, random_bits& bits) {
  std::normal_distribution<float> noise;
  std::vector<float> items(n);
  for (std::int64_t i = 0; i < n; ++i) {
    const float drawn = noise(bits);
    const float falling = drawn - 4 * std::log1p(static_cast<float>(std::min(i, n - 1 - i)));
    const float kinds[] = {8 * drawn,
                           falling,
                           1e4F + drawn,
                           bits() % 4 == 0 ? falling : -INFINITY,
                           bits() % 999 == 0 ? drawn : -3e38F,
                           0x1p29F + 40 * drawn,
                           i == 0 ? 10 : drawn / 3 - 4.3F};
    items[i] = kinds[kind];
  }
  if (kind == 0) {
    items[n - 1 - bits() % (n / 20)] = INFINITY;
    items[n - 1 - bits() % (n / 50)] = NAN;
  }
  return items;
}

/// Checks `count` results, `stride` apart from `first` on.
void expect_line(const std::vector<float>& in, const std::vector<float>& out, std::int64_t first,
                 std::int64_t count, std::int64_t stride) {
  double exact = in[first];
  for (std::int64_t step = 0, i = first; step < count; ++step, i += stride) {
    if (step > 0) exact = upsweep::log_add_exp{}(exact, double{in[i]});
    if (std::isnan(exact)) {
      ASSERT_TRUE(std::isnan(out[i])) << i;
    } else if (std::isinf(exact)) {
      ASSERT_EQ(out[i], exact) << i;
    } else {
      ASSERT_NEAR(out[i], exact, 4e-6 * std::max(1.0, std::abs(exact))) << i;
      ASSERT_GE(out[i], out[step > 0 ? i - stride : i]) << i;
    }
  }
}

/// Calls `check(in, scan)`, where `scan(layout, options...)` returns the results.
template <class Check>
void for_each_kind(std::int64_t n, Check check) {
  random_bits bits(1);
  for (int kind = 0; kind < (is_brief() ? 2 : 7); ++kind) {
    site on{kind % 2};
    const std::vector<float> items = draw_logarithms(n, kind, bits);
    const buffer<float> in(items);
    check(items, [&](auto layout, auto... options) {
      const buffer<float> out(poisoned<float>(n));
      upsweep::inclusive_scan(on.where(), in.data(), out.data(), layout, upsweep::log_add_exp{},
                              options...);
      on.wait();
      return out.read();
    });
  }
}

TEST_F(LogSums, AlongRowsInReverse) {
  constexpr std::int64_t n = 60000;
  for_each_kind(n, [](const std::vector<float>& in, auto scan) {
    for (const std::int64_t width : {5, 600, 60000}) {
      const std::vector<float> out = scan(upsweep::rows{n / width, width}, upsweep::reverse);
      for (std::int64_t end = width; end <= n; end += width)
        expect_line(in, out, end - 1, width, -1);
    }
  });
}

TEST_F(LogSums, InSegments) {
  constexpr std::int64_t n = 60000;
  const std::vector<int> starts{0, 50001, 50002, 50004, 50040, 50041, 50500, 50530, 54000, n};
  std::vector<std::uint8_t> marks(n + 1);
  for (const int start : starts) marks[start] = 1;
  // Shifted, so that a tile's map holds a bit beyond its far edge.
  const buffer<std::uint8_t> flags(marks, 1);
  const buffer<std::uint8_t> aligned_flags(marks);
  for_each_kind(n, [&](const std::vector<float>& in, auto scan) {
    const std::vector<float> out = scan(upsweep::by_flags(n, aligned_flags.data()));
    EXPECT_TRUE(same_bits(out, scan(upsweep::by_flags(n, flags.data()))));
    for (std::size_t s = 1; s < starts.size(); ++s) {
      expect_line(in, out, starts[s - 1], starts[s] - starts[s - 1], 1);
    }
  });
}

/// A run's bound is for its last line, and must leave the carry of the line before it alone.
TEST_F(LogSums, ExclusiveResultsAreTheInclusiveOnesShifted) {
  constexpr std::int64_t width = 7;
  constexpr std::int64_t n = 3000 * width;
  std::vector<int> starts;
  for (int start = 0; start <= n; start += width) starts.push_back(start);
  random_bits bits(2);
  const std::vector<float> items = draw_logarithms(n, 1, bits);
  const buffer<int> offsets(starts);
  const buffer<float> in(items);
  const buffer<float> out(poisoned<float>(n));
  site on;
  upsweep::exclusive_scan(on.where(), in.data(), out.data(),
                          upsweep::by_offsets(n, offsets.data(), n / width),
                          upsweep::log_add_exp{});
  on.wait();
  std::vector<float> shifted = out.read();
  shifted.erase(shifted.begin());
  for (std::int64_t first = 0; first < n; first += width) {
    expect_line(items, shifted, first, width - 1, 1);
  }
}

TEST_F(LogSums, ATinyFirstItemIsNotLost) {
  std::vector<float> items(5000, -INFINITY);
  items.back() = 1e-20F;
  const buffer<float> line(items);
  site on;
  const float* const in = line.data();
  upsweep::inclusive_scan(on.where(), in, line.data(), upsweep::rows{1, 5000},
                          upsweep::log_add_exp{}, upsweep::reverse);
  on.wait();
  for (const float result : line.read()) {
    ASSERT_GE(result, 1e-20F);
    ASSERT_LT(result, 1e-14F);
  }
}

TEST_F(LogSums, DownColumns) {
  constexpr std::int64_t n = 60200;
  for_each_kind(n, [](const std::vector<float>& in, auto scan) {
    for (const std::int64_t width : {2, 301}) {
      const std::vector<float> out = scan(upsweep::columns{n / width, width});
      for (std::int64_t column = 0; column < width; ++column) {
        expect_line(in, out, column, n / width, width);
      }
    }
  });
}

}  // namespace
}  // namespace test
