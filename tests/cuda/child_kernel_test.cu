// A grid under dynamic parallelism.

#include "in_kernel/grid_problem.hpp"

namespace test {
namespace {

using ChildKernel = OnBackend;
using kernel = grid_kernel<affine, compose>;
constexpr int tiles = 1100;
constexpr int threads = 70;

__global__ void parent(kernel child) {
  // NOLINTNEXTLINE(modernize-use-nullptr): the null is clang's own.
  run_kernel<kernel><<<tiles, threads, sizeof(kernel::shared)>>>(child);
}

TEST_F(ChildKernel, UsesAGridAndReplays) {
  site on;
  grid_problem<affine, compose> problem(tiles, threads);
  const auto grid = on.where().grid<affine>(tiles);
  const auto launch_parent = [&] { parent<<<1, 1, 0, on.queue.get()>>>(problem.kernel(grid)); };
  launch_parent();
  on.wait();
  EXPECT_TRUE(problem.is_solved_then_redraw());

  const graph captured(on.queue, launch_parent);
  for (int replay = 0; replay < 3; ++replay) {
    captured.replay_and_wait();
    EXPECT_TRUE(problem.is_solved_then_redraw());
  }
}

}  // namespace
}  // namespace test
