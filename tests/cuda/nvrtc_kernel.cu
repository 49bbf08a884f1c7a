// The source that nvrtc_test.cu compiles at run time. It uses each header for scans inside a
// kernel.

#include <upsweep/upsweep.hpp>

/// For one block of 64 threads. It leaves the inclusive sums of 64 items in each of 11 rows of
/// `out`.
extern "C" __global__ void sums_in_every_way(upsweep::grid<float> grid, const int* in, int* out) {
  using namespace upsweep;
  __shared__ block_scratch<int> scratch;
  const block whole{scratch};
  const int thread = static_cast<int>(threadIdx.x);
  const auto row = [&](int number) { return out + 64 * number; };

  int pair[] = {in[2 * (thread % 32)], in[2 * (thread % 32) + 1]};
  warp<>{}.inclusive_scan(pair, heads(0));
  row(0)[2 * (thread % 32) + thread / 32] = thread < 32 ? pair[0] : pair[1];

  int sum = 0;
  const int from_the_end =
      whole.exclusive_scan(in[thread], reverse, init(0), total(sum), valid(64));
  row(1)[thread] = sum - from_the_end;

  const auto carry = grid.claim(whole).look_back(whole, sum);
  row(2)[thread] = static_cast<int>(carry(whole.inclusive_scan(in[thread], accumulate_as<float>)));

  const unsigned char no_flags[8] = {};
  const bool no_marks[64] = {};
  const int offsets[] = {0, 64};
  inclusive_scan(whole, in, row(3), rows{1, 64});
  inclusive_scan(whole, in, row(4), columns{64, 1});
  inclusive_scan(whole, in, row(5), by_flags(64, bits(&no_flags[0])));
  inclusive_scan(whole, in, row(6), by_offsets(64, &offsets[0], 1));
  inclusive_scan(whole, in, row(7), by_keys(64, in, [](int, int) { return true; }));
  inclusive_scan(whole, in, row(8), by_flags(columns{64, 1}, &no_marks[0]));
  __shared__ block_scratch<double> wide_scratch;
  float ones[] = {1, 1};
  whole.inclusive_scan(ones, multiplies{});
  linear_recurrence(block{wide_scratch}, ones[1], in, row(9), 64, accumulate_as<float>);
  inclusive_scan(whole, zip(in, in), zip(row(10)), 64, accumulate_as<int>,
                 transform([](int a, int b) { return 2 * a - b; }),
                 project([](int result, int a, int b) { return result + a - b; }));
}
