// Where a tile overwrites what another has read, the two must be ordered by fences.

#include "support/recipe.hpp"

namespace test {
namespace {

/// `call(gpu, array, other, n)` reads `array`, and writes `other`.
template <class Call>
void expect_fences_only_when_overwriting(Call call) {
  site on{1};
  random_bits bits(1);
  // Enough for groups to publish.
  const std::int64_t n = 70 * on.tile_items<int>();
  const buffer<int> array(random_items<int>(n, bits));
  const buffer<int> other(poisoned<int>(n));
  host_simt::fences = 0;
  call(on.where(), array.data(), other.data(), n / 16);
  EXPECT_EQ(host_simt::fences, 0);

  host_simt::demands_fences = true;
  EXPECT_NO_THROW(call(on.where(), array.data(), array.data(), n));
  host_simt::demands_fences = false;
  EXPECT_GT(host_simt::fences, 0);
}

TEST(Fences, CompactionInPlace) {
  const buffer<std::int64_t> count{0};
  expect_fences_only_when_overwriting([&](place& gpu, const int* in, int* out, std::int64_t n) {
    upsweep::compact(gpu, in, out, n, [](int item) { return item > 0; }, count.data());
  });
}

TEST(Fences, PartitionInPlace) {
  const buffer<std::int64_t> count{0};
  expect_fences_only_when_overwriting([&](place& gpu, const int* in, int* out, std::int64_t n) {
    const buffer<int> kept{std::vector<int>(n)};
    upsweep::partition(
        gpu, in, kept.data(), out, n, [](int item) { return item > 0; }, count.data());
  });
}

TEST(Fences, OutputAsKeysThatAreCountedInReverse) {
  const buffer<std::int64_t> count{0};
  expect_fences_only_when_overwriting([&](place& gpu, const int* keys, int* out, std::int64_t n) {
    const buffer<int> in{std::vector<int>(n)};
    upsweep::inclusive_scan(gpu, in.data(), out, upsweep::by_keys(n, keys), upsweep::reverse,
                            upsweep::count_to(count.data()));
  });
}

TEST(Fences, OutputAsKeys) {
  expect_fences_only_when_overwriting([](place& gpu, const int* keys, int* out, std::int64_t n) {
    const buffer<int> in{std::vector<int>(n)};
    upsweep::inclusive_scan(gpu, in.data(), out, upsweep::by_keys(n, keys));
  });
}

TEST(Fences, OutputAsKeysUnderSequential) {
  expect_fences_only_when_overwriting([](place& gpu, const int* keys, int* out, std::int64_t n) {
    const buffer<int> in{std::vector<int>(n)};
    upsweep::inclusive_scan(gpu, in.data(), out, upsweep::by_keys(n, keys), std::minus<>(),
                            upsweep::sequential);
  });
}

template <class Layout>
void check_totals_as_inits() {
  expect_fences_only_when_overwriting(
      [](place& gpu, const int* inits, int* totals, std::int64_t n) {
        const buffer<int> in{std::vector<int>(n)};
        const Layout layout =
            std::is_same_v<Layout, upsweep::rows> ? Layout{2, n / 2} : Layout{n / 8, 8};
        upsweep::reduce(gpu, in.data(), totals, layout, upsweep::init_from(inits));
      });
}

TEST(Fences, TotalsAsInits) {
  check_totals_as_inits<upsweep::rows>();
  check_totals_as_inits<upsweep::columns>();
}

}  // namespace
}  // namespace test
