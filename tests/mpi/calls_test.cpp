// Ways to make the place, whose arguments count, and calls that fail on one rank.

#include "support/errors.hpp"
#include "support/items.hpp"
#include "world.hpp"

namespace test {
namespace {

/// Every rank has the items 1, 2 and 3.
struct three_items {
  template <class Where, class Layout>
  void scan(Where&& where, Layout layout) const {
    upsweep::exclusive_scan(where, in.data(), out.data(), layout, upsweep::totals(total.data()));
  }

  void expect_untouched() const {
    EXPECT_TRUE(same_bits(out.read(), poisoned<int>(3)));
    EXPECT_TRUE(same_bits(total.read(), poisoned<int>(1)));
  }

  template <class Where>
  void expect_solved_by(Where&& where, int rank = own_rank(), int ranks = rank_count()) const {
    scan(where, 3);
    EXPECT_EQ(out.read(), (std::vector{6 * rank, 6 * rank + 1, 6 * rank + 3}));
    EXPECT_EQ(total.read(), std::vector{6 * ranks});
  }

  buffer<int> in{1, 2, 3};
  buffer<int> out{poisoned<int>(3)};
  buffer<int> total{poisoned<int>(1)};
};

std::string on_last_rank(const std::string& cause) {
  return "upsweep: on rank " + std::to_string(rank_count() - 1) + ", " + cause;
}

using Calls = OnBackend;
using Disagreement = OnSeveralRanks;

TEST_F(Calls, TakeATemporaryPlace) {
#ifdef TEST_ON_CPU
  three_items().expect_solved_by(upsweep::mpi{MPI_COMM_WORLD, upsweep::cpu{}});
#else
  stream queue;
  three_items().expect_solved_by(upsweep::mpi{MPI_COMM_WORLD, upsweep::gpu{queue.get()}});
#endif
}

TEST_F(Calls, FollowTheRanksOfTheirCommunicator) {
  MPI_Comm backwards = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -own_rank(), &backwards);
  site on;
  three_items().expect_solved_by(upsweep::mpi{backwards, on.where()},
                                 rank_count() - 1 - own_rank());
  three_items().expect_solved_by(upsweep::mpi{MPI_COMM_SELF, on.where()}, 0, 1);
  MPI_Comm_free(&backwards);
}

TEST_F(Calls, TakeInitFromTheFirstRankEvenIfItIsEmpty) {
  world on;
  const buffer<affine> item{affine(1, 5)};
  const buffer<int> length{is_last_rank() ? 0 : 1};
  upsweep::exclusive_scan(on.all, item.data(), item.data(), upsweep::up_to(1, length.data()),
                          compose{}, upsweep::reverse,
                          upsweep::init(affine(1, is_last_rank() ? 100 : 7)));
  const int expected = is_last_rank() ? 5 : 100 + 5 * (rank_count() - 2 - own_rank());
  EXPECT_EQ(item.read()[0].shift, static_cast<unsigned>(expected));
}

TEST_F(Calls, MayWriteOverTheirKeys) {
  world on;
  const buffer<int> ones{1, 1, 1, 1, 1};
  const buffer<int> keys{own_rank(), own_rank(), -1, -1, own_rank() + 1};
  upsweep::exclusive_scan(on.all, ones.data(), keys.data(), upsweep::by_keys(5, keys.data()));
  const int carry = own_rank() == 0 ? 0 : 1;
  EXPECT_EQ(keys.read(), (std::vector{carry, carry + 1, 0, 1, 0}));
}

TEST_F(Calls, AllThrowForOneBadArgument) {
  world on;
  const three_items problem;
  EXPECT_ERROR(on_last_rank("n is -3"), problem.scan(on.all, is_last_rank() ? -3 : 3));
  EXPECT_ERROR("on rank 0, in is a null pointer",
               upsweep::exclusive_scan(on.all, own_rank() == 0 ? nullptr : problem.in.data(),
                                       problem.out.data(), upsweep::by_keys(3, problem.in.data())));
  problem.expect_untouched();
  problem.expect_solved_by(on.all);
}

TEST_F(Calls, ValidateEveryRanksOffsets) {
  world on;
  const buffer<int> offsets{0, 2, is_last_rank() ? 1 : 3};
  upsweep::validate(on.all, upsweep::by_offsets(3, offsets.data(), 1));
  EXPECT_ERROR(on_last_rank("offsets[2] is 1"),
               upsweep::validate(on.all, upsweep::by_offsets(3, offsets.data(), 2)));
}

TEST_F(Calls, AllThrowForOneRanksBadOffsets) {
  world on;
  const buffer<int> items{1, 2, 3};
  const buffer<int> sums(poisoned<int>(3));
  const buffer<int> offsets{0, 2, is_last_rank() ? 1 : 3};
  const auto scan = [&](int segments) {
    upsweep::inclusive_scan(on.all, items.data(), sums.data(),
                            upsweep::by_offsets(3, offsets.data(), segments));
  };
  EXPECT_ERROR(on_last_rank("offsets[2] is 1"), scan(2));
  scan(1);
  EXPECT_EQ(sums.read()[1], 3 * own_rank() + 3);
}

TEST_F(Calls, NeedACommunicator) {
  site on;
  EXPECT_ERROR("MPI_COMM_NULL", upsweep::mpi{MPI_COMM_NULL, on.where()});
  if (rank_count() == 1) return;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm between = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, own_rank() % 2, 0, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - own_rank() % 2, 0, &between);
  EXPECT_ERROR("is an intercommunicator", upsweep::mpi{between, on.where()});
  MPI_Comm_free(&between);
  MPI_Comm_free(&half);
}

