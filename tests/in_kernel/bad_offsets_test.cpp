// Built with NDEBUG, where bad offsets are not reported. The scan must still end and stay in
// bounds.

#include "range_recipe.hpp"

namespace test {
namespace {

using BadOffsets = OnBackend;

template <unsigned Features>
void check_bounds() {
  random_bits bits(Features);
  for (int draw = 0; draw < 100; ++draw) {
    const std::int64_t n = below(2000, bits);
    std::vector<std::int64_t> edges = random_edges(n, bits);
    for (std::int64_t faults = 1 + below(edges.size(), bits); faults > 0; --faults) {
      edges[below(edges.size(), bits)] =
          bits() % 4 == 0 ? static_cast<std::int64_t>(bits()) : below(3 * n + 1, bits) - n;
    }
    const std::vector<affine> items = random_items<affine>(n, bits);
    const buffer<affine> in(items);
    const buffer<affine> out(poisoned<affine>(n));
    const buffer<affine> totals(random_items<affine>(edges.size() - 1, bits));
    const buffer<std::int64_t> offsets(edges);
    const auto layout = upsweep::by_offsets(n, offsets.data(), edges.size() - 1);
    launch_and_wait(1, 41,
                    range_kernel<Features, decltype(layout), affine, compose>{
                        in.data(), out.data(), layout, totals.data(), totals.data()});
    out.read();
    totals.read();
    ASSERT_TRUE(same_bits(in.read(), items));
  }
}

TEST_F(BadOffsets, StayInsideTheArrays) {
  check_bounds<with_inits | with_totals>();
  check_bounds<exclusive | reversed | with_inits | with_totals>();
}

}  // namespace
}  // namespace test
