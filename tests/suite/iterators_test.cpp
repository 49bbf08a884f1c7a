#include "support/recipe.hpp"

namespace test {
namespace {

using Iterators = OnBackend;

struct counted_store {
  std::uint32_t* values;
  unsigned* calls;

  TEST_CALLABLE void operator()(std::int64_t i, std::uint32_t value) const {
    values[i] = value;
    count_up(calls + i);
  }
};

TEST_F(Iterators, IndexFunctionsSeeOffsetsWithPitchAndWriteOnce) {
  on_every_site([](site& on) {
    const std::int64_t width = on.tile_items<std::uint32_t>() + 9;
    const matrix shape{3, width, width + 2, width + 5};
    const std::int64_t span = shape.span(shape.out_pitch);
    std::vector<std::uint32_t> expected(span);
    std::vector<unsigned> expected_calls(span);
    std::vector<std::uint32_t> expected_totals(3);
    const buffer<std::uint32_t> values(expected);
    const buffer<unsigned> calls(expected_calls);
    const buffer<std::uint32_t> totals(expected_totals);
    const buffer<unsigned> total_calls{0, 0, 0};
    const hash_of_index hash;
    serial_scan<std::uint32_t>(
        shape, false, {hash(0), hash(1), hash(2)}, hash, std::plus<>(),
        [&](std::int64_t i, const auto& /*before*/, std::uint32_t through) {
          expected[i] = through;
          expected_calls[i] = 1;
        },
        [&](std::int64_t row, const auto& total) { expected_totals[row] = total.value_or(0); });

    upsweep::inclusive_scan(
        on.where(), upsweep::from_index(hash),
        upsweep::to_index(counted_store{values.data(), calls.data()}),
        upsweep::rows{3, width, shape.pitch, shape.out_pitch},
        upsweep::accumulate_as<std::uint32_t>, upsweep::init_from(upsweep::from_index(hash)),
        upsweep::totals(upsweep::to_index(counted_store{totals.data(), total_calls.data()})));
    on.wait();
    EXPECT_TRUE(same_bits(values.read(), expected));
    EXPECT_TRUE(same_bits(calls.read(), expected_calls));
    EXPECT_EQ(totals.read(), expected_totals);
    EXPECT_EQ(total_calls.read(), (std::vector<unsigned>{1, 1, 1}));
  });
}

/// The odd width leaves gaps between the rows of a tile.
TEST_F(Iterators, IndexFunctionsDownColumns) {
  constexpr std::int64_t height = 100;
  constexpr std::int64_t width = 301;
  const hash_of_index hash;
  std::vector<std::uint32_t> expected(height * width);
  for (std::int64_t i = 0; i < height * width; ++i) {
    expected[i] = hash(i) + (i < width ? 0 : expected[i - width]);
  }
  on_every_site([&](site& on) {
    const buffer<std::uint32_t> values(poisoned<std::uint32_t>(height * width));
    const buffer<unsigned> calls(std::vector<unsigned>(height * width));
    upsweep::inclusive_scan(on.where(), upsweep::from_index(hash),
                            upsweep::to_index(counted_store{values.data(), calls.data()}),
                            upsweep::columns{height, width}, upsweep::accumulate_as<std::uint32_t>);
    on.wait();
    EXPECT_TRUE(same_bits(values.read(), expected));
    EXPECT_TRUE(same_bits(calls.read(), std::vector<unsigned>(height * width, 1)));
  });
}

struct every_other {
  using value_type = std::uint32_t;
  value_type* items;

  TEST_CALLABLE value_type& operator[](std::int64_t i) const { return items[2 * i]; }
};

TEST_F(Iterators, StridedInPlace) {
  site on;
  random_bits bits(8);
  const std::int64_t n = 3 * on.tile_items<std::uint32_t>() + 1;
  std::vector<std::uint32_t> expected = random_items<std::uint32_t>(2 * n, bits);
  const buffer<std::uint32_t> items(expected);
  for (std::int64_t i = 1; i < n; ++i) expected[2 * i] += expected[2 * i - 2];
  upsweep::inclusive_scan(on.where(), every_other{items.data()}, every_other{items.data()}, n);
  on.wait();
  EXPECT_TRUE(same_bits(items.read(), expected));
}

}  // namespace
}  // namespace test
