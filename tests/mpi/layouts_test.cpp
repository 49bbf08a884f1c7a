// Each layout, verb and option over random splits, against the serial reference.

#include "spread_layouts.hpp"
#include "support/listed_problem.hpp"

namespace test {
namespace {

template <unsigned Features, class In, class Op, class Out>
class spread_recipe {
 public:
  template <class Spread>
  static void check(world& on, const Spread& spread, random_bits& bits) {
    const problem_type problem(spread, bits);
    const std::vector<Out> before = copy_of(problem.out(), spread.out_items);
    std::apply([&](auto... chosen) { call(on, problem, spread, spread.layout(), chosen...); },
               options(problem));
    gather_pieces(problem.out(), before, spread.out_starts);
    problem.expect_solved();
  }

 private:
  using problem_type = listed_problem<Features, In, Op, Out>;

  static constexpr bool has(unsigned features) { return (Features & features) != 0; }

  static auto options(const problem_type& problem) {
    return std::tuple_cat(
        only_if<has(with_totals)>([&] { return upsweep::totals(problem.totals()); }),
        only_if<has(with_init)>([&] { return upsweep::init(problem.first_init()); }),
        only_if<!has(recurs | recurs_by_number)>([] { return Op{}; }),
        only_if<has(with_inits)>([&] { return upsweep::init_from(problem.inits()); }),
        only_if<has(reversed)>([] { return upsweep::reverse; }));
  }

  template <class... Rest>
  static void call(world& on, const problem_type& problem, const spread_lines& spread,
                   Rest... rest) {
    const In* const in = problem.in() + spread.in_start();
    [[maybe_unused]] Out* const out = problem.out() + spread.out_start();
    if constexpr (has(recurs)) {
      upsweep::linear_recurrence(on.all, problem.factors() + spread.in_start(), in, out, rest...);
    } else if constexpr (has(recurs_by_number)) {
      upsweep::linear_recurrence(on.all, one_factor<In>, in, out, rest...);
    } else if constexpr (has(reduces)) {
      upsweep::reduce(on.all, in, problem.totals(), rest...);
    } else if constexpr (has(exclusive)) {
      upsweep::exclusive_scan(on.all, in, out, rest...);
    } else {
      upsweep::inclusive_scan(on.all, in, out, rest...);
    }
  }
};

template <class Spread, unsigned Features, class In, class Op = upsweep::plus, class Out = In>
void check_splits() {
  for_random_spreads<Spread, Out>(Features,
                                  spread_recipe<Features, In, Op, Out>::template check<Spread>);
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

TEST_F(Layouts, Offsets) { check_splits<spread_offsets, with_totals, affine, compose>(); }

TEST_F(Layouts, Flags) { check_splits<spread_flags, 0, affine, compose>(); }

TEST_F(Layouts, PackedFlags) {
  check_splits<spread_bits, exclusive | reversed | with_init, affine, compose>();
}

TEST_F(Layouts, Keys) { check_splits<spread_keys, exclusive, int>(); }

TEST_F(Layouts, Recurrence) {
  check_splits<spread_line, recurs | with_init | with_totals, unsigned>();
}

#ifdef TEST_EVERY_COMBINATION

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

TEST_F(Layouts, LargestType) {
  check_splits<spread_line, exclusive | with_totals, fields<std::uint64_t, 128>>();
}

#endif

}  // namespace
}  // namespace test
