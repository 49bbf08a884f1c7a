// `sequential` gives the bits of a plain loop. Every back end is held to the same loop, and so to
// each other.

#include <complex>

#include "support/errors.hpp"
#include "support/layout_recipe.hpp"
#include "support/shared_segments.hpp"
#include "support/zip_problem.hpp"

namespace test {
namespace {

using Sequential = OnBackend;

template <unsigned Features, class Lines, class T = float>
using rounded = layout_recipe<in_order | Features, Lines, T>;
template <unsigned Features, class Lines>
using scrambled = layout_recipe<in_order | Features, Lines, affine, scramble>;

using resumed_recurrence = rounded<recurs | with_inits | with_totals, axis_lines>;
using scrambled_rows = scrambled<exclusive | reversed | with_init, matrix_lines<upsweep::rows>>;

TEST_F(Sequential, OneLine) { rounded<with_totals, line_up_to>::check_sizes(); }
TEST_F(Sequential, Rows) { scrambled_rows::check_sizes(); }

TEST_F(Sequential, Columns) {
  rounded<exclusive | reversed, matrix_lines<upsweep::columns>, double>::check_sizes();
}

TEST_F(Sequential, RecurrencesAlongAnyAxis) { resumed_recurrence::check_sizes(); }
TEST_F(Sequential, Reduce) { scrambled<reduces, axis_lines>::check_sizes(); }

TEST_F(Sequential, Offsets) {
  scrambled<reversed | with_inits | with_totals, lines_by_offsets<int>>::check_sizes();
}

TEST_F(Sequential, FlagsAndKeys) {
  rounded<exclusive, lines_by_flags<std::uint32_t, true>>::check_sizes();
  rounded<recurs_by_number | reversed | with_init, lines_by_keys>::check_sizes();
}

TEST_F(Sequential, SegmentsAlongAnAxis) {
  rounded<recurs | with_inits | with_totals, axis_by<marks::offsets>>::check_sizes();
  scrambled<reversed, axis_by<marks::flags>>::check_sizes();
}

TEST_F(Sequential, Zips) {
  problem_recipe<zip_problem<in_order | with_inits | with_totals, mixed_sizes>, axis_lines,
                 word_map>::check_sizes();
}

TEST_F(Sequential, TheLargestType) {
  layout_recipe<in_order, axis_lines, fields<std::uint32_t, 256>>::check_sizes();
}

/// A GPU then lays several rows side by side in a tile.
TEST_F(Sequential, ManyLongLines) {
  random_bits bits(1);
  on_every_site([&](site& on) {
    for (const std::int64_t lines : {5, 37, 150}) {
      const std::int64_t length = 400 + below(500, bits);
      resumed_recurrence::check(on, axis_lines({lines, length, 1}), bits);
      resumed_recurrence::check(on, axis_lines({1, length, lines}), bits);
      scrambled_rows::check(
          on, matrix_lines<upsweep::rows>({lines, length, length + 3, length + below(9, bits)}),
          bits);
    }
  });
}

/// As when a model takes its prompt whole or in chunks, and then decodes step by step.
TEST_F(Sequential, ChunksAndSingleStepsHandOnTheState) {
  random_bits bits(2);
  const std::int64_t steps = is_brief() ? 60 : 700;
  const std::int64_t channels = 45;
  const buffer<float> a(random_fractions<float>(steps * channels, bits));
  const buffer<float> b(random_fractions<float>(steps * channels, bits));
  const std::vector<float> start = random_fractions<float>(channels, bits);
  site on;
  const auto in_chunks = [&](auto next_size) {
    const buffer<float> h(poisoned<float>(steps * channels));
    const buffer<float> state(start);
    for (std::int64_t done = 0; done < steps;) {
      const upsweep::axis chunk{1, std::min<std::int64_t>(next_size(), steps - done), channels};
      const std::int64_t first = done * channels;
      upsweep::linear_recurrence(on.where(), a.data() + first, b.data() + first, h.data() + first,
                                 chunk, upsweep::totals(state.data()),
                                 upsweep::init_from(static_cast<const float*>(state.data())),
                                 upsweep::sequential);
      done += chunk.length;
    }
    on.wait();
    return h.read();
  };
  const std::vector<float> whole = in_chunks([&] { return steps; });
  EXPECT_TRUE(same_bits(in_chunks([&] { return below(steps / 4, bits); }), whole));
  EXPECT_TRUE(same_bits(in_chunks([] { return 1; }), whole));
}

TEST_F(Sequential, ComplexProductsRoundEachTerm) {
  using complex = std::complex<float>;
  random_bits bits(3);
  std::vector<complex> turns;
  for (const float angle : random_fractions<float>(3000, bits)) {
    turns.push_back(std::polar(1.0F, 3 * angle));
  }
  const auto times = [](complex x, complex y) {
    return complex(rounded_product(x.real(), y.real()) - rounded_product(x.imag(), y.imag()),
                   rounded_product(x.real(), y.imag()) + rounded_product(x.imag(), y.real()));
  };
  std::vector<complex> products = turns;
  std::vector<complex> states = turns;
  for (std::size_t i = 1; i < turns.size(); ++i) {
    products[i] = times(products[i - 1], turns[i]);
    states[i] = times(turns[i], states[i - 1]) + turns[i];
  }

  site on;
  const buffer<complex> in(turns);
  const buffer<complex> out(poisoned<complex>(3000));
  upsweep::inclusive_scan(on.where(), in.data(), out.data(), 3000, upsweep::multiplies{},
                          upsweep::sequential);
  on.wait();
  EXPECT_TRUE(same_bits(out.read(), products));
  upsweep::linear_recurrence(on.where(), in.data(), in.data(), out.data(), 3000,
                             upsweep::sequential);
  on.wait();
  EXPECT_TRUE(same_bits(out.read(), states));
}

/// The default would bring these back into range.
TEST_F(Sequential, OverflowsAndUnderflowsAsTheLoopDoes) {
  site on;
  const buffer<float> items{1e30F, 1e30F, 1e-30F, 0, 1e-30F, 1e-30F, 1e30F, -1};
  upsweep::inclusive_scan(on.where(), items.data(), items.data(), upsweep::rows{2, 4},
                          upsweep::multiplies{}, upsweep::sequential);
  on.wait();
  const std::vector<float> out = items.read();
  EXPECT_TRUE(same_bits<float>({out.begin(), out.begin() + 3}, {1e30F, INFINITY, INFINITY}));
  EXPECT_TRUE(std::isnan(out[3]));
  EXPECT_TRUE(same_bits<float>({out.begin() + 4, out.end()}, {1e-30F, 0, 0, -0.0F}));
}

TEST_F(Sequential, TheOutputMayBeTheKeys) {
  random_bits bits(4);
  on_every_site([&](site& on) {
    for (int draw = 0; draw < (is_brief() ? 2 : 8); ++draw) {
      const std::vector<std::int64_t> edges = random_edges(5 * on.tile_items<float>(), bits);
      const std::vector<float> items = random_fractions<float>(edges.back(), bits);
      std::vector<float> keys;
      std::vector<float> sums = items;
      for (std::size_t i = 1; i < edges.size(); ++i) {
        keys.resize(edges[i], static_cast<float>(i % 3));
        for (std::int64_t at = edges[i - 1] + 1; at < edges[i]; ++at) sums[at] += sums[at - 1];
      }
      const buffer<float> in(items);
      const buffer<float> out(keys);
      upsweep::inclusive_scan(on.where(), in.data(), out.data(),
                              upsweep::by_keys(edges.back(), out.data()), upsweep::sequential);
      on.wait();
      ASSERT_TRUE(same_bits(out.read(), sums));
    }
  });
}

TEST_F(Sequential, BadOffsetsAreReported) {
  const int n = is_brief() ? 900 : 9000;
  const buffer<float> items(std::vector<float>(std::int64_t{3} * n, 1));
  const buffer<float> states(std::vector<float>(std::int64_t{3} * n, 1));
  const auto expect = [&](const std::string& cause, const buffer<int>& offsets) {
    on_every_site([&](site& on) {
      for (const upsweep::axis& shape : {upsweep::axis{1, n, 3}, upsweep::axis{3, n, 1}}) {
        EXPECT_ERROR(cause, upsweep::linear_recurrence(
                                on.where(), items.data(), items.data(), states.data(),
                                upsweep::by_offsets(shape, offsets.data(), 3), upsweep::sequential);
                     on.wait());
      }
    });
    static_cast<void>(states.read());
  };
  using std::to_string;
  expect("offsets[3] is " + to_string(n + 1) + ", which is outside [0, " + to_string(n) + "]",
         {0, 5, 9, n + 1});
  expect("offsets[2] is 4, which is less than the " + to_string(n / 9 * 7), {0, n / 9 * 7, 4, n});
  expect("offsets[1] is -2000000000", {0, -2000000000, 2000000000, n});
}

}  // namespace
}  // namespace test
