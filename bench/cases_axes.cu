#include <array>

#include "trial.cuh"

namespace bench {

/// Each state must be the one before it, times `a` if there is one, plus its input.
trial along_axis(volume size, bool recurs) {
  const std::int64_t n = size.items();
  const auto input = random_array<float>(n);
  const auto output = device_array<float>(n);
  const auto factors = device_array<float>(recurs ? n : 0);
  float* const a = factors.get();
  float* const in = input.get();
  float* const out = output.get();
  require_for_all(recurs ? n : 0, "a", [=] __device__(std::int64_t i) {
    a[i] = random_item<affine>(i).scale;
    return true;
  });

  const upsweep::axis layout{size.outer, size.length, size.inner};
  return {[=, owned = std::array{input, factors}](upsweep::gpu& gpu) {
            if (recurs) return upsweep::linear_recurrence(gpu, a, in, out, layout);
            upsweep::inclusive_scan(gpu, in, out, layout);
          },
          recurs ? cub_recurrence(a, in, out, size) : cub_axis_sums(in, out, size),
          copy_moving(n * sizeof(float) * (recurs ? 3 : 2)),
          verifier(output, n, [=] __device__(std::int64_t i) {
            if (i / size.inner % size.length == 0) return out[i] == in[i];
            return out[i] == (recurs ? a[i] : 1) * out[i - size.inner] + in[i];
          })};
}

void add_axis_cases(std::vector<benchmark_case>& cases) {
  const auto add_sums = [&](const std::string& name, volume size) {
    cases.push_back({"axes", name, 80, false, [=] { return along_axis(size, false); }});
  };
  add_sums("16384 x 16384", {1, 16384, 16384});
  add_sums("2^22 x 64", {1, 1 << 22, 64});
  add_sums("2^24 x 3", {1, 1 << 24, 3});
  add_sums("64 x 2^22", {1, 64, 1 << 22});
  add_sums("8 x 8192 x 2048", {8, 8192, 2048});

  const auto add_recurrence = [&](const std::string& name, volume size, int floor) {
    cases.push_back({"recurrence", name, floor, false, [=] { return along_axis(size, true); }});
  };
  add_recurrence("last axis", {8 * 2048, 8192, 1}, 85);
  add_recurrence("middle axis", {8, 2048, 8192}, 80);
}

}  // namespace bench
