// Decodes an image whose tiles fill shared memory, with a segmented scan in the middle of the
// kernel, and times that against leaving the kernel for the scan.
//
// The image is runs of quantized deltas. A bit marks the start of each run, and each tile starts
// one.

#include <algorithm>
#include <cstdint>
#include <random>

#include <upsweep/upsweep.hpp>

#include "device.cuh"

extern __shared__ int4 tile[];

namespace {

constexpr int threads = 1024;
constexpr int quantizer = 3;

__host__ __device__ int dequantize(signed char code) { return quantizer * code; }

__host__ __device__ unsigned char to_pixel(int level) {
  return level < -128 ? 0 : level > 127 ? 255 : level + 128;
}

__device__ int4 dequantize(char4 codes) {
  return {dequantize(codes.x), dequantize(codes.y), dequantize(codes.z), dequantize(codes.w)};
}

__device__ uchar4 to_pixels(int4 levels) {
  return {to_pixel(levels.x), to_pixel(levels.y), to_pixel(levels.z), to_pixel(levels.w)};
}

using tile_scratch = upsweep::block_scratch<int, threads>;

__global__ __launch_bounds__(threads) void decode(const char4* codes, const unsigned* run_starts,
                                                  uchar4* pixels, int tile_items) {
  __shared__ tile_scratch scratch;
  const unsigned quads = tile_items / 4;
  const unsigned first = blockIdx.x * quads;
  for (unsigned i = threadIdx.x; i < quads; i += threads) tile[i] = dequantize(codes[first + i]);

  int* const levels = reinterpret_cast<int*>(tile);
  upsweep::inclusive_scan(upsweep::block{scratch}, levels, levels,
                          upsweep::by_flags(tile_items, upsweep::bits(run_starts + first / 8)));

  for (unsigned i = threadIdx.x; i < quads; i += threads) pixels[first + i] = to_pixels(tile[i]);
}

// The same work as three kernels, with the levels in global memory between them.

__global__ void before_scan(const char4* codes, int4* levels, unsigned quads) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < quads) levels[i] = dequantize(codes[i]);
}

__global__ void after_scan(const int4* levels, uchar4* pixels, unsigned quads) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < quads) pixels[i] = to_pixels(levels[i]);
}

struct run_sum {
  int level;
  unsigned has_start;

  __device__ run_sum operator+(run_sum later) const {
    return {later.has_start != 0 ? later.level : level + later.level, has_start | later.has_start};
  }
};

void scan_runs(upsweep::gpu& gpu, const int* deltas, const unsigned* run_starts, int* levels,
               int n) {
  const auto read = [=] __device__(std::int64_t i) {
    return run_sum{deltas[i], run_starts[i >> 5] >> (i & 31) & 1};
  };
  const auto write = [=] __device__(std::int64_t i, run_sum sum) { levels[i] = sum.level; };
  upsweep::inclusive_scan(gpu, upsweep::from_index(read), upsweep::to_index(write), n,
                          upsweep::accumulate_as<run_sum>);
}

/// The median of 11.
template <class Work>
float microseconds(Work work) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::vector<float> times(11);
  for (float& milliseconds : times) {
    check(cudaEventRecord(start));
    work();
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    check(cudaEventElapsedTime(&milliseconds, start, stop));
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  std::sort(times.begin(), times.end());
  return 1000 * times[times.size() / 2];
}

struct image {
  image(int tiles, int tile_items)
      : codes(tiles * tile_items), run_starts(codes.size() / 32), pixels(codes.size()) {
    std::minstd_rand random(1);
    int level = 0;
    for (std::size_t i = 0; i < codes.size(); ++i) {
      const bool starts_run = i % tile_items == 0 || random() % 40 == 0;
      codes[i] = static_cast<signed char>(static_cast<int>(random() % 11) - 5);
      run_starts[i / 32] |= (starts_run ? 1U : 0U) << i % 32;
      level = (starts_run ? 0 : level) + dequantize(codes[i]);
      pixels[i] = to_pixel(level);
    }
  }

  std::vector<signed char> codes;
  std::vector<unsigned> run_starts;
  std::vector<unsigned char> pixels;
};

bool decode_both_ways() {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  // A tile takes whole words of flags.
  const int tile_bytes =
      static_cast<int>(device.sharedMemPerBlockOptin - sizeof(tile_scratch)) / 1024 * 1024;
  check(cudaFuncSetAttribute(decode, cudaFuncAttributeMaxDynamicSharedMemorySize, tile_bytes));
  const int tile_items = tile_bytes / 4;
  const int tiles = 8 * device.multiProcessorCount;
  const int n = tiles * tile_items;

  const image source(tiles, tile_items);
  const device_array<signed char> codes(source.codes);
  const device_array<unsigned> run_starts(source.run_starts);
  const auto* const code_quads = reinterpret_cast<const char4*>(codes.data());

  const device_array<unsigned char> stayed(n);
  const float staying = microseconds([&] {
    decode<<<tiles, threads, tile_bytes>>>(code_quads, run_starts.data(),
                                           reinterpret_cast<uchar4*>(stayed.data()), tile_items);
  });

  upsweep::gpu gpu;
  const device_array<int> deltas(n);
  const device_array<int> levels(n);
  const device_array<unsigned char> left(n);
  const float leaving = microseconds([&] {
    before_scan<<<n / 1024 + 1, 256>>>(code_quads, reinterpret_cast<int4*>(deltas.data()), n / 4);
    scan_runs(gpu, deltas.data(), run_starts.data(), levels.data(), n);
    after_scan<<<n / 1024 + 1, 256>>>(reinterpret_cast<int4*>(levels.data()),
                                      reinterpret_cast<uchar4*>(left.data()), n / 4);
  });

  std::printf("%d pixels in tiles of %d bytes on %s\n", n, tile_bytes, device.name);
  std::printf("In one kernel: %.0f us. Leaving it for the scan: %.0f us.\n", staying, leaving);
  return stayed.read() == source.pixels && left.read() == source.pixels;
}

}  // namespace

int main() { return run_example(decode_both_ways); }
