// `reduce` and `totals` over flags and keys, and what is written about their segments.

#include "support/errors.hpp"
#include "support/random_layouts.hpp"
#include "support/recipe.hpp"

namespace test {
namespace {

using Runs = OnBackend;

/// Neighbouring runs differ, and a key tells which run it is of.
template <class Key>
struct runs_of_keys : listed_lines {
  using key = Key;

  runs_of_keys(const std::vector<std::int64_t>& edges, random_bits& bits)
      : listed_lines{edges.back()}, keys(draw_lines(edges), static_cast<int>(below(16, bits))) {}

  std::vector<Key> draw_lines(const std::vector<std::int64_t>& edges) {
    std::vector<Key> all;
    for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
      add(edges[i], edges[i + 1]);
      all.resize(edges[i + 1], static_cast<Key>(3 * i));
    }
    return all;
  }

  auto layout() const { return upsweep::by_keys(in_items, keys.data()); }

  buffer<Key> keys;
};

template <class Lines, class = void>
struct key_or_int {
  static constexpr bool has_keys = false;
  using type = int;
};
template <class Lines>
struct key_or_int<Lines, std::void_t<typename Lines::key>> {
  static constexpr bool has_keys = true;
  using type = typename Lines::key;
};

/// A reduce, or a scan with totals, that also writes everything it can about its segments.
template <unsigned Features, class Lines, class In, class Op = upsweep::plus, class Out = In>
class runs_recipe {
 public:
  static void check(site& on, const Lines& listed, random_bits& bits) {
    const auto segments = static_cast<std::int64_t>(listed.lines.size());
    SCOPED_TRACE(std::to_string(listed.in_items) + " items in " + std::to_string(segments));
    const std::vector<In> items = has(in_order) ? random_items_that_round<In>(listed.in_items, bits)
                                                : random_items<In>(listed.in_items, bits);
    const Out first = draw<Out>::from(bits);
    const placement at = random_placement(bits);
    const buffer<In> in(items, at.in_shift);
    const buffer<Out> out(poisoned<Out>(listed.in_items), at.out_shift);
    const buffer<Out> totals(poisoned<Out>(segments), at.out_shift);
    const buffer<key> keys(poisoned<key>(segments), at.in_shift);
    const buffer<int> starts(poisoned<int>(segments + 1));
    const buffer<std::int64_t> count{-1};

    const auto options = std::tuple_cat(
        only_if<has(reversed)>([] { return upsweep::reverse; }),
        only_if<has(in_order)>([] { return upsweep::sequential; }),
        only_if<has(with_init)>([&] { return upsweep::init(first); }),
        only_if<has_keys>([&] { return upsweep::keys_to(keys.data()); }),
        std::tuple(Op{}, upsweep::count_to(count.data()), upsweep::starts_to(starts.data())));
    std::apply(
        [&](auto... each) {
          call(on, in.data(), out.data(), totals.data(), listed.layout(), each...);
        },
        options);
    on.wait();

    std::vector<Out> expected = poisoned<Out>(listed.in_items);
    std::vector<Out> expected_totals;
    std::vector<int> expected_starts;
    for (const std::vector<item_place>& line : listed.lines) {
      const std::int64_t start = line.front().in;
      expected_starts.push_back(static_cast<int>(start));
      serial_scan<Out>(
          {1, static_cast<std::int64_t>(line.size())}, has(reversed),
          std::vector<Out>(has(with_init) ? 1 : 0, first),
          [&](std::int64_t i) { return items[start + i]; }, Op{},
          [&](std::int64_t i, const std::optional<Out>& before, const Out& through) {
            if (!has(reduces))
              expected[start + i] = has(exclusive) ? before.value_or(through) : through;
          },
          [&](std::int64_t /*row*/, const std::optional<Out>& total) {
            expected_totals.push_back(total.value_or(first));
          });
    }
    if constexpr (has_keys) {
      const std::vector<key> all = listed.keys.read();
      std::vector<key> expected_keys;
      expected_keys.reserve(expected_starts.size());
      for (const int start : expected_starts) expected_keys.push_back(all[start]);
      EXPECT_TRUE(same_bits(keys.read(), expected_keys)) << "in the keys";
    }
    expected_starts.push_back(static_cast<int>(listed.in_items));
    EXPECT_TRUE(same_bits(count.read(), {segments}));
    EXPECT_TRUE(same_bits(starts.read(), expected_starts)) << "in the starts";
    EXPECT_TRUE(same_bits(totals.read(), expected_totals)) << "in the totals";
    EXPECT_TRUE(same_bits(out.read(), expected));
  }

