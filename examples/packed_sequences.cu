// A gated recurrent layer over sequences of many lengths, packed end to end as tokens x channels:
//
//   h[t] = gate[t] * h[t - 1] + x[t]
//
// Each sequence starts from a state of its own, which its last state then replaces. One sequence is
// empty, and one holds an infinity, which stays there.

#include <cmath>
#include <random>

#include <upsweep/upsweep.hpp>

#include "device.cuh"

namespace {

constexpr int channels = 96;

/// Sequence `s` has the rows from `starts[s]` up to `starts[s + 1]`, and row `s` of `states`.
void run_layer(const float* gates, const float* x, float* h, float* states, int tokens,
               const int* starts, int sequences) {
  upsweep::linear_recurrence(
      upsweep::gpu{}, gates, x, h,
      upsweep::by_offsets(upsweep::columns{tokens, channels}, starts, sequences),
      upsweep::init_from(states), upsweep::totals(states));
}

bool agree(float found, double expected) {
  return found == expected || std::abs(found - expected) < 1e-4;
}

bool example() {
  const std::vector<int> starts{0, 7, 2055, 2055, 2056, 2400, 9000};
  const int sequences = static_cast<int>(starts.size()) - 1;
  const int tokens = starts.back();
  std::mt19937 bits(1);
  const auto draw = [&](int rows, float low, float high) {
    std::vector<float> values(rows * channels);
    for (float& value : values) value = std::uniform_real_distribution<float>(low, high)(bits);
    return values;
  };
  const std::vector<float> gates = draw(tokens, 0.8F, 1);
  const std::vector<float> states = draw(sequences, -5, 5);
  std::vector<float> x = draw(tokens, -1, 1);
  x[100 * channels] = INFINITY;

  const device_array<float> device_gates(gates);
  const device_array<float> device_x(x);
  const device_array<float> device_h(x.size());
  const device_array<float> device_states(states);
  const device_array<int> device_starts(starts);
  run_layer(device_gates.data(), device_x.data(), device_h.data(), device_states.data(), tokens,
            device_starts.data(), sequences);
  const std::vector<float> h = device_h.read();
  const std::vector<float> last_states = device_states.read();
  std::printf("In channel 0, sequence 1 ends at %g and sequence 4 at %g.\n", last_states[channels],
              last_states[4 * channels]);

  for (int line = 0; line < sequences * channels; ++line) {
    double state = states[line];
    for (int token = starts[line / channels]; token < starts[line / channels + 1]; ++token) {
      const int i = token * channels + line % channels;
      state = gates[i] * state + x[i];
      if (!agree(h[i], state)) return false;
    }
    if (!agree(last_states[line], state)) return false;
  }
  return true;
}

}  // namespace

int main() { return run_example(example); }
