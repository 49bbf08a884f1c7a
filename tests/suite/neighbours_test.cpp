#include "support/neighbours.hpp"

namespace test {
namespace {

using Neighbours = OnBackend;

/// A sum that the library cannot recognise.
struct own_sum {
  TEST_CALLABLE float operator()(float a, float b) const { return a + b; }
};

template <class T, unsigned Features, class Op = upsweep::plus>
void check_neighbours() {
  random_bits bits(Features);
  on_every_site([&](site& on) {
    neighbours<T, plain_call<Features, Op>>::check_shapes(on, is_brief() ? 2 : 12, bits);
  });
}

TEST_F(Neighbours, DoNotChangeSums) { check_neighbours<float, 0>(); }
TEST_F(Neighbours, DoNotChangeTotals) { check_neighbours<float, reduces>(); }
TEST_F(Neighbours, DoNotChangeProducts) { check_neighbours<double, 0, upsweep::multiplies>(); }
TEST_F(Neighbours, DoNotChangeRecurrences) { check_neighbours<float, recurs>(); }

TEST_F(Neighbours, DoNotChangeAnOperatorOfOnesOwn) {
  check_neighbours<float, exclusive | reversed | with_init, own_sum>();
}

TEST_F(Neighbours, IdenticalRowsGiveIdenticalSums) {
  random_bits bits(1);
  site on;
  const upsweep::rows shape{is_brief() ? 7 : 100, 5003};
  const std::vector<float> row = random_fractions<float>(shape.width, bits);
  std::vector<float> items;
  for (int i = 0; i < shape.height; ++i) items.insert(items.end(), row.begin(), row.end());
  const buffer<float> sums(items);
  upsweep::inclusive_scan(on.where(), sums.data(), sums.data(), shape);
  on.wait();
  const std::vector<float> out = sums.read();
  EXPECT_TRUE(same_bits<float>({out.begin(), out.end() - shape.width},
                               {out.begin() + shape.width, out.end()}));
}

}  // namespace
}  // namespace test
