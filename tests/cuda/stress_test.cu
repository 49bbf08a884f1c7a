// What needs real hardware: its memory order, its timing, and its size.

#include "support/processes.hpp"
#include "support/recipe.hpp"

namespace test {

using Stress = OnBackend;

template <class T>
std::shared_ptr<T> device_array(std::int64_t count) {
  return std::reinterpret_pointer_cast<T>(allocate(count * sizeof(T)));
}

template <class Body>
__global__ void for_each_kernel(std::int64_t count, Body body) {
  for (std::int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += 1024 * 256) body(i);
}

template <class Body>
void for_each_index(stream& queue, std::int64_t count, Body body) {
  for_each_kernel<<<1024, 256, 0, queue.get()>>>(count, body);
  check_cuda(cudaGetLastError());
}

__device__ std::uint64_t hash(std::uint64_t i) { return i * i * 0x9e3779b97f4a7c15 ^ i >> 3; }

/// Inputs are differences of a hash, so that every output is known without a scan.
unsigned wrong_triples(int runs) {
  using triple = fields<std::uint64_t, 3>;
  constexpr std::int64_t n = 1 << 22;
  site on;
  const auto memory = device_array<triple>(n);
  const buffer<unsigned> failures{0};
  triple* const items = memory.get();
  unsigned* const wrong = failures.data();
  for (std::uint64_t run = 0; run < static_cast<std::uint64_t>(runs); ++run) {
    for_each_index(on.queue, n, [=] __device__(std::int64_t i) {
      for (int f = 0; f < 3; ++f) {
        items[i].at[f] = hash(i + run + f) - (i > 0 ? hash(i - 1 + run + f) : 0);
      }
    });
    upsweep::inclusive_scan(on.where(), items, items, n);
    for_each_index(on.queue, n, [=] __device__(std::int64_t i) {
      for (int f = 0; f < 3; ++f) {
        if (items[i].at[f] != hash(i + run + f)) count_up(wrong);
      }
    });
  }
  on.wait();
  return failures.read()[0];
}

TEST_F(Stress, WideValuesAreNeverTorn) { EXPECT_EQ(wrong_triples(1000), 0U); }

TEST_F(Stress, FourProcessesAtOnce) {
  expect_to_pass_in_four_processes("Stress.WideValuesAreNeverTorn", 3);
}

constexpr std::int64_t repeated_items = 1 << 22;

template <class Layout>
unsigned differing_bits_beside_other_work(Layout layout) {
  constexpr std::int64_t n = repeated_items;
  site on;
  site rival;
  std::vector<float> pattern;
  while (pattern.size() < n) pattern.insert(pattern.end(), {1e8F, -1e8F, 1, 0.3F});
  const buffer<float> in(pattern);
  const buffer<float> other(pattern);
  const auto memory = device_array<float>(2 * n);
  const buffer<unsigned> failures{0};
  float* const first = memory.get();
  unsigned* const wrong = failures.data();
  upsweep::inclusive_scan(on.where(), in.data(), first, layout);
  for (int run = 0; run < 200; ++run) {
    upsweep::inclusive_scan(rival.where(), other.data(), other.data(), n - 20000 * run);
    upsweep::inclusive_scan(on.where(), in.data(), first + n, layout);
    for_each_index(on.queue, n, [=] __device__(std::int64_t i) {
      if (__float_as_uint(first[i]) != __float_as_uint(first[n + i])) count_up(wrong);
    });
  }
  on.wait();
  rival.wait();
  return failures.read()[0];
}

TEST_F(Stress, FloatSumsRepeatBesideOtherWork) {
  EXPECT_EQ(differing_bits_beside_other_work(repeated_items), 0U);
  EXPECT_EQ(differing_bits_beside_other_work(upsweep::columns{repeated_items / 64, 64}), 0U);
  const buffer<int> offsets{0, 5, 20000, 900001, repeated_items};
  EXPECT_EQ(
      differing_bits_beside_other_work(upsweep::by_offsets(repeated_items, offsets.data(), 4)), 0U);
}

/// Lines are the rows, or with a `stride` of the width, the columns.
template <class Layout>
unsigned wrong_bytes(std::int64_t height, std::int64_t width, Layout layout,
                     std::int64_t stride = 1) {
  site on;
  const auto memory = device_array<std::uint8_t>(height * width);
  const buffer<unsigned> failures{0};
  std::uint8_t* const items = memory.get();
  unsigned* const wrong = failures.data();
  for_each_index(on.queue, height * width, [=] __device__(std::int64_t i) {
    items[i] =
        (hash(i) >> 56) - ((stride == 1 ? i % width : i / width) > 0 ? hash(i - stride) >> 56 : 0);
  });
  upsweep::inclusive_scan(on.where(), items, items, layout);
  for_each_index(on.queue, height * width, [=] __device__(std::int64_t i) {
    if (items[i] != hash(i) >> 56) count_up(wrong);
  });
  on.wait();
  return failures.read()[0];
}

struct row_start {
  __device__ std::int64_t operator()(std::int64_t row) const { return row * 65536; }
};

struct row_of {
  __device__ std::int64_t operator()(std::int64_t i) const { return i / 65536; }
};

/// Compacts all but the first of `n` bytes, in place.
unsigned misplaced_bytes(std::int64_t n) {
  site on;
  const buffer<unsigned> failures{0};
  const buffer<std::int64_t> count{0};
  const auto memory = device_array<std::uint8_t>(n);
  std::uint8_t* const items = memory.get();
  unsigned* const wrong = failures.data();
  for_each_index(on.queue, n, [=] __device__(std::int64_t i) { items[i] = hash(i) >> 56; });
  upsweep::compact(on.where(), items, items, n,
                   upsweep::from_index([] __device__(std::int64_t i) { return i > 0; }),
                   count.data());
  for_each_index(on.queue, n - 1, [=] __device__(std::int64_t i) {
    if (items[i] != hash(i + 1) >> 56) count_up(wrong);
  });
  on.wait();
  EXPECT_EQ(count.read()[0], n - 1);
  return failures.read()[0];
}

TEST_F(Stress, MemoryPast32Bits) {
  std::size_t free_bytes = 0;
  std::size_t all_bytes = 0;
  check_cuda(cudaMemGetInfo(&free_bytes, &all_bytes));
  if (free_bytes < std::size_t{5} << 30) GTEST_SKIP() << "needs 5 GiB of GPU memory";
  for (const std::int64_t n : {(std::int64_t{1} << 31) + 1, (std::int64_t{1} << 32) + 3}) {
    EXPECT_EQ(wrong_bytes(1, n, n), 0U) << n;
  }
  EXPECT_EQ(wrong_bytes(65537, 65536, upsweep::rows{65537, 65536}), 0U);
  EXPECT_EQ(wrong_bytes(65537, 65536, upsweep::columns{65537, 65536}, 65536), 0U);
  constexpr std::int64_t n = std::int64_t{65537} * 65536;
  EXPECT_EQ(
      wrong_bytes(65537, 65536, upsweep::by_offsets(n, upsweep::from_index(row_start{}), 65537)),
      0U);
  EXPECT_EQ(wrong_bytes(65537, 65536, upsweep::by_keys(n, upsweep::from_index(row_of{}))), 0U);
  EXPECT_EQ(misplaced_bytes(n), 0U);
}

}  // namespace test
