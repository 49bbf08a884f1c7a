// A scan across blocks whose input can be redrawn, so that a stale carry shows.
#pragma once

#include "support/kernels.hpp"
#include "support/recipe.hpp"

namespace test {

template <class T, class Op>
struct grid_kernel {
  using shared = upsweep::block_scratch<T>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    const upsweep::block block{scratch};
    const auto tile = grid.claim(block);
    const unsigned i = tile.index() * block_size() + thread_rank();
    T total = in[i];
    const T within = block.inclusive_scan(in[i], Op{}, upsweep::total(total));
    out[i] = tile.look_back(block, total, Op{})(within);
  }

  upsweep::grid<T> grid;
  const T* in;
  T* out;
};

template <class T, class Op>
class grid_problem {
 public:
  grid_problem(int tiles, int threads)
      : tiles_(tiles),
        threads_(threads),
        items_(random_items<T>(tiles * threads, bits_)),
        in_(items_),
        out_(poisoned<T>(items_.size())) {}

  grid_kernel<T, Op> kernel(upsweep::grid<T> grid) const { return {grid, in_.data(), out_.data()}; }

  void submit(upsweep::grid<T> grid, stream& queue) const {
    launch(queue, tiles_, threads_, kernel(grid));
  }

  ::testing::AssertionResult is_solved_then_redraw() {
    for (std::size_t i = 1; i < items_.size(); ++i) items_[i] = Op{}(items_[i - 1], items_[i]);
    auto verdict = same_bits(out_.read(), items_);
    items_ = random_items<T>(items_.size(), bits_);
    in_.assign(items_);
    return verdict;
  }

  ::testing::AssertionResult is_solved_by(place& gpu, stream& queue) {
    submit(gpu.grid<T>(tiles_), queue);
    gpu.synchronize();
    return is_solved_then_redraw();
  }

 private:
  random_bits bits_{9};
  int tiles_;
  int threads_;
  std::vector<T> items_;
  buffer<T> in_;
  buffer<T> out_;
};

}  // namespace test
