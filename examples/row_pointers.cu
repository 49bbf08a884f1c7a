// The row pointers of a CSR matrix from its 32-bit row lengths. They add up to more than 32 bits
// hold, so the 64-bit output decides the accumulator, and the total closes the last row.

#include <random>

#include <upsweep/upsweep.hpp>

#include "device.cuh"

namespace {

bool example() {
  constexpr int rows = 3000000;
  std::mt19937 bits(1);
  std::vector<int> host_lengths(rows);
  for (int& length : host_lengths) length = bits() % 4 == 0 ? 0 : static_cast<int>(bits() % 5000);
  const device_array<int> lengths(host_lengths);
  const device_array<std::int64_t> pointers(rows + 1);

  upsweep::gpu gpu;
  upsweep::exclusive_scan(gpu, lengths.data(), pointers.data(), rows,
                          upsweep::totals(pointers.data() + rows));

  std::vector<std::int64_t> expected{0};
  for (const int length : host_lengths) expected.push_back(expected.back() + length);
  // They are offsets, ready for a scan or reduce of each row's entries.
  upsweep::validate(gpu, upsweep::by_offsets(expected.back(), pointers.data(), rows));
  const std::vector<std::int64_t> found = pointers.read();
  std::printf("%d rows hold %lld entries.\n", rows, static_cast<long long>(found.back()));
  return found == expected;
}

}  // namespace

int main() { return run_example(example); }
