#include <numeric>

#include "support/errors.hpp"
#include "support/random_layouts.hpp"
#include "support/recipe.hpp"

namespace test {
namespace {

using Compact = OnBackend;

struct first_byte_under {
  template <class T>
  TEST_CALLABLE bool operator()(const T& item) const {
    return *reinterpret_cast<const unsigned char*>(&item) < limit;
  }

  int limit;
};

/// `keep_of(test, items, call)` passes `call` something that keeps the items that pass the test.
template <class T, class KeepOf>
void check_compaction(KeepOf keep_of) {
  random_bits bits(sizeof(T));
  on_every_site([&](site& on) {
    const std::int64_t most_tiles = sizeof(T) == 4 ? on.most_tiles() : 6;
    for (const std::int64_t n : boundary_lengths(on.tile_items<T>(), most_tiles)) {
      const int limits[] = {0, 3, 128, 128, 256};
      const first_byte_under test{limits[below(5, bits)]};
      const placement at = random_placement(bits);
      const std::vector<T> items = random_items<T>(n, bits);
      std::vector<T> kept;
      std::copy_if(items.begin(), items.end(), std::back_inserter(kept), test);

      const buffer<T> in(items, at.in_shift);
      const buffer<T> out =
          at.in_place ? in : buffer<T>(poisoned<T>(kept.size() + 1), at.out_shift);
      std::vector<T> expected = out.read();
      std::copy(kept.begin(), kept.end(), expected.begin());
      const buffer<std::int64_t> count{-1};
      keep_of(test, items, [&](auto keep) {
        upsweep::compact(on.where(), in.data(), out.data(), n, keep, count.data());
        on.wait();
      });
      ASSERT_EQ(count.read()[0], static_cast<std::int64_t>(kept.size())) << n;
      ASSERT_TRUE(same_bits(out.read(), expected)) << n;
    }
  });
}

TEST_F(Compact, ByPredicate) {
  const auto predicate = [](first_byte_under test, const auto& /*items*/, auto call) {
    call(test);
  };
  check_compaction<int>(predicate);
  check_compaction<std::uint8_t>(predicate);
  check_compaction<fields<std::uint32_t, 33>>(predicate);
}

template <class T, class Flag>
void check_compaction_by_flags() {
  check_compaction<T>([](first_byte_under test, const auto& items, auto call) {
    std::vector<Flag> flags(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) flags[i] = test(items[i]) ? 1 << i % 8 : 0;
    call(buffer<Flag>(flags, static_cast<int>(items.size() % 16)).data());
  });
}

TEST_F(Compact, ByFlags) {
  check_compaction_by_flags<affine, std::uint8_t>();
  check_compaction_by_flags<double, unsigned>();
}

TEST_F(Compact, ByPackedFlags) {
  check_compaction<std::int16_t>([](first_byte_under test, const auto& items, auto call) {
    std::vector<std::uint64_t> words((items.size() + 63) / 64);
    for (std::size_t i = 0; i < items.size(); ++i)
      words[i / 64] |= std::uint64_t{test(items[i])} << i % 64;
    call(upsweep::bits(buffer<std::uint64_t>(words).data()));
  });
}

struct index_itself {
  TEST_CALLABLE std::int64_t operator()(std::int64_t i) const { return i; }
};

TEST_F(Compact, ListsIndicesUpToALengthOnTheDevice) {
  site on;
  const buffer<int> flags{0, 7, 0, -1, 1, 1};
  const buffer<int> length{5};
  const buffer<short> places(poisoned<short>(3));
  const buffer<int> count{-1};
  upsweep::compact(on.where(), upsweep::from_index(index_itself{}), places.data(),
                   upsweep::up_to(6, length.data()), flags.data(), count.data());
  on.wait();
  EXPECT_TRUE(same_bits(places.read(), {1, 3, 4}));
  EXPECT_TRUE(same_bits(count.read(), {3}));
}

/// The items, where they came from, and what a stable partition makes of the two.
template <class T>
struct partition_problem {
  partition_problem(std::int64_t n, random_bits& bits) : items(random_items<T>(n, bits)) {
    const int limits[] = {0, 3, 128, 128, 256};
    test.limit = limits[below(5, bits)];
    for (std::int64_t i = 0; i < n; ++i) {
      const int side = test(items[i]) ? 0 : 1;
      sides[side].push_back(items[i]);
      indices[side].push_back(static_cast<int>(i));
      flags.push_back(side == 0 ? 1 : 0);
    }
  }

