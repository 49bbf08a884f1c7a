#include <upsweep/compat/cub.cuh>

#include "layers.cuh"

namespace bench {

/// `call(temp, bytes, in, out)` is made twice.
template <class T, class Call, class Native>
trial two_calls(Call call, Native native) {
  std::size_t needed = 0;
  check(call(nullptr, needed, nullptr, nullptr));
  const auto layer = [=, temp = device_array<char>(needed)](T* in, T* out) {
    std::size_t bytes = needed;
    check(call(temp.get(), bytes, in, out));
  };
  return beside_native<T>(stream(), layer, native);
}

using upsweep::compat::cub::DeviceScan;

template <class T>
trial cub_exclusive_sum() {
  return two_calls<T>(
      [](void* temp, std::size_t& bytes, T* in, T* out) {
        return DeviceScan::ExclusiveSum(temp, bytes, in, out, items<T>, stream());
      },
      native_exclusive<T>(items<T>));
}

trial cub_sum_after_future() {
  using item = std::int64_t;
  const auto start = random_array<item>(1);
  return two_calls<item>(
      [=](void* temp, std::size_t& bytes, item* in, item* out) {
        const upsweep::compat::cub::FutureValue init(start.get());
        return DeviceScan::ExclusiveScan(temp, bytes, in, out, own_sum{}, init, items<item>,
                                         stream());
      },
      native_exclusive<item>(items<item>, upsweep::init_from(start.get())));
}

struct same_key {
  __device__ bool operator()(unsigned a, unsigned b) const { return a == b; }
};

trial cub_sum_by_key() {
  const auto keys = random_flags(items<int>, 1000);
  upsweep::inclusive_scan(upsweep::gpu{stream()}, keys.get(), keys.get(), items<int>);
  return two_calls<int>(
      [=](void* temp, std::size_t& bytes, int* in, int* out) {
        return DeviceScan::InclusiveSumByKey(temp, bytes, keys.get(), in, out, items<int>,
                                             same_key{}, stream());
      },
      native_inclusive<int>(upsweep::by_keys(items<int>, keys.get())));
}

void add_cub_layer_cases(std::vector<benchmark_case>& cases) {
  add_layer(cases, "CUB i32 ExclusiveSum", cub_exclusive_sum<int>);
  add_layer(cases, "CUB f32 ExclusiveSum", cub_exclusive_sum<float>);
  add_layer(cases, "CUB u8 ExclusiveSum", cub_exclusive_sum<std::uint8_t>);
  add_layer(cases, "CUB i64 FutureValue", cub_sum_after_future);
  add_layer(cases, "CUB i32 by key", cub_sum_by_key);
}

}  // namespace bench
