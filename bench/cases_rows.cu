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

constexpr std::int64_t widths[] = {3, 4, 32, 100, 1000, 1023, 4096, 32768, 50257, 1 << 20, 1 << 24};

template <class T>
shape gibibyte_of_rows(std::int64_t width) {
  return {gibibyte / static_cast<std::int64_t>(sizeof(T)) / width, width};
}

template <class T>
void add_scans(std::vector<benchmark_case>& cases, const std::string& type) {
  const auto add = [&](const std::string& name, shape size) {
    cases.push_back({"rows", type + name, false, [=] { return row_sums<T>(size); }});
  };
  for (const std::int64_t width : widths) {
    add(" width " + std::to_string(width), gibibyte_of_rows<T>(width));
  }
  add(" 1024 x 4096", {1024, 4096});
  add(" 64 x 128256", {64, 128256});
}

template <class T>
void add_reduces(std::vector<benchmark_case>& cases, const std::string& type) {
  const auto add = [&](const std::string& name, shape size) {
    cases.push_back({"reduce", type + name, false, [=] { return totals<T>(size); }});
  };
  add(" one line", gibibyte_of_rows<T>(gibibyte / sizeof(T)));
  for (const std::int64_t width : widths) {
    add(" width " + std::to_string(width), gibibyte_of_rows<T>(width));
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
