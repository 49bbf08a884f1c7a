// Four billion items, which is too many for the stand-in or a sanitizer.

#include "support/backend.hpp"
#include "support/buffer.hpp"
#include "support/items.hpp"

namespace test {
namespace {

using LongLine = OnBackend;

/// Differences of the hash, so that their running sum is the hash itself.
struct hash_step {
  TEST_CALLABLE std::uint32_t operator()(std::int64_t i) const {
    return hash_of_index{}(i + 1) - hash_of_index{}(i);
  }
};

struct expects_hash {
  std::int64_t n;
  unsigned* wrong_and_last;

  TEST_CALLABLE void operator()(std::int64_t i, std::uint32_t value) const {
    if (value != hash_of_index{}(i + 1)) count_up(wrong_and_last);
    if (i == n - 1) count_up(wrong_and_last + 1);
  }
};

TEST_F(LongLine, IndicesPass32Bits) {
  site on;
  const std::int64_t n = (std::int64_t{1} << 32) + 3;
  const buffer<unsigned> wrong_and_last{0, 0};
  upsweep::inclusive_scan(on.where(), upsweep::from_index(hash_step{}),
                          upsweep::to_index(expects_hash{n, wrong_and_last.data()}), n,
                          upsweep::accumulate_as<std::uint32_t>);
  on.wait();
  EXPECT_EQ(wrong_and_last.read(), (std::vector<unsigned>{0, 1}));
}

/// Runs of one item, but for a long one at the end. So their numbers pass 32 bits too.
struct many_runs {
  static constexpr std::int64_t last_start = (std::int64_t{1} << 32) + 5;
  static constexpr std::int64_t n = last_start + 70000;

  /// An item's key, which is the number of its run, and a run's start.
  TEST_CALLABLE std::int64_t operator()(std::int64_t i) const {
    return i < last_start ? i : last_start;
  }

  TEST_CALLABLE void operator()(std::int64_t run, std::int64_t total) const {
    if (total != (run == last_start ? (n - last_start) * last_start : run))
      count_up(wrong_and_last);
    if (run == last_start) count_up(wrong_and_last + 1);
  }

  unsigned* wrong_and_last;
};

TEST_F(LongLine, SegmentNumbersPass32Bits) {
  site on;
  const buffer<unsigned> wrong_and_last{0, 0};
  const buffer<std::int64_t> count{0};
  const many_runs runs{wrong_and_last.data()};
  upsweep::reduce(on.where(), upsweep::from_index(runs), upsweep::to_index(runs),
                  upsweep::by_keys(many_runs::n, upsweep::from_index(runs)),
                  upsweep::accumulate_as<std::int64_t>, upsweep::count_to(count.data()));
  on.wait();
  EXPECT_EQ(wrong_and_last.read(), (std::vector<unsigned>{0, 1}));
  EXPECT_EQ(count.read()[0], many_runs::last_start + 1);
}

/// Segments of 2^20 items. Item `i` should come to hold the number of its segment, or when one in
/// 2^20 is kept, the index of the `i`th of those.
struct far_marks {
  static constexpr int shift = 20;
  static constexpr std::int64_t count = (1 << 12) + 3;
  static constexpr std::int64_t n = count << shift;

  TEST_CALLABLE std::int64_t operator()(std::int64_t i) const { return i << scale; }

  TEST_CALLABLE void operator()(std::int64_t i, std::int64_t value) const {
    if (value != (are_kept ? i << shift : i >> shift)) count_up(wrong_and_last);
    if (i == (are_kept ? count : n) - 1) count_up(wrong_and_last + 1);
  }

  int scale;
  bool are_kept = false;
  unsigned* wrong_and_last = nullptr;
};

struct is_far_mark {
  TEST_CALLABLE bool operator()(std::int64_t i) const { return i % (1 << far_marks::shift) == 0; }
};

TEST_F(LongLine, ExpandAndCompactPass32Bits) {
  site on;
  const buffer<unsigned> wrong_and_last{0, 0};
  const buffer<std::int64_t> kept{0};
  const auto numbers = upsweep::from_index(far_marks{0});
  upsweep::expand(
      on.where(), numbers, upsweep::to_index(far_marks{0, false, wrong_and_last.data()}),
      upsweep::by_offsets(far_marks::n, upsweep::from_index(far_marks{far_marks::shift}),
                          far_marks::count));
  upsweep::compact(on.where(), numbers,
                   upsweep::to_index(far_marks{0, true, wrong_and_last.data()}), far_marks::n,
                   is_far_mark{}, kept.data());
  on.wait();
  EXPECT_EQ(wrong_and_last.read(), (std::vector<unsigned>{0, 2}));
  EXPECT_EQ(kept.read()[0], far_marks::count);
}

/// Rows start 2^31 + 1 items apart, and each item is its row's number plus one.
struct far_rows {
  static constexpr std::int64_t pitch = (std::int64_t{1} << 31) + 1;
  static constexpr std::int64_t height = 5;
  static constexpr std::int64_t width = 70000;

  TEST_CALLABLE std::int64_t operator()(std::int64_t i) const { return i / pitch + 1; }

  TEST_CALLABLE void operator()(std::int64_t i, std::int64_t sum) const {
    const std::int64_t item = i / pitch + 1;
    const std::int64_t expected = is_by_row ? item * (i % pitch + 1) : item * (item + 1) / 2;
    count_up(wrong_and_right + (sum == expected && i % pitch < width ? 1 : 0));
  }

  bool is_by_row;
  unsigned* wrong_and_right;
};

template <class Layout>
void check_far_rows() {
  site on;
  const buffer<unsigned> wrong_and_right{0, 0};
  const far_rows items{std::is_same_v<Layout, upsweep::rows>, wrong_and_right.data()};
  upsweep::inclusive_scan(on.where(), upsweep::from_index(items), upsweep::to_index(items),
                          Layout{far_rows::height, far_rows::width, far_rows::pitch},
                          upsweep::accumulate_as<std::int64_t>);
  on.wait();
  EXPECT_TRUE(same_bits(wrong_and_right.read(), {0, far_rows::height * far_rows::width}));
}

TEST_F(LongLine, RowsAndColumnsPass32Bits) {
  check_far_rows<upsweep::rows>();
  check_far_rows<upsweep::columns>();
}

}  // namespace
}  // namespace test
