// One kind of call from the host, checked over random layouts of one kind.
#pragma once

#include "listed_problem.hpp"

namespace test {

/// Lines is one of the types in random_layouts.hpp.
template <unsigned Features, class Lines, class In = int, class Op = upsweep::plus, class Out = In>
class layout_recipe {
 public:
  static void check(site& on, const Lines& listed, random_bits& bits) {
    if (::testing::Test::HasFailure()) return;
    SCOPED_TRACE(std::to_string(listed.in_items) + " items in " +
                 std::to_string(listed.lines.size()) + " lines");
    const problem_type problem(listed, bits);
    std::apply([&](auto... chosen) { call(on.where(), problem, listed.layout(), chosen...); },
               options(problem));
    on.wait();
    problem.expect_solved();
  }

  /// Sizes at which a warp or a tile fills, and random ones. Small tiles also cross groups.
  static void check_sizes() {
    random_bits bits(Features + sizeof(Out));
    on_every_site([&](site& on) {
      const std::int64_t tile = on.tile_items<Out>();
      const std::int64_t most = tile < 1000 ? 80 * tile : 4 * tile;
      std::vector<std::int64_t> sizes{0, 1, 31, 32, 33, tile - 1, tile, tile + 1, 2 * tile};
      for (int draw = 0; draw < 4; ++draw) sizes.push_back(below(most, bits));
      for (const std::int64_t n : sizes) check(on, Lines(n, bits), bits);
    });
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
  static void call(place& where, const problem_type& problem, Rest... rest) {
    if constexpr (has(recurs)) {
      upsweep::linear_recurrence(where, problem.factors(), problem.in(), problem.out(), rest...);
    } else if constexpr (has(recurs_by_number)) {
      upsweep::linear_recurrence(where, one_factor<In>, problem.in(), problem.out(), rest...);
    } else if constexpr (has(reduces)) {
      upsweep::reduce(where, problem.in(), problem.totals(), rest...);
    } else if constexpr (has(exclusive)) {
      upsweep::exclusive_scan(where, problem.in(), problem.out(), rest...);
    } else {
      upsweep::inclusive_scan(where, problem.in(), problem.out(), rest...);
    }
  }
};

}  // namespace test
