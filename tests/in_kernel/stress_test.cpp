// What needs real hardware inside a kernel: its memory order, its timing, and its size. The
// stand-in runs a small version of those that it can.

#include <thread>

#include "grid_problem.hpp"
#include "support/processes.hpp"

namespace test {
namespace {

using KernelStress = OnBackend;

#ifdef __CUDACC__
constexpr bool is_real_gpu = true;
#else
constexpr bool is_real_gpu = false;
#endif

/// Its items are differences of a hash, so that every result is known without a scan.
struct scan_of_triples {
  using triple = fields<std::uint64_t, 3>;
  using shared = upsweep::block_scratch<triple>;

  UPSWEEP_DEVICE triple sum_of_first(std::uint64_t count) const {
    const std::uint64_t hash = count * (count + run) * 0x9e3779b97f4a7c15;
    return {{hash, hash >> 7, hash * hash}};
  }

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    const upsweep::block block{scratch};
    const auto tile = grid.claim(block);
    const std::uint64_t i = std::uint64_t{tile.index()} * block_size() + thread_rank();
    const triple expected = sum_of_first(i + 1);
    triple item = expected;
    for (int field = 0; field < 3; ++field) item.at[field] -= sum_of_first(i).at[field];
    triple total = item;
    const triple within = block.inclusive_scan(item, upsweep::total(total));
    const triple sum = tile.look_back(block, total)(within);
    for (int field = 0; field < 3; ++field) {
      if (sum.at[field] != expected.at[field]) count_up(wrong_and_runs);
    }
    if (i == 0) count_up(wrong_and_runs + 1);
  }

  upsweep::grid<triple> grid;
  unsigned run;
  unsigned* wrong_and_runs;
};

/// On a GPU that is 2^22 items, in more than 65535 tiles.
TEST_F(KernelStress, WideTotalsAreNeverTorn) {
  constexpr int tiles = is_real_gpu ? 1 << 16 : 70;
  constexpr unsigned runs = is_real_gpu ? 1000 : 3;
  site on;
  const buffer<unsigned> wrong_and_runs{0, 0};
  for (unsigned run = 0; run < runs; ++run) {
    const auto grid = on.where().grid<scan_of_triples::triple>(tiles);
    launch(on.queue, tiles, 64, scan_of_triples{grid, run, wrong_and_runs.data()});
  }
  on.wait();
  EXPECT_TRUE(same_bits(wrong_and_runs.read(), {0, runs}));
}

struct compare_and_spoil {
  using shared = char;

  UPSWEEP_DEVICE void operator()(shared& /*unused*/) const {
    const int i = thread_in_grid();
    if (later[i] != first[i]) count_up(wrong);
    later[i] = -3e38F;
  }

  const float* first;
  float* later;
  unsigned* wrong;
};

TEST_F(KernelStress, FloatSumsRepeatBesideOtherWork) {
  using kernel = grid_kernel<float, upsweep::plus>;
  constexpr int threads = is_real_gpu ? 1024 : 8;
  constexpr int tiles = is_real_gpu ? 4096 : 200;
  constexpr std::size_t n = std::size_t{tiles} * threads;
  site on;
  site rival;
  std::vector<float> pattern;
  while (pattern.size() < n) pattern.insert(pattern.end(), {1e8F, -1e8F, 1, 0.3F});
  const buffer<float> in(pattern);
  const buffer<float> other(pattern);
  const buffer<float> first(poisoned<float>(n));
  const buffer<float> later(poisoned<float>(n));
  const buffer<unsigned> wrong{0};
  const auto scan = [&](site& at, int count, float* out) {
    launch(at.queue, count, threads, kernel{at.where().grid<float>(count), in.data(), out});
  };
  scan(on, tiles, first.data());
  for (int run = 0; run < (is_real_gpu ? 200 : 3); ++run) {
    scan(rival, tiles - run, other.data());
    scan(on, tiles, later.data());
    launch(on.queue, tiles, threads, compare_and_spoil{first.data(), later.data(), wrong.data()});
  }
  on.wait();
  rival.wait();
  EXPECT_EQ(wrong.read()[0], 0U);
  EXPECT_EQ(first.read()[0], 1e8F);
}

struct expects_hashes {
  UPSWEEP_DEVICE std::uint32_t operator()(std::int64_t i) const {
    return hash_of_index{}(i + 1) - hash_of_index{}(i);
  }

  UPSWEEP_DEVICE void operator()(std::int64_t i, std::uint32_t sum) const {
    if (sum != hash_of_index{}(i + 1)) count_up(wrong_and_last);
    if (i == n - 1) count_up(wrong_and_last + 1);
  }

  std::int64_t n;
  unsigned* wrong_and_last;
};

struct range_of_hashes {
  using shared = upsweep::block_scratch<std::uint32_t>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    upsweep::inclusive_scan(upsweep::block{scratch}, upsweep::from_index(line),
                            upsweep::to_index(line), line.n, upsweep::accumulate_as<std::uint32_t>);
  }

  expects_hashes line;
};

TEST_F(KernelStress, ARangePasses32Bits) {
  constexpr std::int64_t n = (std::int64_t{1} << (is_real_gpu ? 32 : 15)) + 3;
  const buffer<unsigned> wrong_and_last{0, 0};
  launch_and_wait(1, 1024, range_of_hashes{{n, wrong_and_last.data()}});
  EXPECT_TRUE(same_bits(wrong_and_last.read(), {0, 1}));
}

#ifdef __CUDACC__

TEST_F(KernelStress, FourProcessesAtOnce) {
  expect_to_pass_in_four_processes("KernelStress.WideTotalsAreNeverTorn", 1);
}

TEST_F(KernelStress, HostThreadsWithTheirOwnStreams) {
  std::vector<std::thread> threads(8);
  for (int index = 0; index < 8; ++index) {
    threads[index] = std::thread([index] {
      site on;
      grid_problem<unsigned, upsweep::plus> problem(701 * (index + 1), 100);
      for (int run = 0; run < 10; ++run) EXPECT_TRUE(problem.is_solved_by(on.where(), on.queue));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

#endif

}  // namespace
}  // namespace test
