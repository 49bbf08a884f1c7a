#include "trial.cuh"

namespace bench {
namespace {

template <class T>
trial row_sums(shape size) {
  return problem<T>{size}.prepare(
      [=](upsweep::gpu& gpu, T* in, T* out) {
        upsweep::inclusive_scan(gpu, in, out, upsweep::rows{size.height, size.width});
      },
      cub_row_sums<T>);
}

template <class T>
trial totals(shape size) {
  problem<T> task{size};
  task.reduce = true;
  return task.prepare(
      [=](upsweep::gpu& gpu, T* in, T* out) {
        if (size.height == 1) return upsweep::reduce(gpu, in, out, size.width);
        upsweep::reduce(gpu, in, out, upsweep::rows{size.height, size.width});
      },
      cub_reduce<T>);
}

struct width_and_floor {
  std::int64_t width;
  int floor;
};

constexpr width_and_floor widths[] = {{3, 80},     {4, 88},       {32, 88},     {100, 88},
                                      {1000, 90},  {1023, 80},    {4096, 90},   {32768, 90},
                                      {50257, 80}, {1 << 20, 90}, {1 << 24, 90}};

template <class T>
void add_type(std::vector<benchmark_case>& cases, const std::string& type) {
  constexpr std::int64_t items = gibibyte / sizeof(T);
  cases.push_back(
      {"reduce", type + " one line", 100, false, [=] { return totals<T>({1, items}); }});
  for (const auto& [width, floor] : widths) {
    const shape size{items / width, width};
    const std::string name = type + " width " + std::to_string(width);
    cases.push_back({"rows", name, floor, false, [=] { return row_sums<T>(size); }});
    cases.push_back({"reduce", name, 80, false, [=] { return totals<T>(size); }});
  }
  cases.push_back(
      {"rows", type + " 1024 x 4096", 70, false, [] { return row_sums<T>({1024, 4096}); }});
  cases.push_back(
      {"rows", type + " 64 x 128256", 65, false, [] { return row_sums<T>({64, 128256}); }});
}

}  // namespace

void add_row_cases(std::vector<benchmark_case>& cases) {
  add_type<std::int32_t>(cases, "i32");
  add_type<float>(cases, "f32");
}

}  // namespace bench
