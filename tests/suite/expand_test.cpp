// `expand`, and `up_to` as the count of a segmented layout.

#include "support/errors.hpp"
#include "support/layout_recipe.hpp"

namespace test {
namespace {

using Expand = OnBackend;
using UpTo = OnBackend;

template <class T>
std::vector<T> expanded(const listed_lines& listed, const std::vector<T>& values) {
  std::vector<T> items = poisoned<T>(listed.out_items);
  for (std::size_t line = 0; line < listed.lines.size(); ++line) {
    for (const item_place& item : listed.lines[line]) items[item.out] = values[line];
  }
  return items;
}

template <class T>
struct expansion {
  expansion(const listed_lines& listed, random_bits& bits)
      : values(random_items<T>(listed.lines.size(), bits), static_cast<int>(below(16, bits))),
        out(poisoned<T>(listed.out_items), random_placement(bits).out_shift),
        expected(expanded(listed, values.read())) {}

  template <class Layout>
  void submit(place& where, Layout layout) const {
    upsweep::expand(where, values.data(), out.data(), layout);
  }

  void expect_solved() const { EXPECT_TRUE(same_bits(out.read(), expected)); }

  buffer<T> values;
  buffer<T> out;
  std::vector<T> expected;
};

struct expansion_of_zips {
  expansion_of_zips(const listed_lines& listed, random_bits& bits)
      : first(listed, bits), second(listed, bits) {}

  template <class Layout>
  void submit(place& where, Layout layout) const {
    upsweep::expand(where, upsweep::zip(first.values.data(), second.values.data()),
                    upsweep::zip(first.out.data(), second.out.data()), layout);
  }

  void expect_solved() const {
    first.expect_solved();
    second.expect_solved();
  }

  expansion<std::uint8_t> first;
  expansion<affine> second;
};

using expanded_ints = problem_recipe<expansion<int>, lines_by_offsets<int>, int>;

/// The results then have cells of their own, which one tile's store must leave before the next's.
TEST_F(Expand, IntoAWiderType) {
  constexpr int segments = 2000;
  std::vector<int> starts(segments + 1);
  for (int segment = 0; segment <= segments; ++segment) starts[segment] = 100 * segment;
  std::vector<std::int64_t> expected(starts.back());
  for (int i = 0; i < starts.back(); ++i) expected[i] = starts[i / 100];
  const buffer<int> offsets(starts);
  const buffer<std::int64_t> out(poisoned<std::int64_t>(starts.back()));
  site on;
#ifndef TEST_ON_CPU
  internals(on.where()).tuned.resident_blocks = 3;
#endif
  upsweep::expand(on.where(), offsets.data(), out.data(),
                  upsweep::by_offsets(starts.back(), offsets.data(), segments));
  on.wait();
  EXPECT_TRUE(same_bits(out.read(), expected));
}

TEST_F(Expand, WritesEachValueOverItsSegment) {
  expanded_ints::check_sizes();
  problem_recipe<expansion<std::uint8_t>, lines_by_offsets<std::uint64_t>,
                 std::uint8_t>::check_sizes();
  problem_recipe<expansion_of_zips, lines_by_offsets<int>, std::int64_t>::check_sizes();
}

TEST_F(Expand, AmongCrowdsOfEmptySegments) {
  random_bits bits(1);
  site on{1};
  const std::int64_t tile = on.tile_items<int>();
  std::vector<std::int64_t> edges;
  for (const std::int64_t edge :
       {std::int64_t{0}, tile / 2, tile / 2 + 1, tile, 3 * tile + 5, 4 * tile}) {
    edges.insert(edges.end(), 20000, edge);
  }
  expanded_ints::check(on, {4 * tile, edges}, bits);
}

struct segment_unless_empty {
  TEST_CALLABLE std::int64_t operator()(std::int64_t segment) const {
    if (offsets[segment] == offsets[segment + 1]) count_up(empty_ones_read);
    return segment;
  }

  const int* offsets;
  unsigned* empty_ones_read;
};

struct store_rank {
  TEST_CALLABLE void operator()(std::int64_t i, std::int64_t segment) const {
    ranks[i] = static_cast<int>(10 * segment + i - offsets[segment]);
  }

