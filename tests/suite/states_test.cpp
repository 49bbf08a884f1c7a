// Recurrences and products of complex numbers and matrices.

#include "support/layout_recipe.hpp"
#include "support/shared_segments.hpp"
#include "support/state_problems.hpp"

namespace test {
namespace {

using States = OnBackend;
using sixteen_bytes = fields<double, 2>;

TEST_F(States, MatricesActOnAVector) {
  problem_recipe<matrix_problem<with_inits | with_totals>, matrix_lines<upsweep::rows>,
                 sixteen_bytes>::check_sizes();
  problem_recipe<matrix_problem<reversed>, columns_by<marks::flags>, sixteen_bytes>::check_sizes();
}

TEST_F(States, OneMatrixForEveryStep) {
  const buffer<vector2> b{{{1, 0}}, {{0, 0}}, {{0, 0}}, {{0, 0}}, {{0, 0}}};
  site on;
  upsweep::linear_recurrence(on.where(), matrix2{{{{1, 1}}, {{1, 0}}}}, b.data(), b.data(), 5);
  on.wait();
  EXPECT_TRUE(same_bits(b.read(), {{{1, 0}}, {{1, 1}}, {{2, 1}}, {{3, 2}}, {{5, 3}}}));
}

/// Its products are not those of the integers that it is made from.
struct residue {
  template <class Integer>
  TEST_CALLABLE residue(Integer number) : value(static_cast<std::uint32_t>(number % 1009)) {}
  TEST_CALLABLE residue operator+(residue other) const { return value + other.value; }
  TEST_CALLABLE friend residue operator*(residue a, residue b) { return a.value * b.value; }

  std::uint32_t value;
};

TEST_F(States, AFactorThatCanBecomeTheStateDoes) {
  std::vector<residue> expected{1};
  while (expected.size() < 9000) expected.push_back(expected.back() * 1000 + 1);
  const buffer<residue> b(std::vector<residue>(expected.size(), 1));
  site on;
  upsweep::linear_recurrence(on.where(), 1000U, b.data(), b.data(), expected.size());
  on.wait();
  EXPECT_TRUE(same_bits(b.read(), expected));
}

TEST_F(States, ComplexRecurrencesStayInRange) {
  problem_recipe<complex_problem<recurs | with_inits | with_totals, float>, lines_by_offsets<int>,
                 sixteen_bytes>::check_sizes();
  problem_recipe<complex_problem<recurs | reversed, double>, matrix_lines<upsweep::columns>,
                 fields<double, 4>>::check_sizes();
}

TEST_F(States, ComplexProductsStayInRange) {
  problem_recipe<complex_problem<exclusive | with_totals, float>, counted_line,
                 sixteen_bytes>::check_sizes();
}

TEST_F(States, ComplexStatesTakeRealsAndSplitIntoParts) {
  using number = std::complex<float>;
  const buffer<float> b{1, 0.5F, 0.25F};
  const buffer<float> re(poisoned<float>(3));
  const buffer<double> im(poisoned<double>(3));
  site on;
  upsweep::linear_recurrence(on.where(), number(0, 1), b.data(), upsweep::zip(re.data(), im.data()),
                             3, upsweep::accumulate_as<number>, upsweep::init(2));
  on.wait();
  EXPECT_EQ(re.read(), (std::vector<float>{1, -1.5F, -0.75F}));
  EXPECT_EQ(im.read(), (std::vector<double>{2, 1, -1.5}));
}

}  // namespace
}  // namespace test
