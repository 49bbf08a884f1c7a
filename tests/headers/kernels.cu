// Compiled only. It has a kernel for each worker, and one for the places inside a kernel.

#include <upsweep/upsweep.hpp>

__global__ void scan_in_each_place(upsweep::grid<float> grid, float* items) {
  __shared__ upsweep::block_scratch<float> scratch;
  const upsweep::block block{scratch};
  const auto tile = grid.claim(block);
  float& item = items[tile.index() * blockDim.x + threadIdx.x];
  float total = 0;
  const float within = block.inclusive_scan(upsweep::warp<>{}.reduce(item), upsweep::total(total));
  item = tile.look_back(block, total)(within);
  upsweep::inclusive_scan(block, items, items, upsweep::rows{10, 100}, upsweep::init(total));
  upsweep::exclusive_scan(block, items, items, 1000, upsweep::multiplies{});
}

void scan_with_each_worker(float* items, std::uint8_t* bytes, const int* offsets, int* count) {
  upsweep::gpu gpu;
  upsweep::inclusive_scan(gpu, bytes, bytes, upsweep::by_offsets(1000, offsets, 10));
  upsweep::exclusive_scan(gpu, items, items, upsweep::columns{100, 10});
  upsweep::inclusive_scan(gpu, items, items, upsweep::by_flags(1000, bytes), upsweep::sequential);
  upsweep::compact(gpu, items, items, 1000, bytes, count);
}
