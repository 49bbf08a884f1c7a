// Public calls at the sizes where the vector path changes its method.

#include <sys/mman.h>
#include <unistd.h>

#include <functional>
#include <numeric>

#include "instruction_sets.hpp"
#include "support/float_sums.hpp"
#include "support/layout_recipe.hpp"
#include "support/neighbours.hpp"
#include "support/range_problem.hpp"

namespace test {
namespace {

using upsweep::columns;
using upsweep::rows;
using upsweep::detail::host::chunk_items;

using VectorScans = WithInstructionSet;
INSTANTIATE_TEST_SUITE_P(, VectorScans, ::testing::Values(TEST_EVERY_SET), name_of_set);

template <class Layout, unsigned Features, class In, class Op = upsweep::plus, class Out = In>
void check_matrix(const Layout& shape, random_bits& bits) {
  SCOPED_TRACE(std::to_string(shape.height) + " x " + std::to_string(shape.width));
  site on{2};
  layout_recipe<Features, matrix_lines<Layout>, In, Op, Out>::check(on, matrix_lines(shape), bits);
}

/// Widths on both sides of a vector, a slice, a band and a strip, over a few chunks.
template <class Layout, unsigned Features, class In, class Op = upsweep::plus, class Out = In>
void check_matrices() {
  random_bits bits(Features);
  constexpr std::int64_t chunk = chunk_items<Out>;
  for (const std::int64_t edge : {std::int64_t{2}, std::int64_t{7}, chunk / 2048, chunk / 128,
                                  chunk / 32, chunk / 16, chunk / 8}) {
    for (const std::int64_t width : {edge, edge + 1}) {
      const auto pitch = [&] { return width + (bits() % 3 == 0 ? below(9, bits) : 0); };
      const Layout shape{(chunk + below(2 * chunk, bits)) / width, width, pitch(), pitch()};
      check_matrix<Layout, Features, In, Op, Out>(shape, bits);
    }
  }
}

TEST_P(VectorScans, Rows) {
  check_matrices<rows, exclusive | with_totals, float>();
  check_matrices<rows, exclusive | reversed | with_init | with_totals, std::int64_t>();
  check_matrices<rows, reduces | with_init, std::int8_t, upsweep::plus, double>();
  check_matrices<rows, reversed, std::int16_t>();
}

TEST_P(VectorScans, Columns) {
  check_matrices<columns, exclusive | with_totals, double, upsweep::maximum>();
  check_matrices<columns, exclusive | reversed | with_inits | with_totals, float>();
  check_matrices<columns, reduces, std::int8_t, upsweep::plus, double>();
  check_matrices<columns, reversed, std::int16_t>();
}

/// Runs of short segments, with one now and then that is longer than a batch.
std::vector<std::int64_t> mostly_short_edges(std::int64_t n, random_bits& bits) {
  std::vector<std::int64_t> edges{0};
  while (edges.back() < n) {
    edges.push_back(std::min(n, edges.back() + 1 + below(bits() % 200 == 0 ? 3000 : 32, bits)));
  }
  return edges;
}

TEST_P(VectorScans, ShortSegments) {
  random_bits bits(6);
  site on{2};
  const auto edges = mostly_short_edges(2 * chunk_items<float> + 99, bits);
  using packed = lines_by_flags<std::uint16_t, true>;
  layout_recipe<exclusive | reversed | with_init, packed, float>::check(on, {edges, bits}, bits);
  std::vector<std::int64_t> offsets;
  for (const std::int64_t edge : edges) {
    offsets.insert(offsets.end(), bits() % 4 != 0 ? 1 : bits() % 100 != 0 ? 2 : 1500, edge);
  }
  using by_offsets = lines_by_offsets<int>;
  layout_recipe<reversed | with_totals, by_offsets, std::int64_t>::check(
      on, {edges.back(), offsets}, bits);
}

TEST_P(VectorScans, ShortSegmentsRoundConsistentlyAndKeepTheirInfinities) {
  random_bits bits(7);
  constexpr std::int64_t n = 2 * chunk_items<float> + 99;
  const auto edges = mostly_short_edges(n, bits);
  const auto layout = upsweep::by_offsets(n, edges.data(), edges.size() - 1);
  std::vector<float> items = weights(n, bits);
  for (std::size_t line = 0; line + 1 < edges.size(); line += 7) {
    const auto spoilt = edges[line] + below(edges[line + 1] - edges[line], bits);
    items[spoilt] = line % 2 == 0 ? std::numeric_limits<float>::infinity() : std::nanf("");
  }
  paired_sums sums{items, items, poisoned<float>(n)};
  std::vector<float> totals = poisoned<float>(edges.size() - 1);
  upsweep::exclusive_scan(upsweep::cpu{}, sums.before.data(), sums.before.data(), layout,
                          upsweep::totals(totals.data()));
  upsweep::inclusive_scan(upsweep::cpu{}, items.data(), sums.through.data(), layout);
  for (std::size_t line = 0; line < totals.size(); ++line) {
    double exact = 0;
    for (std::int64_t i = edges[line]; i < edges[line + 1]; ++i) {
      exact += items[i];
      const loop_result<float> expected{static_cast<float>(exact), 1e-5 * exact};
      ASSERT_TRUE(expected.accepts(sums.through[i])) << sums.through[i] << " at " << i;
    }
    if (std::isnan(exact)) continue;
    ASSERT_TRUE(sums.agree(edges[line], edges[line + 1] - edges[line], false, totals[line]));
  }
}

/// Floats this large are a thousandth apart, and most terms add far less than that.
TEST_P(VectorScans, LogarithmsOfLongSumsKeepRising) {
  random_bits bits(8);
  for (const columns shape : {columns{200000, 1}, columns{70000, 3}, columns{1500, 1030}}) {
    std::vector<float> items(shape.height * shape.width);
    for (float& item : items) item = 10000 + static_cast<float>(bits() % 1000) / 1000;
    std::vector<float> out = poisoned<float>(items.size());
    upsweep::inclusive_scan(upsweep::cpu{}, items.data(), out.data(), shape,
                            upsweep::log_add_exp{});
    double sum = 0;
    for (std::size_t i = shape.width - 1; i < items.size(); i += shape.width) {
      sum += std::exp(items[i] - 10000.0);
      ASSERT_NEAR(out[i], 10000 + std::log(sum), 0.02) << i << " of " << shape.width << " columns";
    }
  }
}

template <unsigned Features, class T, class Layout>
void follow_the_loop_in_vectors(const Layout& shape, random_bits& bits) {
  SCOPED_TRACE(std::to_string(shape.height) + " x " + std::to_string(shape.width));
  const range_problem<Features, T> problem(matrix_lines<Layout>{shape}, bits);
  const upsweep::cpu where;
  problem.submit(where, shape);
  problem.expect_solved();
}

TEST_P(VectorScans, ProductsOfRealsStayInRange) {
  random_bits bits(3);
  constexpr std::int64_t n = 3 * chunk_items<float>;
  for (const std::int64_t width : {1, 3, 8, 13, 64, 71, 500, 20011}) {
    follow_the_loop_in_vectors<exclusive | with_totals, float>(rows{n / width, width}, bits);
    follow_the_loop_in_vectors<reduces | reversed | with_inits, double>(rows{n / width, width},
                                                                        bits);
    follow_the_loop_in_vectors<exclusive | with_totals, float>(columns{n / width, width}, bits);
    follow_the_loop_in_vectors<reversed | with_inits, double>(
        columns{n / width, width, width + 1, width}, bits);
  }
}

TEST_P(VectorScans, SubnormalFactorsKeepTheirValue) {
  const auto check = [](auto tiny, auto huge) {
    using real = decltype(tiny);
    std::vector<real> items(3 * chunk_items<real>, 1);
    for (std::size_t i = 0; i + 5 < items.size(); i += 5) {
      items[i] = huge;
      items[i + 1] = tiny;
      items[i + 2] = 1 / (huge * tiny);
    }
    std::vector<real> expected(items.size());
    std::partial_sum(items.begin(), items.end(), expected.begin(), std::multiplies<>());
    upsweep::inclusive_scan(upsweep::cpu{}, items.data(), items.data(), items.size(),
                            upsweep::multiplies{});
    EXPECT_TRUE(same_bits(items, expected));

    std::fill(items.begin(), items.end(), tiny);
    items.front() = std::numeric_limits<real>::infinity();
    upsweep::inclusive_scan(upsweep::cpu{}, items.data(), items.data(), items.size(),
                            upsweep::multiplies{});
    EXPECT_TRUE(same_bits(items, std::vector<real>(items.size(), items.front())));
  };
  check(0x1p-149F, 0x1p127F);
  check(0x1p-1074, 0x1p1023);
}

TEST_P(VectorScans, LargeOutputsAreStreamed) {
  random_bits bits(1);
  constexpr std::int64_t n = upsweep::detail::simd::least_streamed_bytes / 8;
  for (const rows& shape : {rows{n / 101 + 1, 101}, rows{n / 9001 + 1, 9001, 9001, 9004}}) {
    check_matrix<rows, exclusive | reversed | with_init | with_totals, std::int64_t>(shape, bits);
  }
  for (const columns& shape : {columns{n / 101 + 1, 101}, columns{n / 9001 + 1, 9001, 9004}}) {
    check_matrix<columns, exclusive | with_totals, double, upsweep::maximum>(shape, bits);
  }
  follow_the_loop_in_vectors<exclusive | with_totals, float>(rows{n / 25000 + 1, 50000}, bits);
  follow_the_loop_in_vectors<exclusive | with_totals, float>(columns{n / 50 + 1, 100}, bits);
}

TEST_P(VectorScans, FloatSumsAgreeWhateverTheThreads) {
  random_bits bits(2);
  constexpr std::int64_t n = 6 * chunk_items<float> + 777;
  const std::vector<float> items = weights(n, bits);
  const auto check = [&](auto shape, auto... options) {
    constexpr bool by_row = std::is_same_v<decltype(shape), rows>;
    SCOPED_TRACE(std::to_string(shape.width) + (by_row ? " wide" : " columns"));
    paired_sums sums{items, items, items};
    std::vector<float> totals(by_row ? shape.height : shape.width);
    upsweep::exclusive_scan(upsweep::cpu{2}, sums.before.data(), sums.before.data(), shape,
                            upsweep::totals(totals.data()), options...);
    upsweep::inclusive_scan(upsweep::cpu{1}, items.data(), sums.through.data(), shape, options...);
    for (std::size_t line = 0; line < totals.size(); ++line) {
      ASSERT_TRUE(sums.agree(line * (by_row ? shape.width : 1), by_row ? shape.width : shape.height,
                             sizeof...(options) > 0, totals[line], by_row ? 1 : shape.width));
    }
    std::vector<float> again = items;
    upsweep::inclusive_scan(upsweep::cpu{3}, again.data(), again.data(), shape, options...);
    EXPECT_TRUE(same_bits(again, sums.through));
  };
  for (const std::int64_t width : {3, 13, 256, 257, 1025, 2049, 70001}) {
    check(rows{n / width, width});
    check(columns{n / width, width}, upsweep::reverse, upsweep::init(0.7F));
  }
  check(rows{1, n});
}

TEST_P(VectorScans, NeighboursDoNotMatter) {
  random_bits bits(4);
  site on{2};
  neighbours<float, plain_call<exclusive>>::check_shapes(on, 25, bits);
  neighbours<float, plain_call<reduces>>::check_shapes(on, 15, bits);
  neighbours<double, plain_call<reversed | with_init>>::check_shapes(on, 25, bits);
  neighbours<float, plain_call<0, upsweep::multiplies>>::check_shapes(on, 25, bits);
  neighbours<float, plain_call<0, upsweep::log_add_exp>>::check_shapes(on, 15, bits);
}

TEST_P(VectorScans, StreamingDoesNotMatter) {
  random_bits bits(5);
  site on{2};
  constexpr std::int64_t n = upsweep::detail::simd::least_streamed_bytes / 4;
  using float_products = neighbours<float, plain_call<0, upsweep::multiplies>>;
  using double_products = neighbours<double, plain_call<exclusive | reversed, upsweep::multiplies>>;
  for (const std::int64_t width : {256, 50000}) {
    neighbours<float, plain_call<exclusive>>::check_rows(on, {n / width + 1, width}, bits);
    float_products::check_rows(on, {n / width + 1, width}, bits);
    double_products::check_rows(on, {n / 2 / width + 1, width}, bits);
  }
  float_products::check_slabs(on, {n / 50000 + 1, 5000, 10}, bits);
}

/// The sanitizers do not see into the compiled kernels, so here a stray access faults.
TEST_P(VectorScans, TouchNothingPastEitherEnd) {
  const std::int64_t page = sysconf(_SC_PAGESIZE) / sizeof(int);
  const std::int64_t room = 2 * chunk_items<int>;
  const std::size_t bytes = (room + 2 * page) * sizeof(int);
  void* const mapped = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(mapped, MAP_FAILED);
  int* const first = static_cast<int*>(mapped) + page;
  ASSERT_EQ(mprotect(first, room * sizeof(int), PROT_READ | PROT_WRITE), 0);

  const auto check = [&](auto shape, std::int64_t length) {
    const std::int64_t n = shape.height * shape.width;
    std::fill_n(first, room, 1);
    upsweep::inclusive_scan(upsweep::cpu{}, first + room - n, first + room - n, shape);
    EXPECT_EQ(first[room - 1], length);
    std::fill_n(first, room, 1);
    upsweep::inclusive_scan(upsweep::cpu{}, first, first, shape, upsweep::reverse);
    EXPECT_EQ(first[0], length);
  };
  for (const std::int64_t width : {1, 2, 3, 5, 9, 17, 255, 511, 1023, 4099}) {
    for (const std::int64_t height : {std::int64_t{1}, 1030 / width + 1, room / width}) {
      check(rows{height, width}, width);
      check(columns{height, width}, height);
    }
  }
  munmap(mapped, bytes);
}

}  // namespace
}  // namespace test
