// The divisions by which a kernel finds its tile and its rows.

#include <random>

#include <upsweep/gpu/columns/tile.cuh>

#include "support/buffer.hpp"
#include "support/kernels.hpp"

namespace test {
namespace {

using Divisor = OnBackend;
using upsweep::detail::most_tile_bytes;

/// An estimate fails first on either side of a multiple.
struct count_wrong_quotients {
  using shared = char;

  UPSWEEP_DEVICE void operator()(shared& /*unused*/) const {
    int count = 0;
    for (int divisor = thread_rank() + 1; divisor <= most_tile_bytes; divisor += block_size()) {
      for (int whole = 1; whole * divisor <= 2 * most_tile_bytes; ++whole) {
        if (upsweep::detail::quotient(whole * divisor, divisor) != whole) ++count;
        if (upsweep::detail::quotient(whole * divisor - 1, divisor) != whole - 1) ++count;
      }
    }
    wrong[thread_rank()] = count;
  }

  int* wrong;
};

TEST_F(Divisor, IsExactWithinATile) {
  const buffer<int> wrong(poisoned<int>(64));
  launch_and_wait(1, 64, count_wrong_quotients{wrong.data()});
  EXPECT_EQ(wrong.read(), std::vector<int>(64, 0));
}

TEST_F(Divisor, IsExactForEveryTileNumber) {
  constexpr unsigned highest = (1U << 31) - 1;
  std::mt19937 bits(1);
  for (int trial = 0; trial < 100000; ++trial) {
    const unsigned divisor = std::max(static_cast<unsigned>(bits()) >> (trial % 31 + 1), 1U);
    const upsweep::detail::fixed_divisor prepared(divisor);
    const unsigned multiple = highest / divisor * divisor;
    for (const unsigned number : {0U, divisor - 1, divisor, multiple - 1, multiple, highest}) {
      ASSERT_EQ(prepared.quotient(number), number / divisor) << number << " / " << divisor;
      ASSERT_EQ(prepared.remainder(number), number % divisor) << number << " % " << divisor;
    }
  }
}

}  // namespace
}  // namespace test
