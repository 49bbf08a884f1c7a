// Small inputs whose right answers are written out, in each place that a kernel has.

#include <cmath>

#include "support/kernels.hpp"
#include "support/recipe.hpp"

namespace test {
namespace {

using EveryPlace = OnBackend;

/// Scans an item a thread by a warp, by a block and as a range, into three rows of `out`.
template <unsigned Features, class In, class Out, class Op>
struct three_scans {
  using shared = upsweep::block_scratch<Out>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    if constexpr ((Features & reversed) != 0) {
      scan(scratch, upsweep::reverse);
    } else if constexpr ((Features & with_init) != 0) {
      scan(scratch, upsweep::init(init));
    } else {
      scan(scratch);
    }
  }

  template <class... Options>
  UPSWEEP_DEVICE void scan(shared& scratch, Options... options) const {
    const upsweep::warp<> warp;
    const upsweep::block block{scratch};
    const int n = block_size();
    const int i = thread_rank();
    if constexpr ((Features & exclusive) != 0) {
      out[i] = warp.exclusive_scan(in[i], Op{}, upsweep::accumulate_as<Out>, options...);
      out[n + i] = block.exclusive_scan(in[i], Op{}, options...);
      upsweep::exclusive_scan(block, in, out + 2 * n, n, Op{}, options...);
    } else {
      out[i] = warp.inclusive_scan(in[i], Op{}, upsweep::accumulate_as<Out>, options...);
      out[n + i] = block.inclusive_scan(in[i], Op{}, options...);
      upsweep::inclusive_scan(block, in, out + 2 * n, n, Op{}, options...);
    }
  }

  const In* in;
  Out* out;
  int init;
};

template <class In, class Out, class Op>
struct one_item_a_tile {
  using shared = upsweep::block_scratch<Out>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    const upsweep::block block{scratch};
    const auto tile = grid.claim(block);
    const In item = in[tile.index()];
    out[tile.index()] = tile.look_back(block, item, Op{})(item);
  }

  upsweep::grid<Out> grid;
  const In* in;
  Out* out;
};

/// Any NaN stands for any other.
template <class T>
std::vector<T> with_one_nan(std::vector<T> items) {
  if constexpr (std::is_same_v<T, float>) {
    for (float& item : items) item = std::isnan(item) ? NAN : item;
  }
  return items;
}

/// A grid takes no options, so it has a part only where there are no features.
template <unsigned Features, class Out, class Op = upsweep::plus, class In>
void expect_everywhere(const In* in, const std::vector<Out>& expected, int init = 0) {
  constexpr int places = Features == 0 ? 4 : 3;
  const int n = static_cast<int>(expected.size());
  const buffer<Out> out(poisoned<Out>(places * n));
  site on;
  launch(on.queue, 1, n, three_scans<Features, In, Out, Op>{in, out.data(), init});
  if constexpr (Features == 0) {
    launch(on.queue, n, 1,
           one_item_a_tile<In, Out, Op>{on.where().grid<Out>(n), in, out.data() + 3 * n});
  }
  on.wait();
  const std::vector<Out> results = with_one_nan(out.read());
  const char* const names[] = {"warp", "block", "range", "grid"};
  for (int row = 0; row < places; ++row) {
    const auto first = results.begin() + row * n;
    EXPECT_TRUE(same_bits(std::vector<Out>(first, first + n), expected)) << names[row];
  }
}

TEST_F(EveryPlace, NarrowInputsAndBooleansWiden) {
  const buffer<std::uint8_t> bytes{200, 100, 250};
  expect_everywhere<0, std::uint64_t>(bytes.data(), {200, 300, 550});
  const buffer<std::uint8_t> truths{1, 1, 0, 1};
  expect_everywhere<0, int>(reinterpret_cast<const bool*>(truths.data()), {1, 2, 2, 3});
}

TEST_F(EveryPlace, InitIsWidenedAndAddedOnce) {
  const buffer<std::int64_t> large{5000000000, 7, 1};
  expect_everywhere<exclusive | with_init, std::int64_t>(large.data(), {0, 5000000000, 5000000007});
  const buffer<int> small{2, 5, 1, 4};
  expect_everywhere<with_init, int>(small.data(), {52, 57, 58, 62}, 50);
}

TEST_F(EveryPlace, MaximumHasNoFiniteIdentityAndPropagatesNaN) {
  using upsweep::maximum;
  expect_everywhere<0, float, maximum>(buffer<float>{-9, -4, -6}.data(), {-9, -4, -4});
  expect_everywhere<0, float, maximum>(buffer<float>{2, NAN, 7, 1}.data(), {2, NAN, NAN, NAN});
  expect_everywhere<exclusive, float, maximum>(buffer<float>{-INFINITY, 2}.data(),
                                               {-INFINITY, -INFINITY});
}

TEST_F(EveryPlace, SumsNeitherSubtractNorStartFromZero) {
  expect_everywhere<reversed, float>(buffer<float>{1e9, 3, 2}.data(), {1e9, 5, 2});
  const std::vector<float> zeros(32, -0.0F);
  expect_everywhere<0, float>(buffer<float>(zeros).data(), zeros);
}

}  // namespace
}  // namespace test
