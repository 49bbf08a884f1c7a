// An operator of the caller's own, given an identity, behaves as a built-in one does.

#include "support/kernels.hpp"
#include "support/recipe.hpp"

namespace test {
namespace {

using Identity = OnBackend;

/// A sum of items that are never zero, which poisons its result if it sees the identity.
struct own_sum {
  TEST_CALLABLE int operator()(int a, int b) const { return a == 0 || b == 0 ? -99 : a + b; }
};

/// Eight ones in two rounds of four lanes, with heads at 0 and 6.
template <bool Reverse>
struct two_rounds {
  using shared = char;

  UPSWEEP_DEVICE void operator()(shared& /*unused*/) const {
    const auto add = [](int a, int b) { return a + b; };
    const upsweep::warp<4> lanes;
    int running = 0;
    for (int round = 0; round < 2; ++round) {
      const int i = 4 * (Reverse ? 1 - round : round) + thread_rank();
      const auto scan = [&](auto... direction) {
        return lanes.exclusive_scan(1, add, upsweep::identity(0), upsweep::init(running),
                                    upsweep::total(running), upsweep::head(i == 0 || i == second),
                                    direction...);
      };
      if constexpr (Reverse) {
        out[i] = scan(upsweep::reverse);
      } else {
        out[i] = scan();
      }
    }
  }

  int* out;
  int second;
};

TEST_F(Identity, StartsEachSegmentOfARound) {
  const buffer<int> out(poisoned<int>(8));
  launch_and_wait(1, 4, two_rounds<false>{out.data(), 6});
  EXPECT_TRUE(same_bits(out.read(), {0, 1, 2, 3, 4, 5, 0, 1}));
  launch_and_wait(1, 4, two_rounds<true>{out.data(), 4});
  EXPECT_TRUE(same_bits(out.read(), {3, 2, 1, 0, 3, 2, 1, 0}));
}

struct without_init {
  using shared = upsweep::block_scratch<int>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    const upsweep::block block{scratch};
    const auto zero = upsweep::identity(0);
    members[thread_rank()] = block.exclusive_scan(2, own_sum{}, zero);
    members[3] = block.reduce(2, own_sum{}, zero, upsweep::valid(0));
    upsweep::exclusive_scan(block, items, items, upsweep::by_offsets(5, offsets, 3), zero,
                            own_sum{}, upsweep::totals(totals));
  }

  int* members;
  int* items;
  const int* offsets;
  int* totals;
};

TEST_F(Identity, IsTheFirstExclusiveResultAndTheTotalOfNothing) {
  const buffer<int> members(poisoned<int>(4));
  const buffer<int> items{7, 1, 4, 2, 6};
  const buffer<int> offsets{0, 2, 2, 5};
  const buffer<int> totals(poisoned<int>(3));
  launch_and_wait(1, 3, without_init{members.data(), items.data(), offsets.data(), totals.data()});
  EXPECT_TRUE(same_bits(members.read(), {0, 2, 4, 0}));
  EXPECT_TRUE(same_bits(items.read(), {0, 7, 0, 4, 6}));
  EXPECT_TRUE(same_bits(totals.read(), {8, 0, 12}));
}

}  // namespace
}  // namespace test
