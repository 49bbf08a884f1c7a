#include <numeric>

#include <thrust/complex.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <cuda/std/complex>

#include "support/zip_problem.hpp"

namespace test {

using Thrust = OnBackend;
using upsweep::detail::unwrapped;
using device_words = thrust::device_vector<word>;
constexpr int n = 50001;

static_assert(std::is_same_v<unwrapped<thrust::device_ptr<word>>, word*>);
static_assert(std::is_same_v<unwrapped<device_words::iterator>, word*>);
static_assert(std::is_same_v<unwrapped<device_words::const_iterator>, const word*>);
static_assert(std::is_same_v<unwrapped<thrust::host_vector<word>::iterator>, word*>);
static_assert(!std::is_pointer_v<unwrapped<device_words::reverse_iterator>>);
static_assert(!std::is_pointer_v<unwrapped<thrust::reverse_iterator<word*>>>);

std::vector<word> to_host(const device_words& words) {
  std::vector<word> copy(words.size());
  thrust::copy(words.begin(), words.end(), copy.begin());
  return copy;
}

struct doubled {
  __host__ __device__ word operator()(word x) const { return 2 * x; }
};

struct add_pairs {
  using pair = thrust::tuple<word, word>;
  __host__ __device__ pair operator()(const pair& a, const pair& b) const {
    return {thrust::get<0>(a) + thrust::get<0>(b), thrust::get<1>(a) + thrust::get<1>(b)};
  }
};

TEST_F(Thrust, VectorsAndReverseIterators) {
  random_bits bits(12);
  const std::vector<word> items = random_items<word>(n, bits);
  device_words in(items.begin(), items.end());
  device_words out(n);
  upsweep::inclusive_scan(upsweep::gpu{}, in.cbegin(), out.begin(), n);
  EXPECT_TRUE(same_bits(to_host(out), serial_sums(items)));
  upsweep::inclusive_scan(upsweep::gpu{}, in.rbegin(), out.rbegin(), n, upsweep::reverse);
  EXPECT_TRUE(same_bits(to_host(out), serial_sums(items)));
}

TEST_F(Thrust, ComputedInputsAndOutputs) {
  device_words out(n);
  device_words total(1);
  const auto evens = thrust::make_transform_iterator(thrust::make_counting_iterator(0U), doubled{});
  upsweep::inclusive_scan(upsweep::gpu{}, evens,
                          thrust::make_transform_output_iterator(out.begin(), doubled{}), n);
  upsweep::exclusive_scan(upsweep::gpu{}, evens, thrust::make_discard_iterator(), n,
                          upsweep::totals(total.data()));
  const std::vector<word> sums = to_host(out);
  for (word i = 0; i < n; ++i) ASSERT_EQ(sums[i], 2 * i * (i + 1)) << i;
  EXPECT_EQ(to_host(total)[0], word{n} * (n - 1));
}

TEST_F(Thrust, ComputedOffsetsAndZippedKeys) {
  const device_words ones(n - 1, 1);
  device_words out(n - 1);
  std::vector<word> expected(n - 1);
  for (int i = 0; i < n - 1; ++i) expected[i] = 1 + i % 2;
  const auto evens = thrust::make_transform_iterator(thrust::make_counting_iterator(0U), doubled{});
  const auto pairs = upsweep::by_offsets(n - 1, evens, n / 2);
  upsweep::validate(upsweep::gpu{}, pairs);
  upsweep::inclusive_scan(upsweep::gpu{}, ones.begin(), out.begin(), pairs);
  EXPECT_TRUE(same_bits(to_host(out), expected));

  const auto keys = thrust::make_zip_iterator(ones.begin(), out.begin());
  upsweep::exclusive_scan(upsweep::gpu{}, ones.begin(), out.begin(), upsweep::by_keys(n - 1, keys));
  EXPECT_TRUE(same_bits(to_host(out), std::vector<word>(n - 1, 0)));
}

struct to_percent {
  __host__ __device__ word operator()(float share) const { return static_cast<word>(100 * share); }
};

TEST_F(Thrust, AnOutputFunctionReceivesTheAccumulator) {
  const buffer<float> shares{0.25F, 0.5F, 0.5F};
  device_words out(3);
  upsweep::inclusive_scan(upsweep::gpu{}, shares.data(),
                          thrust::make_transform_output_iterator(out.begin(), to_percent{}), 3);
  EXPECT_EQ(to_host(out), (std::vector<word>{25, 75, 125}));
}

TEST_F(Thrust, ZippedArrays) {
  random_bits bits(13);
  const std::vector<word> left = random_items<word>(n, bits);
  const std::vector<word> right = random_items<word>(n, bits);
  device_words a(left.begin(), left.end());
  device_words b(right.begin(), right.end());
  const auto both = thrust::make_zip_iterator(a.begin(), b.begin());
  using arrays = upsweep::detail::zipped<add_pairs::pair, word*, word*>;
  static_assert(
      std::is_same_v<upsweep::detail::unwrapped_outputs<std::decay_t<decltype(both)>>, arrays>);
  upsweep::inclusive_scan(upsweep::gpu{}, both, both, n, add_pairs{});
  EXPECT_TRUE(same_bits(to_host(a), serial_sums(left)));
  EXPECT_TRUE(same_bits(to_host(b), serial_sums(right)));
}

struct weighing {
  __device__ word operator()(add_pairs::pair two) const {
    return thrust::get<0>(two) * thrust::get<1>(two);
  }

