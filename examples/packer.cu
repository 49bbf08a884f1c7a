// Packs integers into one to five bytes each, in a single kernel. Where a block writes depends on
// how much every earlier block wrote, which it learns from a grid.

#include <cstdint>
#include <random>

#include <upsweep/upsweep.hpp>

#include "device.cuh"

namespace {

constexpr int threads = 256;
constexpr int longest_code = 5;

/// Seven bits a byte, lowest first. The top bit says that more follow. Returns the length.
__host__ __device__ int encode(std::uint32_t number, std::uint8_t* code) {
  int length = 0;
  for (; number >= 128; number /= 128) code[length++] = number % 128 + 128;
  code[length] = number;
  return length + 1;
}

__global__ void pack(upsweep::grid<std::int64_t> grid, const std::uint32_t* numbers, int n,
                     std::uint8_t* packed, std::int64_t* packed_bytes) {
  __shared__ upsweep::block_scratch<int, threads> scratch;
  const upsweep::block block{scratch};
  const auto tile = grid.claim(block);
  const int i = static_cast<int>(tile.index() * threads + threadIdx.x);

  std::uint8_t code[longest_code];
  const int length = i < n ? encode(numbers[i], code) : 0;
  int tile_bytes = 0;
  const int within_tile = block.exclusive_scan(length, upsweep::total(tile_bytes));
  const std::int64_t offset = tile.look_back(block, tile_bytes)(within_tile);

  for (int byte = 0; byte < length; ++byte) packed[offset + byte] = code[byte];
  if (i == n - 1) *packed_bytes = offset + length;
}

bool pack_random_numbers() {
  constexpr int n = 1000003;
  std::mt19937 random(1);
  std::vector<std::uint32_t> numbers(n);
  std::vector<std::uint8_t> expected;
  for (std::uint32_t& number : numbers) {
    number = random();
    number >>= random() % 32;
    std::uint8_t code[longest_code];
    expected.insert(expected.end(), code, code + encode(number, code));
  }

  const device_array<std::uint32_t> input(numbers);
  const device_array<std::uint8_t> packed(longest_code * n);
  const device_array<std::int64_t> packed_bytes(1);
  upsweep::gpu gpu;
  constexpr int tiles = (n + threads - 1) / threads;
  pack<<<tiles, threads>>>(gpu.grid<std::int64_t>(tiles), input.data(), n, packed.data(),
                           packed_bytes.data());

  std::vector<std::uint8_t> result = packed.read();
  result.resize(packed_bytes.read()[0]);
  std::printf("%zu bytes of integers packed into %zu\n", n * sizeof numbers[0], result.size());
  return result == expected;
}

}  // namespace

int main() { return run_example(pack_random_numbers); }
