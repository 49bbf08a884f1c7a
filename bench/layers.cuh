// Builds a trial of a drop-in layer, whose peer is the native call that does the same.
#pragma once

#include "trial.cuh"

namespace bench {

template <class T>
inline constexpr std::int64_t items = gibibyte / sizeof(T);

inline void hand_over(cudaStream_t from, cudaStream_t to) {
  if (from == to) return;
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  check(cudaEventRecord(event, from));
  check(cudaStreamWaitEvent(to, event));
  check(cudaEventDestroy(event));
}

template <class T>
struct same_items {
  __device__ bool operator()(std::int64_t i) const { return left[i] == right[i]; }

  const T* left;
  const T* right;
};

/// Both are called with `(in, out)`, and the native call first with a `gpu` on `queue`. Whatever
/// the one writes, the other must.
template <class T, class Layer, class Native>
trial beside_native(cudaStream_t queue, Layer layer, Native native) {
  const auto input = random_array<T>(items<T>);
  const auto output = device_array<T>(items<T>);
  const auto answer = device_array<T>(items<T>);
  const auto gpu = std::make_shared<upsweep::gpu>(queue);
  const auto on_queue = [=](auto call, std::shared_ptr<T> out) -> action {
    return [=] {
      hand_over(stream(), queue);
      call(input.get(), out.get());
      hand_over(queue, stream());
    };
  };
  const auto call_native = [=](T* in, T* out) { native(*gpu, in, out); };
  check(cudaMemsetAsync(answer.get(), 0xa5, gibibyte, stream()));
  on_queue(call_native, answer)();
  const auto verify = verifier(output, items<T>, same_items<T>{output.get(), answer.get()});
  return {[run = on_queue(layer, output), answer](upsweep::gpu& /*gpu*/) { run(); },
          {{"native", on_queue(call_native, output)}},
          {},
          verify,
          items<T>};
}

inline void add_layer(std::vector<benchmark_case>& cases, const std::string& name,
                      std::function<trial()> make) {
  cases.push_back({"layers", name, false, make});
}

template <class T, class... Options>
auto native_inclusive(Options... options) {
  return
      [=](upsweep::gpu& gpu, T* in, T* out) { upsweep::inclusive_scan(gpu, in, out, options...); };
}

template <class T, class... Options>
auto native_exclusive(Options... options) {
  return
      [=](upsweep::gpu& gpu, T* in, T* out) { upsweep::exclusive_scan(gpu, in, out, options...); };
}

/// Unknown to the layer, as a caller's lambda is.
struct own_sum {
  template <class T>
  __host__ __device__ T operator()(T a, T b) const {
    return upsweep::plus{}(a, b);
  }
};

/// One in about `mean_length` is set.
inline std::shared_ptr<unsigned> random_flags(std::int64_t n, unsigned mean_length) {
  const auto flags = device_array<unsigned>(n);
  require_for_all(n, "flags", [=, each = flags.get()] __device__(std::int64_t i) {
    each[i] = random_item<unsigned>(i + n) % mean_length == 0 ? 1 : 0;
    return true;
  });
  return flags;
}

}  // namespace bench