  std::int64_t kept() const { return static_cast<std::int64_t>(sides[0].size()); }

  std::vector<T> items;
  first_byte_under test{};
  std::vector<std::uint8_t> flags;
  std::vector<T> sides[2];
  std::vector<int> indices[2];
};

template <class T, class Check>
void for_partition_problems(Check check) {
  random_bits bits(sizeof(T) + 1);
  on_every_site([&](site& on) {
    const std::int64_t most_tiles =
        std::min<std::int64_t>(on.most_tiles(), sizeof(T) == 4 ? 33 : 6);
    for (const std::int64_t n : boundary_lengths(on.tile_items<T>(), most_tiles)) {
      SCOPED_TRACE(n);
      check(on, partition_problem<T>(n, bits), bits);
    }
  });
}

template <class T, bool ByFlags>
void check_partition() {
  for_partition_problems<T>([](site& on, const partition_problem<T>& problem, random_bits& bits) {
    const placement at = random_placement(bits);
    const buffer<T> in(problem.items, at.in_shift);
    const buffer<std::uint8_t> flags(problem.flags, at.out_shift);
    const std::int64_t side_in_place = below(4, bits);
    const auto output = [&](int side) {
      return side == side_in_place
                 ? in
                 : buffer<T>(poisoned<T>(problem.sides[side].size() + 1), at.out_shift);
    };
    const buffer<T> outputs[] = {output(0), output(1)};
    std::vector<T> expected[] = {outputs[0].read(), outputs[1].read()};
    const buffer<std::int64_t> count{-1};
    upsweep::partition(
        on.where(), in.data(), outputs[0].data(), outputs[1].data(), problem.items.size(),
        std::get<ByFlags ? 1 : 0>(std::pair(problem.test, flags.data())), count.data());
    on.wait();
    EXPECT_TRUE(same_bits(count.read(), {problem.kept()}));
    for (const int side : {0, 1}) {
      std::copy(problem.sides[side].begin(), problem.sides[side].end(), expected[side].begin());
      EXPECT_TRUE(same_bits(outputs[side].read(), expected[side])) << side;
    }
  });
}

TEST_F(Compact, PartitionIsStableOnBothSides) {
  check_partition<int, false>();
  check_partition<std::uint8_t, true>();
  check_partition<fields<std::uint32_t, 33>, false>();
}

struct first_of_two_passes {
  TEST_CALLABLE bool operator()(const affine& item, int /*index*/) const { return test(item); }

  first_byte_under test;
};

TEST_F(Compact, ZipsMoveTogether) {
  for_partition_problems<affine>([](site& on, const auto& problem, random_bits& bits) {
    const buffer<affine> items(problem.items, random_placement(bits).in_shift);
    const buffer<int> indices(poisoned<int>(problem.kept()));
    const buffer<std::int64_t> count{-1};
    upsweep::compact(on.where(), upsweep::zip(items.data(), upsweep::from_index(index_itself{})),
                     upsweep::zip(items.data(), indices.data()), problem.items.size(),
                     first_of_two_passes{problem.test}, count.data());
    on.wait();
    std::vector<affine> expected = problem.items;
    std::copy(problem.sides[0].begin(), problem.sides[0].end(), expected.begin());
    EXPECT_TRUE(same_bits(count.read(), {problem.kept()}));
    EXPECT_TRUE(same_bits(items.read(), expected));
    EXPECT_TRUE(same_bits(indices.read(), problem.indices[0]));
  });
}

struct flag_is_set {
  TEST_CALLABLE bool operator()(std::int64_t i) const { return flags[i] != 0; }

  const std::uint8_t* flags;
};

struct store_index {
  TEST_CALLABLE void operator()(std::int64_t at, std::int64_t index) const {
    target[at] = static_cast<int>(index);
  }

