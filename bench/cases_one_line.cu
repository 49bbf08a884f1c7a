#include "trial.cuh"

namespace bench {
namespace {

template <class T>
trial sum(std::int64_t n = gibibyte / sizeof(T), int shift = 0) {
  problem<T> task{{1, n}};
  task.shift = shift;
  return task.prepare(
      [=](upsweep::gpu& gpu, T* in, T* out) { upsweep::inclusive_scan(gpu, in, out, n); }, cub_sum);
}

template <class T>
trial transform_sum() {
  constexpr std::int64_t n = gibibyte / sizeof(T);
  return problem<T, upsweep::plus, triple>{{1, n}}.prepare(
      [=](upsweep::gpu& gpu, T* in, T* out) {
        upsweep::inclusive_scan(gpu, in, out, n, upsweep::transform(triple{}));
      },
      cub_transform_sum<T>);
}

template <class T>
trial reverse_sum() {
  constexpr std::int64_t n = gibibyte / sizeof(T);
  problem<T> task{{1, n}};
  task.reverse = true;
  return task.prepare([=](upsweep::gpu& gpu, T* in,
                          T* out) { upsweep::inclusive_scan(gpu, in, out, n, upsweep::reverse); },
                      cub_reverse_sum<T>);
}

trial affine_maps() {
  constexpr std::int64_t n = gibibyte / sizeof(affine);
  return problem<affine, compose>{{1, n}}.prepare(
      [=](upsweep::gpu& gpu, affine* in, affine* out) {
        upsweep::inclusive_scan(gpu, in, out, n, compose{});
      },
      cub_compose);
}

template <class T>
void add_wide_type(std::vector<benchmark_case>& cases, const std::string& type) {
  const auto shifted = [] { return sum<T>(gibibyte / sizeof(T), 1); };
  cases.push_back({"one line", type + " sum", false, [] { return sum<T>(); }});
  cases.push_back({"one line", type + " transform", false, transform_sum<T>});
  cases.push_back({"one line", type + " reverse", false, reverse_sum<T>});
  cases.push_back({"one line", type + " shifted output", false, shifted});
}

}  // namespace

void add_one_line_cases(std::vector<benchmark_case>& cases) {
  add_wide_type<std::int32_t>(cases, "i32");
  add_wide_type<float>(cases, "f32");
  add_wide_type<std::int64_t>(cases, "i64");
  add_wide_type<double>(cases, "f64");
  cases.push_back({"one line", "i16 sum", false, [] { return sum<std::int16_t>(); }});
  cases.push_back({"one line", "bf16 sum", false, [] { return sum<__nv_bfloat16>(); }});
  cases.push_back({"one line", "u8 sum", false, [] { return sum<std::uint8_t>(); }});
  cases.push_back({"one line", "affine maps", false, affine_maps});

  for (const bool back_to_back : {true, false}) {
    const std::string group = back_to_back ? "back to back" : "cold sizes";
    for (int power = 10; power <= (back_to_back ? 24 : 30); ++power) {
      const std::int64_t n = std::int64_t{1} << power;
      const std::string size = " 2^" + std::to_string(power);
      cases.push_back({group, "i32" + size, back_to_back, [=] { return sum<std::int32_t>(n); }});
      cases.push_back({group, "f32" + size, back_to_back, [=] { return sum<float>(n); }});
    }
  }
}

}  // namespace bench
