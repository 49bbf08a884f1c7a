// Sums 32 floats in blocks of 8, and 125 in blocks of 25: first every prefix, then just the sum.
// The same kernels serve both, and no array is sized by hand.

#include <numeric>

#include <upsweep/upsweep.hpp>

#include "device.cuh"

namespace {

__global__ void all_prefixes(upsweep::grid<float> grid, const float* items, float* prefixes) {
  __shared__ upsweep::block_scratch<float> scratch;
  const upsweep::block block{scratch};
  const auto tile = grid.claim(block);
  const unsigned i = tile.index() * blockDim.x + threadIdx.x;

  float tile_sum = 0;
  const float within_tile = block.inclusive_scan(items[i], upsweep::total(tile_sum));
  prefixes[i] = tile.look_back(block, tile_sum)(within_tile);
}

__global__ void just_the_sum(upsweep::grid<float> grid, const float* items, float* sum) {
  __shared__ upsweep::block_scratch<float> scratch;
  const upsweep::block block{scratch};
  const auto tile = grid.claim(block);

  const float tile_sum = block.reduce(items[tile.index() * blockDim.x + threadIdx.x]);
  const auto carry = tile.look_back(block, tile_sum);
  if (tile.index() == gridDim.x - 1 && threadIdx.x == 0) *sum = carry(tile_sum);
}

bool sum_in_blocks(int n, int threads) {
  std::vector<float> items(n);
  std::iota(items.begin(), items.end(), 1.0F);
  const device_array<float> input(items);
  const device_array<float> prefixes(n);
  const device_array<float> sum(1);

  upsweep::gpu gpu;
  const int tiles = n / threads;
  all_prefixes<<<tiles, threads>>>(gpu.grid<float>(tiles), input.data(), prefixes.data());
  just_the_sum<<<tiles, threads>>>(gpu.grid<float>(tiles), input.data(), sum.data());

  std::printf("1 to %d in blocks of %d\n  prefixes:", n, threads);
  for (const float prefix : prefixes.read()) std::printf(" %g", prefix);
  std::printf("\n  sum: %g\n", sum.read()[0]);
  std::partial_sum(items.begin(), items.end(), items.begin());
  return prefixes.read() == items && sum.read()[0] == items.back();
}

}  // namespace

int main() {
  return run_example([] { return sum_in_blocks(32, 8) && sum_in_blocks(125, 25); });
}
