// Errors that come from CUDA itself.

#include <upsweep/cpu.hpp>

#include "support/errors.hpp"
#include "support/recipe.hpp"

namespace test {

using CudaErrors = OnBackend;

TEST(CudaErrorsDeathTest, AFaultSurfacesAtSynchronize) {
  if (!is_backend_available()) GTEST_SKIP() << "needs a GPU";
  expect_error_in_new_process("work on the stream failed", [] {
    site on;
    const buffer<int> one{1};
    upsweep::inclusive_scan(on.where(), one.data(), one.data(), upsweep::rows{2, 1, 1LL << 45});
    on.wait();
  });
}

TEST_F(CudaErrors, HostPointer) {
  int reaches_pageable = 0;
  check_cuda(cudaDeviceGetAttribute(&reaches_pageable, cudaDevAttrPageableMemoryAccess, 0));
  site on;
  std::vector<int> host{1, 2, 3};
  const buffer<int> device{1, 2, 3};
  const auto scan_to_host = [&] {
    upsweep::inclusive_scan(on.where(), device.data(), host.data(), 3);
    on.wait();
  };
  if (reaches_pageable == 0) {
    EXPECT_ERROR("out points to memory that GPU 0 cannot reach", scan_to_host());
    EXPECT_EQ(host, (std::vector{1, 2, 3}));
    check_cuda(cudaHostRegister(host.data(), sizeof(int) * 3, cudaHostRegisterDefault));
  }
  scan_to_host();
  EXPECT_EQ(host, (std::vector{1, 3, 6}));
  if (reaches_pageable == 0) check_cuda(cudaHostUnregister(host.data()));
}

TEST_F(CudaErrors, DevicePointerOnTheCpu) {
  const buffer<int> device{0, 2, 3};
  std::vector<int> host{1, 2, 3};
  const upsweep::cpu cpu;
  EXPECT_ERROR("in points to a GPU's memory",
               upsweep::inclusive_scan(cpu, device.data(), host.data(), 3));
  EXPECT_ERROR("out points to a GPU's memory",
               upsweep::inclusive_scan(cpu, host.data(), device.data(), 3));
  EXPECT_ERROR("offsets points to a GPU's memory",
               upsweep::validate(cpu, upsweep::by_offsets(3, device.data(), 2)));
  EXPECT_EQ(host, (std::vector{1, 2, 3}));

  int* managed = nullptr;
  check_cuda(cudaMallocManaged(&managed, 3 * sizeof(int)));
  upsweep::inclusive_scan(cpu, host.data(), managed, 3);
  EXPECT_EQ(managed[2], 6);
  check_cuda(cudaFree(managed));
}

TEST_F(CudaErrors, ManagedMemory) {
  int* items = nullptr;
  check_cuda(cudaMallocManaged(&items, 30000 * sizeof(int)));
  std::fill_n(items, 30000, 1);
  site on;
  upsweep::inclusive_scan(on.where(), items, items, 30000);
  on.wait();
  EXPECT_EQ(std::vector<int>(items, items + 30000), serial_sums(std::vector<int>(30000, 1)));
  check_cuda(cudaFree(items));
}

struct ones {
  __device__ int operator()(std::int64_t /*index*/) const { return 1; }
};

TEST_F(CudaErrors, FullCardThenAGoodCall) {
  site on;
  const buffer<int> total{-1};
  const auto count = [&](std::int64_t n) {
    upsweep::reduce(on.where(), upsweep::from_index(ones{}), total.data(), n);
    on.wait();
  };
  EXPECT_ERROR("that one launch can scan", count(std::int64_t{1} << 50));
  EXPECT_EQ(total.read()[0], -1);

  // Otherwise it may be the kernel that there is no room to load, and not its scratch.
  count(7);
  {
    const full_card full;
    EXPECT_ERROR("cannot allocate", count(std::int64_t{1} << 40));
  }

  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(total.read()[0], 7);
  count(100000);
  EXPECT_EQ(total.read()[0], 100000);
}

TEST_F(CudaErrors, GraphMemoryAndAGpuDestroyedDuringCapture) {
  stream queue;
  const buffer<int> items(std::vector<int>(100000, 1));
  const buffer<int> total{-1};
  auto gpu = std::make_unique<place>(queue.get());
  upsweep::reduce(*gpu, upsweep::from_index(ones{}), total.data(), 100000);
  const graph recording(queue, [&] {
    int* sums = nullptr;
    check_cuda(cudaMallocAsync(&sums, 100000 * sizeof(int), queue.get()));
    upsweep::inclusive_scan(*gpu, items.data(), sums, 100000);
    upsweep::inclusive_scan(*gpu, sums + 776, total.data(), 1);
    check_cuda(cudaFreeAsync(sums, queue.get()));
    gpu.reset();
  });
  recording.replay_and_wait();
  EXPECT_EQ(total.read()[0], 777);
}

}  // namespace test
