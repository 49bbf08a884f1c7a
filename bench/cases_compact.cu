#include "trial.cuh"

namespace bench {

/// Each kept item must lie at its place, which is a scan of the flags proved item by item.
template <class T, bool ByFlags>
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
    return *count == places[n] && (flags[i] == 0 || out[places[i]] == in[i]);
  });
  return {[=, owned = std::tuple{input, flag_array, place_array, counter}](upsweep::gpu& gpu) {
            upsweep::compact(gpu, in, out, n, keep, count);
          },
          cub_select(in, out, n, keep, count),
          copy_moving((n + kept) * sizeof(T) + (ByFlags ? n : 0)),
          [=](const std::string& who, const action& run) {
            check(cudaMemsetAsync(count, 0xa5, sizeof(int), stream()));
            verify(who, run);
          }};
}

template <class T, bool ByFlags>
void add_shares(std::vector<benchmark_case>& cases, const std::string& name) {
  for (const auto& [label, share] : {std::pair{"2%", 5}, {"50%", 128}, {"98%", 251}}) {
    cases.push_back({"compact", name + ", " + label, 0, false, [test = low_byte_under{share}] {
                       return compaction<T, ByFlags>(gibibyte / sizeof(T), test);
                     }});
  }
}

void add_compact_cases(std::vector<benchmark_case>& cases) {
  add_shares<std::int32_t, false>(cases, "i32 predicate");
  add_shares<std::int64_t, false>(cases, "i64 predicate");
  add_shares<std::int32_t, true>(cases, "i32 flags");
  add_shares<std::int64_t, true>(cases, "i64 flags");
  add_shares<std::uint8_t, false>(cases, "u8 predicate");
  for (int power = 10; power <= 25; power += 3) {
    cases.push_back({"compact sizes", "2^" + std::to_string(power), 0, false,
                     [=] { return compaction<std::int32_t, false>(1 << power, {128}); }});
  }
}

}  // namespace bench
