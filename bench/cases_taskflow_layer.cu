#include <taskflow/cuda/algorithm/scan.hpp>

#include "layers.cuh"

namespace bench {

template <class T, bool Exclusive, class Op, class Transform = unchanged>
trial taskflow_sum() {
  const tf::cudaDefaultExecutionPolicy policy(stream());
  const auto buffer = device_array<std::byte>(policy.scan_bufsz<T>(items<T>));
  const auto transform = upsweep::transform(Transform{});
  const auto layer = [=](T* in, T* out) {
    if constexpr (Exclusive) {
      tf::cuda_transform_exclusive_scan(policy, in, in + items<T>, out, Op{}, Transform{},
                                        buffer.get());
    } else {
      tf::cuda_transform_inclusive_scan(policy, in, in + items<T>, out, Op{}, Transform{},
                                        buffer.get());
    }
  };
  if constexpr (Exclusive) {
    return beside_native<T>(stream(), layer, native_exclusive<T>(items<T>, transform));
  } else {
    return beside_native<T>(stream(), layer, native_inclusive<T>(items<T>, transform));
  }
}

void add_taskflow_layer_cases(std::vector<benchmark_case>& cases) {
  add_layer(cases, "Taskflow i32 inclusive", taskflow_sum<int, false, own_sum>);
  add_layer(cases, "Taskflow i32 exclusive", taskflow_sum<int, true, own_sum>);
  add_layer(cases, "Taskflow f64 exclusive", taskflow_sum<double, true, own_sum>);
  add_layer(cases, "Taskflow f32 cuda_plus", taskflow_sum<float, true, tf::cuda_plus<float>>);
  add_layer(cases, "Taskflow i32 transform", taskflow_sum<int, true, own_sum, triple>);
}

}  // namespace bench
