// Discounted returns for a batch of reinforcement-learning rollouts, stored as time x environment:
//
//   return[t] = reward[t] + (done[t] ? 0 : discount) * return[t + 1]
//
// A rollout that is cut off in mid-episode starts from the critic's value of its last state.

#include <cmath>
#include <random>

#include <upsweep/upsweep.hpp>

#include "device.cuh"

namespace {

constexpr int steps = 2048;
constexpr int environments = 512;
constexpr float discount = 0.99F;

void discount_rewards(const float* rewards, const std::uint8_t* done, const float* last_values,
                      float* returns) {
  const auto kept = [=] __device__(std::int64_t i) { return done[i] != 0 ? 0 : discount; };
  upsweep::linear_recurrence(upsweep::gpu{}, upsweep::from_index(kept), rewards, returns,
                             upsweep::columns{steps, environments}, upsweep::reverse,
                             upsweep::init_from(last_values));
}

bool example() {
  std::mt19937 bits(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> rewards(steps * environments);
  std::vector<std::uint8_t> done(rewards.size());
  std::vector<float> last_values(environments);
  for (float& reward : rewards) reward = uniform(bits);
  for (std::uint8_t& ends_episode : done) ends_episode = bits() % 300 == 0 ? 1 : 0;
  for (float& value : last_values) value = 10 * uniform(bits);

  const device_array<float> device_rewards(rewards);
  const device_array<std::uint8_t> device_done(done);
  const device_array<float> device_values(last_values);
  const device_array<float> device_returns(rewards.size());
  discount_rewards(device_rewards.data(), device_done.data(), device_values.data(),
                   device_returns.data());

  const std::vector<float> returns = device_returns.read();
  std::printf("The first environment's first step returns %g.\n", returns[0]);
  std::vector<double> expected(last_values.begin(), last_values.end());
  for (int i = steps * environments - 1; i >= 0; --i) {
    double& later = expected[i % environments];
    later = rewards[i] + (done[i] != 0 ? 0 : discount) * later;
    if (!(std::abs(returns[i] - later) < 1e-4)) return false;
  }
  return true;
}

}  // namespace

int main() { return run_example(example); }
