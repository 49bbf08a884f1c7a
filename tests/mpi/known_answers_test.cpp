// Small inputs whose right answers are written out, cut evenly among the ranks.

#include <cmath>

#ifdef __CUDACC__
#include <cuda_bf16.h>
#endif

#include "support/items.hpp"
#include "world.hpp"

namespace test {
namespace {

using KnownAnswers = OnBackend;

/// Returns the results of all ranks. Each reads its `Stored` items as `In`.
template <bool Exclusive, class Out, class In, class Stored, class... Options>
std::vector<Out> scanned(const std::vector<Stored>& items, Options... options) {
  std::vector<std::int64_t> starts;
  for (int rank = 0; rank <= rank_count(); ++rank) {
    starts.push_back(items.size() * rank / rank_count());
  }
  world on;
  const buffer<Stored> in(items);
  const buffer<Out> out(poisoned<Out>(items.size()));
  const std::int64_t first = starts[own_rank()];
  const std::int64_t n = starts[own_rank() + 1] - first;
  const In* const own = reinterpret_cast<const In*>(in.data()) + first;
  if constexpr (Exclusive) {
    upsweep::exclusive_scan(on.all, own, out.data() + first, n, options...);
  } else {
    upsweep::inclusive_scan(on.all, own, out.data() + first, n, options...);
  }
  return gather_pieces(out.data(), poisoned<Out>(items.size()), starts);
}

TEST_F(KnownAnswers, NarrowInputsAndBooleansWiden) {
  using std::uint8_t;
  EXPECT_TRUE(same_bits(scanned<false, std::uint64_t, uint8_t>(std::vector<uint8_t>{200, 100, 250}),
                        {200, 300, 550}));
  EXPECT_TRUE(same_bits(scanned<false, int, bool>(std::vector<uint8_t>{1, 1, 0, 1}), {1, 2, 2, 3}));
}

TEST_F(KnownAnswers, InitIsWidenedAndAddedOnce) {
  using std::int64_t;
  const std::vector<int64_t> large{5000000000, 7, 1};
  EXPECT_TRUE(same_bits(scanned<true, int64_t, int64_t>(large, upsweep::init(0)),
                        {0, 5000000000, 5000000007}));
  EXPECT_TRUE(same_bits(
      scanned<true, int64_t, int64_t>(std::vector<int64_t>{2, 5, 1, 4, 0}, upsweep::init(50)),
      {50, 52, 57, 58, 62}));
}

TEST_F(KnownAnswers, MaximumHasNoFiniteIdentityAndPropagatesNaN) {
  const auto maxima_before = [](const std::vector<float>& items) {
    return scanned<true, float, float>(items, upsweep::maximum{});
  };
  EXPECT_TRUE(same_bits(maxima_before({-9, -4, -6, 0}), {-INFINITY, -9, -4, -4}));
  EXPECT_TRUE(same_bits(maxima_before({-INFINITY, 2}), {-INFINITY, -INFINITY}));
  const std::vector<float> maxima = maxima_before({2, NAN, 7, 1, 0});
  EXPECT_EQ(maxima[1], 2);
  EXPECT_TRUE(std::isnan(maxima[2]) && std::isnan(maxima[3]) && std::isnan(maxima[4]));
}

TEST_F(KnownAnswers, ReverseDoesNotSubtract) {
  EXPECT_TRUE(same_bits(
      scanned<false, float, float>(std::vector<float>{1e9, 3, 2}, upsweep::reverse), {1e9, 5, 2}));
}

struct expects_77 {
  TEST_CALLABLE int operator()(int earlier, int later) const {
    if (earlier != 77 || later != 77) count_up(strangers);
    return 77;
  }

  unsigned* strangers;
};

/// With few items, some ranks have none.
TEST_F(KnownAnswers, TheOperatorSeesOnlyRealOperands) {
  const buffer<unsigned> strangers{0};
  for (const int n : {1, 2, 33, 40001}) {
    const std::vector<int> items(n, 77);
    EXPECT_TRUE(same_bits(scanned<false, int, int>(items, expects_77{strangers.data()}), items));
  }
  EXPECT_EQ(strangers.read()[0], 0U);
}

TEST_F(KnownAnswers, NoItemsNeedNoPointers) {
  world on;
  const buffer<int> total{-1};
  int* const null = nullptr;
  upsweep::exclusive_scan(on.all, null, null, 0, upsweep::totals(total.data()));
  EXPECT_EQ(total.read()[0], 0);
}

#ifdef __CUDACC__

TEST_F(KnownAnswers, HalvesAccumulateInFloat) {
  using half = __nv_bfloat16;
  const auto halves = [](const std::vector<float>& values) {
    return std::vector<half>(values.begin(), values.end());
  };
  EXPECT_TRUE(same_bits(scanned<false, half, half>(halves({256, 1, 1, 1, 1})),
                        halves({256, 256, 258, 260, 260})));
}

#endif

}  // namespace
}  // namespace test
