#include "member_recipe.hpp"

namespace test {
namespace {

using Block = OnBackend;

template <unsigned Features, class T, int Count = 1, class Op = upsweep::plus>
void check() {
  member_recipe<Features, in_blocks<>, T, Count, Op>::check_sizes();
}

TEST_F(Block, Plain) {
  check<0, int>();
  check<exclusive, int>();
  check<reduces, int>();
  check<0, unsigned, 8>();
  check<exclusive | reversed, int, 3>();
}

TEST_F(Block, SegmentedSums) {
  check<with_heads, int>();
  check<with_heads, int, 8>();
  check<every_option | exclusive | reversed, int, 2>();
}

TEST_F(Block, KeepsTheOrderOfOperands) {
  check<every_option, affine, 1, compose>();
  check<every_option | reversed | with_identity, affine, 1, compose>();
  check<every_option | exclusive | with_identity, affine, 3, compose>();
  check<with_init | with_heads | exclusive, affine, 1, compose>();
  check<with_totals | with_valid | with_heads | reversed | with_identity, affine, 3, compose>();
  check<reduces | with_valid | reversed, affine, 2, compose>();
}

TEST_F(Block, Reals) {
  check<every_option, float>();
  check<every_option | exclusive | reversed, double, 3>();
  check<exclusive | with_heads | with_valid | with_totals, float, 1, upsweep::maximum>();
}

TEST_F(Block, SixtyFourItemsAThread) {
  random_bits bits(1);
  member_recipe<every_option, in_blocks<>, std::uint8_t, 64>::check(41, bits);
  member_recipe<every_option | reversed, in_blocks<>, std::int16_t, 33>::check(41, bits);
}

TEST_F(Block, OddTypes) {
  check<every_option | reversed, fields<std::uint8_t, 3>>();
  check<0, fields<float, 3>>();
  check<every_option | exclusive, fields<std::uint32_t, 33>>();
  random_bits bits(1);
  member_recipe<with_totals, in_blocks<>, fields<std::uint64_t, 128>>::check(70, bits);
}

TEST_F(Block, SizeKnownAtCompileTime) {
  random_bits bits(1);
  member_recipe<every_option, in_blocks<1>, affine, 2, compose>::check(1, bits);
  member_recipe<every_option | reversed, in_blocks<25>, float>::check(25, bits);
  member_recipe<every_option | reversed, in_blocks<96>, float, 2>::check(96, bits);
  member_recipe<every_option | reversed, in_blocks<70>, fields<unsigned, 5>>::check(70, bits);
  member_recipe<every_option, in_blocks<256>, int, 8>::check(256, bits);
}

TEST(BlockScratch, StaysSmall) {
  using upsweep::block_scratch;
  EXPECT_LE(sizeof(block_scratch<int>), 512U);
  EXPECT_LE(sizeof(block_scratch<float, 1024>), 512U);
  EXPECT_LE(sizeof(block_scratch<fields<char, 1024>>), 48U << 10);
  EXPECT_TRUE(std::is_trivial_v<block_scratch<affine>>);
}

}  // namespace
}  // namespace test
