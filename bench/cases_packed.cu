// Sums down the columns of packed sequences.

#include <random>
#include <set>

#include "trial.cuh"

namespace bench {

/// Each sum must be its input, plus the one above it unless a sequence starts there.
trial packed_sequences(int channels, int sequences, bool by_offsets) {
  const auto tokens = static_cast<int>(gibibyte / sizeof(float) / channels);
  std::mt19937 bits(1);
  std::set<int> starts{0};
  while (static_cast<int>(starts.size()) < sequences)
    starts.insert(static_cast<int>(bits() % tokens));
  std::vector<std::uint8_t> is_start(tokens);
  for (const int start : starts) is_start[start] = 1;
  starts.insert(tokens);

  const std::int64_t n = std::int64_t{tokens} * channels;
  const auto offsets = upload(std::vector<int>(starts.begin(), starts.end()));
  const auto flags = upload(is_start);
  const auto input = random_array<float>(n);
  const auto output = device_array<float>(n);
  const float* const in = input.get();
  float* const out = output.get();
  const upsweep::columns shape{tokens, channels};
  return {[=, owned = input](upsweep::gpu& gpu) {
            if (by_offsets) {
              upsweep::inclusive_scan(gpu, in, out,
                                      upsweep::by_offsets(shape, offsets.get(), sequences));
            } else {
              upsweep::inclusive_scan(gpu, in, out, upsweep::by_flags(shape, flags.get()));
            }
          },
          {},
          copy_moving(2 * n * sizeof(float)),
          verifier(output, n, [=, heads = flags.get()] __device__(std::int64_t i) {
            return out[i] == (heads[i / channels] != 0 ? in[i] : out[i - channels] + in[i]);
          })};
}

void add_packed_cases(std::vector<benchmark_case>& cases) {
  for (const bool by_offsets : {true, false}) {
    for (const int channels : {8, 256, 1536}) {
      for (const int sequences : {9, 16000}) {
        cases.push_back({by_offsets ? "packed offsets" : "packed flags",
                         std::to_string(channels) + " columns, " + std::to_string(sequences), false,
                         [=] { return packed_sequences(channels, sequences, by_offsets); }});
      }
    }
  }
}

}  // namespace bench
