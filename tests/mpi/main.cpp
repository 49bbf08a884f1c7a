// Runs the tests on every rank at once.

#include <cstdio>

#include <gtest/gtest.h>

#include <upsweep/mpi.hpp>

#include "support/errors.hpp"

namespace {

/// After a failure the ranks may take different paths and wait for each other, so it ends them all.
class abort_on_failure : public ::testing::EmptyTestEventListener {
 public:
  explicit abort_on_failure(int rank) : rank_(rank) {}

  void OnTestPartResult(const ::testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::fprintf(stderr, "Rank %d failed at %s:%d\n%s\n", rank_,
                 result.file_name() != nullptr ? result.file_name() : "", result.line_number(),
                 result.message());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }

 private:
  int rank_;
};

/// For the times before and after MPI runs, which no test can reach.
template <class Call>
bool refuses(const char* cause, Call call) {
  const ::testing::AssertionResult result = test::throws_naming(cause, call);
  if (!result) std::fprintf(stderr, "Expected \"%s\", but %s\n", cause, result.message());
  return result;
}

upsweep::mpi<upsweep::cpu> make_world() { return {MPI_COMM_WORLD, upsweep::cpu{}}; }

}  // namespace

int main(int count, char** arguments) try {
  const bool refuses_before = refuses("MPI is not initialized", make_world);
  int threading = 0;
  MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &threading);
  ::testing::InitGoogleTest(&count, arguments);

  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  ::testing::TestEventListeners& listeners = ::testing::UnitTest::GetInstance()->listeners();
  if (rank != 0) delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new abort_on_failure(rank));
  const int status = RUN_ALL_TESTS();

  const auto world = make_world();
  MPI_Finalize();
  const bool refuses_after =
      refuses("MPI has been finalized", [&] { upsweep::validate(world, 1); });
  return refuses_before && refuses_after ? status : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
