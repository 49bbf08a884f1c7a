// Prints a digest of float scans that round. Every way of building it must print the same.

#include <cstdio>
#include <string_view>

#include "support/cuda_stream.hpp"

#include <upsweep/upsweep.hpp>

struct scaled {
  __device__ float operator()(float item) const { return item * 0.333F; }
};

struct is_positive {
  __device__ bool operator()(float item) const { return item > 0; }
};

constexpr int tile_threads = 100;

__global__ __launch_bounds__(tile_threads) void scan_in_tiles(upsweep::grid<float> grid,
                                                              float* items) {
  __shared__ upsweep::block_scratch<float> scratch;
  const upsweep::block block{scratch};
  const auto tile = grid.claim(block);
  float* const own = items + tile.index() * tile_threads;
  upsweep::inclusive_scan(block, own, own, tile_threads);
  float total = 0;
  const float within = block.inclusive_scan(upsweep::warp<>{}.inclusive_scan(own[threadIdx.x]),
                                            upsweep::total(total));
  own[threadIdx.x] = tile.look_back(block, total)(within);
}

int main() try {
  if (!test::is_backend_available()) return std::puts("needs a GPU") < 0 ? 1 : 0;
  constexpr int n = 12345678;
  constexpr std::size_t bytes = n * sizeof(float);
  std::vector<float> host(n);
  for (int i = 0; i < n; ++i) host[i] = static_cast<float>(i * 2654435761U % 20011) / 7 - 1400;
  const auto memory = test::allocate(bytes);
  auto* const items = reinterpret_cast<float*>(memory.get());
  test::copy_bytes(items, host.data(), bytes);

  upsweep::gpu gpu;
  for (int round = 0; round < 3; ++round) {
    upsweep::exclusive_scan(gpu, items, items, upsweep::rows{n / 50257, 50257}, upsweep::reverse,
                            upsweep::transform(scaled{}));
  }
  upsweep::linear_recurrence(gpu, 0.999F, items, items, upsweep::columns{n / 70, 70});
  upsweep::exclusive_scan(gpu, items, items, upsweep::rows{n / 333, 333}, upsweep::reverse,
                          upsweep::transform(scaled{}));
  upsweep::linear_recurrence(gpu, -0.999F, items, items, upsweep::rows{n / 5000, 5000},
                             upsweep::sequential);
  const auto count = test::allocate(sizeof(int));
  upsweep::compact(gpu, items, items, n, is_positive{}, reinterpret_cast<int*>(count.get()));
  upsweep::inclusive_scan(gpu, items, items, n);
  scan_in_tiles<<<1100, tile_threads>>>(gpu.grid<float>(1100), items);
  test::check_cuda(cudaGetLastError());
  gpu.synchronize();
  test::copy_bytes(host.data(), items, bytes);
  const std::string_view result(reinterpret_cast<const char*>(host.data()), bytes);
  std::printf("digest %zx, last %g\n", std::hash<std::string_view>{}(result), host.back());
  return 0;
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
