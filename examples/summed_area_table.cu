// The summed-area table of an 8-bit image with padded rows. The table has a border of zeros above
// and to the left, so the sum of any rectangle is four reads with no special case.

#include <random>

#include <upsweep/upsweep.hpp>

#include "device.cuh"

namespace {

constexpr int height = 1080;
constexpr int width = 1917;
constexpr int pitch = 2048;
constexpr int table_pitch = width + 1;

void build_table(upsweep::gpu& gpu, const std::uint8_t* image, std::uint32_t* table) {
  check(cudaMemsetAsync(table, 0, table_pitch * sizeof *table));
  // An exclusive scan writes each row's border, and its total is the row's last entry.
  std::uint32_t* const below_border = table + table_pitch;
  const auto last_in_row = [=] __device__(std::int64_t y, std::uint32_t sum) {
    below_border[y * table_pitch + width] = sum;
  };
  upsweep::exclusive_scan(gpu, image, below_border,
                          upsweep::rows{height, width, pitch, table_pitch},
                          upsweep::totals(upsweep::to_index(last_in_row)));
  upsweep::inclusive_scan(gpu, below_border, below_border, upsweep::columns{height, table_pitch});
}

bool example() {
  std::mt19937 bits(1);
  std::vector<std::uint8_t> pixels(height * pitch);
  for (std::uint8_t& pixel : pixels) pixel = static_cast<std::uint8_t>(bits());
  const device_array<std::uint8_t> image(pixels);
  const device_array<std::uint32_t> table(
      std::vector<std::uint32_t>((height + 1) * table_pitch, ~0U));
  upsweep::gpu gpu;
  build_table(gpu, image.data(), table.data());

  const std::vector<std::uint32_t> sums = table.read();
  const auto at = [&](int y, int x) { return sums[y * table_pitch + x]; };
  std::printf("The %d x %d pixels add up to %u.\n", width, height, at(height, width));
  for (int y = 0; y <= height; ++y) {
    for (int x = 0; x <= width; ++x) {
      const bool is_right = y == 0 || x == 0
                                ? at(y, x) == 0
                                : at(y, x) - at(y - 1, x) - at(y, x - 1) + at(y - 1, x - 1) ==
                                      pixels[(y - 1) * pitch + x - 1];
      if (!is_right) return false;
    }
  }
  return true;
}

}  // namespace

int main() { return run_example(example); }
