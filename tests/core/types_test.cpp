// The accumulator rule, the conversion of init, and the operators on their own.

#include <cmath>
#include <deque>
#include <vector>

#include <upsweep/cpu.hpp>

#include "support/errors.hpp"

namespace {

using upsweep::accumulator_t;
using upsweep::detail::checked_init;
using upsweep::detail::unwrapped;

struct point {
  int x;
};

static_assert(std::is_same_v<accumulator_t<std::uint8_t, std::uint8_t>, std::uint8_t>);
static_assert(std::is_same_v<accumulator_t<const std::uint8_t, std::uint64_t>, std::uint64_t>);
static_assert(std::is_same_v<accumulator_t<double, float>, double>);
static_assert(std::is_same_v<accumulator_t<bool, int>, int>);
static_assert(std::is_same_v<accumulator_t<__half, __half>, float>);
static_assert(std::is_same_v<accumulator_t<__nv_bfloat16, double>, double>);
static_assert(std::is_same_v<accumulator_t<int, point>, point>);

static_assert(std::is_same_v<unwrapped<std::vector<int>::iterator>, int*>);
static_assert(std::is_same_v<unwrapped<std::vector<int>::const_iterator>, const int*>);
static_assert(!std::is_pointer_v<unwrapped<std::vector<int>::reverse_iterator>>);
static_assert(!std::is_pointer_v<unwrapped<std::deque<int>::iterator>>);

TEST(Init, ConvertsWhenInRange) {
  EXPECT_EQ(checked_init<std::uint8_t>(255), 255);
  EXPECT_EQ(checked_init<std::int8_t>(-128LL), -128);
  EXPECT_EQ(checked_init<std::int64_t>(7U), 7);
  EXPECT_EQ(checked_init<float>(0.1), 0.1F);
  EXPECT_EQ(checked_init<float>(-HUGE_VAL), -INFINITY);
  EXPECT_TRUE(std::isnan(checked_init<float>(std::nan(""))));
}

TEST(Init, ThrowsWhenOutOfRange) {
  EXPECT_ERROR("init is 256", checked_init<std::uint8_t>(256));
  EXPECT_ERROR("init is -1", checked_init<std::uint64_t>(-1));
  EXPECT_ERROR("init is 4294967295", checked_init<int>(~0U));
  EXPECT_ERROR("init is 2", checked_init<bool>(2));
  EXPECT_ERROR("out of range", checked_init<float>(-1e39));
}

TEST(Operators, IntegersWrap) {
  EXPECT_EQ(upsweep::plus{}(INT32_MAX, 1), INT32_MIN);
  EXPECT_EQ(upsweep::multiplies{}(INT64_MIN, std::int64_t{-1}), INT64_MIN);
  EXPECT_EQ(upsweep::multiplies{}(std::uint16_t{65535}, std::uint16_t{65535}), 1);
}

TEST(Operators, Bitwise) {
  EXPECT_EQ(upsweep::bit_and{}(12, 10), 8);
  EXPECT_EQ(upsweep::bit_or{}(12, 10), 14);
  EXPECT_EQ(upsweep::bit_xor{}(12, 10), 6);
}

TEST(Operators, MinimumAndMaximum) {
  EXPECT_EQ(upsweep::minimum{}(3, -2), -2);
  EXPECT_EQ(upsweep::maximum{}(3, -2), 3);
  EXPECT_TRUE(std::isnan(upsweep::minimum{}(NAN, 1.0F)));
  EXPECT_TRUE(std::isnan(upsweep::minimum{}(1.0F, NAN)));
  EXPECT_TRUE(std::isnan(upsweep::maximum{}(NAN, 1.0F)));
  EXPECT_TRUE(std::isnan(upsweep::maximum{}(1.0F, NAN)));
}

TEST(Operators, LogAddExp) {
  const upsweep::log_add_exp op;
  EXPECT_DOUBLE_EQ(op(std::log(2.0), std::log(3.0)), std::log(5.0));
  EXPECT_EQ(op(-INFINITY, -INFINITY), -INFINITY);
  EXPECT_EQ(op(INFINITY, INFINITY), INFINITY);
  EXPECT_EQ(op(-INFINITY, 3.0F), 3.0F);
  EXPECT_TRUE(std::isnan(op(NAN, 1.0F)));
}

}  // namespace
