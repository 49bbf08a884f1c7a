// Where each record of a distributed array goes in one shared file. Every rank knows only the sizes
// of its own records, and learns their global offsets and the size of the file.
//
//   mpiexec -n 4 global_offsets

#include <cstdio>
#include <vector>

#include <upsweep/mpi.hpp>

namespace {

/// Uneven, and none for every third rank.
int records_on(int rank) { return rank % 3 == 2 ? 0 : 200000 + 70001 * rank; }

int record_bytes(int rank, int record) { return (record + 31 * rank) % 997 * 40; }

bool example(int rank, int ranks) {
  std::vector<int> sizes(records_on(rank));
  for (int record = 0; record < records_on(rank); ++record) {
    sizes[record] = record_bytes(rank, record);
  }
  std::vector<std::int64_t> offsets(sizes.size());
  std::int64_t file_bytes = 0;

  upsweep::mpi world{MPI_COMM_WORLD, upsweep::cpu{}};
  upsweep::exclusive_scan(world, sizes.begin(), offsets.begin(), sizes.size(),
                          upsweep::totals(&file_bytes));

  if (rank == 0) {
    std::printf("The records of %d ranks fill %lld bytes.\n", ranks,
                static_cast<long long>(file_bytes));
  }
  bool is_right = true;
  std::int64_t expected = 0;
  for (int owner = 0; owner < ranks; ++owner) {
    for (int record = 0; record < records_on(owner); ++record) {
      if (owner == rank && offsets[record] != expected) is_right = false;
      expected += record_bytes(owner, record);
    }
  }
  return is_right && file_bytes == expected;
}

}  // namespace

int main(int count, char** arguments) {
  int threading = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  int is_right = 0;
  try {
    is_right = example(rank, ranks) ? 1 : 0;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
  }
  MPI_Allreduce(MPI_IN_PLACE, &is_right, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  if (rank == 0) std::printf("Checked against a serial sum: %s.\n", is_right ? "right" : "WRONG");
  MPI_Finalize();
  return is_right ? 0 : 1;
}