  static void check_sizes() {
    random_bits bits(Features + sizeof(Out));
    on_every_site([&](site& on) {
      const std::int64_t tile = on.tile_items<Out>();
      const std::int64_t most = tile < 1000 ? 80 * tile : 4 * tile;
      std::vector<std::int64_t> sizes{0, 1, 33, tile, tile + 1, 2 * tile};
      for (int draw = 0; draw < 4; ++draw) sizes.push_back(below(most, bits));
      if (is_brief()) sizes = {0, tile + 1, sizes.back()};
      for (const std::int64_t n : sizes) check(on, Lines(random_edges(n, bits), bits), bits);
    });
  }

 private:
  using key = typename key_or_int<Lines>::type;
  static constexpr bool has_keys = key_or_int<Lines>::has_keys;

  static constexpr bool has(unsigned features) { return (Features & features) != 0; }

  template <class Layout, class... Options>
  static void call(site& on, const In* in, [[maybe_unused]] Out* out, Out* totals, Layout layout,
                   Options... options) {
    if constexpr (has(reduces)) {
      upsweep::reduce(on.where(), in, totals, layout, options...);
    } else if constexpr (has(exclusive)) {
      upsweep::exclusive_scan(on.where(), in, out, layout, upsweep::totals(totals), options...);
    } else {
      upsweep::inclusive_scan(on.where(), in, out, layout, upsweep::totals(totals), options...);
    }
  }
};

using keyed_reduce = runs_recipe<reduces, runs_of_keys<int>, affine, compose>;
using flagged_reverse_reduce =
    runs_recipe<reduces | reversed, lines_by_flags<std::uint8_t>, affine, compose>;

TEST_F(Runs, ReduceByKeys) {
  keyed_reduce::check_sizes();
  runs_recipe<reduces | reversed, runs_of_keys<std::int64_t>, float>::check_sizes();
  runs_recipe<reduces | reversed | with_init, runs_of_keys<std::uint8_t>, std::uint8_t,
              upsweep::plus, int>::check_sizes();
}

TEST_F(Runs, ReduceByFlags) {
  flagged_reverse_reduce::check_sizes();
  runs_recipe<reduces, lines_by_flags<std::uint32_t, true>, std::uint8_t>::check_sizes();
}

TEST_F(Runs, TotalsOfAScan) {
  runs_recipe<0, lines_by_flags<std::uint32_t>, float>::check_sizes();
  runs_recipe<exclusive | reversed | with_init, runs_of_keys<int>, affine, compose>::check_sizes();
}

TEST_F(Runs, UnderSequential) {
  runs_recipe<reduces | in_order, runs_of_keys<int>, float>::check_sizes();
  runs_recipe<reversed | in_order, lines_by_flags<std::uint8_t>, affine, scramble>::check_sizes();
}

/// Counts come from earlier groups and supergroups, and runs end with the tiles.
TEST_F(Runs, NumbersCrossEveryLevel) {
  random_bits bits(1);
  site on{1};
  const std::int64_t tile = on.tile_items<affine>();
  std::vector<std::int64_t> edges{0, tile, 3 * tile, 3 * tile + 1};
  for (const std::int64_t tiles : {1, 70, 0, 31, 32, 950, 0, 40}) {
    edges.push_back(edges.back() + std::min(tiles, on.most_tiles()) * tile + tiles % 7 + 1);
  }
  keyed_reduce::check(on, {edges, bits}, bits);
  flagged_reverse_reduce::check(on, {edges, bits}, bits);
}

template <class... Options>
void check_runs_written_over_their_keys(site& on, Options... options) {
  random_bits bits(3);
  const std::vector<std::int64_t> edges = random_edges(5 * on.tile_items<float>(), bits);
  const runs_of_keys<float> listed(edges, bits);
  const buffer<float> ones(std::vector<float>(listed.in_items, 1));
  const buffer<float> keys(poisoned<float>(edges.size() - 1));
  upsweep::inclusive_scan(on.where(), ones.data(), listed.keys.data(), listed.layout(),
                          upsweep::keys_to(keys.data()), upsweep::reverse, options...);
  on.wait();
  std::vector<float> expected;
  std::vector<float> expected_keys;
  for (std::size_t run = 0; run + 1 < edges.size(); ++run) {
    expected_keys.push_back(static_cast<float>(3 * run));
    for (std::int64_t left = edges[run + 1] - edges[run]; left > 0; --left) {
      expected.push_back(static_cast<float>(left));
    }
  }
  EXPECT_TRUE(same_bits(keys.read(), expected_keys));
  EXPECT_TRUE(same_bits(listed.keys.read(), expected));
}

TEST_F(Runs, TheOutputMayBeTheKeys) {
  on_every_site([](site& on) {
    check_runs_written_over_their_keys(on);
    check_runs_written_over_their_keys(on, upsweep::sequential);
  });
}

struct least_and_sum {
  int least;
  double sum;
};

struct join_least_and_sum {
  TEST_CALLABLE least_and_sum operator()(least_and_sum a, least_and_sum b) const {
    return {b.least < a.least ? b.least : a.least, a.sum + b.sum};
  }
};

struct tens {
  TEST_CALLABLE std::int64_t operator()(std::int64_t i) const { return (i + 5) / 10; }
};

TEST_F(Runs, ZipsAndComputedKeys) {
  site on{1};
  constexpr int runs = 700;
  constexpr int n = 10 * runs - 5;
  random_bits bits(4);
  const buffer<int> first(random_items<int>(n, bits));
  const buffer<float> second(random_items<float>(n, bits));
  const buffer<int> least(poisoned<int>(runs));
  const buffer<double> sums(poisoned<double>(runs));
  const buffer<short> keys(poisoned<short>(runs));
  upsweep::reduce(on.where(), upsweep::zip(first.data(), second.data()),
                  upsweep::zip(least.data(), sums.data()),
                  upsweep::by_keys(n, upsweep::from_index(tens{})), join_least_and_sum{},
                  upsweep::accumulate_as<least_and_sum>, upsweep::keys_to(keys.data()));
  on.wait();

  std::vector<int> expected_least(runs, std::numeric_limits<int>::max());
  std::vector<double> expected_sums(runs);
  std::vector<short> expected_keys(runs);
  const std::vector<int> firsts = first.read();
  const std::vector<float> seconds = second.read();
  for (int i = 0; i < n; ++i) {
    const std::int64_t run = tens{}(i);
    expected_least[run] = std::min(expected_least[run], firsts[i]);
    expected_sums[run] += seconds[i];
    expected_keys[run] = static_cast<short>(run);
  }
  EXPECT_TRUE(same_bits(least.read(), expected_least));
  EXPECT_TRUE(same_bits(sums.read(), expected_sums));
  EXPECT_TRUE(same_bits(keys.read(), expected_keys));
}

TEST_F(Runs, FloatTotalsRepeatAndEqualTheLastOutputs) {
  random_bits bits(5);
  on_every_site([&](site& on) {
    const std::int64_t tile = on.tile_items<float>();
    const std::vector<std::int64_t> edges{0, 7, tile + 9, tile + 10, 4 * tile, 5 * tile + 3};
    const lines_by_flags<std::uint32_t> listed(edges, bits);
    std::vector<float> items = random_fractions<float>(listed.in_items, bits);
    items[3] = INFINITY;
    items[tile + 9] = NAN;
    const buffer<float> in(items);
    const buffer<float> out(poisoned<float>(listed.in_items));
    const buffer<float> totals(poisoned<float>(5));
    const buffer<int> starts(poisoned<int>(6));
    const buffer<std::int64_t> count{-1};
    const auto run = [&] {
      upsweep::inclusive_scan(on.where(), in.data(), out.data(), listed.layout(),
                              upsweep::totals(totals.data()), upsweep::count_to(count.data()),
                              upsweep::starts_to(starts.data()));
      on.wait();
      return totals.read();
    };
    const std::vector<float> first = run();
    EXPECT_TRUE(same_bits(run(), first));
    const std::vector<float> sums = out.read();
    for (int segment = 0; segment < 5; ++segment) {
      EXPECT_TRUE(same_bits<float>({first[segment]}, {sums[edges[segment + 1] - 1]})) << segment;
      EXPECT_EQ(std::isfinite(first[segment]), segment != 0 && segment != 2) << segment;
    }
  });
}

/// The product of two neighbouring factors can overflow, and no product from a run's start does.
TEST_F(Runs, ProductsStayInRange) {
  on_every_site([](site& on) {
    const std::int64_t length = on.tile_items<float>() / 3 * 4;
    std::vector<float> factors(3 * length, 0x1p100F);
    std::vector<std::uint8_t> flags(factors.size());
    for (std::size_t i = 0; i < factors.size(); ++i) {
      if (i % 4 == 0 || i % 4 == 3) factors[i] = 0x1p-100F;
      flags[i] = i % length == 0 ? 1 : 0;
    }
    const buffer<float> products(poisoned<float>(3));
    const buffer<float> in(factors);
    const buffer<std::uint8_t> heads(flags);
    upsweep::reduce(on.where(), in.data(), products.data(),
                    upsweep::by_flags(factors.size(), heads.data()), upsweep::multiplies{});
    on.wait();
    EXPECT_TRUE(same_bits(products.read(), {1, 1, 1}));
  });
}

struct just_one {
  TEST_CALLABLE int operator()(std::int64_t /*i*/) const { return 1; }
};

/// No count comes back to the host until the end.
TEST_F(Runs, EncodeScanAndDecodeAreChained) {
  random_bits bits(6);
  on_every_site([&](site& on) {
    const std::int64_t capacity = 3 * on.tile_items<int>();
    for (const std::int64_t n : {std::int64_t{0}, below(capacity, bits), capacity}) {
      const runs_of_keys<short> listed(random_edges(capacity, bits), bits);
      const buffer<std::int64_t> length{n};
      const buffer<short> symbols(poisoned<short>(capacity));
      const buffer<int> starts(poisoned<int>(capacity + 1));
      const buffer<int> lengths(poisoned<int>(capacity));
      const buffer<int> runs{-1};
      const buffer<short> decoded(poisoned<short>(capacity));
      upsweep::reduce(on.where(), upsweep::from_index(just_one{}), lengths.data(),
                      upsweep::by_keys(upsweep::up_to(capacity, length.data()), listed.keys.data()),
                      upsweep::keys_to(symbols.data()), upsweep::count_to(runs.data()));
      upsweep::exclusive_scan(on.where(), lengths.data(), starts.data(), 1);
      upsweep::inclusive_scan(on.where(), lengths.data(), starts.data() + 1,
                              upsweep::up_to(capacity, runs.data()));
      upsweep::expand(
          on.where(), symbols.data(), decoded.data(),
          upsweep::by_offsets(capacity, starts.data(), upsweep::up_to(capacity, runs.data())));
      on.wait();
      std::vector<short> expected = listed.keys.read();
      std::fill(expected.begin() + n, expected.end(), poison<short>());
      EXPECT_TRUE(same_bits(decoded.read(), expected)) << n;
    }
  });
}

TEST_F(Runs, BadArgumentsAreErrors) {
  site on;
  const buffer<int> memory(poisoned<int>(1000));
  const buffer<std::int8_t> small(poisoned<std::int8_t>(301));
  int* const in = memory.data();
  int* const keys = in + 300;
  int* const spare = in + 600;
  int* const none = nullptr;
  const auto reduce = [&](int* out, int* unique, auto* starts, auto* count) {
    upsweep::reduce(on.where(), in, out, upsweep::by_keys(300, keys), upsweep::keys_to(unique),
                    upsweep::starts_to(starts), upsweep::count_to(count));
  };
  EXPECT_ERROR("n is 300, which overflows the 1-byte count_to",
               reduce(spare, spare + 100, spare + 200, small.data()));
  EXPECT_ERROR("n is 300, which overflows the 1-byte starts_to",
               reduce(spare, spare + 100, small.data(), spare + 300));
  EXPECT_ERROR("out is a null pointer", reduce(none, spare + 100, spare + 200, spare + 300));
  EXPECT_ERROR("keys_to is a null pointer", reduce(spare, none, spare + 200, spare + 300));
  EXPECT_ERROR("starts_to is a null pointer", reduce(spare, spare + 100, none, spare + 300));
  EXPECT_ERROR("count_to is a null pointer", reduce(spare, spare + 100, spare + 200, none));
  EXPECT_ERROR("out overlaps in", reduce(in, spare + 100, spare + 200, spare + 300));
  EXPECT_ERROR("keys overlaps out", reduce(keys + 9, spare + 100, spare + 200, spare + 300));
  EXPECT_ERROR("keys_to overlaps keys", reduce(spare, keys, spare + 200, spare + 300));
  EXPECT_ERROR("keys_to overlaps out", reduce(spare, spare, spare + 200, spare + 300));
  EXPECT_ERROR("count_to overlaps starts_to", reduce(spare, spare + 100, spare + 200, spare + 200));
  EXPECT_ERROR("count_to overlaps starts_to", reduce(spare, spare + 100, spare + 200, spare + 201));
  on.wait();
  EXPECT_TRUE(same_bits(memory.read(), poisoned<int>(1000)));
  EXPECT_TRUE(same_bits(small.read(), poisoned<std::int8_t>(301)));
}

}  // namespace
}  // namespace test
