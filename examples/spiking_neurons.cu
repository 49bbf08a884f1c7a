// Leaky integrate-and-fire neurons, stored as time x neuron. Each potential leaks, takes in a
// current, and starts again from zero in the step after it reaches the threshold.
//
// That reset makes the step not associative, so no parallel scan can compute it. `sequential` can,
// with the bits of a plain loop.

#include <random>

#include <upsweep/upsweep.hpp>

#include "device.cuh"

namespace {

constexpr int steps = 1000;
constexpr int neurons = 8192;
constexpr float leak = 0.95F;
constexpr float threshold = 1;

struct integrate {
  /// A compiler may fuse `leak * potential + current` in one build and not in another. It never
  /// fuses `upsweep::plus`.
  __host__ __device__ float operator()(float potential, float current) const {
    return upsweep::plus{}(potential >= threshold ? 0 : leak * potential, current);
  }
};

void simulate(const float* currents, float* potentials) {
  upsweep::inclusive_scan(upsweep::gpu{}, currents, potentials, upsweep::columns{steps, neurons},
                          integrate{}, upsweep::sequential);
}

bool example() {
  std::mt19937 bits(1);
  std::uniform_real_distribution<float> uniform(-0.1F, 0.25F);
  std::vector<float> currents(steps * neurons);
  for (float& current : currents) current = uniform(bits);

  const device_array<float> device_currents(currents);
  const device_array<float> device_potentials(currents.size());
  simulate(device_currents.data(), device_potentials.data());

  std::vector<float> expected = currents;
  int spikes = 0;
  for (int i = neurons; i < steps * neurons; ++i) {
    expected[i] = integrate{}(expected[i - neurons], currents[i]);
    if (expected[i] >= threshold) ++spikes;
  }
  std::printf("%d neurons fire %d times in %d steps.\n", neurons, spikes, steps);
  return device_potentials.read() == expected;
}

}  // namespace

int main() { return run_example(example); }