  __device__ word operator()(word sum, add_pairs::pair two) const {
    return sum + thrust::get<1>(two);
  }
};

TEST_F(Thrust, FunctionsTakeZippedItemsAsATuple) {
  device_words a(n, 3);
  device_words b(n, 5);
  upsweep::inclusive_scan(upsweep::gpu{}, thrust::make_zip_iterator(a.begin(), b.begin()),
                          a.begin(), n, upsweep::accumulate_as<word>,
                          upsweep::transform(weighing{}), upsweep::project(weighing{}));
  const std::vector<word> sums = to_host(a);
  for (word i = 0; i < n; ++i) ASSERT_EQ(sums[i], 15 * (i + 1) + 5) << i;
}

struct first_is_odd {
  __device__ bool operator()(add_pairs::pair two) const { return thrust::get<0>(two) % 2 != 0; }
};

TEST_F(Thrust, ZippedArraysAreCompactedInPlace) {
  std::vector<word> left(n);
  std::iota(left.begin(), left.end(), 0);
  std::vector<word> right(left.rbegin(), left.rend());
  device_words a(left.begin(), left.end());
  device_words b(right.begin(), right.end());
  device_words count(1);
  const auto both = thrust::make_zip_iterator(a.begin(), b.begin());
  upsweep::compact(upsweep::gpu{}, both, both, n, first_is_odd{}, count.data());
  for (word i = 0; i < n / 2; ++i) left[i] = 2 * i + 1, right[i] = n - 1 - left[i];
  EXPECT_EQ(to_host(count)[0], word{n / 2});
  EXPECT_TRUE(same_bits(to_host(a), left));
  EXPECT_TRUE(same_bits(to_host(b), right));
}

/// The state is zero while the factors' product passes 2^100000, so a plain scan would give NaN.
template <class Complex>
void expect_complex_range() {
  std::vector<Complex> steps(n, Complex(0, 0));
  steps[n - 2] = Complex(1, 0);
  const buffer<Complex> b(steps);
  upsweep::linear_recurrence(upsweep::gpu{}, Complex(3, 4), b.data(), b.data(), n);
  steps[n - 1] = Complex(3, 4);
  EXPECT_TRUE(b.read() == steps);
}

TEST_F(Thrust, ComplexNumbersStayInRange) {
  expect_complex_range<thrust::complex<float>>();
  expect_complex_range<cuda::std::complex<double>>();
}

}  // namespace test
