// Worked examples, and calls that follow each other on one scratch.

#include "support/kernels.hpp"
#include "support/recipe.hpp"

namespace test {
namespace {

using InKernel = OnBackend;

struct sum_of_twos {
  using shared = upsweep::block_scratch<int>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    out[thread_rank()] = upsweep::block{scratch}.inclusive_scan(2);
  }

  int* out;
};

TEST_F(InKernel, PartialWarps) {
  for (const int threads : {1, 8, 25, 33, 41, 1024}) {
    const buffer<int> out(poisoned<int>(threads));
    launch_and_wait(1, threads, sum_of_twos{out.data()});
    EXPECT_TRUE(same_bits(out.read(), serial_sums(std::vector<int>(threads, 2))));
  }
}

struct from_twenty {
  using shared = upsweep::block_scratch<int, 3>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    int& item = items[thread_rank()];
    item = upsweep::block{scratch}.exclusive_scan(item, upsweep::init(20),
                                                  upsweep::total(totals[thread_rank()]));
  }

  int* items;
  int* totals;
};

TEST_F(InKernel, TotalIncludesInit) {
  const buffer<int> items{4, 1, 7};
  const buffer<int> totals(poisoned<int>(3));
  launch_and_wait(1, 3, from_twenty{items.data(), totals.data()});
  EXPECT_TRUE(same_bits(items.read(), {20, 24, 25}));
  EXPECT_TRUE(same_bits(totals.read(), {32, 32, 32}));
}

struct bytes_on_scratch_of_bytes {
  using shared = upsweep::block_scratch<std::uint8_t>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    const std::uint8_t bytes[] = {200, 200};
    int* const mine = out + 5 * thread_rank();
    mine[0] = upsweep::block{scratch}.inclusive_scan(bytes[0]);
    mine[1] = upsweep::warp<>{}.inclusive_scan(bytes[0], upsweep::multiplies{});
    mine[2] = upsweep::warp<>{}.reduce(bytes);
    mine[3] = upsweep::warp<>{}.inclusive_scan(bytes[0], [](auto a, auto b) { return a + b; });
    // An operator that is declared on bytes keeps them.
    mine[4] = upsweep::warp<>{}.inclusive_scan(
        bytes[0], [](std::uint8_t a, std::uint8_t b) { return a + b; });
  }

  int* out;
};

TEST_F(InKernel, AReturnedSumOrProductHas32Bits) {
  const buffer<int> out(poisoned<int>(10));
  launch_and_wait(1, 2, bytes_on_scratch_of_bytes{out.data()});
  EXPECT_TRUE(same_bits(out.read(), {200, 200, 800, 200, 200, 400, 40000, 800, 400, 144}));
}

struct narrow_items {
  using shared = upsweep::block_scratch<std::int64_t>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    const upsweep::block block{scratch};
    const std::uint8_t byte = bytes[thread_rank()];
    std::int64_t* const mine = out + 3 * thread_rank();
    mine[0] = block.inclusive_scan(byte);
    mine[1] = block.exclusive_scan(byte > 150);
    mine[2] = upsweep::warp<>{}.reduce(byte, upsweep::accumulate_as<int>);
  }

  const std::uint8_t* bytes;
  std::int64_t* out;
};

TEST_F(InKernel, NarrowItemsAccumulateInTheScratchType) {
  const buffer<std::uint8_t> bytes{200, 100, 250};
  const buffer<std::int64_t> out(poisoned<std::int64_t>(9));
  launch_and_wait(1, 3, narrow_items{bytes.data(), out.data()});
  EXPECT_TRUE(same_bits(out.read(), {200, 0, 550, 300, 1, 550, 550, 1, 550}));
}

struct other_kinds_of_item {
  using shared = upsweep::block_scratch<double>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    using namespace upsweep;
    const block block{scratch};
    const int thread = thread_rank();
    volatile std::int64_t own[] = {thread == 0 ? large : 1};
    block.inclusive_scan(own);
    std::int64_t* const mine = out + 4 * thread;
    mine[0] = own[0];
    mine[1] = block.inclusive_scan(1 << thread, bit_or{});
    mine[2] = block.reduce(thread > 0);
    mine[3] = warp<>{}.exclusive_scan(thread >= 0);
  }

  /// A double cannot add 1 to it.
  static constexpr std::int64_t large = std::int64_t{1} << 53;
  std::int64_t* out;
};

