#include <cmath>
#include <map>
#include <random>

#include "trial.cuh"

namespace bench {

constexpr int segmented_items = gibibyte / 4;

enum class lengths { mean_16, mean_1000, power_law, half_size };
enum class form { offsets, flags, keys };

std::vector<int> draw_offsets(lengths kind) {
  std::mt19937_64 bits(1);
  std::uniform_real_distribution<double> uniform;
  std::vector<int> offsets{0};
  bool needs_half = kind == lengths::half_size;
  while (offsets.back() < segmented_items) {
    const double draw = 1 - uniform(bits);
    double length = kind == lengths::mean_16     ? 1 - 15.5 * std::log(draw)
                    : kind == lengths::mean_1000 ? 1 - 999.5 * std::log(draw)
                    : kind == lengths::power_law ? 1 / draw
                                                 : 9 - 8 * draw;
    if (needs_half && offsets.back() >= segmented_items / 4) {
      length = segmented_items / 2.0;
      needs_half = false;
    }
    offsets.push_back(static_cast<int>(std::min<double>(offsets.back() + length, segmented_items)));
  }
  return offsets;
}

struct segment_arrays {
  segments view() const { return {segmented_items, count, offsets.get(), flags.get(), keys.get()}; }

  int count;
  std::shared_ptr<int> offsets;
  std::shared_ptr<std::uint8_t> flags;
  std::shared_ptr<int> keys;
};

segment_arrays make_segments(lengths kind) {
  static std::map<lengths, std::vector<int>> drawn;
  if (drawn.count(kind) == 0) drawn[kind] = draw_offsets(kind);
  const std::vector<int>& host = drawn[kind];
  const segment_arrays made{static_cast<int>(host.size() - 1), device_array<int>(host.size()),
                            device_array<std::uint8_t>(segmented_items),
                            device_array<int>(segmented_items)};
  check(cudaMemcpyAsync(made.offsets.get(), host.data(), host.size() * sizeof(int),
                        cudaMemcpyHostToDevice, stream()));
  check(cudaMemsetAsync(made.flags.get(), 0, segmented_items, stream()));
  require_for_all(
      made.count, "flags",
      [offsets = made.offsets.get(), flags = made.flags.get()] __device__(std::int64_t i) {
        flags[offsets[i]] = 1;
        return offsets[i] < offsets[i + 1];
      });
  upsweep::inclusive_scan(upsweep::gpu{stream()}, made.flags.get(), made.keys.get(),
                          segmented_items);
  return made;
}

template <class T>
struct is_running_sum {
  const std::uint8_t* flags;
  const T* in;
  const T* sums;

  __device__ bool operator()(std::int64_t i) const {
    return sums[i] == (flags[i] != 0 ? in[i] : upsweep::plus{}(sums[i - 1], in[i]));
  }
};

template <class T>
trial segment_sums(lengths kind, form given) {
  const segment_arrays arrays = make_segments(kind);
  const segments lines = arrays.view();
  const std::int64_t n = lines.items;
  const auto input = random_array<T>(n);
  const auto output = device_array<T>(n);
  const T* const in = input.get();
  T* const out = output.get();
  const auto scan_by = [&](auto layout, peers rivals, std::size_t layout_bytes) -> trial {
    return {[=, owned = std::pair{input, arrays}](upsweep::gpu& gpu) {
              upsweep::inclusive_scan(gpu, in, out, layout);
            },
            rivals, copy_moving(2 * n * sizeof(T) + layout_bytes),
            verifier(output, n, is_running_sum<T>{lines.flags, in, out})};
  };
  if (given == form::flags) {
    return scan_by(upsweep::by_flags(n, lines.flags), cub_sums_by_flags(in, out, lines), n);
  }
  if (given == form::keys) {
    return scan_by(upsweep::by_keys(n, lines.keys), cub_sums_by_keys(in, out, lines),
                   n * sizeof(int));
  }
  return scan_by(upsweep::by_offsets(n, lines.offsets, lines.count),
                 cub_sums_by_offsets(in, out, lines), (lines.count + 1) * sizeof(int));
}

template <class T>
trial segment_totals(lengths kind) {
  const segment_arrays arrays = make_segments(kind);
  const segments lines = arrays.view();
  const auto input = random_array<T>(lines.items);
  const auto answer = device_array<T>(lines.items);
  const auto output = device_array<T>(lines.count);
  const T* const in = input.get();
  T* const sums = answer.get();
  T* const out = output.get();
  const auto layout = upsweep::by_offsets(lines.items, lines.offsets, lines.count);
  upsweep::inclusive_scan(upsweep::gpu{stream()}, in, sums, layout);
  require_for_all(lines.items, "the answer", is_running_sum<T>{lines.flags, in, sums});
  return {[=, owned = std::tuple{input, answer, arrays}](upsweep::gpu& gpu) {
            upsweep::reduce(gpu, in, out, layout);
          },
          cub_reduce_by_offsets(in, out, lines),
          copy_moving(lines.items * sizeof(T) + lines.count * (sizeof(int) + sizeof(T))),
          verifier(output, lines.count, [=] __device__(std::int64_t i) {
            return out[i] == sums[lines.offsets[i + 1] - 1];
          })};
}

template <class T>
void add_for_type(std::vector<benchmark_case>& cases, const std::string& type) {
  const auto add = [&](const std::string& name, lengths kind) {
    const auto add_scan = [&](const std::string& group, form given) {
      cases.push_back({group, type + name, false, [=] { return segment_sums<T>(kind, given); }});
    };
    add_scan("by offsets", form::offsets);
    add_scan("by flags", form::flags);
    add_scan("by keys", form::keys);
    cases.push_back(
        {"reduce segments", type + name, false, [=] { return segment_totals<T>(kind); }});
  };
  add(" mean 16", lengths::mean_16);
  add(" mean 1000", lengths::mean_1000);
  add(" power law", lengths::power_law);
  add(" half-size segment", lengths::half_size);
}

void add_segment_cases(std::vector<benchmark_case>& cases) {
  add_for_type<std::int32_t>(cases, "i32");
  add_for_type<float>(cases, "f32");
}

}  // namespace bench
