// Calls that are common, and hard to move at the speed of a copy.

#include "sweep/calls.cuh"

namespace bench::sweep {
namespace {

template <class Call>
void add_call(std::vector<benchmark_case>& cases, const draw& drawn) {
  cases.push_back({"awkward", Call::name() + ", " + drawn.describe(), false,
                   [=] { return Call::prepare(drawn); }});
}

template <class In, class Out>
void add_columns(std::vector<benchmark_case>& cases, std::initializer_list<int> widths) {
  for (const int width : widths) {
    add_call<call<In, Out, form::columns, form::columns, verb::inclusive>>(
        cases, {form::columns, {1, gibibyte / int{sizeof(Out)} / width, width}});
  }
}

template <class In, class Out>
void add_line(std::vector<benchmark_case>& cases) {
  add_call<call<In, Out, form::line, form::line, verb::inclusive>>(
      cases, {form::line, {1, gibibyte / int{sizeof(Out)}, 1}});
}

template <verb Verb, unsigned Options>
void add_short_rows(std::vector<benchmark_case>& cases) {
  for (const int width : {2, 3, 8}) {
    add_call<call<float, float, form::rows, form::rows, Verb, Options>>(
        cases, {form::rows, {gibibyte / 4 / width, width, 1}});
  }
}

void add_offsets(std::vector<benchmark_case>& cases, int mean, empty_segments empties) {
  draw drawn{form::offsets, {1, gibibyte / 4, 1}};
  drawn.mean_segment = mean;
  drawn.empties = empties;
  add_call<call<float, float, form::line, form::offsets, verb::inclusive>>(cases, drawn);
}

}  // namespace

/// Each result must follow from the one before it, and must not be below it.
trial log_sums() {
  constexpr int n = gibibyte / sizeof(float);
  const auto input = random_array<float>(n);
  const auto output = device_array<float>(n);
  const float* const in = input.get();
  float* const out = output.get();
  return {[=, owned = input](upsweep::gpu& gpu) {
            upsweep::inclusive_scan(gpu, in, out, n, upsweep::log_add_exp{});
          },
          {},
          copy_moving(2 * gibibyte),
          verifier(output, n, [=] __device__(std::int64_t i) {
            if (i == 0) return out[i] == in[i];
            const double rise = std::log1p(std::exp(double{in[i]} - out[i - 1]));
            return out[i] >= out[i - 1] && std::abs(out[i] - out[i - 1] - rise) < 1e-4;
          })};
}

}  // namespace bench::sweep

void bench::add_awkward_cases(std::vector<benchmark_case>& cases) {
  using namespace sweep;
  add_columns<bool, std::int64_t>(cases, {3, 1001, 50257});
  add_columns<std::int8_t, std::int8_t>(cases, {64, 1001, 4096, 50257, 1070534});
  add_line<bool, std::int64_t>(cases);
  add_line<std::int32_t, std::int64_t>(cases);
  add_line<bool, std::int32_t>(cases);
  add_line<__nv_bfloat16, float>(cases);
  add_offsets(cases, 1, empty_segments::none);
  for (const int mean : {16, 1000}) {
    add_offsets(cases, mean, empty_segments::first);
    add_offsets(cases, mean, empty_segments::spread);
  }
  add_short_rows<verb::inclusive, with_init_from>(cases);
  add_short_rows<verb::inclusive, with_totals>(cases);
  add_short_rows<verb::exclusive, with_totals>(cases);
  cases.push_back({"awkward", "f32 log_add_exp", false, log_sums});
}
