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
shape gibibyte_of_rows(std::int64_t width) {
  return {gibibyte / static_cast<std::int64_t>(sizeof(T)) / width, width};
}

template <class T>
void add_scans(std::vector<benchmark_case>& cases, const std::string& type) {
  const auto add = [&](const std::string& name, shape size, int floor) {
    cases.push_back({"rows", type + name, floor, false, [=] { return row_sums<T>(size); }});
  };
  for (const auto& [width, floor] : widths) {
    add(" width " + std::to_string(width), gibibyte_of_rows<T>(width), floor);
  }
  add(" 1024 x 4096", {1024, 4096}, 70);
  add(" 64 x 128256", {64, 128256}, 65);
}

template <class T>
void add_reduces(std::vector<benchmark_case>& cases, const std::string& type) {
  const auto add = [&](const std::string& name, shape size, int floor) {
    cases.push_back({"reduce", type + name, floor, false, [=] { return totals<T>(size); }});
  };
  add(" one line", gibibyte_of_rows<T>(gibibyte / sizeof(T)), 100);
  for (const width_and_floor& each : widths) {
    add(" width " + std::to_string(each.width), gibibyte_of_rows<T>(each.width), 80);
  }
}

}  // namespace

void add_row_cases(std::vector<benchmark_case>& cases) {
  add_scans<std::int32_t>(cases, "i32");
  add_scans<float>(cases, "f32");
  add_reduces<std::int32_t>(cases, "i32");
  add_reduces<float>(cases, "f32");
}

}  // namespace bench
