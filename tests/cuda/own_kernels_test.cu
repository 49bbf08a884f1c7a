// What the stand-in cannot play of a caller's kernel: dimensions, kinds of shared memory, half
// types and device lambdas.

#include <cuda_fp16.h>

#include <upsweep/warp.cuh>

#include "support/recipe.hpp"

namespace test {

extern __shared__ unsigned dynamic_words[];

namespace {

using OwnKernels = OnBackend;

__device__ int rank_in_block() {
  return static_cast<int>(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
}

template <int Threads>
__global__ void in_static_memory(upsweep::grid<unsigned> grid, unsigned* items, int threads) {
  __shared__ upsweep::block_scratch<unsigned, Threads> scratch;
  const upsweep::block block{scratch};
  const auto tile = grid.claim(block);
  unsigned& item = items[tile.index() * threads + rank_in_block()];
  unsigned total = 0;
  const unsigned within = block.inclusive_scan(item, upsweep::total(total));
  item = tile.look_back(block, total)(within);
}

__global__ void in_a_union(unsigned* items) {
  __shared__ union {
    upsweep::block_scratch<unsigned> scratch;
    unsigned staged[100];
  } shared;
  shared.staged[99 - threadIdx.x] = items[99 - threadIdx.x];
  __syncthreads();
  const unsigned item = shared.staged[threadIdx.x];
  __syncthreads();
  items[threadIdx.x] = upsweep::block{shared.scratch}.inclusive_scan(item);
}

__global__ void in_dynamic_memory(unsigned* items) {
  auto& scratch = *reinterpret_cast<upsweep::block_scratch<unsigned>*>(dynamic_words + 3);
  upsweep::inclusive_scan(upsweep::block{scratch}, items, items, 5000,
                          [](unsigned earlier, unsigned later) { return earlier + later; });
}

template <class Launch>
void check_sums(int n, Launch launch) {
  random_bits bits(n);
  const std::vector<unsigned> items = random_items<unsigned>(n, bits);
  const buffer<unsigned> memory(items);
  launch(memory.data());
  check_cuda(cudaGetLastError());
  check_cuda(cudaDeviceSynchronize());
  EXPECT_TRUE(same_bits(memory.read(), serial_sums(items))) << n << " items";
}

TEST_F(OwnKernels, BlocksAndGridsOfSeveralDimensions) {
  upsweep::gpu gpu;
  const dim3 blocks(5, 4, 3);
  for (const dim3 shape :
       {dim3(5, 5), dim3(1, 41), dim3(3, 7, 5), dim3(8, 8, 16), dim3(1, 1, 64)}) {
    const int threads = static_cast<int>(shape.x * shape.y * shape.z);
    check_sums(60 * threads, [&](unsigned* items) {
      in_static_memory<0><<<blocks, shape>>>(gpu.grid<unsigned>(60), items, threads);
    });
  }
  check_sums(60 * 105, [&](unsigned* items) {
    in_static_memory<105><<<blocks, dim3(3, 7, 5)>>>(gpu.grid<unsigned>(60), items, 105);
  });
}

TEST_F(OwnKernels, ScratchInAUnionOrDynamicMemory) {
  check_sums(100, [](unsigned* items) { in_a_union<<<1, 100>>>(items); });
  check_sums(5000, [](unsigned* items) {
    in_dynamic_memory<<<1, 96, 12 + sizeof(upsweep::block_scratch<unsigned>)>>>(items);
  });
}

__global__ void sum_halves(float* sums, __half* range) {
  __shared__ upsweep::block_scratch<__half> scratch;
  const upsweep::block block{scratch};
  sums[threadIdx.x] = block.inclusive_scan(__float2half(threadIdx.x == 0 ? 2048.0F : 1.0F));
  upsweep::inclusive_scan(block, range, range, 4096);
}

TEST_F(OwnKernels, HalvesAccumulateAsFloats) {
  const buffer<float> sums(poisoned<float>(3));
  const buffer<__half> range(std::vector<__half>(4096, __float2half(1)));
  sum_halves<<<1, 3>>>(sums.data(), range.data());
  check_cuda(cudaDeviceSynchronize());
  EXPECT_TRUE(same_bits(sums.read(), {2048, 2049, 2050}));
  EXPECT_EQ(__half2float(range.read().back()), 4096);
}

__global__ void count_in_halves(upsweep::grid<__half> grid, float* by_warp, float* by_grid) {
  __shared__ upsweep::block_scratch<__half> scratch;
  const upsweep::block block{scratch};
  const auto tile = grid.claim(block);
  by_warp[3 * tile.index() + threadIdx.x] =
      upsweep::warp<>{}.inclusive_scan(__float2half(threadIdx.x == 0 ? 2048.0F : 1.0F));
  const __half total = __float2half(tile.index() == 0 ? 2048.0F : 1.0F);
  const float sum = tile.look_back(block, total)(total);
  if (threadIdx.x == 0) by_grid[tile.index()] = sum;
}

TEST_F(OwnKernels, HalvesAccumulateAsFloatsInAWarpAndAGrid) {
  upsweep::gpu gpu;
  const buffer<float> by_warp(poisoned<float>(6));
  const buffer<float> by_grid(poisoned<float>(2));
  count_in_halves<<<2, 3>>>(gpu.grid<__half>(2), by_warp.data(), by_grid.data());
  gpu.synchronize();
  EXPECT_TRUE(same_bits(by_warp.read(), {2048, 2049, 2050, 2048, 2049, 2050}));
  EXPECT_TRUE(same_bits(by_grid.read(), {2048, 2049}));
}

}  // namespace
}  // namespace test