TEST_F(Disagreement, OnTheNumberOfLines) {
  world on;
  const buffer<affine> items(poisoned<affine>(3));
  const buffer<affine> totals(poisoned<affine>(3));
  const auto reduce_columns = [&](int width) {
    upsweep::reduce(on.all, items.data(), totals.data(), upsweep::columns{1, width}, compose{});
  };
  EXPECT_ERROR("disagree on the number of lines: 2 on rank 1, but 3 on rank 0",
               reduce_columns(own_rank() == 1 ? 2 : 3));
  EXPECT_ERROR("0 on rank 0, but 3 on rank 1", reduce_columns(own_rank() == 0 ? 0 : 3));
  EXPECT_TRUE(same_bits(totals.read(), poisoned<affine>(3)));
  three_items().expect_solved_by(on.all);
}

TEST_F(Disagreement, OnWhatTheAccumulatorsMean) {
  world on;
  const buffer<int> integers{1};
  const buffer<float> reals{1};
  const auto scan = [&](const auto& items, auto... op) {
    upsweep::inclusive_scan(on.all, items.data(), items.data(), 1, op...);
  };
  EXPECT_ERROR("the kind of accumulator: an integer on rank 0, but a real on rank 1",
               own_rank() == 1 ? scan(reals) : scan(integers));
  EXPECT_ERROR(
      "whether it is a product or recurrence of real or complex numbers: no on rank 0, but yes on "
      "rank 1",
      own_rank() == 1 ? scan(reals, upsweep::multiplies{}) : scan(reals));
}

TEST_F(Disagreement, OnTheKindOfCall) {
  world on;
  const three_items problem;
  const buffer<affine> pairs{affine(1, 1)};
  const auto unless_rank_1 = [&](auto other_call) {
    own_rank() == 1 ? other_call() : problem.scan(on.all, 3);
  };
  EXPECT_ERROR("the verb: inclusive_scan on rank 1, but exclusive_scan on rank 0",
               unless_rank_1([&] {
                 upsweep::inclusive_scan(on.all, pairs.data(), pairs.data(), 1, compose{});
               }));
  EXPECT_ERROR("the layout: numbered lines on rank 0, but by_keys on rank 1", unless_rank_1([&] {
                 upsweep::exclusive_scan(on.all, problem.in.data(), problem.out.data(),
                                         upsweep::by_keys(3, problem.in.data()));
               }));
  EXPECT_ERROR("the accumulator: 4 on rank 0, but 8 on rank 1", unless_rank_1([&] {
                 upsweep::exclusive_scan(on.all, pairs.data(), pairs.data(),
                                         upsweep::up_to(1, problem.in.data()), compose{},
                                         upsweep::reverse, upsweep::init(affine(1, 0)));
               }));
  problem.expect_untouched();
  problem.expect_solved_by(on.all);
}

#ifndef TEST_ON_CPU

TEST_F(Calls, AllThrowIfOnesScratchIsTooSmall) {
  stream queue;
  const std::size_t bytes = upsweep::scratch_bytes<int>(3);
  const buffer<char> memory(poisoned<char>(bytes));
  const auto with_scratch = [&](std::size_t size) {
    return upsweep::mpi{MPI_COMM_WORLD,
                        upsweep::gpu{queue.get(), upsweep::scratch{memory.data(), size}}};
  };
  const three_items problem;
  EXPECT_ERROR(on_last_rank("scratch has"),
               problem.scan(with_scratch(is_last_rank() ? bytes - 1 : bytes), 3));
  problem.expect_untouched();
  problem.expect_solved_by(with_scratch(bytes));
}

