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
  EXPECT_ERROR("some of the 300 items may be kept",
               compact(nullptr, all, reinterpret_cast<std::int64_t*>(in + 398)));
  EXPECT_ERROR("out overlaps in", compact(in + 1, all, reinterpret_cast<std::int64_t*>(in + 398)));
  EXPECT_ERROR("count overlaps in", compact(in, all, reinterpret_cast<std::int64_t*>(in + 2)));
  on.wait();
  EXPECT_TRUE(same_bits(memory.read(), poisoned<int>(400)));
}

}  // namespace
}  // namespace test
