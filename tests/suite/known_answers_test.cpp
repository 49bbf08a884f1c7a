// Small inputs whose right answers are written out. Each is a mistake that scans are prone to.

#include <cmath>

#include "support/recipe.hpp"

namespace test {
namespace {

using KnownAnswers = OnBackend;
using std::vector;
constexpr float infinity = std::numeric_limits<float>::infinity();

template <class Out, class In, class... Arguments>
vector<Out> inclusive_of(const vector<In>& items, Arguments... arguments) {
  site on;
  const buffer<In> in(items);
  const buffer<Out> out(poisoned<Out>(items.size()));
  upsweep::inclusive_scan(on.where(), in.data(), out.data(), items.size(), arguments...);
  on.wait();
  return out.read();
}

template <class T, class... Arguments>
vector<T> exclusive_in_place(const vector<T>& items, Arguments... arguments) {
  site on;
  const buffer<T> both(items);
  upsweep::exclusive_scan(on.where(), both.data(), both.data(), items.size(), arguments...);
  on.wait();
  return both.read();
}

TEST_F(KnownAnswers, NarrowInputAccumulatesInTheOutputsType) {
  EXPECT_EQ(inclusive_of<std::uint64_t>(vector<std::uint8_t>{200, 100, 250}),
            (vector<std::uint64_t>{200, 300, 550}));
}

TEST_F(KnownAnswers, NarrowInitDoesNotNarrowTheSum) {
  EXPECT_EQ(exclusive_in_place<std::int64_t>({5000000000, 7, 1}, upsweep::init(0)),
            (vector<std::int64_t>{0, 5000000000, 5000000007}));
}

TEST_F(KnownAnswers, BooleansCount) {
  site on;
  const buffer<std::uint8_t> truths{1, 1, 0, 1};
  const buffer<int> out(poisoned<int>(4));
  upsweep::inclusive_scan(on.where(), reinterpret_cast<const bool*>(truths.data()), out.data(), 4);
  on.wait();
  EXPECT_EQ(out.read(), (vector{1, 2, 2, 3}));
}

TEST_F(KnownAnswers, InitIsAddedOnce) {
  EXPECT_EQ(inclusive_of<int>(vector{2, 5, 1, 4}, upsweep::init(50)), (vector{52, 57, 58, 62}));
}

TEST_F(KnownAnswers, MaximumHasNoFiniteIdentity) {
  const upsweep::maximum op;
  EXPECT_EQ(inclusive_of<float>(vector<float>{-9, -4, -6}, op), (vector<float>{-9, -4, -4}));
  EXPECT_EQ(exclusive_in_place<float>({-infinity, 2}, op), (vector{-infinity, -infinity}));
}

TEST_F(KnownAnswers, MaximumPropagatesNaN) {
  vector<float> items(40000, 7);
  items[0] = 2;
  items[1] = NAN;
  const vector<float> out = inclusive_of<float>(items, upsweep::maximum{});
  EXPECT_EQ(out[0], 2);
  EXPECT_TRUE(std::all_of(out.begin() + 1, out.end(), [](float x) { return std::isnan(x); }));
}

TEST_F(KnownAnswers, AffineMapsComposeInScanOrder) {
  const vector<affine> maps{{2, 1}, {3, 4}, {5, 2}};
  EXPECT_TRUE(same_bits(inclusive_of<affine>(maps, compose{}), {{2, 1}, {6, 7}, {30, 37}}));
  EXPECT_TRUE(same_bits(inclusive_of<affine>(maps, upsweep::reverse, compose{}),
                        {{30, 21}, {15, 10}, {5, 2}}));
}

TEST_F(KnownAnswers, ExclusiveInPlace) {
  EXPECT_EQ(exclusive_in_place<int>({6, 2, 7, 1}), (vector{0, 6, 8, 15}));
}

TEST_F(KnownAnswers, ReverseDoesNotSubtract) {
  EXPECT_EQ(inclusive_of<float>(vector<float>{1e9, 3, 2}, upsweep::reverse),
            (vector<float>{1e9, 5, 2}));
}

TEST_F(KnownAnswers, NegativeZeroSurvives) {
  const vector<float> zeros(40000, -0.0F);
  EXPECT_TRUE(same_bits(inclusive_of<float>(zeros, upsweep::reverse), zeros));
}

TEST_F(KnownAnswers, TotalIncludesInit) {
  const buffer<int> total{-1};
  EXPECT_EQ(exclusive_in_place<int>({4, 1, 7}, upsweep::init(20), upsweep::totals(total.data())),
            (vector{20, 24, 25}));
  EXPECT_EQ(total.read()[0], 32);
}

TEST_F(KnownAnswers, WideTotalWidensTheAccumulator) {
  const buffer<std::uint64_t> total{0};
  EXPECT_EQ(exclusive_in_place<unsigned>({4000000000, 4000000000}, upsweep::totals(total.data())),
            (vector<unsigned>{0, 4000000000}));
  EXPECT_EQ(total.read()[0], 8000000000U);
}

TEST_F(KnownAnswers, TotalMayFollowTheOffsets) {
  site on;
  const buffer<int> sizes{3, 0, 2};
  const buffer<int> offsets(poisoned<int>(4));
  upsweep::exclusive_scan(on.where(), sizes.data(), offsets.data(), 3,
                          upsweep::totals(offsets.data() + 3));
  on.wait();
  EXPECT_EQ(offsets.read(), (vector{0, 3, 3, 5}));
}

TEST_F(KnownAnswers, NoItemsNeedNoPointers) {
  site on;
  int* const null = nullptr;
  const buffer<int> total{-1};
  upsweep::exclusive_scan(on.where(), null, null, 0, upsweep::totals(total.data()));
  on.wait();
  EXPECT_EQ(total.read()[0], 0);
}

}  // namespace
}  // namespace test
