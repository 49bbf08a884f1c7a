// Sums that round repeat, and agree with each other across threads, warps, rounds and tiles.

#include "support/float_sums.hpp"
#include "member_recipe.hpp"

namespace test {
namespace {

using InKernelSums = OnBackend;

struct sum_arrays {
  const float* in;
  float* before;
  float* through;
  float* total;
  int n;
};

/// `run` gives the arrays to a kernel.
template <class Run>
void check_consistency(int n, bool reverse, Run run) {
  random_bits bits(n);
  const std::vector<float> items = weights(n, bits);
  const buffer<float> in(items);
  const buffer<float> before(poisoned<float>(n));
  const buffer<float> through(poisoned<float>(n));
  const buffer<float> total(poisoned<float>(1));
  run(sum_arrays{in.data(), before.data(), through.data(), total.data(), n});
  const paired_sums sums{items, before.read(), through.read()};
  EXPECT_TRUE(sums.agree(0, n, reverse, total.read()[0])) << n << " items";

  const buffer<float> shifted(items, 3);
  const buffer<float> again(poisoned<float>(n), 1 + n % 15);
  run(sum_arrays{shifted.data(), before.data(), again.data(), total.data(), n});
  EXPECT_TRUE(same_bits(again.read(), sums.through)) << "on a second run, at another alignment";
}

template <class Place, int Count, bool Reverse>
struct running_rounds : sum_arrays {
  using shared = typename Place::template shared<float>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    if constexpr (Reverse) {
      scan(Place::make(scratch), upsweep::reverse, upsweep::heads(0));
    } else {
      scan(Place::make(scratch));
    }
  }

  template <class Team, class... Options>
  UPSWEEP_DEVICE void scan(Team team, Options... options) const {
    const int round_items = block_size() * Count;
    const int rounds = (n + round_items - 1) / round_items;
    float running = 0.7F;
    for (int round = 0; round < rounds; ++round) {
      const int begin = (Reverse ? rounds - 1 - round : round) * round_items;
      const int first = begin + thread_rank() * Count;
      float excluded[Count];
      float included[Count];
      for (int i = 0; i < Count; ++i)
        excluded[i] = included[i] = first + i < n ? in[first + i] : -1;
      const auto init = upsweep::init(running);
      const auto valid = upsweep::valid(n - begin);
      team.exclusive_scan(excluded, init, valid, upsweep::total(running), options...);
      team.inclusive_scan(included, init, valid, options...);
      for (int i = 0; i < Count && first + i < n; ++i) {
        before[first + i] = excluded[i];
        through[first + i] = included[i];
      }
    }
    if (thread_rank() == 0) *total = running;
  }
};

template <class Place, int Count, bool Reverse>
void check_rounds(int threads) {
  check_consistency(11 * threads * Count / 2 + 300, Reverse, [&](sum_arrays arrays) {
    launch_and_wait(1, threads, running_rounds<Place, Count, Reverse>{arrays});
  });
}

TEST_F(InKernelSums, MembersWithARunningCarry) {
  check_rounds<in_warps<32>, 1, false>(32);
  check_rounds<in_warps<8>, 3, true>(7);
  for (const int threads : block_sizes()) {
    check_rounds<in_blocks<>, 1, false>(threads);
    check_rounds<in_blocks<>, 1, true>(threads);
    check_rounds<in_blocks<>, 3, false>(threads);
  }
}

struct whole_range : sum_arrays {
  using shared = upsweep::block_scratch<float>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    const upsweep::block block{scratch};
    upsweep::exclusive_scan(block, in, before, n, upsweep::init(0.7F), upsweep::totals(total));
    upsweep::inclusive_scan(block, in, through, n, upsweep::init(0.7F));
  }
};

TEST_F(InKernelSums, Ranges) {
  for (const int threads : block_sizes()) {
    check_consistency(70 * threads + 300, false,
                      [&](sum_arrays arrays) { launch_and_wait(1, threads, whole_range{arrays}); });
  }
}

struct across_tiles : sum_arrays {
  using shared = upsweep::block_scratch<float>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    const upsweep::block block{scratch};
    const auto tile = grid.claim(block);
    const int i = static_cast<int>(tile.index()) * block_size() + thread_rank();
    float tile_total = 0;
    const float excluded = block.exclusive_scan(in[i], upsweep::total(tile_total));
    const auto carry = tile.look_back(block, tile_total);
    before[i] = carry(excluded);
    through[i] = carry(block.inclusive_scan(in[i]));
    if (i == n - 1) *total = carry(tile_total);
  }

  upsweep::grid<float> grid;
};

TEST_F(InKernelSums, Grids) {
  site on;
  const int tiles = is_brief() ? 70 : 2100;
  for (const int threads : {5, 33}) {
    check_consistency(tiles * threads, false, [&](sum_arrays arrays) {
      launch(on.queue, tiles, threads, across_tiles{arrays, on.where().grid<float>(tiles)});
      on.wait();
    });
  }
}

}  // namespace
}  // namespace test
