// Top-p sampling. A block walks one row of sorted probabilities with a running carry, and stops as
// soon as the sum is high enough.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include <upsweep/upsweep.hpp>

#include "device.cuh"

namespace {

constexpr int threads = 256;

struct crossing {
  int index;
  float sum;
};

/// The first item at which the running sum reaches `target`, or else the last item. The sums never
/// decrease, so counting those that fall short finds it, and a zero is never the one to get there.
__device__ crossing first_to_reach(upsweep::block<float, threads> block, const float* weights,
                                   int n, float target) {
  float running = 0;
  for (int begin = 0; begin < n; begin += threads) {
    const int i = begin + static_cast<int>(threadIdx.x);
    const auto valid = upsweep::valid(n - begin);
    const float sum = block.inclusive_scan(i < n ? weights[i] : 0, upsweep::init(running),
                                           upsweep::total(running), valid);
    if (running < target) continue;
    return {begin + block.reduce(sum < target, valid),
            block.reduce(sum < target ? running : sum, valid, upsweep::minimum{})};
  }
  return {n - 1, running};
}

struct choice {
  int last_kept;
  int sampled;
};

/// Each row descends. Each draw is in (0, 1].
__global__ void sample(const float* probabilities, int width, float p, const float* draws,
                       choice* choices) {
  __shared__ upsweep::block_scratch<float, threads> scratch;
  const upsweep::block block{scratch};
  const float* const row = probabilities + std::size_t{blockIdx.x} * width;
  const crossing kept = first_to_reach(block, row, width, p);
  const crossing drawn = first_to_reach(block, row, kept.index + 1, draws[blockIdx.x] * kept.sum);
  if (threadIdx.x == 0) choices[blockIdx.x] = {kept.index, drawn.index};
}

/// Allows for the rounding of floats.
bool crosses_at(const std::vector<double>& sums, int index, double target) {
  constexpr double slack = 1e-6;
  return sums.at(index) >= target - slack && (index == 0 || sums[index - 1] < target + slack);
}

bool sample_rows() {
  constexpr int height = 64;
  constexpr int width = 50257;
  constexpr float p = 0.9F;
  std::mt19937 random(1);
  std::vector<float> probabilities;
  std::vector<float> draws;
  for (int row = 0; row < height; ++row) {
    std::vector<double> weights(width);
    for (int i = 0; i < width; ++i) weights[i] = std::pow(i + 1, -1 - row / 64.0);
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (const double weight : weights) probabilities.push_back(static_cast<float>(weight / sum));
    draws.push_back(static_cast<float>(random() % 1000 + 1) / 1000);
  }

  const device_array<float> input(probabilities);
  const device_array<float> input_draws(draws);
  const device_array<choice> output(height);
  sample<<<height, threads>>>(input.data(), width, p, input_draws.data(), output.data());

  const std::vector<choice> choices = output.read();
  bool is_right = true;
  for (int row = 0; row < height; ++row) {
    const auto [last_kept, sampled] = choices[row];
    std::vector<double> sums(&probabilities[row * width], &probabilities[row * width] + width);
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    is_right = is_right && crosses_at(sums, last_kept, p) &&
               crosses_at(sums, sampled, draws[row] * sums[last_kept]);
    if (row % 16 == 0)
      std::printf("Row %d keeps %d tokens and draws number %d\n", row, last_kept + 1, sampled);
  }
  return is_right;
}

}  // namespace

int main() { return run_example(sample_rows); }
