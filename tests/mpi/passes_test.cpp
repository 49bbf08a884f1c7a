// A rank reads each item at most twice and writes it once, which is three passes.

#include "spread_layouts.hpp"

namespace test {
namespace {

/// Stands for an array of ones, and counts the accesses to each item.
struct tally {
  TEST_CALLABLE int operator()(std::int64_t i) const {
    count_up(counts + i);
    return 1;
  }

  template <class T>
  TEST_CALLABLE void operator()(std::int64_t i, T /*result*/) const {
    count_up(counts + i);
  }

  unsigned* counts;
};

template <class T, class Spread>
void expect_three_passes() {
  for_random_spreads<Spread, T>(3, [](world& on, const Spread& spread, random_bits& /*bits*/) {
    const std::vector<unsigned> none(spread.out_items);
    const buffer<unsigned> reads(std::vector<unsigned>(spread.in_items));
    const buffer<unsigned> writes(none);
    upsweep::inclusive_scan(on.all, upsweep::from_index(tally{reads.data() + spread.in_start()}),
                            upsweep::to_index(tally{writes.data() + spread.out_start()}),
                            spread.layout(), upsweep::accumulate_as<T>);

    const std::vector<unsigned> counts = reads.read();
    const unsigned most_reads = rank_count() == 1 ? 1 : 2;
    EXPECT_TRUE(
        std::all_of(counts.begin(), counts.end(), [&](unsigned n) { return n <= most_reads; }));
    std::vector<unsigned> once = none;
    for (const auto& line : spread.lines) {
      for (const item_place& item : line) once[item.out] = 1;
    }
    EXPECT_EQ(gather_pieces(writes.data(), none, spread.out_starts), once);
  });
}

using Passes = OnBackend;

TEST_F(Passes, AreAtMostThree) {
  expect_three_passes<int, spread_rows>();
  expect_three_passes<float, spread_flags>();
}

}  // namespace
}  // namespace test
