// Times the CPU scans beside their peers, prints a table, and writes the figures as JSON.
//
//   upsweep_cpu_bench RESULTS.json [PATTERN]     PATTERN is a regular expression on "cpu/name".

#include <cstdio>
#include <fstream>
#include <regex>
#include <sstream>

#include "trial.hpp"

namespace bench {
namespace {

struct cpu_case {
  std::string name;
  std::function<rates()> measure;
};

using u32 = std::uint32_t;
constexpr std::int64_t large = 1 << 26;

std::int64_t previous(std::int64_t i) { return i - 1; }

template <class T>
void add_one_line(std::vector<cpu_case>& cases, const std::string& type) {
  cases.push_back(
      {type + " 4096 items", [] { return trial<T>(4096, previous).beside_every_peer(); }});
  cases.push_back(
      {type + " 2^26 items", [] { return trial<T>(large, previous).beside_every_peer(); }});
}

/// As many bytes as the other large cases.
template <class T>
rates sum_of_type() {
  const std::int64_t n = large * 4 / sizeof(T);
  return trial<T>(n, previous).beside_copy(0, n);
}

rates reverse_sum() {
  const auto follows = [](std::int64_t i) { return i + 1 < large ? i + 1 : -1; };
  return trial<float>(large, follows).beside_copy(0, large, upsweep::reverse);
}

rates rows_of(std::int64_t width) {
  const auto follows = [=](std::int64_t i) { return i % width > 0 ? i - 1 : -1; };
  return trial<float>(large / width * width, follows)
      .beside_copy(0, upsweep::rows{large / width, width});
}

trial<float> sums_along(upsweep::axis shape) {
  const std::int64_t slab = shape.length * shape.inner;
  const auto follows = [=](std::int64_t i) {
    return i % slab < shape.inner ? -1 : i - shape.inner;
  };
  return trial<float>(shape.outer * slab, follows);
}

rates along(upsweep::axis shape) { return sums_along(shape).beside_copy(0, shape); }

rates in_order_along(upsweep::axis shape) {
  return sums_along(shape).beside_loop(shape, [=](const float* in, float* out) {
    loop_along_axis(in, out, shape.outer, shape.length, shape.inner);
  });
}

struct random_segments {
  explicit random_segments(int mean_length) {
    std::mt19937 bits(2);
    for (int i = 0; i < large; ++i) {
      flags.push_back(i == 0 || bits() % mean_length == 0 ? 1 : 0);
      if (flags[i] != 0) offsets.push_back(i);
    }
    offsets.push_back(large);
  }

  trial<float> sums() const {
    return trial<float>(large, [this](std::int64_t i) { return flags[i] != 0 ? -1 : i - 1; });
  }

  std::vector<std::uint8_t> flags;
  std::vector<int> offsets;
};

rates segments_of(int mean_length, bool by_offsets) {
  const random_segments cut(mean_length);
  if (!by_offsets) return cut.sums().beside_copy(large, upsweep::by_flags(large, cut.flags.data()));
  return cut.sums().beside_copy(
      cut.offsets.size() * sizeof(int),
      upsweep::by_offsets(large, cut.offsets.data(), cut.offsets.size() - 1));
}

rates in_order_by_flags(int mean_length) {
  const random_segments cut(mean_length);
  return cut.sums().beside_loop(
      upsweep::by_flags(large, cut.flags.data()),
      [&](const float* in, float* out) { loop_by_flags(in, out, large, cut.flags.data()); });
}

void add_sequential(std::vector<cpu_case>& cases) {
  const auto add = [&](const std::string& name, upsweep::axis shape) {
    cases.push_back({"sequential " + name, [=] { return in_order_along(shape); }});
  };
  add("one line", {1, large, 1});
  for (const int size : {3, 64, 8192}) {
    add("rows of " + std::to_string(size), {large / size, size, 1});
    add(std::to_string(size) + " columns", {1, large / size, size});
  }
  for (const int mean : {16, 10000}) {
    cases.push_back(
        {"sequential flags, " + std::to_string(mean), [=] { return in_order_by_flags(mean); }});
  }
}

std::vector<cpu_case> all_cases() {
  std::vector<cpu_case> cases;
  add_one_line<u32>(cases, "u32");
  add_one_line<float>(cases, "f32");
  cases.push_back({"f32 reverse", reverse_sum});
  cases.push_back({"u8", sum_of_type<std::uint8_t>});
  cases.push_back({"i16", sum_of_type<std::int16_t>});
  cases.push_back({"u64", sum_of_type<std::uint64_t>});
  cases.push_back({"f64", sum_of_type<double>});
  for (const int width : {3, 4, 32, 100, 1000, 4096, 50257, 1 << 20}) {
    cases.push_back({"rows of " + std::to_string(width), [=] { return rows_of(width); }});
  }
  for (const int width : {3, 64, 1000, 8192, 1 << 20}) {
    cases.push_back(
        {std::to_string(width) + " columns", [=] { return along({1, large / width, width}); }});
  }
  cases.push_back({"middle of 8 x 4096 x 2048", [] { return along({8, 4096, 2048}); }});
  for (const int mean : {16, 10000}) {
    const std::string lengths = ", mean " + std::to_string(mean);
    cases.push_back({"offsets" + lengths, [=] { return segments_of(mean, true); }});
    cases.push_back({"flags" + lengths, [=] { return segments_of(mean, false); }});
  }
  add_sequential(cases);
  return cases;
}

void run_all(const std::string& json_path, const std::regex& pattern) {
  std::printf("%d CPU threads%s. Billions of items a second.\n", omp_get_max_threads(),
              has_tbb() ? "" : ", and no oneTBB");
  std::printf("%-30s %8s %8s %8s %8s %8s\n", "", "Upsweep", "memcpy", "std", "oneTBB", "of copy");
  std::ostringstream json;
  json.precision(4);
  json << "{\n  \"threads\": " << omp_get_max_threads() << ",\n  \"cases\": [";
  const char* separator = "\n";
  for (const cpu_case& what : all_cases()) {
    if (!std::regex_search("cpu/" + what.name, pattern)) continue;
    const rates rate = what.measure();
    std::printf("cpu/%-26s %8.2f %8.2f %8.2f %8.2f %7.0f%%\n", what.name.c_str(), rate.upsweep,
                rate.copy, rate.serial, rate.parallel, 100 * rate.upsweep / rate.copy);
    std::fflush(stdout);
    json << std::exchange(separator, ",\n") << R"(    {"name": ")" << what.name
         << R"(", "upsweep": )" << rate.upsweep << R"(, "copy": )" << rate.copy << R"(, "serial": )"
         << rate.serial << R"(, "parallel": )" << rate.parallel << "}";
  }
  if (!(std::ofstream(json_path) << json.str() << "\n  ]\n}\n" << std::flush)) {
    throw std::runtime_error("cannot write " + json_path);
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3) {
    throw std::runtime_error("usage: upsweep_cpu_bench RESULTS.json [PATTERN]");
  }
  bench::run_all(argv[1], std::regex(argc > 2 ? argv[2] : ""));
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
