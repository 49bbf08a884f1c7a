// Products and recurrences of reals stay in range inside a kernel too, on scratch of their own
// type.

#include "member_recipe.hpp"
#include "range_recipe.hpp"
#include "support/range_problem.hpp"

namespace test {
namespace {

using KernelRealRange = OnBackend;

template <unsigned Features, class Lines, class T = float, int Threads = 0>
void follow_the_loop_over_a_range() {
  random_bits bits(Features);
  for (const int threads : all_or_brief({1, 25, 64, 100, 256, 1024}, {25, 256})) {
    if (Threads != 0 && threads != Threads) continue;
    for (int draw = 0; draw < (is_brief() ? 1 : 3); ++draw) {
      SCOPED_TRACE(std::to_string(threads) + " threads");
      const auto draw_lines = [&] {
        return Lines(below(3 * threads * run_items<T, Threads>, bits), bits);
      };
      Lines listed = draw_lines();
      // The stand-in would take minutes to put a large block through thousands of tiny slabs.
      while (listed.lines.size() * threads > 500000) listed = draw_lines();
      const range_problem<Features, T> problem(listed, bits);
      using kernel =
          range_kernel<Features, decltype(listed.layout()), T, upsweep::multiplies, Threads>;
      launch_and_wait(1, threads,
                      kernel{problem.in(), problem.out(), listed.layout(), problem.inits(),
                             problem.totals(), problem.factors()});
      problem.expect_solved();
    }
  }
}

TEST_F(KernelRealRange, ProductsOverRanges) {
  follow_the_loop_over_a_range<with_totals, counted_line, float, 256>();
  follow_the_loop_over_a_range<exclusive | reversed | with_inits | with_totals,
                               lines_by_offsets<int>, double>();
}

TEST_F(KernelRealRange, RecurrencesOverRanges) {
  follow_the_loop_over_a_range<recurs | with_inits | with_totals, axis_lines>();
  follow_the_loop_over_a_range<recurs | reversed, lines_by_flags<std::uint8_t>, double>();
}

/// One warp or block. With `with_inits` it scans one line, and otherwise segments.
template <unsigned Features, class Place, class T, int Count>
void follow_the_loop_in_members(std::initializer_list<int> team_sizes) {
  constexpr bool is_one_line = (Features & with_inits) != 0;
  constexpr unsigned options =
      with_valid | (is_one_line ? (Features & ~with_inits) | with_init : Features | with_heads);
  random_bits bits(Features);
  for (const int threads : team_sizes) {
    for (int draw = 0; draw < (is_brief() ? 1 : 8); ++draw) {
      SCOPED_TRACE(std::to_string(threads) + " threads");
      const int all = threads * Count;
      const int valid = all - (draw % 2 == 0 ? 0 : static_cast<int>(below(all, bits)));
      const std::vector<std::int64_t> edges =
          is_one_line ? std::vector<std::int64_t>{0, valid} : random_edges(valid, bits);
      listed_lines listed{all};
      std::vector<std::uint64_t> heads(threads);
      for (std::size_t i = 1; i < edges.size(); ++i) {
        listed.add(edges[i - 1], edges[i]);
        heads[edges[i - 1] / Count] |= std::uint64_t{1} << edges[i - 1] % Count;
      }

      const range_problem<Features, T> problem(listed, bits);
      const buffer<T> totals(poisoned<T>(threads));
      const buffer<std::uint64_t> masks(heads);
      const buffer<int> counts(std::vector<int>(threads, valid));
      T init = 0;
      copy_bytes(&init, problem.inits(), sizeof init);
      if (problem.out() != problem.in()) copy_bytes(problem.out(), problem.in(), all * sizeof(T));
      launch_and_wait(1, threads,
                      member_kernel<options, Place, T, Count, upsweep::multiplies>{
                          problem.out(), totals.data(), masks.data(), counts.data(), init});
      if (is_one_line) copy_bytes(problem.totals(), totals.data() + threads - 1, sizeof(T));
      problem.expect_solved();
    }
  }
}

TEST_F(KernelRealRange, Members) {
  follow_the_loop_in_members<with_inits | with_totals, in_warps<32>, float, 1>({25, 32});
  follow_the_loop_in_members<exclusive | reversed, in_warps<8>, double, 3>({8});
  follow_the_loop_in_members<0, in_blocks<>, float, 1>({41, 256, 1024});
  follow_the_loop_in_members<exclusive | with_inits | with_totals, in_blocks<>, float, 4>(
      {8, 129, 1024});
  follow_the_loop_in_members<reversed | with_inits | with_totals, in_blocks<64>, double, 2>({64});
}

}  // namespace
}  // namespace test
