// Conversions around the accumulator that need no `accumulate_as`. Those that do are in
// tests/compile_errors.

#include <numeric>

#include "support/backend.hpp"
#include "support/buffer.hpp"

namespace test {
namespace {

using Narrowing = OnBackend;

template <class Taken, class Stored = Taken>
struct store_as {
  TEST_CALLABLE void operator()(std::int64_t i, Taken value) const {
    out[i] = static_cast<Stored>(value);
  }

  Stored* out;
};

struct store_as_it_comes {
  template <class T>
  TEST_CALLABLE void operator()(std::int64_t i, T value) const {
    out[i] = value;
  }

  int* out;
};

template <class T>
struct index_plus {
  TEST_CALLABLE T operator()(std::int64_t i) const { return static_cast<T>(i) + offset; }

  T offset;
};

TEST_F(Narrowing, ASumWithNoOutputTypeHas32Bits) {
  site on;
  constexpr int n = 1000;
  std::vector<int> counts(n);
  std::iota(counts.begin(), counts.end(), 1);
  const buffer<std::uint8_t> ones(std::vector<std::uint8_t>(n, 1));
  const auto* const trues = reinterpret_cast<const bool*>(ones.data());
  const buffer<int> sums(poisoned<int>(n));
  const buffer<int> counted(poisoned<int>(n));
  const buffer<int> states(poisoned<int>(n));
  const buffer<int> total(poisoned<int>(1));
  const buffer<std::uint8_t> wrapped(poisoned<std::uint8_t>(n));

  upsweep::inclusive_scan(on.where(), ones.data(), upsweep::to_index(store_as<int>{sums.data()}),
                          n);
  upsweep::inclusive_scan(on.where(), trues, upsweep::to_index(store_as_it_comes{counted.data()}),
                          n);
  upsweep::linear_recurrence(on.where(), ones.data(), ones.data(),
                             upsweep::to_index(store_as<int>{states.data()}), n);
  upsweep::inclusive_scan(on.where(), ones.data(), wrapped.data(), n,
                          upsweep::totals(upsweep::to_index(store_as<int>{total.data()})));
  on.wait();
  EXPECT_TRUE(same_bits(sums.read(), counts));
  EXPECT_TRUE(same_bits(counted.read(), counts));
  EXPECT_TRUE(same_bits(states.read(), counts));
  EXPECT_TRUE(same_bits(total.read(), {n}));
  EXPECT_EQ(wrapped.read().back(), n % 256);
}

TEST_F(Narrowing, HarmlessConversionsCompile) {
  site on;
  const buffer<int> ints{3, 1, 4};
  const buffer<std::int64_t> wide_init{(std::int64_t{1} << 32) + 10};
  const buffer<int> wrapped(poisoned<int>(3));
  const buffer<float> rounded(poisoned<float>(3));
  const buffer<std::int64_t> highest(poisoned<std::int64_t>(3));

  // High bits that the output would drop anyway.
  upsweep::inclusive_scan(on.where(),
                          upsweep::from_index(index_plus<std::int64_t>{std::int64_t{1} << 40}),
                          wrapped.data(), 3, upsweep::init_from(wide_init.data()));
  // Digits that the output would round away.
  upsweep::inclusive_scan(on.where(), upsweep::from_index(index_plus<double>{0.5}), rounded.data(),
                          3);
  // A maximum never outgrows its operands.
  upsweep::inclusive_scan(on.where(), ints.data(),
                          upsweep::to_index(store_as<std::int64_t>{highest.data()}), 3,
                          upsweep::maximum{});
  on.wait();
  EXPECT_TRUE(same_bits(wrapped.read(), {10, 11, 13}));
  EXPECT_TRUE(same_bits(rounded.read(), {0.5F, 2, 4.5F}));
  EXPECT_TRUE(same_bits(highest.read(), {3, 3, 4}));
}

}  // namespace
}  // namespace test
