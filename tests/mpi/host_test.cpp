// What only host code can do: throw.

#include <atomic>

#include "spread_layouts.hpp"
#include "support/errors.hpp"

namespace test {
namespace {

/// Adds, and throws on the call that `countdown` picks.
struct fragile_plus {
  int operator()(int a, int b) const {
    if (--*countdown == 0) throw std::domain_error("the operator gave up");
    return a + b;
  }

  std::atomic<int>* countdown;
};

/// Has rank 0's operator throw on its first call, then its second, and so on, until the scan ends
/// first. That reaches every phase.
template <class Layout>
void expect_all_to_survive_each_throw(Layout layout, int last_result) {
  for (const int variant : {0, 1}) {
    world on(variant);
    const int items[] = {1, 1, 1, 1, 1, 1};
    int out[] = {0, 0, 0, 0, 0, 0};
    int throws = 0;
    for (bool has_thrown = true; has_thrown; throws += has_thrown ? 1 : 0) {
      std::atomic<int> countdown{own_rank() == 0 ? throws + 1 : 0};
      try {
        upsweep::inclusive_scan(on.all, items, out, layout, fragile_plus{&countdown});
        has_thrown = false;
      } catch (const upsweep::error& thrown) {
        EXPECT_NE(own_rank(), 0);
        EXPECT_STREQ(thrown.what(), "upsweep: on rank 0, the operator gave up");
      } catch (const std::domain_error&) {
        EXPECT_EQ(own_rank(), 0);
      }
    }
    EXPECT_GE(throws, 4);
    EXPECT_EQ(out[5], last_result);
  }
}

TEST(Exceptions, EndTheCallOnEveryRank) {
  expect_all_to_survive_each_throw(upsweep::rows{2, 3}, 3 * (own_rank() + 1));
  const int flags[] = {0, 0, 0, 1, 0, 0};
  expect_all_to_survive_each_throw(upsweep::by_flags(6, flags), 3);
}

TEST(BadOffsets, ThrowOnEveryRankBeforeAnyWrites) {
  world on;
  const int offsets[] = {0, own_rank() == 0 ? 9 : 2};
  const buffer<affine> items{affine(3, 1), affine(3, 1)};
  const buffer<affine> total(poisoned<affine>(1));
  EXPECT_ERROR("on rank 0, offsets[1] is 9",
               upsweep::inclusive_scan(on.all, items.data(), items.data(),
                                       upsweep::by_offsets(2, offsets, 1), compose{},
                                       upsweep::totals(total.data())));
  EXPECT_TRUE(same_bits(items.read(), {affine(3, 1), affine(3, 1)}));
  EXPECT_TRUE(same_bits(total.read(), poisoned<affine>(1)));
}

TEST_F(OnSeveralRanks, DirectionsMustAgree) {
  world on;
  std::atomic<int> never{0};
  int item = 1;
  const auto scan = [&](auto... options) {
    upsweep::inclusive_scan(on.all, &item, &item, upsweep::rows{1, 1}, fragile_plus{&never},
                            options...);
  };
  EXPECT_ERROR("the direction: forward on rank 0, but reverse on rank 1",
               own_rank() == 1 ? scan(upsweep::reverse) : scan());
  EXPECT_EQ(item, 1);
}

}  // namespace
}  // namespace test
