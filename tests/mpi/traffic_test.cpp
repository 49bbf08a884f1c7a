// What the library asks of MPI, seen through MPI's profiling interface.

#include "support/errors.hpp"
#include "world.hpp"

namespace {

struct traffic {
  int collectives = 0;
  std::int64_t bytes_received = 0;
  bool is_broken = false;
} seen;

void note_exchange(int bytes_from_each_rank) {
  ++seen.collectives;
  seen.bytes_received += std::int64_t{bytes_from_each_rank} * test::rank_count();
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
int MPI_Allreduce(const void* sent, void* received, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm ranks) {
  ++seen.collectives;
  return PMPI_Allreduce(sent, received, count, type, op, ranks);
}

int MPI_Allgather(const void* sent, int sent_count, MPI_Datatype sent_type, void* received,
                  int count, MPI_Datatype type, MPI_Comm ranks) {
  if (seen.is_broken) return MPI_ERR_OTHER;
  note_exchange(count);
  return PMPI_Allgather(sent, sent_count, sent_type, received, count, type, ranks);
}

int MPI_Alltoall(const void* sent, int sent_count, MPI_Datatype sent_type, void* received,
                 int count, MPI_Datatype type, MPI_Comm ranks) {
  note_exchange(count);
  return PMPI_Alltoall(sent, sent_count, sent_type, received, count, type, ranks);
}
// NOLINTEND(readability-identifier-naming)

namespace test {
namespace {

using Traffic = OnSeveralRanks;

/// An `int` and its two flags.
constexpr int entry_bytes = 8;

traffic traffic_of_rows(int height, int width) {
  world on;
  std::vector<int> ones(height * width, 1);
  seen = {};
  upsweep::inclusive_scan(on.all, ones.data(), ones.data(), upsweep::rows{height, width});
  EXPECT_EQ(ones.back(), width * (own_rank() + 1));
  return seen;
}

TEST_F(Traffic, OfOneLineIsAnEntryFromEachRank) {
  const traffic used = traffic_of_rows(1, 50000);
  EXPECT_EQ(used.collectives, 3);
  EXPECT_EQ(used.bytes_received, entry_bytes * rank_count());
}

TEST_F(Traffic, OfManyLinesDoesNotGrowWithTheRanks) {
  constexpr int lines = 30000;
  const traffic used = traffic_of_rows(lines, 2);
  EXPECT_EQ(used.collectives, 5);
  EXPECT_LT(used.bytes_received, 2 * entry_bytes * (lines + rank_count()));
}

TEST_F(Traffic, ThatFailsIsAnError) {
  world on;
  int item = 1;
  seen.is_broken = true;
  EXPECT_ERROR("MPI_Allgather failed",
               upsweep::inclusive_scan(on.all, &item, &item, upsweep::rows{1, 1}));
  seen.is_broken = false;
  EXPECT_EQ(item, 1);
}

}  // namespace
}  // namespace test
