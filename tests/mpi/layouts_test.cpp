// Each layout, verb and option over random splits, against the serial reference.

#include "spread_layouts.hpp"
#include "support/listed_problem.hpp"
#include "support/range_problem.hpp"
#include "support/state_problems.hpp"
#include "support/zip_problem.hpp"

namespace test {
namespace {

template <class Spread, class Problem>
void solve_split(world& on, const Spread& spread, random_bits& bits) {
  const Problem problem(spread, bits);
  const auto before = copy_of(problem.out(), spread.out_items);
  problem.submit(on.all, spread.layout(), spread.in_start(), spread.out_start());
  gather_pieces(problem.out(), before, spread.out_starts);
  problem.expect_solved();
}

template <class Spread, unsigned Features, class In, class Op, class Out = In>
void check_split(world& on, const Spread& spread, random_bits& bits) {
  solve_split<Spread, listed_problem<Features, In, Op, Out>>(on, spread, bits);
}

template <class Spread, unsigned Features, class T = float>
void follow_the_loop_over_splits() {
  for_random_spreads<Spread, T>(Features, solve_split<Spread, range_problem<Features, T>>);
}

template <class Spread, unsigned Features, class In, class Op = upsweep::plus, class Out = In>
void check_splits() {
  for_random_spreads<Spread, Out>(Features, check_split<Spread, Features, In, Op, Out>);
}

template <class Spread, unsigned Features, class Form>
void check_zips() {
  for_random_spreads<Spread, word_map>(
      Features, [](world& on, const Spread& spread, random_bits& bits) {
        const zip_problem<Features, Form> problem(spread, bits);
        const auto scan_and_gather = [&](const auto&... out) {
          const auto before = std::tuple(out.read()...);
          problem.submit(on.all, spread.layout(), spread.in_start(), spread.out_start());
          std::apply(
              [&](const auto&... old) { (gather_pieces(out.data(), old, spread.out_starts), ...); },
              before);
        };
        std::apply(scan_and_gather, problem.outputs());
        problem.expect_solved();
      });
}

using Layouts = OnBackend;

TEST_F(Layouts, OneLine) {
  check_splits<spread_line, 0, affine, compose>();
  check_splits<spread_line, exclusive | with_totals, int>();
}

TEST_F(Layouts, UpTo) {
  check_splits<numbered<line_up_to>, exclusive | reversed | with_init, affine, compose>();
}

TEST_F(Layouts, Rows) {
  check_splits<spread_rows, reversed | with_inits | with_totals, affine, compose>();
}

TEST_F(Layouts, Columns) { check_splits<spread_columns, reduces, affine, compose>(); }

TEST_F(Layouts, MoreThan65535Lines) {
  random_bits bits(1);
  common_shape shape(bits);
  shape.outer = 1;
  shape.inner = is_brief() ? 700 : 70000;
  world on;
  check_split<spread_rows, reversed | with_inits | with_totals, affine, compose>(
      on, spread_rows(shape, 2 * shape.inner, bits), bits);
  check_split<spread_columns, reduces, affine, compose>(
      on, spread_columns(shape, 2 * shape.inner, bits), bits);
}

TEST_F(Layouts, Offsets) { check_splits<spread_offsets, with_totals, affine, compose>(); }

TEST_F(Layouts, Flags) { check_splits<spread_flags, 0, affine, compose>(); }

TEST_F(Layouts, PackedFlags) {
  check_splits<spread_bits, exclusive | reversed | with_init, affine, compose>();
}

TEST_F(Layouts, Keys) { check_splits<spread_keys, exclusive, int>(); }

TEST_F(Layouts, Recurrence) {
  check_splits<spread_line, recurs | with_init | with_totals, unsigned>();
}

TEST_F(Layouts, RealsStayInRange) {
  follow_the_loop_over_splits<spread_line, with_totals>();
  follow_the_loop_over_splits<spread_columns, recurs | reversed | with_inits | with_totals>();
}

TEST_F(Layouts, Zips) { check_zips<spread_offsets, exclusive | with_totals, mixed_sizes>(); }

#ifdef TEST_EVERY_COMBINATION

TEST_F(Layouts, ZipsOverOtherLayouts) {
  check_zips<spread_rows, reversed | with_inits | with_totals, plain_members>();
  check_zips<spread_keys, reversed, mixed_sizes>();
}

TEST_F(Layouts, MatricesAndComplexNumbers) {
  for_random_spreads<spread_flags, vector2>(1, solve_split<spread_flags, matrix_problem<0>>);
  for_random_spreads<spread_columns, double>(
      2, solve_split<spread_columns, complex_problem<recurs | with_inits | with_totals, float>>);
}

TEST_F(Layouts, RealsStayInRangeOverSegments) {
  follow_the_loop_over_splits<spread_offsets, exclusive | reversed | with_totals, double>();
  follow_the_loop_over_splits<spread_offsets, recurs | with_totals>();
  follow_the_loop_over_splits<spread_flags, recurs, double>();
}

TEST_F(Layouts, FloatSums) {
  check_splits<spread_line, exclusive | reversed | with_totals, float>();
  check_splits<spread_line, reduces | with_init, float>();
  check_splits<spread_rows, exclusive | with_inits | with_totals, float, upsweep::plus, double>();
  check_splits<numbered<axis_lines>, exclusive | reversed | with_totals, float>();
  check_splits<spread_offsets, exclusive | reversed | with_totals, float>();
  check_splits<spread_bits, exclusive, float>();
  check_splits<spread_keys, reversed | with_init, float>();
}

TEST_F(Layouts, BuiltInOperators) {
  check_splits<spread_offsets, exclusive | with_totals, std::int8_t, upsweep::minimum, long>();
  check_splits<spread_offsets, exclusive | reversed | with_totals, float, upsweep::maximum>();
  check_splits<spread_rows, exclusive | with_totals, float, upsweep::minimum>();
  check_splits<spread_offsets, reduces, unsigned, upsweep::bit_and>();
  check_splits<numbered<axis_lines>, exclusive | with_inits | with_totals, int>();
}

TEST_F(Layouts, OtherOperatorsOverSegments) {
  check_splits<spread_offsets, exclusive | reversed | with_inits | with_totals, affine, compose>();
  check_splits<spread_flags, reversed, affine, compose>();
  check_splits<spread_keys, reversed, affine, compose>();
}

TEST_F(Layouts, RecurrencesOverManyLines) {
  check_splits<spread_columns, recurs_by_number | reversed | with_totals, float>();
  check_splits<spread_offsets, recurs | with_totals, unsigned>();
  check_splits<spread_flags, recurs | reversed | with_init, unsigned>();
}

TEST_F(Layouts, OddTypes) {
  check_splits<spread_line, 0, fields<std::uint8_t, 3>>();
  check_splits<spread_line, 0, fields<float, 3>>();
  check_splits<spread_line, 0, fields<std::uint32_t, 33>>();
}

TEST_F(Layouts, LargestType) {
  check_splits<spread_line, exclusive | with_totals, fields<std::uint64_t, 128>>();
}

#endif

}  // namespace
}  // namespace test
