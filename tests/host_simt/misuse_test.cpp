// Misuse inside a kernel that only a run can show. On a GPU, an assertion would end the context.

#include "in_kernel/grid_problem.hpp"
#include "in_kernel/range_recipe.hpp"

namespace test {
namespace {

template <class Layout>
void scan_range(Layout layout) {
  const buffer<double> items(std::vector<double>(20));
  launch_and_wait(
      1, 8, range_kernel<0, Layout, double, upsweep::plus>{items.data(), items.data(), layout});
}

template <class Use>
struct with_scratch {
  using shared = upsweep::block_scratch<unsigned char, 8>;
  void operator()(shared& scratch) const { use(scratch); }
  Use use;
};

template <class Use>
void run_on(int threads, Use use) {
  launch_and_wait(1, threads, with_scratch<Use>{use});
}

TEST(MisuseDeathTest, OfABlock) {
  EXPECT_DEATH(run_on(9,
                      [](auto& scratch) {
                        upsweep::block{scratch}.reduce(1, upsweep::accumulate_as<char>);
                      }),
               "the block's size is not the one");
  EXPECT_DEATH(run_on(8, [](auto scratch) { upsweep::block{scratch}.reduce(true); }),
               "must be in shared memory");
  EXPECT_DEATH(run_on(8,
                      [](auto& scratch) {
                        upsweep::block{scratch}.reduce(std::uint8_t{1}, upsweep::maximum{},
                                                       upsweep::init(256));
                      }),
               "init or identity is out of range");
  EXPECT_DEATH(run_on(8,
                      [](auto& scratch) {
                        static const std::uint8_t items[] = {1, 2};
                        std::uint8_t sum = 0;
                        upsweep::reduce(upsweep::block{scratch}, items, &sum, 2);
                      }),
               "cannot be local variables");
}

TEST(MisuseDeathTest, OfALayout) {
  EXPECT_DEATH(scan_range(-1), "n or capacity is negative");
  EXPECT_DEATH(scan_range(upsweep::rows{-1, 2}), "height, width.* is negative");
  EXPECT_DEATH(scan_range(upsweep::rows{2, 4, 3}), "a pitch is less than the width");
  for (const buffer<int>& offsets : {buffer<int>{0, 9, 5}, {-1, 2, 5}, {0, 2, 21}}) {
    EXPECT_DEATH(scan_range(upsweep::by_offsets(20, offsets.data(), 2)), "offsets must ascend");
  }
}

TEST(MisuseDeathTest, OfAGrid) {
  site on;
  const grid_problem<int, upsweep::plus> problem(3, 8);
  EXPECT_DEATH(problem.submit(on.where().grid<int>(4), on.queue), "as many blocks as its grid has");
}

}  // namespace
}  // namespace test
