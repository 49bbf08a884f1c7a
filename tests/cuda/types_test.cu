// CUDA's own types and lambdas, with the conversions that PyTorch's builds turn off.

#define __CUDA_NO_HALF_CONVERSIONS__      // NOLINT(bugprone-reserved-identifier)
#define __CUDA_NO_BFLOAT16_CONVERSIONS__  // NOLINT(bugprone-reserved-identifier)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda/std/complex>

#include "support/errors.hpp"
#include "support/recipe.hpp"

namespace test {

using CudaTypes = OnBackend;

template <class Half>
std::vector<Half> halves(const std::vector<float>& values) {
  std::vector<Half> converted;
  for (const float value : values) {
    if constexpr (std::is_same_v<Half, __half>) {
      converted.push_back(__float2half(value));
    } else {
      converted.push_back(__float2bfloat16(value));
    }
  }
  return converted;
}

template <class Half>
void check_sums_are_rounded_floats() {
  random_bits bits(11);
  on_every_site([&](site& on) {
    const std::vector<float> values = random_items<float>(6 * on.tile_items<short>() + 1, bits);
    const buffer<Half> items(halves<Half>(values));
    upsweep::inclusive_scan(on.where(), items.data(), items.data(), values.size());
    on.wait();
    EXPECT_TRUE(same_bits(items.read(), halves<Half>(serial_sums(values))));
  });
}

TEST_F(CudaTypes, HalvesAccumulateInFloat) {
  check_sums_are_rounded_floats<__half>();
  check_sums_are_rounded_floats<__nv_bfloat16>();
}

/// Each value is just past a tie between two halves, and the nearest float is that tie.
TEST_F(CudaTypes, WideNumbersAreRoundedToHalvesOnce) {
  site on;
  const buffer<double> reals{1 + 0x1p-11 + 0x1p-40, -1 - 3 * 0x1p-11 + 0x1p-40, 1e300, 1e-300};
  const buffer<std::int64_t> integers{(1LL << 60) + (1LL << 52) + 1, -(1LL << 30) - (1 << 22) - 1};
  const buffer<__half> from_reals(poisoned<__half>(4));
  const buffer<__nv_bfloat16> from_integers(poisoned<__nv_bfloat16>(2));
  upsweep::inclusive_scan(on.where(), reals.data(), from_reals.data(), upsweep::rows{4, 1});
  upsweep::inclusive_scan(on.where(), integers.data(), from_integers.data(), upsweep::rows{2, 1},
                          upsweep::accumulate_as<std::int64_t>);
  on.wait();
  EXPECT_TRUE(
      same_bits(from_reals.read(), halves<__half>({1 + 0x1p-10F, -1 - 0x1p-10F, INFINITY, 0})));
  EXPECT_TRUE(same_bits(from_integers.read(),
                        halves<__nv_bfloat16>({0x1p60F + 0x1p53F, -0x1p30F - 0x1p23F})));
}

/// Host code sees only a placeholder for each of these lambdas.
inline void scan_through_device_lambdas(place& gpu, const std::uint8_t* bytes, int* sums) {
  upsweep::inclusive_scan(
      gpu, bytes, upsweep::to_index([=] __device__(std::int64_t i, int sum) { sums[i] = sum; }), 2);
  upsweep::inclusive_scan(gpu, upsweep::from_index([] __device__(std::int64_t i) { return i + 5; }),
                          sums + 2, 2);
}

TEST_F(CudaTypes, HarmlessLambdasNeedNoAccumulator) {
  site on;
  const buffer<std::uint8_t> bytes{200, 200};
  const buffer<int> sums(poisoned<int>(4));
  scan_through_device_lambdas(on.where(), bytes.data(), sums.data());
  on.wait();
  EXPECT_TRUE(same_bits(sums.read(), {200, 400, 5, 11}));
}

TEST_F(CudaTypes, HalvesDownAColumnAccumulateInFloat) {
  site on;
  std::vector<float> counts;
  for (int row = 1; row <= 4096; ++row) counts.insert(counts.end(), 80, static_cast<float>(row));
  const buffer<__nv_bfloat16> items(halves<__nv_bfloat16>(std::vector<float>(counts.size(), 1)));
  upsweep::inclusive_scan(on.where(), items.data(), items.data(), upsweep::columns{4096, 80});
  on.wait();
  EXPECT_TRUE(same_bits(items.read(), halves<__nv_bfloat16>(counts)));
}

/// The states outgrow the whole numbers that a Half holds, and the last ones come back as floats.
template <class Half, class Layout>
void check_state_is_a_float(Layout layout, std::size_t lines, std::size_t stride) {
  constexpr std::size_t length = 30000;
  random_bits bits(12);
  const std::vector<float> a(lines * length, 1);
  std::vector<float> b(a.size());
  std::vector<float> h(a.size());
  std::vector<float> states(lines, 0.5F);
  const buffer<float> carried(states);
  for (std::size_t i = 0; i < h.size(); ++i) {
    b[i] = static_cast<float>(bits() % 3);
    h[i] = states[stride > 1 ? i % stride : i / length] += b[i];
  }
  site on;
  const buffer<Half> factors(halves<Half>(a));
  const buffer<Half> items(halves<Half>(b));
  upsweep::linear_recurrence(on.where(), factors.data(), items.data(), items.data(), layout,
                             upsweep::init_from(carried.data()), upsweep::totals(carried.data()));
  on.wait();
  EXPECT_TRUE(same_bits(items.read(), halves<Half>(h)));
  EXPECT_TRUE(same_bits(carried.read(), states));
}

TEST_F(CudaTypes, RecurrencesOfHalvesHaveAFloatState) {
  check_state_is_a_float<__half>(upsweep::rows{3, 30000}, 3, 1);
  check_state_is_a_float<__nv_bfloat16>(upsweep::columns{30000, 16}, 16, 16);
}

TEST_F(CudaTypes, RecurrenceOfComplexNumbers) {
  using complex = cuda::std::complex<float>;
  site on;
  const buffer<complex> items(std::vector<complex>(20000, {1, 0}));
  upsweep::linear_recurrence(on.where(), complex{0, 1}, items.data(), items.data(), 20000);
  on.wait();
  const complex turns[] = {{1, 0}, {1, 1}, {0, 1}, {0, 0}};
  const std::vector<complex> states = items.read();
  for (std::size_t i = 0; i < states.size(); ++i) ASSERT_TRUE(states[i] == turns[i % 4]) << i;
}

TEST_F(CudaTypes, HalfMinimumStartsAtInfinity) {
  site on;
  const buffer<__half> items(halves<__half>({3, 1, 2}));
  upsweep::exclusive_scan(on.where(), items.data(), items.data(), 3, upsweep::minimum{});
  on.wait();
  EXPECT_TRUE(same_bits(items.read(), halves<__half>({INFINITY, 3, 1})));
}

TEST_F(CudaTypes, HalfAccumulator) {
  site on;
  const buffer<__half> items(halves<__half>({3, 1, 2}));
  const auto scan_from = [&](int start) {
    upsweep::inclusive_scan(on.where(), items.data(), items.data(), 3, upsweep::init(start),
                            upsweep::accumulate_as<__half>);
  };
  EXPECT_ERROR("init is 70000", scan_from(70000));
  scan_from(10);
  on.wait();
  EXPECT_TRUE(same_bits(items.read(), halves<__half>({13, 14, 16})));
}

TEST_F(CudaTypes, PairsOfHalves) {
  site on;
  const std::size_t n = 2 * on.tile_items<int>();
  std::vector<__half2> pairs;
  std::vector<__half2> expected;
  for (std::size_t i = 0; i < n; ++i) {
    pairs.push_back(i % 2 == 0 ? __floats2half2_rn(1, -3) : __floats2half2_rn(-1, 3));
    expected.push_back(i % 2 == 0 ? pairs[0] : __floats2half2_rn(0, 0));
  }
  const buffer<__half2> items(pairs);
  upsweep::inclusive_scan(on.where(), items.data(), items.data(), n);
  on.wait();
  EXPECT_TRUE(same_bits(items.read(), expected));
}

/// Apart from the test, because a device lambda cannot be written in a private member function.
void largest_square_so_far(place& gpu, long* out, int n) {
  upsweep::inclusive_scan(
      gpu, upsweep::from_index([] __device__(std::int64_t i) { return i % 3 - 2 + i / 4; }),
      upsweep::to_index([out] __device__(std::int64_t i, long value) { out[i] = value; }), n,
      [] __device__(long a, long b) { return a > b ? a : b; },
      upsweep::transform([] __device__(long x) { return x * x; }), upsweep::accumulate_as<long>,
      upsweep::reverse);
}

TEST_F(CudaTypes, DeviceLambdas) {
  site on;
  const buffer<long> out(poisoned<long>(6));
  largest_square_so_far(on.where(), out.data(), 6);
  on.wait();
  EXPECT_EQ(out.read(), (std::vector<long>{4, 4, 4, 4, 1, 1}));
}

}  // namespace test
