#include "trial.cuh"

namespace bench {

/// Each sum must be the one before it plus its input.
trial along_axis(volume size) {
  const std::int64_t n = size.items();
  const auto input = random_array<float>(n);
  const auto output = device_array<float>(n);
  float* const in = input.get();
  float* const out = output.get();
  return {[=, owned = input](upsweep::gpu& gpu) {
            upsweep::inclusive_scan(gpu, in, out,
                                    upsweep::axis{size.outer, size.length, size.inner});
          },
          cub_axis_sums(in, out, size), copy_moving(2 * n * sizeof(float)),
          verifier(output, n, [=] __device__(std::int64_t i) {
            return out[i] == (size.starts_line(i) ? in[i] : out[i - size.inner] + in[i]);
          })};
}

void add_axis_cases(std::vector<benchmark_case>& cases) {
  const auto add_sums = [&](const std::string& name, volume size) {
    cases.push_back({"axes", name, false, [=] { return along_axis(size); }});
  };
  add_sums("16384 x 16384", {1, 16384, 16384});
  add_sums("2^22 x 64", {1, 1 << 22, 64});
  add_sums("2^24 x 3", {1, 1 << 24, 3});
  add_sums("64 x 2^22", {1, 64, 1 << 22});
  add_sums("8 x 8192 x 2048", {8, 8192, 2048});
}

}  // namespace bench
