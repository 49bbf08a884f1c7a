#include <cudpp.h>

#include "layers.cuh"

namespace bench {

void check(CUDPPResult result) {
  if (result != CUDPP_SUCCESS) throw std::runtime_error(upsweep_cudpp_last_error());
}

/// `call(plan, out, in)` has a plan for rows of `width`. CUDPP runs on the default stream.
template <class T, class Call, class Native>
trial with_plan(CUDPPConfiguration config, std::int64_t width, Call call, Native native) {
  CUDPPHandle library = 0;
  const std::shared_ptr<CUDPPHandle> plan(new CUDPPHandle{}, [](CUDPPHandle* owned) {
    cudppDestroyPlan(*owned);
    delete owned;
  });
  check(cudppCreate(&library));
  check(cudppPlan(library, plan.get(), config, width, items<T> / width, width));
  check(cudppDestroy(library));
  return beside_native<T>(nullptr, [=](T* in, T* out) { check(call(*plan, out, in)); }, native);
}

template <class T, class... Options>
trial cudpp_scan(CUDPPDatatype type, CUDPPOperator op, unsigned options, Options... same) {
  return with_plan<T>(
      {CUDPP_SCAN, op, type, options, {}}, items<T>,
      [](CUDPPHandle plan, T* out, T* in) { return cudppScan(plan, out, in, items<T>); },
      native_inclusive<T>(items<T>, same...));
}

trial cudpp_multi_scan() {
  constexpr std::int64_t width = 1000;
  constexpr std::int64_t height = items<float> / width;
  return with_plan<float>(
      {CUDPP_SCAN, CUDPP_ADD, CUDPP_FLOAT, CUDPP_OPTION_EXCLUSIVE, {}}, width,
      [](CUDPPHandle plan, float* out, float* in) {
        return cudppMultiScan(plan, out, in, width, height);
      },
      native_exclusive<float>(upsweep::rows{height, width}));
}

trial cudpp_segmented_scan() {
  const auto flags = random_flags(items<int>, 1000);
  return with_plan<int>(
      {CUDPP_SEGMENTED_SCAN, CUDPP_ADD, CUDPP_INT, 0, {}}, items<int>,
      [=](CUDPPHandle plan, int* out, int* in) {
        return cudppSegmentedScan(plan, out, in, flags.get(), items<int>);
      },
      native_inclusive<int>(upsweep::by_flags(items<int>, flags.get())));
}

trial cudpp_reduce() {
  return with_plan<float>(
      {CUDPP_REDUCE, CUDPP_ADD, CUDPP_FLOAT, 0, {}}, items<float>,
      [](CUDPPHandle plan, float* out, float* in) {
        return cudppReduce(plan, out, in, items<float>);
      },
      [](upsweep::gpu& gpu, float* in, float* out) {
        upsweep::reduce(gpu, in, out, items<float>);
      });
}

trial cudpp_compact() {
  const auto flags = random_flags(items<int>, 2);
  const auto count = device_array<std::size_t>(1);
  return with_plan<int>(
      {CUDPP_COMPACT, CUDPP_ADD, CUDPP_INT, 0, {}}, items<int>,
      [=](CUDPPHandle plan, int* out, int* in) {
        return cudppCompact(plan, out, count.get(), in, flags.get(), items<int>);
      },
      [=](upsweep::gpu& gpu, int* in, int* out) {
        upsweep::compact(gpu, in, out, items<int>, flags.get(), count.get());
      });
}

void add_cudpp_layer_cases(std::vector<benchmark_case>& cases) {
  using namespace upsweep;
  add_layer(cases, "CUDPP i32 sum", [] { return cudpp_scan<int>(CUDPP_INT, CUDPP_ADD, 0); });
  add_layer(cases, "CUDPP f32 backward", [] {
    return cudpp_scan<float>(CUDPP_FLOAT, CUDPP_ADD, CUDPP_OPTION_BACKWARD, reverse);
  });
  add_layer(cases, "CUDPP f64 minimum",
            [] { return cudpp_scan<double>(CUDPP_DOUBLE, CUDPP_MIN, 0, minimum{}); });
  add_layer(cases, "CUDPP u8 maximum",
            [] { return cudpp_scan<std::uint8_t>(CUDPP_UCHAR, CUDPP_MAX, 0, maximum{}); });
  add_layer(cases, "CUDPP f32 multi-scan", cudpp_multi_scan);
  add_layer(cases, "CUDPP i32 segmented", cudpp_segmented_scan);
  add_layer(cases, "CUDPP f32 reduce", cudpp_reduce);
  add_layer(cases, "CUDPP i32 compact", cudpp_compact);
}

}  // namespace bench
