// A block's scans of zips, of segments that lines share, and of matrices and complex numbers.

#include "range_recipe.hpp"
#include "support/shared_segments.hpp"
#include "support/state_problems.hpp"
#include "support/zip_problem.hpp"

namespace test {
namespace {

using BlockArrays = OnBackend;

/// Calls `run(threads, listed, bits)` for blocks of a few sizes and layouts of up to three rounds.
template <class Lines, class Run>
void for_random_ranges(Run run) {
  random_bits bits(1);
  for (const int threads : all_or_brief({1, 25, 64, 100, 1024}, {100})) {
    for (int draw = 0; draw < (threads == 1024 || is_brief() ? 2 : 8); ++draw) {
      SCOPED_TRACE(std::to_string(threads) + " threads, draw " + std::to_string(draw));
      run(threads, Lines(below(std::min(75 * threads, 30000), bits), bits), bits);
      if (::testing::Test::HasFailure()) return;
    }
  }
}

template <unsigned Features, class Form, class Layout, class... Arrays>
struct zip_kernel {
  using shared = upsweep::block_scratch<word_map>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    call(scratch, upsweep::detail::indices_below<sizeof...(Arrays)>{});
  }

  template <int... I>
  UPSWEEP_DEVICE void call(shared& scratch, upsweep::detail::index_list<I...> /*indices*/) const {
    const zip_scan<Features, upsweep::block<word_map>, Layout> scan{
        upsweep::block{scratch},
        rest.layout,
        {rest.inits[0], rest.inits[1]},
        {rest.totals[0], rest.totals[1]}};
    Form::call(scan, 0, upsweep::detail::entry<I>(arrays)...);
  }

  zip_scan<Features, int, Layout> rest;
  upsweep::detail::list<Arrays...> arrays;
};

template <unsigned Features, class Form, class Lines>
void check_zips() {
  for_random_ranges<Lines>([](int threads, const Lines& listed, random_bits& bits) {
    const zip_problem<Features, Form> problem(listed, bits);
    problem.with_arrays(0, 0, [&](auto... arrays) {
      using kernel = zip_kernel<Features, Form, decltype(listed.layout()), decltype(arrays)...>;
      launch_and_wait(1, threads, kernel{problem.scan_on(0, listed.layout()), {{arrays}...}});
    });
    problem.expect_solved();
  });
}

TEST_F(BlockArrays, Zips) {
  check_zips<reversed | with_inits | with_totals, plain_members, lines_by_offsets<int>>();
  check_zips<exclusive, mixed_sizes, matrix_lines<upsweep::rows>>();
}

template <unsigned Features, class Lines>
void check_maps() {
  for_random_ranges<Lines>([](int threads, const Lines& listed, random_bits& bits) {
    range_recipe<Features, Lines, affine, compose>::check(threads, listed, bits);
  });
}

TEST_F(BlockArrays, SharedSegments) {
  check_maps<exclusive | reversed | with_inits | with_totals, columns_by<marks::offsets>>();
  check_maps<reduces, rows_by<marks::offsets>>();
  check_maps<reversed, axis_by<marks::flags>>();
  check_maps<with_init, columns_by<marks::keys>>();
}

template <class Factor, class State, class Layout>
struct recurrence_kernel {
  struct both {
    Factor a;
    State h;
  };
  using shared = upsweep::block_scratch<both>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    upsweep::linear_recurrence(upsweep::block{scratch}, a, b, h, layout);
  }

  const Factor* a;
  const State* b;
  State* h;
  Layout layout;
};

template <class Loop, class Lines>
void check_recurrence() {
  for_random_ranges<Lines>([](int threads, const Lines& listed, random_bits& bits) {
    const state_problem<recurs, Loop> problem(listed, bits);
    using kernel =
        recurrence_kernel<typename Loop::factor, typename Loop::state, decltype(listed.layout())>;
    launch_and_wait(1, threads,
                    kernel{problem.factors(), problem.in(), problem.out(), listed.layout()});
    problem.expect_solved();
  });
}

TEST_F(BlockArrays, MatricesActOnAVector) { check_recurrence<matrix_loop, counted_line>(); }

TEST_F(BlockArrays, ComplexRecurrencesStayInRange) {
  check_recurrence<complex_loop<float, true>, lines_by_flags<std::uint8_t>>();
  check_recurrence<complex_loop<double, true>, counted_line>();
}

}  // namespace
}  // namespace test
