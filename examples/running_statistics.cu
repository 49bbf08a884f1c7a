// The weighted mean and variance of each sensor's readings so far, in one pass over two arrays.
//
// Two stretches of readings merge without subtracting large sums, so the variance stays accurate
// where it is tiny beside the mean.

#include <cmath>
#include <random>

#include <upsweep/upsweep.hpp>

#include "device.cuh"

namespace {

constexpr int sensors = 64;
constexpr int readings = 20000;

struct moments {
  float weight;
  float mean;
  /// The weighted sum of squared distances from the mean.
  float spread;
};

struct to_moments {
  __device__ moments operator()(float x, float weight) const { return {weight, x, 0}; }
};

struct merge_moments {
  __device__ moments operator()(moments a, moments b) const {
    const float weight = a.weight + b.weight;
    const float gap = b.mean - a.mean;
    const float move = gap * (b.weight / weight);
    return {weight, a.mean + move, a.spread + b.spread + gap * move * a.weight};
  }
};

struct statistics {
  float mean;
  float variance;
};

struct to_statistics {
  __device__ statistics operator()(moments all) const {
    return {all.mean, all.spread / all.weight};
  }
};

void track(const float* x, const float* weights, float* means, float* variances) {
  upsweep::inclusive_scan(upsweep::gpu{}, upsweep::zip(x, weights), upsweep::zip(means, variances),
                          upsweep::rows{sensors, readings}, merge_moments{},
                          upsweep::accumulate_as<moments>, upsweep::transform(to_moments{}),
                          upsweep::project(to_statistics{}));
}

bool example() {
  std::mt19937 bits(1);
  std::normal_distribution<float> temperature(290, 0.5F);
  std::uniform_real_distribution<float> confidence(0.1F, 1);
  std::vector<float> x(sensors * readings);
  std::vector<float> weights(x.size());
  for (float& reading : x) reading = temperature(bits);
  for (float& weight : weights) weight = confidence(bits);

  const device_array<float> device_x(x);
  const device_array<float> device_weights(weights);
  const device_array<float> device_means(x.size());
  const device_array<float> device_variances(x.size());
  track(device_x.data(), device_weights.data(), device_means.data(), device_variances.data());
  const std::vector<float> means = device_means.read();
  const std::vector<float> variances = device_variances.read();
  std::printf("The last sensor ends with mean %g and variance %g.\n", means.back(),
              variances.back());

  for (int first = 0; first < sensors * readings; first += readings) {
    double total = 0;
    double sum = 0;
    double squares = 0;
    for (int i = first; i < first + readings; ++i) {
      const double reading = x[i];
      total += weights[i];
      sum += weights[i] * reading;
      squares += weights[i] * reading * reading;
      const double mean = sum / total;
      const double variance = squares / total - mean * mean;
      if (!(std::abs(means[i] - mean) < 1e-3 && std::abs(variances[i] - variance) < 1e-3)) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

int main() { return run_example(example); }
