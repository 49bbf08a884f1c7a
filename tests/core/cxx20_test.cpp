#include <span>

#include <upsweep/cpu.hpp>

#include "support/errors.hpp"

TEST(Cxx20, ContiguousIteratorsAreCheckedLikePointers) {
  int storage[] = {1, 2, 3, 4};
  const std::span items(storage);
  EXPECT_ERROR("overlaps",
               upsweep::inclusive_scan(upsweep::cpu{}, items.begin(), items.begin() + 1, 3));
  upsweep::inclusive_scan(upsweep::cpu{}, items.rbegin(), items.rbegin(), 4);
  EXPECT_EQ(storage[0], 10);
}
