// Two libraries in one process have the same scan, one for compute capability 9.0 and one for 8.0.
// Only the first may start before the kernel ahead of it has ended, since only it knows to wait.

#include <dlfcn.h>

#include "support/recipe.hpp"

namespace test {

using TwoLibraries = OnBackend;
using summing_function = void (*)(cudaStream_t, const int*, int*, int);

/// Lets the next kernel start, and only later writes its input.
__global__ void fill_late(int* items, int value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  upsweep::detail::simt::pause(500000);
  items[threadIdx.x] = value;
}

TEST_F(TwoLibraries, EachLaunchesAsItsOwnKernelAllows) {
  cudaDeviceProp device{};
  check_cuda(cudaGetDeviceProperties(&device, 0));
  if (device.major < 9) GTEST_SKIP() << "needs a GPU of compute capability 9.0 or later";
  constexpr int n = 256;
  const stream queue;
  const buffer<int> items(poisoned<int>(n));
  const buffer<int> sums(poisoned<int>(n));
  int value = 0;
  for (const char* path : {LIBRARY_FOR_90, LIBRARY_FOR_80}) {
    void* const library = dlopen(path, RTLD_NOW);
    ASSERT_NE(library, nullptr) << dlerror();
    const auto sum_ints = reinterpret_cast<summing_function>(dlsym(library, "sum_ints"));
    for (int turn = 0; turn < 20; ++turn) {
      fill_late<<<1, n, 0, queue.get()>>>(items.data(), ++value);
      sum_ints(queue.get(), items.data(), sums.data(), n);
      check_cuda(cudaStreamSynchronize(queue.get()));
      ASSERT_EQ(sums.read().back(), n * value) << path;
    }
  }
}

}  // namespace test
