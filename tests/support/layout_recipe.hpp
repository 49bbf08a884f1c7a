// One kind of call from the host, checked over random layouts of one kind.
#pragma once

#include "listed_problem.hpp"

namespace test {

/// Problem has the members of `listed_problem`, and Lines is one of the types in
/// random_layouts.hpp. The sizes suit a scan of Items.
template <class Problem, class Lines, class Item, unsigned Seed = 0>
class problem_recipe {
 public:
  static void check(site& on, const Lines& listed, random_bits& bits) {
    if (::testing::Test::HasFailure()) return;
    SCOPED_TRACE(std::to_string(listed.in_items) + " items in " +
                 std::to_string(listed.lines.size()) + " lines");
    const Problem problem(listed, bits);
    problem.submit(on.where(), listed.layout());
    on.wait();
    problem.expect_solved();
  }

  /// Sizes at which a warp or a tile fills, and random ones. Small tiles also cross groups.
  static void check_sizes() {
    random_bits bits(Seed + sizeof(Item));
    on_every_site([&](site& on) {
      const std::int64_t tile = on.tile_items<Item>();
      const std::int64_t most = tile < 1000 ? 80 * tile : 4 * tile;
      std::vector<std::int64_t> sizes{0, 1, 31, 32, 33, tile - 1, tile, tile + 1, 2 * tile};
      for (int draw = 0; draw < 4; ++draw) sizes.push_back(below(most, bits));
      if (is_brief()) sizes = {tile + 1, 2 * tile, sizes.back()};
      for (const std::int64_t n : sizes) check(on, Lines(n, bits), bits);
    });
  }
};

template <unsigned Features, class Lines, class In = int, class Op = upsweep::plus, class Out = In>
using layout_recipe = problem_recipe<listed_problem<Features, In, Op, Out>, Lines, Out, Features>;

}  // namespace test
