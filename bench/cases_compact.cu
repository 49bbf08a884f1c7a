#include "sweep/draws.cuh"

namespace bench {

/// Each kept item must lie at its place, which is a scan of the flags proved item by item.
template <class T, bool ByFlags, bool Partitions = false>
trial compaction(int n, low_byte_under test) {
  const auto input = random_array<T>(n);
  const auto output = device_array<T>(n);
  const auto flag_array = device_array<std::uint8_t>(n);
  const auto place_array = device_array<int>(n + 1);
  const auto counter = device_array<int>(1);
  const T* const in = input.get();
  T* const out = output.get();
  std::uint8_t* const flags = flag_array.get();
  int* const places = place_array.get();
  int* const count = counter.get();

  require_for_all(n, "flags", [=] __device__(std::int64_t i) {
    flags[i] = test(in[i]) ? 1 : 0;
    return true;
  });
  upsweep::exclusive_scan(upsweep::gpu{stream()}, flags, places, n, upsweep::totals(places + n));
  require_for_all(n, "the places", [=] __device__(std::int64_t i) {
    return places[0] == 0 && places[i + 1] == places[i] + flags[i];
  });
  std::size_t kept = 0;
  check(cudaMemcpy(&kept, places + n, sizeof(int), cudaMemcpyDeviceToHost));

  const auto keep =
      std::get<ByFlags ? 1 : 0>(std::pair<low_byte_under, const std::uint8_t*>{test, flags});
  const auto verify = verifier(output, n, [=] __device__(std::int64_t i) {
    return *count == places[n] &&
           (flags[i] != 0 ? out[places[i]] == in[i]
                          : !Partitions || out[kept + i - places[i]] == in[i]);
  });
  return {[=, owned = std::tuple{input, flag_array, place_array, counter}](upsweep::gpu& gpu) {
            if constexpr (Partitions) {
              upsweep::partition(gpu, in, out, out + kept, n, keep, count);
            } else {
              upsweep::compact(gpu, in, out, n, keep, count);
            }
          },
          Partitions ? peers{} : cub_select(in, out, n, keep, count),
          copy_moving((n + (Partitions ? n : kept)) * sizeof(T) + (ByFlags ? n : 0)),
          [=](const std::string& who, const action& run) {
            check(cudaMemsetAsync(count, 0xa5, sizeof(int), stream()));
            verify(who, run);
          }};
}

template <class T, bool ByFlags>
void add_shares(std::vector<benchmark_case>& cases, const std::string& name) {
  for (const auto& [label, share] : {std::pair{"2%", 5}, {"50%", 128}, {"98%", 251}}) {
    cases.push_back({"compact", name + ", " + label, false, [test = low_byte_under{share}] {
                       return compaction<T, ByFlags>(gibibyte / sizeof(T), test);
                     }});
  }
}

/// The sweep's share of these verbs.
template <class T, bool ByFlags, bool Partitions>
void add_drawn(std::vector<benchmark_case>& cases, const std::string& name, sweep::dice& roll) {
  for (int turn = 0; turn < 2; ++turn) {
    const std::int64_t bytes = roll.size(gibibyte / 16, gibibyte);
    const auto n = static_cast<int>(bytes / sizeof(T));
    const low_byte_under test{static_cast<int>(roll.size(1, 255))};
    cases.push_back({"sweep",
                     "line, " + name + ", " + std::to_string(n) + ", keeping " +
                         std::to_string(test.share) + " in 256",
                     false, [=] { return compaction<T, ByFlags, Partitions>(n, test); }, bytes});
  }
}

void add_compact_cases(std::vector<benchmark_case>& cases) {
  sweep::dice roll(0);
  add_drawn<std::uint8_t, false, false>(cases, "u8 compact", roll);
  add_drawn<std::int32_t, true, false>(cases, "i32 compact by flags", roll);
  add_drawn<std::uint8_t, false, true>(cases, "u8 partition", roll);
  add_drawn<std::int64_t, true, true>(cases, "i64 partition by flags", roll);
  add_shares<std::int32_t, false>(cases, "i32 predicate");
  add_shares<std::int64_t, false>(cases, "i64 predicate");
  add_shares<std::int32_t, true>(cases, "i32 flags");
  add_shares<std::int64_t, true>(cases, "i64 flags");
  add_shares<std::uint8_t, false>(cases, "u8 predicate");
  for (int power = 10; power <= 25; power += 3) {
    cases.push_back({"compact sizes", "2^" + std::to_string(power), false,
                     [=] { return compaction<std::int32_t, false>(1 << power, {128}); }});
  }
}

}  // namespace bench
