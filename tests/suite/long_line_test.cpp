// Four billion items, which is too many for the stand-in or a sanitizer.

#include "support/backend.hpp"
#include "support/buffer.hpp"
#include "support/items.hpp"

namespace test {
namespace {

using LongLine = OnBackend;

/// Differences of the hash, so that their running sum is the hash itself.
struct hash_step {
  TEST_CALLABLE std::uint32_t operator()(std::int64_t i) const {
    return hash_of_index{}(i + 1) - hash_of_index{}(i);
  }
};

struct expects_hash {
  std::int64_t n;
  unsigned* wrong_and_last;

  TEST_CALLABLE void operator()(std::int64_t i, std::uint32_t value) const {
    if (value != hash_of_index{}(i + 1)) count_up(wrong_and_last);
    if (i == n - 1) count_up(wrong_and_last + 1);
  }
};

TEST_F(LongLine, IndicesPass32Bits) {
  site on;
  const std::int64_t n = (std::int64_t{1} << 32) + 3;
  const buffer<unsigned> wrong_and_last{0, 0};
  upsweep::inclusive_scan(on.where(), upsweep::from_index(hash_step{}),
                          upsweep::to_index(expects_hash{n, wrong_and_last.data()}), n,
                          upsweep::accumulate_as<std::uint32_t>);
  on.wait();
  EXPECT_EQ(wrong_and_last.read(), (std::vector<unsigned>{0, 1}));
}

}  // namespace
}  // namespace test
