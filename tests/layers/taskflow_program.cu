// A caller in the manner of Taskflow 3.2 and 3.3, which includes nothing but Taskflow.

#include <taskflow/cuda/algorithm/scan.hpp>
#include <taskflow/cuda/cuda_algorithm/cuda_scan.hpp>
#include <taskflow/cuda/cudaflow.hpp>
#include <taskflow/cudaflow.hpp>

template <class Expected>
void require(const char* name, const int* output, std::size_t n, Expected expected) {
  for (std::size_t i = 0; i < n; ++i) {
    if (output[i] != expected(static_cast<int>(i))) throw std::runtime_error(name);
  }
}

void scan_a_million() {
  const std::size_t n = 1000000;
  int* input = tf::cuda_malloc_shared<int>(n);
  int* output = tf::cuda_malloc_shared<int>(n);
  int* sums = tf::cuda_malloc_shared<int>(n + 1);
  for (std::size_t i = 0; i < n; ++i) input[i] = std::rand() % 100;  // NOLINT
  sums[0] = 0;
  std::partial_sum(input, input + n, sums + 1);

  tf::cudaDefaultExecutionPolicy policy;
  auto bytes = tf::cuda_scan_buffer_size<tf::cudaDefaultExecutionPolicy, int>(n);
  auto buffer = tf::cuda_malloc_device<std::byte>(bytes);

  tf::cuda_inclusive_scan(
      policy, input, input + n, output, [] __device__(int a, int b) { return a + b; }, buffer);
  policy.synchronize();
  require("inclusive", output, n, [&](int i) { return sums[i + 1]; });

  tf::cuda_exclusive_scan(
      policy, input, input + n, output, [] __device__(int a, int b) { return a + b; }, buffer);
  policy.synchronize();
  require("exclusive", output, n, [&](int i) { return sums[i]; });

  tf::cuda_transform_inclusive_scan(
      tf::cudaDefaultExecutionPolicy{}, input, input + n, output,
      [] __device__(int a, int b) { return a + b; }, [] __device__(int a) { return a * 10; },
      buffer);
  policy.synchronize();
  require("transform inclusive", output, n, [&](int i) { return sums[i + 1] * 10; });

  tf::cuda_transform_exclusive_scan(
      policy, input, input + n, output, [] __device__(auto a, auto b) { return a + b; },
      [] __device__(int& a) { return a * 10; }, buffer);
  TF_CHECK_CUDA(cudaStreamSynchronize(policy.stream()), "with no semicolon")
  require("transform exclusive", output, n, [&](int i) { return sums[i] * 10; });

  tf::cuda_free(buffer);
  for (int* each : {input, output, sums}) TF_CHECK_CUDA(cudaFree(each));
}

int main() try {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return 77;
  tf::Executor executor;
  executor.silent_async(scan_a_million);
  return 0;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << " failed\n";
  return 1;
}
