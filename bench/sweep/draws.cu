#include "draws.cuh"

namespace bench::sweep {

const std::uint8_t* draw_flags(const draw& drawn, owners& owned) {
  const std::int64_t n = drawn.size.length;
  auto* const flags = allocate<std::uint8_t>(owned, n, drawn.in_shift);
  require_for_all(n, "flags", [=] __device__(std::int64_t i) {
    const bool is_bare = drawn.uneven && random_bits(i / (8 * drawn.mean_segment)) % 4 != 0;
    flags[i] = i == 0 || (!is_bare && random_bits(~i) % drawn.mean_segment == 0);
    return true;
  });
  return flags;
}

int list_starts(const std::uint8_t* flags, int n, int* offsets) {
  upsweep::gpu gpu{stream()};
  const auto counter = device_array<int>(1);
  const auto index = upsweep::from_index([] __device__(std::int64_t i) { return i; });
  upsweep::compact(gpu, index, offsets, n, flags, counter.get());
  int count = 0;
  check(cudaMemcpyAsync(&count, counter.get(), sizeof count, cudaMemcpyDeviceToHost, stream()));
  gpu.synchronize();
  check(cudaMemcpyAsync(offsets + count, &n, sizeof n, cudaMemcpyHostToDevice, stream()));
  gpu.synchronize();
  return count;
}

numbered_steps draw_steps(const draw& drawn, owners& owned) {
  const auto n = static_cast<int>(drawn.size.length);
  const std::uint8_t* const flags = draw_flags(drawn, owned);
  const auto listed = device_array<int>(n + 1);
  const int* const starts = listed.get();
  const int filled = list_starts(flags, n, listed.get());

  const int spacing = drawn.empties == empty_segments::spread ? 10 : 1;
  const int skipped = drawn.empties == empty_segments::first ? 9 * filled : 0;
  const int segments = skipped + spacing * filled;
  int* const offsets = allocate<int>(owned, segments + 1, drawn.in_shift);
  require_for_all(segments + 1, "offsets", [=] __device__(int i) {
    offsets[i] = starts[max(i - skipped, 0) / spacing];
    return true;
  });
  int* const numbers = allocate<int>(owned, n, drawn.in_shift);
  upsweep::inclusive_scan(upsweep::gpu{stream()}, flags, numbers, n);
  require_for_all(n, "numbers", [=] __device__(std::int64_t i) {
    numbers[i] = skipped + spacing * numbers[i] - 1;
    return true;
  });
  return {segments, offsets, flags, numbers};
}

}  // namespace bench::sweep
