#include "member_recipe.hpp"

namespace test {
namespace {

using Warp = OnBackend;

template <unsigned Features, int Lanes, class T, int Count = 1, class Op = upsweep::plus>
void check() {
  random_bits bits(Features);
  for (const int threads : all_or_brief({1, 8, 25, 32, 41, 127}, {41})) {
    member_recipe<Features, in_warps<Lanes>, T, Count, Op>::check(threads, bits);
  }
}

TEST_F(Warp, Plain) {
  check<0, 32, int>();
  check<exclusive, 32, int>();
  check<reduces, 32, float>();
  check<exclusive | reversed, 32, unsigned, 3>();
}

TEST_F(Warp, GroupsOfEverySize) {
  check<every_option, 1, affine, 3, compose>();
  check<every_option | reversed | exclusive, 2, int>();
  check<every_option | reversed, 4, float, 2>();
  check<every_option | exclusive | with_identity, 8, affine, 1, compose>();
  check<every_option | reversed | with_identity, 16, affine, 1, compose>();
  check<every_option | exclusive, 32, double, 5>();
}

TEST_F(Warp, WithoutAnIdentity) {
  check<reduces | with_valid | with_heads | reversed, 8, affine, 2, compose>();
  check<with_totals | with_valid, 32, affine, 1, compose>();
}

TEST_F(Warp, OddTypes) {
  check<with_totals, 32, fields<std::uint8_t, 3>>();
  check<exclusive, 8, fields<float, 3>>();
  check<reversed, 32, fields<std::uint32_t, 33>>();
  check<0, 32, fields<std::uint64_t, 128>>();
}

/// Odd groups scan a number of times that differs from group to group, while even ones reduce.
struct diverging_groups {
  using shared = char;

  UPSWEEP_DEVICE void operator()(shared& /*unused*/) const {
    const upsweep::warp<4> group;
    const int number = thread_rank() / 4;
    unsigned item = items[thread_rank()];
    if (number % 2 == 0) {
      item = group.reduce(item);
    } else {
      for (int round = 0; round < number; ++round) item = group.inclusive_scan(item);
    }
    items[thread_rank()] = item;
  }

  unsigned* items;
};

TEST_F(Warp, GroupsMayDiverge) {
  random_bits bits(1);
  std::vector<unsigned> expected = random_items<unsigned>(64, bits);
  const buffer<unsigned> items(expected);
  for (int number = 0; number < 16; ++number) {
    std::vector<unsigned> group(&expected[4 * number], &expected[4 * number] + 4);
    for (int round = 0; round < (number % 2 == 0 ? 1 : number); ++round) group = serial_sums(group);
    for (int i = 0; i < 4; ++i) expected[4 * number + i] = group[number % 2 == 0 ? 3 : i];
  }
  launch_and_wait(1, 64, diverging_groups{items.data()});
  EXPECT_TRUE(same_bits(items.read(), expected));
}

}  // namespace
}  // namespace test
