// What needs real hardware: its memory order, its timing, and its size.

#include <thread>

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

unsigned differing_bits_beside_other_work() {
  constexpr std::int64_t n = 1 << 22;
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
  upsweep::inclusive_scan(on.where(), in.data(), first, n);
  for (int run = 0; run < 200; ++run) {
    upsweep::inclusive_scan(rival.where(), other.data(), other.data(), n - 20000 * run);
    upsweep::inclusive_scan(on.where(), in.data(), first + n, n);
    for_each_index(on.queue, n, [=] __device__(std::int64_t i) {
      if (__float_as_uint(first[i]) != __float_as_uint(first[n + i])) count_up(wrong);
    });
  }
  on.wait();
  rival.wait();
  return failures.read()[0];
}

TEST_F(Stress, FloatSumsRepeatBesideOtherWork) {
  EXPECT_EQ(differing_bits_beside_other_work(), 0U);
}

TEST_F(Stress, HostThreadsWithTheirOwnStreams) {
  std::vector<std::thread> threads(8);
  for (int index = 0; index < 8; ++index) {
    threads[index] = std::thread([index] {
      site on;
      random_bits bits(index);
      for (int run = 0; run < 10; ++run) {
        recipe<0, int>::check(on, {1, 70001 * (index + 1) + run}, random_placement(bits), bits);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

template <class Layout>
unsigned wrong_bytes(std::int64_t height, std::int64_t width, Layout layout) {
  site on;
  const auto memory = device_array<std::uint8_t>(height * width);
  const buffer<unsigned> failures{0};
  std::uint8_t* const items = memory.get();
  unsigned* const wrong = failures.data();
  for_each_index(on.queue, height * width, [=] __device__(std::int64_t i) {
    items[i] = (hash(i) >> 56) - (i % width > 0 ? hash(i - 1) >> 56 : 0);
  });
  upsweep::inclusive_scan(on.where(), items, items, layout);
  for_each_index(on.queue, height * width, [=] __device__(std::int64_t i) {
    if (items[i] != hash(i) >> 56) count_up(wrong);
  });
  on.wait();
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
}

}  // namespace test
