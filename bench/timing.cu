#include "device.cuh"

namespace bench {
namespace {

/// Reads rather than writes, so that it leaves no dirty lines for the timed call to write back.
__global__ void read_all(const uint4* zeros, std::size_t count, unsigned* never_written) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count && zeros[i].x != 0) *never_written = 1;
}

void displace_l2_cache() {
  static const std::size_t count = [] {
    int l2_bytes = 0;
    check(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0));
    return std::size_t{4} * l2_bytes / sizeof(uint4);
  }();
  static const auto zeros = [] {
    auto memory = device_array<uint4>(count);
    check(cudaMemsetAsync(memory.get(), 0, count * sizeof(uint4), stream()));
    return memory;
  }();
  read_all<<<count / 256 + 1, 256, 0, stream()>>>(zeros.get(), count, &zeros->y);
  check(cudaGetLastError());
}

timing sample(const action& before, const action& run, int calls) {
  constexpr std::size_t most_samples = 21;
  // A peer can take a thousand times as long as a copy.
  constexpr std::size_t least_samples = 3;
  constexpr float enough_milliseconds = 100;
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  run();
  std::vector<float> milliseconds;
  for (float spent = 0;
       milliseconds.size() < (spent < enough_milliseconds ? most_samples : least_samples);) {
    before();
    check(cudaEventRecord(start, stream()));
    for (int call = 0; call < calls; ++call) run();
    check(cudaEventRecord(stop, stream()));
    check(cudaEventSynchronize(stop));
    check(cudaEventElapsedTime(&milliseconds.emplace_back(), start, stop));
    spent += milliseconds.back();
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  std::sort(milliseconds.begin(), milliseconds.end());
  const std::size_t samples = milliseconds.size();
  const double median = milliseconds[samples / 2];
  return {1000 * median / calls,
          (milliseconds[samples * 3 / 4] - milliseconds[samples / 4]) / median};
}

}  // namespace

timing time_cold(const action& run) { return sample(displace_l2_cache, run, 1); }

timing time_back_to_back(const action& run) {
  return sample([] {}, run, 100);
}

}  // namespace bench
