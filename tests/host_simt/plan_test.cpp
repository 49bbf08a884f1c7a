// `scratch_bytes` against the plans of every kind of GPU.

#include <random>

#include <gtest/gtest.h>

#include <upsweep/gpu.cuh>

namespace {

using namespace upsweep::detail;

template <int Bytes>
struct blob {
  char bytes[Bytes];
};

std::vector<index_t> ascending_sizes() {
  std::mt19937_64 bits(1);
  std::vector<index_t> sizes{1};
  while (sizes.back() < index_t{1} << 36) {
    sizes.push_back(sizes.back() + 1 + static_cast<index_t>(bits() % (sizes.back() / 16 + 1)));
  }
  return sizes;
}

template <class In, class Accumulator, class Out>
void check_budget() {
  using shape = tile_shape<scan_job<verb::inclusive_scan, false, Accumulator, const In*, Out*,
                                    one_line, upsweep::plus, absent, absent, absent>>;
  std::size_t previous = 0;
  for (const index_t n : ascending_sizes()) {
    const std::size_t offered = upsweep::scratch_bytes<Accumulator>(n);
    ASSERT_GE(offered, std::exchange(previous, offered)) << n;
    for (const tuning& tuned :
         {tuning_for(14, 64 << 10, 1 << 20), tuning_for(84, 100 << 10, 6 << 20),
          tuning_for(132, 228 << 10, 60 << 20), tuning_for(900, 1 << 20, 0)}) {
      const tile_plan plan = plan_tiles<shape>(line_of_length(n), tuned);
      ASSERT_LE(shared_bytes<shape>(plan), 48 << 10) << n;
      const tree_layout layout = plan_tree<Accumulator>(n, divide_up<index_t>(n, plan.tile_items));
      ASSERT_LE(layout.bytes() + cache_line_bytes - 1, offered) << n;
    }
  }
}

TEST(ScratchBytes, IsEnoughOnEveryGpuAndNeverFalls) {
  check_budget<char, char, char>();
  check_budget<int, int, int>();
  check_budget<char, double, double>();
  check_budget<blob<16>, char, blob<15>>();
  check_budget<blob<16>, float, blob<12>>();
  check_budget<blob<3>, blob<3>, blob<3>>();
  check_budget<blob<16>, blob<128>, blob<128>>();
  check_budget<blob<16>, blob<1024>, blob<1024>>();
  check_budget<blob<1000>, blob<1024>, blob<900>>();
}

TEST(ScratchBytes, IsUnderOnePercentOfALargeInput) {
  for (index_t bytes = 16 << 20; bytes <= index_t{1} << 38; bytes *= 2) {
    EXPECT_LT(100 * upsweep::scratch_bytes<float>(bytes / 4), bytes);
    EXPECT_LT(100 * upsweep::scratch_bytes<double>(upsweep::rows{8, bytes / 64}), bytes);
  }
}

}  // namespace