TEST_F(InKernel, IntegersStayIntegersAndBoolsAreCounted) {
  constexpr std::int64_t large = other_kinds_of_item::large;
  const buffer<std::int64_t> out(poisoned<std::int64_t>(12));
  launch_and_wait(1, 3, other_kinds_of_item{out.data()});
  EXPECT_TRUE(same_bits(out.read(), {large, 1, 2, 0, large + 1, 3, 2, 1, large + 2, 7, 2, 2}));
}

/// Counts the operands that are not 77.
struct suspicious {
  UPSWEEP_DEVICE int operator()(int earlier, int later) const {
    if (earlier != 77 || later != 77) count_up(strangers);
    return 77;
  }

  unsigned* strangers;
};

struct scans_of_77 {
  using shared = upsweep::block_scratch<int>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    using namespace upsweep;
    const block block{scratch};
    const int count = block_size() * 2 / 3 + 1;
    const int item = thread_rank() < count ? 77 : 0;
    int own[] = {77, 77, 77};
    block.inclusive_scan(item, op, valid(count), head(thread_rank() % 7 == 3));
    block.exclusive_scan(item, op, valid(count), reverse, init(77));
    block.inclusive_scan(own, op, valid(count), reverse, heads(thread_rank() % 5));
    warp<8>{}.exclusive_scan(own, op, valid(10), init(77));
    inclusive_scan(block, range, range, 27 * block_size() + 1, op);
    exclusive_scan(block, range, range, rows{block_size(), 3, 4}, op, reverse, init(77));
  }

  suspicious op;
  int* range;
};

TEST_F(InKernel, TheOperatorSeesNoPadding) {
  for (const int threads : block_sizes()) {
    const buffer<unsigned> strangers{0};
    const buffer<int> range(std::vector<int>(27 * threads + 1, 77));
    launch_and_wait(1, threads, scans_of_77{{strangers.data()}, range.data()});
    EXPECT_EQ(strangers.read()[0], 0U) << threads << " threads";
  }
}

/// Each kind of call uses the scratch in its own way. Every kind follows every other.
struct call_after_call {
  using shared = upsweep::block_scratch<float>;
  static constexpr int kinds = 5;
  static constexpr int calls = 2 * kinds * kinds;

  TEST_CALLABLE static int kind_of(int call) {
    return call % 2 == 0 ? call / 2 / kinds : call / 2 % kinds;
  }

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    using namespace upsweep;
    const block block{scratch};
    for (int call = 0; call < calls; ++call) {
      const auto item = static_cast<float>(call + 1);
      float& result = out[call * block_size() + thread_rank()];
      switch (kind_of(call)) {
        case 0: result = block.inclusive_scan(item); break;
        case 1: result = block.inclusive_scan(call + 1); break;
        case 2: result = block.reduce(item); break;
        case 3: result = block.inclusive_scan(call + 1, reverse); break;
        default: result = block.inclusive_scan(item, reverse, head(thread_rank() == call)); break;
      }
    }
  }

  float* out;
};

TEST_F(InKernel, CallsFollowEachOtherWithNoBarrier) {
  for (const int threads : {1, 25, 41, 100, 256, 600}) {
    std::vector<float> expected;
    for (int call = 0; call < call_after_call::calls; ++call) {
      for (int thread = 0; thread < threads; ++thread) {
        const int end = thread < call ? std::min(call, threads) : threads;
        const int terms[] = {thread + 1, thread + 1, threads, threads - thread, end - thread};
        expected.push_back(static_cast<float>((call + 1) * terms[call_after_call::kind_of(call)]));
      }
    }
    const buffer<float> out(poisoned<float>(expected.size()));
    launch_and_wait(1, threads, call_after_call{out.data()});
    EXPECT_TRUE(same_bits(out.read(), expected)) << threads << " threads";
  }
}

struct look_back_on_77 {
  using shared = upsweep::block_scratch<int>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    const upsweep::block block{scratch};
    const auto tile = grid.claim(block);
    if (tile.look_back(block, 77, op)(77) != 77) count_up(op.strangers);
  }

  upsweep::grid<int> grid;
  suspicious op;
};

TEST_F(InKernel, AGridsOperatorSeesNoPadding) {
  site on;
  const buffer<unsigned> strangers{0};
  for (const int tiles : all_or_brief({1, 2, 31, 32, 33, 1025}, {33})) {
    launch(on.queue, tiles, 33, look_back_on_77{on.where().grid<int>(tiles), {strangers.data()}});
    on.wait();
    EXPECT_EQ(strangers.read()[0], 0U) << tiles << " tiles";
  }
}

}  // namespace
}  // namespace test
