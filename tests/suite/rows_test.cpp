#include "support/recipe.hpp"

namespace test {
namespace {

using Rows = OnBackend;
using row_sums = recipe<by_rows, int>;
using row_totals = recipe<by_rows | reduces, int>;
using float_rows = recipe<by_rows | exclusive | with_totals, float>;
using reverse_maps = recipe<by_rows | reversed | with_inits | with_totals, affine, compose>;
using reverse_map_totals = recipe<by_rows | reduces | reversed, affine, compose>;

TEST_F(Rows, InclusiveSum) { check_widths<row_sums>(); }
TEST_F(Rows, ExclusiveFloatSumWithTotals) { check_widths<float_rows>(); }
TEST_F(Rows, ReverseWithAnInitForEachRow) { check_widths<reverse_maps>(); }
TEST_F(Rows, Reduce) { check_widths<row_totals>(); }
TEST_F(Rows, ReverseReduceKeepsOperandOrder) { check_widths<reverse_map_totals>(); }

TEST_F(Rows, ExclusiveWithOneInit) {
  check_widths<recipe<by_rows | exclusive | with_init, affine, compose>>();
}

TEST_F(Rows, ReverseExclusiveFloatSumWithAnInitForEachRow) {
  check_widths<recipe<by_rows | exclusive | reversed | with_inits | with_totals, double>>();
}

TEST_F(Rows, WideningReduceWithAnInitForEachRow) {
  check_widths<
      recipe<by_rows | reduces | with_inits, std::uint8_t, upsweep::plus, std::uint64_t>>();
}

TEST_F(Rows, MoreThan65535) {
  random_bits bits(3);
  site on;
  row_sums::check(on, {70000, 5}, {}, bits);
  row_totals::check(on, {70000, 5}, {}, bits);
}

/// Heads fall inside groups and spans, and some lines cross whole ones.
template <class Recipe>
void check_across_the_tree(std::int64_t height, std::int64_t tiles_wide) {
  random_bits bits(4);
  site on{1};
  const std::int64_t tile = on.tile_items<typename Recipe::accumulator>();
  Recipe::check(on, {height, std::min(tiles_wide, on.most_tiles() * 2) * tile + 77}, {}, bits);
}

TEST_F(Rows, LinesCrossGroups) {
  check_across_the_tree<float_rows>(15, 75);
  check_across_the_tree<reverse_maps>(26, 41);
}

TEST_F(Rows, LinesCrossSpans) {
  check_across_the_tree<float_rows>(2, 1600);
  check_across_the_tree<reverse_map_totals>(2, 1100);
}

}  // namespace
}  // namespace test
