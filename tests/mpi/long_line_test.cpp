// Pieces of four billion items, which only a GPU scans in a moment.

#include "support/items.hpp"
#include "world.hpp"

namespace test {
namespace {

using LongLine = OnBackend;

/// Its items are differences of a hash, so that their running sum is the hash itself.
struct piece_of_hashes {
  static constexpr std::int64_t n = (std::int64_t{1} << 32) + 3;

  TEST_CALLABLE std::uint32_t operator()(std::int64_t i) const {
    return hash_of_index{}(first + i + 1) - hash_of_index{}(first + i);
  }

  TEST_CALLABLE void operator()(std::int64_t i, std::uint32_t sum) const {
    if (sum != hash_of_index{}(first + i + 1)) count_up(wrong_and_last);
    if (i == n - 1) count_up(wrong_and_last + 1);
  }

  std::int64_t first;
  unsigned* wrong_and_last;
};

TEST_F(LongLine, PiecesPass32Bits) {
  world on;
  const buffer<unsigned> wrong_and_last{0, 0};
  const piece_of_hashes piece{own_rank() * piece_of_hashes::n, wrong_and_last.data()};
  upsweep::inclusive_scan(on.all, upsweep::from_index(piece), upsweep::to_index(piece),
                          piece_of_hashes::n, upsweep::accumulate_as<std::uint32_t>);
  EXPECT_TRUE(same_bits(wrong_and_last.read(), {0, 1}));
}

}  // namespace
}  // namespace test
