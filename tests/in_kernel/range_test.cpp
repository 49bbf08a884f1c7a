// A block's scans of one line, rows, columns and axes.

#include "range_recipe.hpp"

namespace test {
namespace {

using Range = OnBackend;
using random_rows = matrix_lines<upsweep::rows>;
using random_columns = matrix_lines<upsweep::columns>;

TEST_F(Range, OneLine) {
  check_range<0, counted_line>();
  check_range<exclusive | reversed | with_init | with_totals, counted_line, affine, compose>();
  check_range<reduces, line_up_to, double, upsweep::minimum>();
  check_range<exclusive, counted_line, fields<std::uint32_t, 33>>();
}

TEST_F(Range, Rows) {
  check_range<exclusive | with_inits | with_totals, random_rows, affine, compose>();
  check_range<reversed | with_totals, random_rows, double>();
  check_range<reduces | reversed, random_rows, affine, compose>();
}

TEST_F(Range, Columns) {
  check_range<0, random_columns, double>();
  check_range<exclusive | reversed | with_inits | with_totals, random_columns, affine, compose>();
}

TEST_F(Range, OddTypes) {
  random_bits bits(1);
  range_recipe<reversed, counted_line, fields<std::uint8_t, 3>>::check(41, 5000, bits);
  range_recipe<0, counted_line, fields<float, 3>>::check(41, 2000, bits);
  range_recipe<0, counted_line, fields<std::uint64_t, 128>>::check(41, 100, bits);
}

TEST_F(Range, MoreThan65535Lines) {
  random_bits bits(2);
  const int lines = is_brief() ? 700 : 70000;
  range_recipe<reversed | with_totals, random_rows, double>::check(64, random_rows({lines, 2}),
                                                                   bits);
  range_recipe<0, random_columns, double>::check(64, random_columns({2, lines}), bits);
}

TEST_F(Range, NoItemsNeedNoPointers) {
  using kernel = range_kernel<reversed | with_totals, upsweep::rows, double, upsweep::plus>;
  const buffer<double> totals(poisoned<double>(4));
  launch_and_wait(1, 33, kernel{nullptr, nullptr, {0, 4}, nullptr, nullptr});
  launch_and_wait(1, 33, kernel{nullptr, nullptr, {4, 0}, nullptr, totals.data()});
  EXPECT_TRUE(same_bits(totals.read(), {0, 0, 0, 0}));
}

TEST_F(Range, RecurrenceAlongAnAxis) {
  check_range<recurs | reversed | with_inits | with_totals, axis_lines, std::uint32_t>();
}

struct plus_index {
  UPSWEEP_DEVICE int operator()(std::int64_t i) const { return bytes[i] + static_cast<int>(i); }
  const std::uint8_t* bytes;
};

struct doubled {
  UPSWEEP_DEVICE int operator()(int item) const { return 2 * item; }
};

struct add_into {
  UPSWEEP_DEVICE void operator()(std::int64_t i, int sum) const { out[i] += sum; }
  int* out;
};

/// Other threads write the input just before the first call, and read the output just after it.
struct through_shared_memory {
  static constexpr int n = 5000;

  struct shared {
    upsweep::block_scratch<int> scratch;
    int items[n];
  };

  UPSWEEP_DEVICE void operator()(shared& memory) const {
    using namespace upsweep;
    const block block{memory.scratch};
    for (int i = thread_rank(); i < n; i += block_size()) memory.items[i] = bytes[i];
    inclusive_scan(block, memory.items, memory.items, n);
    for (int i = thread_rank(); i < n; i += block_size()) out[i] = memory.items[i];
    inclusive_scan(block, from_index(plus_index{bytes}), to_index(add_into{out}), n,
                   transform(doubled{}), accumulate_as<int>);
  }

  const std::uint8_t* bytes;
  int* out;
};

TEST_F(Range, SharedMemoryAndFunctions) {
  random_bits bits(1);
  const auto bytes = random_items<std::uint8_t>(through_shared_memory::n, bits);
  std::vector<int> terms(bytes.size());
  for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = 3 * bytes[i] + 2 * static_cast<int>(i);
  const buffer<std::uint8_t> in(bytes);
  const buffer<int> out(poisoned<int>(bytes.size()));
  launch_and_wait(1, 100, through_shared_memory{in.data(), out.data()});
  EXPECT_TRUE(same_bits(out.read(), serial_sums(terms)));
}

}  // namespace
}  // namespace test
