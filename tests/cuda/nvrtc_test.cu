// The headers under NVRTC, which has no standard library. Compiling needs no GPU.

#include <fstream>
#include <iterator>

#include <nvrtc.h>

#include "support/recipe.hpp"

namespace test {
namespace {

/// Fails the test on any error or warning.
std::string compiled_ptx(const char* standard) {
  std::ifstream file(NVRTC_SOURCE);
  const std::string source(std::istreambuf_iterator<char>(file), {});
  nvrtcProgram program = nullptr;
  EXPECT_EQ(nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr),
            NVRTC_SUCCESS);
  const char* const options[] = {standard, "-arch=compute_75", "-I" UPSWEEP_INCLUDE,
                                 "-I" CCCL_INCLUDE};
  EXPECT_EQ(nvrtcCompileProgram(program, std::size(options), options), NVRTC_SUCCESS);

  const auto fetch = [&](auto get_size, auto get_text) {
    std::size_t size = 0;
    EXPECT_EQ(get_size(program, &size), NVRTC_SUCCESS);
    std::vector<char> text(size + 1);
    EXPECT_EQ(get_text(program, text.data()), NVRTC_SUCCESS);
    return std::string(text.data());
  };
  EXPECT_EQ(fetch(nvrtcGetProgramLogSize, nvrtcGetProgramLog), "");
  std::string ptx = fetch(nvrtcGetPTXSize, nvrtcGetPTX);
  nvrtcDestroyProgram(&program);
  return ptx;
}

TEST(Nvrtc, CompilesTheHeaders) {
  for (const char* standard : {"-std=c++17", "-std=c++20"}) {
    EXPECT_NE(compiled_ptx(standard).find(".entry sums_in_every_way"), std::string::npos);
  }
}

using NvrtcKernel = OnBackend;

TEST_F(NvrtcKernel, Runs) {
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  const std::string ptx = compiled_ptx("-std=c++17");
  check_cuda(cudaLibraryLoadData(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  check_cuda(cudaLibraryGetKernel(&kernel, library, "sums_in_every_way"));

  random_bits bits(1);
  const std::vector<std::int16_t> small = random_items<std::int16_t>(64, bits);
  const std::vector<int> items(small.begin(), small.end());
  const buffer<int> in(items);
  const buffer<int> out(poisoned<int>(11 * 64));
  site on;
  auto grid = on.where().grid<float>(1);
  int* pointers[] = {in.data(), out.data()};
  void* arguments[] = {&grid, static_cast<void*>(pointers), static_cast<void*>(pointers + 1)};
  check_cuda(
      cudaLaunchKernel(static_cast<const void*>(kernel), 1, 64, arguments, 0, on.queue.get()));
  on.wait();
  check_cuda(cudaLibraryUnload(library));

  const std::vector<int> rows = out.read();
  for (auto row = rows.begin(); row != rows.end(); row += 64) {
    EXPECT_TRUE(same_bits({row, row + 64}, serial_sums(items)))
        << "row " << (row - rows.begin()) / 64;
  }
}

}  // namespace
}  // namespace test