  const int* offsets;
  int* ranks;
};

TEST_F(Expand, IsALoadBalancingSearchWithFromIndex) {
  site on;
  const buffer<int> offsets{1, 1, 4, 4, 4, 6, 6};
  const buffer<unsigned> empty_ones_read{0};
  const auto segments =
      upsweep::from_index(segment_unless_empty{offsets.data(), empty_ones_read.data()});
  const auto layout = upsweep::by_offsets(7, offsets.data(), 6);
  const buffer<int> owners{9, 9, 9, 9, 9, 9, 9};
  const buffer<int> ranks{9, 9, 9, 9, 9, 9, 9};
  upsweep::expand(on.where(), segments, owners.data(), layout);
  upsweep::expand(on.where(), segments, upsweep::to_index(store_rank{offsets.data(), ranks.data()}),
                  layout);
  on.wait();
  EXPECT_TRUE(same_bits(owners.read(), {9, 1, 1, 1, 4, 4, 9}));
  EXPECT_TRUE(same_bits(ranks.read(), {9, 10, 11, 12, 40, 41, 9}));
  EXPECT_TRUE(same_bits(empty_ones_read.read(), {0}));
}

TEST_F(Expand, AlongAnAxis) {
  site on;
  const buffer<int> offsets{0, 2, 2, 3};
  const buffer<int> values{1, 2, 3, 4, 5, 6};
  const buffer<int> out(poisoned<int>(6));
  const auto expand = [&](upsweep::axis shape) {
    upsweep::expand(on.where(), values.data(), out.data(),
                    upsweep::by_offsets(shape, offsets.data(), 3));
    on.wait();
    return out.read();
  };
  EXPECT_TRUE(same_bits(expand({1, 3, 2}), {1, 2, 1, 2, 5, 6}));
  EXPECT_TRUE(same_bits(expand({2, 3, 1}), {1, 1, 3, 4, 4, 6}));
}

TEST_F(Expand, BadArgumentsAreErrors) {
  site on;
  const buffer<int> offsets{0, 5, 3, 8};
  const buffer<int> memory(poisoned<int>(20));
  int* const out = memory.data();
  const auto expand = [&](const int* values, int* to, int segments) {
    upsweep::expand(on.where(), values, to, upsweep::by_offsets(8, offsets.data(), segments));
    on.wait();
  };
  EXPECT_ERROR("values is a null pointer", expand(nullptr, out, 1));
  EXPECT_ERROR("out is a null pointer", expand(out + 10, nullptr, 1));
  EXPECT_ERROR("out overlaps values", expand(out + 7, out, 1));
  EXPECT_TRUE(same_bits(memory.read(), poisoned<int>(20)));
  EXPECT_ERROR("offsets[2] is 3, which is less than the 5", expand(out + 10, out, 3));
}

TEST_F(UpTo, CountsSegments) {
  site on;
  const buffer<int> items{1, 2, 3, 4, 5, 6};
  const buffer<int> offsets{0, 2, 2, 3, -7};
  for (const int given : {-1, 0, 2, 3}) {
    const buffer<int> count{given};
    const buffer<int> sums(std::vector<int>(8, 99));
    const auto segments = upsweep::up_to(4, count.data());
    const auto layout = upsweep::by_offsets(6, offsets.data(), segments);
    upsweep::validate(on.where(), layout);
    upsweep::reduce(on.where(), items.data(), sums.data(), layout);
    on.wait();
    std::vector<int> expected{3, 0, 3};
    expected.resize(std::max(given, 0));
    expected.resize(8, 99);
    EXPECT_TRUE(same_bits(sums.read(), expected)) << given;

    upsweep::reduce(on.where(), items.data(), sums.data(),
                    upsweep::by_offsets(upsweep::columns{3, 2}, offsets.data(), segments));
    on.wait();
    expected = {4, 6, 0, 0, 5, 6};
    expected.resize(2 * static_cast<std::size_t>(std::max(given, 0)));
    expected.resize(8, 99);
    EXPECT_TRUE(same_bits(sums.read(), expected)) << given;
  }
  const buffer<int> too_many{9};
  EXPECT_ERROR(
      "offsets[4] is -7",
      upsweep::validate(
          on.where(), upsweep::by_offsets(6, offsets.data(), upsweep::up_to(4, too_many.data()))));
}

/// Only the lines within a length that the place reads are scanned.
struct flags_up_to : lines_by_flags<std::uint8_t> {
  flags_up_to(std::int64_t n, random_bits& bits)
      : lines_by_flags(n, bits), length{below(n + 3, bits) - 1} {
    const std::int64_t end = length.read()[0];
    while (!lines.empty() && lines.back().front().in >= end) lines.pop_back();
    while (!lines.empty() && lines.back().back().in >= end) lines.back().pop_back();
  }

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): recipes know the exact type.
  auto layout() const {
    return upsweep::by_flags(upsweep::up_to(in_items, length.data()), flags.data());
  }

  buffer<std::int64_t> length;
};

TEST_F(UpTo, CountsTheItemsOfFlags) {
  layout_recipe<reversed, flags_up_to, affine, compose>::check_sizes();
  layout_recipe<in_order, flags_up_to, affine, scramble>::check_sizes();
}

}  // namespace
}  // namespace test