  int* target;
};

TEST_F(Compact, NeedsNoArrayAtAll) {
  for_partition_problems<std::uint8_t>([](site& on, const auto& problem, random_bits& /*bits*/) {
    const buffer<std::uint8_t> flags(problem.flags);
    const buffer<int> kept(poisoned<int>(problem.kept()));
    const buffer<int> rejected(poisoned<int>(problem.sides[1].size()));
    const buffer<std::int64_t> count{-1};
    upsweep::partition(on.where(), upsweep::from_index(index_itself{}),
                       upsweep::to_index(store_index{kept.data()}),
                       upsweep::to_index(store_index{rejected.data()}), problem.items.size(),
                       upsweep::from_index(flag_is_set{flags.data()}), count.data());
    on.wait();
    EXPECT_TRUE(same_bits(count.read(), {problem.kept()}));
    EXPECT_TRUE(same_bits(kept.read(), problem.indices[0]));
    EXPECT_TRUE(same_bits(rejected.read(), problem.indices[1]));
  });
}

struct index_under {
  TEST_CALLABLE bool operator()(std::int64_t index) const { return index < bound; }

  int bound;
};

TEST_F(Compact, NeitherSideOfAPartitionNarrowsTheOthersItems) {
  site on;
  const buffer<std::uint8_t> kept(poisoned<std::uint8_t>(200));
  const buffer<int> rejected(poisoned<int>(400));
  const buffer<int> count{-1};
  upsweep::partition(on.where(), upsweep::from_index(index_itself{}), kept.data(), rejected.data(),
                     600, index_under{200}, count.data());
  on.wait();
  std::vector<std::uint8_t> low(200);
  std::vector<int> high(400);
  std::iota(low.begin(), low.end(), 0);
  std::iota(high.begin(), high.end(), 200);
  EXPECT_TRUE(same_bits(count.read(), {200}));
  EXPECT_TRUE(same_bits(kept.read(), low));
  EXPECT_TRUE(same_bits(rejected.read(), high));
}

struct store_count {
  TEST_CALLABLE void operator()(std::int64_t /*line*/, std::int64_t count) const {
    *target = count;
  }
  std::int64_t* target;
};

TEST_F(Compact, NoItemsCountAsZeroWhateverTheirType) {
  site on;
  const buffer<std::int64_t> count{-1};
  affine* const none = nullptr;
  upsweep::compact(on.where(), none, none, 0, first_byte_under{9},
                   upsweep::to_index(store_count{count.data()}));
  on.wait();
  EXPECT_TRUE(same_bits(count.read(), {0}));
}

TEST_F(Compact, BadArgumentsAreErrors) {
  site on;
  const buffer<int> memory(poisoned<int>(400));
  const buffer<std::uint8_t> small_count{9};
  int* const in = memory.data();
  const auto compact = [&](int* out, auto keep, auto* count) {
    upsweep::compact(on.where(), in, out, 300, keep, count);
  };
  const first_byte_under all{256};
  EXPECT_ERROR("n is 300, which overflows the 1-byte count", compact(in, all, small_count.data()));
  EXPECT_ERROR("count is a null pointer", compact(in, all, static_cast<std::int64_t*>(nullptr)));
  EXPECT_ERROR("out is a null pointer, and up to 300 items may be written",
               compact(nullptr, all, reinterpret_cast<std::int64_t*>(in + 398)));
  EXPECT_ERROR("out overlaps in", compact(in + 1, all, reinterpret_cast<std::int64_t*>(in + 398)));
  EXPECT_ERROR("count overlaps in", compact(in, all, reinterpret_cast<std::int64_t*>(in + 2)));
  const auto partition = [&](int* kept, int* rejected) {
    upsweep::partition(on.where(), in, kept, rejected, 300, all,
                       reinterpret_cast<std::int64_t*>(in + 398));
  };
  EXPECT_ERROR("kept is a null pointer", partition(nullptr, in));
  EXPECT_ERROR("rejected is a null pointer", partition(in, nullptr));
  EXPECT_ERROR("rejected overlaps kept", partition(in, in));
  EXPECT_ERROR("rejected overlaps in", partition(in + 300, in + 5));
  on.wait();
  EXPECT_TRUE(same_bits(memory.read(), poisoned<int>(400)));
}

}  // namespace
}  // namespace test
