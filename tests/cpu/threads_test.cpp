// What threads may and may not change. This is built with ThreadSanitizer.

#include <gtest/gtest.h>
#include <omp.h>

#include <cfenv>
#include <chrono>
#include <thread>

#include "support/float_sums.hpp"
#include "support/layout_recipe.hpp"

namespace test {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t chunk = upsweep::detail::host::chunk_items<std::int64_t>;

/// Enough for all five threads of the last site.
constexpr std::int64_t shared_items = 11 * chunk + 5;

template <class In, class Op>
void check_every_method() {
  site on{2};
  random_bits bits(1);
  for (const std::int64_t width : {3, 100, 5001, 70001}) {
    using rows = matrix_lines<upsweep::rows>;
    using columns = matrix_lines<upsweep::columns>;
    constexpr unsigned features = exclusive | with_init | with_totals;
    layout_recipe<features, rows, In, Op>::check(on, rows({shared_items / width, width}), bits);
    layout_recipe<features, columns, In, Op>::check(on, columns({shared_items / width, width}),
                                                    bits);
  }
  layout_recipe<reversed, lines_by_keys, In, Op>::check(on, {shared_items, bits}, bits);
}

TEST(Threads, ShareAVectorScan) { check_every_method<std::int64_t, upsweep::plus>(); }
TEST(Threads, ShareAGenericScan) { check_every_method<affine, compose>(); }

TEST(Threads, ShareACompaction) {
  random_bits bits(2);
  const auto items = random_items<std::int64_t>(shared_items, bits);
  const auto is_odd = [](std::int64_t item) { return item % 2 != 0; };
  std::vector<std::int64_t> expected;
  std::copy_if(items.begin(), items.end(), std::back_inserter(expected), is_odd);
  std::vector<std::int64_t> kept = poisoned<std::int64_t>(shared_items);
  std::size_t count = 0;
  upsweep::compact(upsweep::cpu{5}, items.data(), kept.data(), shared_items, is_odd, &count);
  kept.resize(count);
  EXPECT_TRUE(same_bits(kept, expected));
}

TEST(Threads, RoundAsTheCallerDoes) {
  random_bits bits(3);
  const std::vector<float> items = weights(2 * shared_items, bits);
  const auto sums = [&](int threads) {
    std::vector<float> out(items.size());
    upsweep::inclusive_scan(upsweep::cpu{threads}, items.data(), out.data(), items.size());
    return out;
  };
  const std::vector<float> nearest = sums(5);
  std::fesetround(FE_UPWARD);
  const std::vector<float> upward = sums(1);
  for (int run = 0; run < 5; ++run) EXPECT_TRUE(same_bits(sums(5), upward));
  std::fesetround(FE_TONEAREST);
  EXPECT_GT(upward.back(), nearest.back());
}

/// The size of the team that scans `n` items when offered `threads`.
int team_size(int threads, std::int64_t n) {
  std::vector<std::int64_t> items(n);
  // A new thread has seen no crowding.
  std::thread([&] {
    upsweep::inclusive_scan(upsweep::cpu{threads}, items.data(), items.data(), n,
                            upsweep::maximum{},
                            upsweep::transform([](std::int64_t) { return omp_get_num_threads(); }));
  }).join();
  return static_cast<int>(items.back());
}

TEST(Threads, StartOnlyForLargeInputs) {
  EXPECT_EQ(team_size(8, 4096), 1);
  EXPECT_EQ(team_size(8, 3 * chunk), 1);
  EXPECT_EQ(team_size(3, shared_items), 3);
}

TEST(Threads, MayOutnumberTheCores) {
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(team_size(64, 128 * chunk), 64);
  EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(10));
}

/// Teams that each work for a millisecond, on a clock of their own.
class teams_of_sixteen {
 public:
  /// Returns the team's size.
  int run(std::chrono::milliseconds stall) {
    const int threads = crowd_.allowed(16);
    const auto stalled = threads > 1 ? stall : 0ms;
    now_ += 1ms + stalled;
    crowd_.note(threads, 1ms, stalled, now_);
    return threads;
  }

  /// How many teams run without a stall before one has every thread.
  int teams_until_whole() {
    int teams = 0;
    while (teams < 10000 && run(0ms) < 16) ++teams;
    return teams;
  }

 private:
  upsweep::detail::host::crowding crowd_;
  std::chrono::steady_clock::time_point now_{1h};
};

TEST(Threads, GiveWayToACrowdAndComeBackAfterIt) {
  teams_of_sixteen teams;
  int shared = 0;
  for (int run = 0; run < 2000; ++run) shared += teams.run(10ms) > 1 ? 1 : 0;
  EXPECT_LT(shared, 20);
  EXPECT_LT(teams.teams_until_whole(), 520);
}

TEST(Threads, SoonForgetOneStall) {
  teams_of_sixteen teams;
  teams.run(5ms);
  EXPECT_EQ(teams.run(3ms), 16) << "the first team had threads to start";
  EXPECT_EQ(teams.run(0ms), 4);
  EXPECT_LT(teams.teams_until_whole(), 20);
}

/// The others are waiting for the failing thread's total by the time that it throws.
TEST(Threads, PassOnAnException) {
  std::vector<std::int64_t> items(shared_items);
  std::vector<std::int64_t> out(shared_items);
  items[3 * chunk + 5] = 1;
  const auto refuse_ones = [](std::int64_t item) {
    if (item == 0) return item;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    throw std::domain_error("a one");
  };
  const auto op = [&](std::int64_t a, std::int64_t b) { return refuse_ones(a + b); };
  const auto expect_throws = [&](auto layout) {
    const upsweep::cpu where{5};
    EXPECT_THROW(upsweep::inclusive_scan(where, items.data(), out.data(), layout, op),
                 std::domain_error);
    EXPECT_THROW(upsweep::inclusive_scan(where, items.data(), out.data(), layout,
                                         upsweep::transform(refuse_ones)),
                 std::domain_error);
  };
  expect_throws(shared_items);
  expect_throws(upsweep::columns{shared_items / 8, 8});
}

}  // namespace
}  // namespace test