/// Its first pass has an accumulator of twice the size that the scratch is for.
TEST_F(Calls, RunARecurrenceInTheScratchOfAPlainOne) {
  constexpr unsigned n = 100000;
  stream queue;
  const std::size_t bytes = upsweep::scratch_bytes<unsigned>(n);
  const buffer<char> memory(poisoned<char>(bytes));
  upsweep::gpu gpu{queue.get(), upsweep::scratch{memory.data(), bytes}};
  const buffer<unsigned> ones(std::vector<unsigned>(n, 1));
  const buffer<unsigned> total{0};
  upsweep::linear_recurrence(upsweep::mpi{MPI_COMM_WORLD, gpu}, ones.data(), ones.data(),
                             ones.data(), n, upsweep::init(5U), upsweep::totals(total.data()));
  EXPECT_EQ(ones.read().back(), 5 + n * (own_rank() + 1));
  EXPECT_EQ(total.read().back(), 5 + n * rank_count());
  memory.read();  // Checks the guards.
}

TEST_F(Calls, RefuseToBeCaptured) {
  world on;
  const three_items problem;
  const auto expect_refusal = [&] {
    EXPECT_ERROR(on_last_rank("mpi waits for the stream"), problem.scan(on.all, 3));
  };
  if (is_last_rank()) {
    EXPECT_EQ(graph(on.own.queue, expect_refusal).nodes(), 0U);
  } else {
    expect_refusal();
  }
  problem.expect_untouched();
  problem.expect_solved_by(on.all);
}

#endif

#if !defined(TEST_ON_CPU) && !defined(__CUDACC__)

TEST_F(OnSeveralRanks, AllThrowIfOneCannotAllocate) {
  world on;
  const three_items problem;
  internals(on.own.where()).pool = upsweep::detail::pool_handle(own_pool().get());
  host_simt::is_out_of_memory = is_last_rank();
  EXPECT_ERROR(on_last_rank("cannot allocate"), problem.scan(on.all, 3));
  problem.expect_untouched();
  host_simt::is_out_of_memory = false;
  problem.expect_solved_by(on.all);
  // It has all the memory that it needs by now.
  host_simt::is_out_of_memory = true;
  three_items().expect_solved_by(on.all);
  host_simt::is_out_of_memory = false;
}

#endif

#ifdef __CUDACC__

TEST_F(Calls, AllThrowIfOneGpuCannotReachItsInput) {
  int reaches_pageable = 0;
  check_cuda(cudaDeviceGetAttribute(&reaches_pageable, cudaDevAttrPageableMemoryAccess, 0));
  if (reaches_pageable != 0) GTEST_SKIP() << "this GPU reaches all host memory";
  world on;
  const three_items problem;
  const int on_host[] = {1, 2, 3};
  EXPECT_ERROR(
      on_last_rank("in points to memory that GPU"),
      upsweep::exclusive_scan(on.all, is_last_rank() ? on_host : problem.in.data(),
                              problem.out.data(), 3, upsweep::totals(problem.total.data())));
  problem.expect_untouched();
  problem.expect_solved_by(on.all);
}

/// Segments are runs of three across the ranks, and the operator joins decimal digits.
void number_in_threes(world& on, int* out) {
  const int first = 4 * own_rank();
  auto place = [=] __device__(std::int64_t i) { return first + i; };
  auto digit = [] __device__(std::int64_t index) { return static_cast<int>(index % 3 + 1); };
  auto same_three = [] __device__(std::int64_t lower, std::int64_t higher) {
    return lower + 1 == higher && higher % 3 != 0;
  };
  auto append = [] __device__(int earlier, int later) {
    return earlier * (later < 10 ? 10 : 100) + later;
  };
  auto record = [=] __device__(std::int64_t i, int digits) { out[i] = digits; };
  upsweep::inclusive_scan(on.all, upsweep::from_index(place), upsweep::to_index(record),
                          upsweep::by_keys(4, upsweep::from_index(place), same_three), append,
                          upsweep::transform(digit), upsweep::accumulate_as<int>);
}

TEST_F(Calls, TakeDeviceLambdasEverywhere) {
  world on;
  const buffer<int> out(poisoned<int>(4));
  number_in_threes(on, out.data());
  const int digits[] = {1, 12, 123};
  for (int i = 0; i < 4; ++i) EXPECT_EQ(out.read()[i], digits[(4 * own_rank() + i) % 3]);
}

#endif

}  // namespace
}  // namespace test
