// Offsets, flags and keys along the rows, the columns or an axis of an array.

#include "support/shared_segments.hpp"

#include "support/errors.hpp"
#include "support/layout_recipe.hpp"
#include "support/range_problem.hpp"

namespace test {
namespace {

using SharedSegments = OnBackend;
using maps_down_columns =
    layout_recipe<reversed | with_inits | with_totals, columns_by<marks::offsets>, affine, compose>;
using sums_down_columns = layout_recipe<exclusive, columns_by<marks::flags>, float>;
using totals_down_columns = layout_recipe<reduces, columns_by<marks::offsets>, affine, compose>;

TEST_F(SharedSegments, ColumnsByOffsets) {
  maps_down_columns::check_sizes();
  totals_down_columns::check_sizes();
}

TEST_F(SharedSegments, ColumnsByFlags) { sums_down_columns::check_sizes(); }

TEST_F(SharedSegments, Rows) {
  layout_recipe<exclusive | with_inits | with_totals, rows_by<marks::offsets>, affine,
                compose>::check_sizes();
  layout_recipe<0, rows_by<marks::bits>, std::uint8_t>::check_sizes();
}

/// An `inner` of 1 runs as rows, so these reach both kernels.
TEST_F(SharedSegments, Axis) {
  layout_recipe<reduces | reversed, axis_by<marks::offsets>>::check_sizes();
  layout_recipe<reversed | with_init, axis_by<marks::keys>, affine, compose>::check_sizes();
}

TEST_F(SharedSegments, BandsCrossEveryLevel) {
  random_bits bits(1);
  site on{1};
  for (int draw = 0; draw < (is_brief() ? 1 : 4); ++draw) {
    for (const upsweep::columns& shape : {upsweep::columns{23001, 3}, upsweep::columns{900, 70}}) {
      maps_down_columns::check(on, {shape, bits}, bits);
      sums_down_columns::check(on, {shape, bits}, bits);
      totals_down_columns::check(on, {shape, bits}, bits);
    }
  }
}

/// So an infinity in one sequence does not reach the next.
TEST_F(SharedSegments, RecurrencesFollowTheLoop) {
  problem_recipe<range_problem<recurs | with_inits | with_totals, float>,
                 columns_by<marks::offsets>, double>::check_sizes();
}

TEST_F(SharedSegments, FloatSumsNeverStepDown) {
  const upsweep::columns shape{is_brief() ? 2000 : 30000, 3};
  random_bits bits(2);
  std::vector<float> items(shape.height * shape.width);
  for (float& item : items) {
    item = bits() % 2 == 0 ? 0 : std::ldexp(std::generate_canonical<float, 24>(bits), bits() % 20);
  }
  std::vector<std::uint8_t> flags(shape.height);
  for (std::uint8_t& flag : flags) flag = bits() % 4000 == 0 ? 1 : 0;
  const buffer<std::uint8_t> marks(flags);
  const buffer<float> in(items);
  on_every_site([&](site& on) {
    const buffer<float> out(poisoned<float>(items.size()));
    upsweep::exclusive_scan(on.where(), in.data(), out.data(),
                            upsweep::by_flags(shape, marks.data()));
    on.wait();
    const std::vector<float> sums = out.read();
    for (std::size_t i = shape.width; i < sums.size(); ++i) {
      const std::size_t above = i - shape.width;
      if (flags[i / shape.width] != 0) continue;
      ASSERT_TRUE(items[above] == 0 ? sums[i] == sums[above] : sums[i] >= sums[above]) << i;
    }
  });
}

/// They count the steps along a line, and not the items.
TEST_F(SharedSegments, BadOffsetsAreReported) {
  const buffer<int> items(std::vector<int>(9000, 1));
  const buffer<int> totals(poisoned<int>(9000));
  const auto expect = [&](const char* cause, const buffer<int>& offsets) {
    on_every_site([&](site& on) {
      for (const upsweep::axis& shape : {upsweep::axis{3, 1000, 3}, upsweep::axis{9, 1000, 1}}) {
        const auto layout = upsweep::by_offsets(shape, offsets.data(), 3);
        EXPECT_ERROR(cause, upsweep::validate(on.where(), layout));
        EXPECT_ERROR(cause, upsweep::reduce(on.where(), items.data(), totals.data(), layout,
                                            upsweep::plus{}, upsweep::reverse);
                     on.wait());
      }
    });
    static_cast<void>(totals.read());
  };
  expect("offsets[3] is 1001, which is outside [0, 1000]", {0, 5, 9, 1001});
  expect("offsets[2] is 4, which is less than the 700", {0, 700, 4, 1000});
  expect("offsets[1] is -2000000000", {0, -2000000000, 2000000000, 1000});
}

TEST_F(SharedSegments, BadOffsetsAreReportedWhereThereAreNoLines) {
  const buffer<int> items{1};
  const buffer<int> offsets{0, 40, 10};
  const auto expect = [&](const auto& shape) {
    const auto layout = upsweep::by_offsets(shape, offsets.data(), 2);
    on_every_site([&](site& on) {
      EXPECT_ERROR("offsets[1] is 40", upsweep::validate(on.where(), layout));
      EXPECT_ERROR("offsets[1] is 40", upsweep::reduce(on.where(), items.data(), items.data(),
                                                       layout, upsweep::plus{}, upsweep::reverse);
                   on.wait());
    });
  };
  expect(upsweep::axis{3, 10, 0});
  expect(upsweep::axis{0, 10, 1});
}

/// They are searched past, since every line would otherwise read them all.
TEST_F(SharedSegments, LongRunsOfEmptySegments) {
  const upsweep::axis shape{5, 6, 2};
  std::vector<int> steps(50000, 0);
  steps.resize(100000, 2);
  steps.resize(150000, 5);
  steps.push_back(6);
  const buffer<int> offsets(steps);
  const buffer<int> ones(std::vector<int>(60, 1));
  on_every_site([&](site& on) {
    const buffer<int> out(poisoned<int>(60));
    upsweep::inclusive_scan(on.where(), ones.data(), out.data(),
                            upsweep::by_offsets(shape, offsets.data(), 150000));
    on.wait();
    const std::vector<int> sums = out.read();
    const int expected[] = {1, 2, 1, 2, 3, 1};
    for (int i = 0; i < 60; ++i) ASSERT_EQ(sums[i], expected[i / 2 % 6]) << i;
  });
}

TEST_F(SharedSegments, OutMayNotBeTheKeys) {
  const buffer<int> items{1, 2, 3, 4};
  site on;
  EXPECT_ERROR("keys overlaps out",
               upsweep::inclusive_scan(on.where(), items.data(), items.data(),
                                       upsweep::by_keys(upsweep::rows{1, 4}, items.data())));
}

}  // namespace
}  // namespace test
