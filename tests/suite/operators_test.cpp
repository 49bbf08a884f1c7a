#include <cmath>

#include "support/recipe.hpp"

namespace test {
namespace {

using Operators = OnBackend;
constexpr unsigned with_identities = by_rows | exclusive | with_totals;

struct make_odd {
  TEST_CALLABLE std::int64_t operator()(std::int64_t item) const { return item | 1; }
};

TEST_F(Operators, Multiplies) {
  check_widths<
      recipe<with_identities, std::int64_t, upsweep::multiplies, std::int64_t, make_odd>>();
}

TEST_F(Operators, Minimum) { check_widths<recipe<with_identities, int, upsweep::minimum>>(); }
TEST_F(Operators, Maximum) { check_widths<recipe<with_identities, float, upsweep::maximum>>(); }
TEST_F(Operators, BitAnd) { check_widths<recipe<with_identities, unsigned, upsweep::bit_and>>(); }
TEST_F(Operators, BitOr) { check_lengths<recipe<exclusive, std::uint64_t, upsweep::bit_or>>(1); }
TEST_F(Operators, BitXor) { check_lengths<recipe<exclusive, std::uint16_t, upsweep::bit_xor>>(6); }

TEST_F(Operators, IdentityIsInTheOutputsType) {
  check_lengths<
      recipe<exclusive | with_totals, std::int8_t, upsweep::minimum, std::int8_t, unchanged, int>>(
      1);
}

TEST_F(Operators, LogAddExpDoesNotOverflow) {
  site on;
  const std::int64_t n = 3 * on.tile_items<double>();
  const buffer<double> items(std::vector<double>(n, 5000));
  upsweep::exclusive_scan(on.where(), items.data(), items.data(), n, upsweep::log_add_exp{});
  on.wait();
  const std::vector<double> out = items.read();
  EXPECT_EQ(out[0], -INFINITY);
  for (std::int64_t i = 1; i < n; ++i) ASSERT_NEAR(out[i], 5000 + std::log(i), 1e-8) << i;
}

/// A struct with every operator that a built-in one may call.
struct wrapped {
  unsigned value;

  TEST_CALLABLE wrapped operator*(wrapped other) const { return {value * other.value}; }
  TEST_CALLABLE wrapped operator&(wrapped other) const { return {value & other.value}; }
  TEST_CALLABLE wrapped operator|(wrapped other) const { return {value | other.value}; }
  TEST_CALLABLE wrapped operator^(wrapped other) const { return {value ^ other.value}; }
  TEST_CALLABLE bool operator<(wrapped other) const { return value < other.value; }
};

template <class Op>
unsigned twelve_with_ten(Op op) {
  site on;
  const buffer<wrapped> items{{12}, {10}, {0}};
  upsweep::reduce(on.where(), items.data(), items.data() + 2, 2, op);
  on.wait();
  return items.read()[2].value;
}

TEST_F(Operators, CallAStructsOwn) {
  EXPECT_EQ(twelve_with_ten(upsweep::multiplies{}), 120U);
  EXPECT_EQ(twelve_with_ten(upsweep::minimum{}), 10U);
  EXPECT_EQ(twelve_with_ten(upsweep::maximum{}), 12U);
  EXPECT_EQ(twelve_with_ten(upsweep::bit_and{}), 8U);
  EXPECT_EQ(twelve_with_ten(upsweep::bit_or{}), 14U);
  EXPECT_EQ(twelve_with_ten(upsweep::bit_xor{}), 6U);
}

/// Not const, as a caller's may not be.
struct expects_77 {
  unsigned* strangers;

  TEST_CALLABLE int operator()(int a, int b) {  // NOLINT(readability-make-member-function-const)
    if (a != 77 || b != 77) count_up(strangers);
    return 77;
  }

  TEST_CALLABLE int operator()(int item) { return (*this)(item, 77); }
};

TEST_F(Operators, SeeOnlyRealOperands) {
  on_every_site([](site& on) {
    const buffer<unsigned> strangers{0};
    const expects_77 spy{strangers.data()};
    for (const std::int64_t n : boundary_lengths(on.tile_items<int>(), 6)) {
      // Two rows, with poison between them.
      std::vector<int> padded(2 * n + 3, 77);
      std::fill_n(padded.begin() + n, 3, poison<int>());
      const buffer<int> items(padded);
      upsweep::inclusive_scan(on.where(), items.data(), items.data(), n, spy);
      upsweep::exclusive_scan(on.where(), items.data(), items.data(), upsweep::rows{2, n, n + 3},
                              spy, upsweep::transform(spy), upsweep::init(77), upsweep::reverse);
      on.wait();
      ASSERT_TRUE(same_bits(items.read(), padded));
      ASSERT_EQ(strangers.read()[0], 0U) << "at length " << n;
    }
  });
}

TEST_F(Operators, SeeOnlyRealOperandsInColumnsAndSegments) {
  on_every_site([](site& on) {
    const buffer<unsigned> strangers{0};
    const expects_77 spy{strangers.data()};
    const int tile = static_cast<int>(on.tile_items<int>());
    for (const int width : {3, 70}) {
      // Poison fills the padding.
      const upsweep::columns shape{2 * tile / width + 1, width, width + 2};
      std::vector<int> padded = poisoned<int>(shape.height * shape.pitch);
      for (int y = 0; y < shape.height; ++y) std::fill_n(&padded[y * shape.pitch], width, 77);
      const buffer<int> items(padded);
      upsweep::inclusive_scan(on.where(), items.data(), items.data(), shape, spy);
      on.wait();
      ASSERT_TRUE(same_bits(items.read(), padded));
    }
    std::vector<int> flanked = poisoned<int>(2 * tile + 9);
    std::fill(flanked.begin() + 5, flanked.end() - 8, 77);
    const buffer<int> items(flanked);
    const buffer<int> offsets{5, 5, 6, tile, tile, 2 * tile + 1};
    upsweep::inclusive_scan(on.where(), items.data(), items.data(),
                            upsweep::by_offsets(flanked.size(), offsets.data(), 5), spy);
    on.wait();
    ASSERT_TRUE(same_bits(items.read(), flanked));
    ASSERT_EQ(strangers.read()[0], 0U);
  });
}

}  // namespace
}  // namespace test
