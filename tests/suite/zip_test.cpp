#include "support/errors.hpp"
#include "support/layout_recipe.hpp"
#include "support/shared_segments.hpp"
#include "support/zip_problem.hpp"

namespace test {
namespace {

using Zip = OnBackend;
using upsweep::zip;

template <unsigned Features, class Form, class Lines, class SizedAs = std::uint64_t>
void check_zips() {
  problem_recipe<zip_problem<Features, Form>, Lines, SizedAs, Features>::check_sizes();
}

using wide_item = fields<word, 4>;

TEST_F(Zip, MembersGoInAndOutInOrder) {
  check_zips<reversed | with_inits | with_totals, plain_members, lines_by_offsets<int>>();
  check_zips<reduces, plain_members, matrix_lines<upsweep::rows>>();
}

TEST_F(Zip, MixedSizesAndAlignments) {
  check_zips<exclusive, mixed_sizes, matrix_lines<upsweep::rows>, wide_item>();
  check_zips<reversed | with_totals, mixed_sizes, columns_by<marks::offsets>, wide_item>();
}

TEST_F(Zip, MoreThanATileCanHold) {
  check_zips<reversed, bulky_items, lines_by_keys>();
  check_zips<exclusive | with_inits, bulky_items, matrix_lines<upsweep::columns>>();
}

struct candidate {
  float value;
  int index;
};

struct arg_max {
  TEST_CALLABLE candidate operator()(candidate a, candidate b) const {
    return b.value > a.value ? b : a;
  }
};

void find_best(place& where, const float* x, float* best, long* at, int n) {
  upsweep::inclusive_scan(where, zip(x, upsweep::from_index(unchanged{})), zip(best, at), n,
                          arg_max{}, upsweep::accumulate_as<candidate>);
}

TEST_F(Zip, ItemsAreConvertedToMembersAndBack) {
  const buffer<float> x{0.5F, 0.25F, INFINITY, 3};
  const buffer<long> at(poisoned<long>(4));
  site on;
  find_best(on.where(), x.data(), x.data(), at.data(), 4);
  on.wait();
  EXPECT_EQ(x.read(), (std::vector<float>{0.5F, 0.5F, INFINITY, INFINITY}));
  EXPECT_EQ(at.read(), (std::vector<long>{0, 0, 2, 2}));
}

struct two_floats {
  float at[2];
};

/// The first member of the earlier item, and the second of the later.
struct span_of {
  using pair = std::pair<float, float>;
  TEST_CALLABLE two_floats operator()(two_floats a, two_floats b) const {
    return {{a.at[0], b.at[1]}};
  }
  TEST_CALLABLE pair operator()(pair a, const pair& b) const {
    a.second = b.second;
    return a;
  }
};

template <class Accumulator>
void check_members() {
  const buffer<int> firsts{1, 2, 3};
  const buffer<float> seconds{0.5F, 1.5F, 2.5F};
  site on;
  upsweep::inclusive_scan(on.where(), zip(firsts.data(), seconds.data()),
                          zip(seconds.data(), firsts.data()), 3, span_of{},
                          upsweep::accumulate_as<Accumulator>);
  on.wait();
  EXPECT_EQ(seconds.read(), (std::vector<float>{1, 1, 1}));
  EXPECT_EQ(firsts.read(), (std::vector<int>{0, 1, 2}));
}

TEST_F(Zip, MembersMayBeInAnArrayOrAPair) {
  check_members<two_floats>();
  check_members<span_of::pair>();
}

struct quarter {
  TEST_CALLABLE float operator()(long sum) const { return static_cast<float>(sum) / 4; }
};

TEST_F(Zip, TotalsAreNotProjected) {
  const buffer<int> in{1, 2, 3, 4};
  const buffer<float> out(poisoned<float>(4));
  const buffer<long> totals(poisoned<long>(2));
  site on;
  upsweep::inclusive_scan(on.where(), in.data(), out.data(), upsweep::rows{2, 2},
                          upsweep::accumulate_as<long>, upsweep::project(quarter{}),
                          upsweep::totals(totals.data()));
  on.wait();
  EXPECT_EQ(out.read(), (std::vector<float>{0.25F, 0.75F, 0.75F, 1.75F}));
  EXPECT_EQ(totals.read(), (std::vector<long>{3, 7}));
}

TEST_F(Zip, AnErrorNamesTheArray) {
  const std::vector<long> before(16, 7);
  const buffer<long> memory(before);
  long* const at = memory.data();
  auto* const x = reinterpret_cast<float*>(at + 8);
  auto* const best = reinterpret_cast<float*>(at + 12);
  site on;
  EXPECT_ERROR("array 0 of in is a null pointer", find_best(on.where(), nullptr, best, at, 4));
  EXPECT_ERROR("array 1 of out is a null pointer", find_best(on.where(), x, best, nullptr, 4));
  EXPECT_ERROR("array 0 of out partly overlaps array 0 of in",
               find_best(on.where(), x, x + 1, at, 4));
  EXPECT_ERROR("array 1 of out partly overlaps array 0 of in",
               find_best(on.where(), x, best, at + 8, 4));
  EXPECT_ERROR("array 1 of out overlaps array 0 of out",
               find_best(on.where(), x, best, at + 10, 4));
  on.wait();
  EXPECT_EQ(memory.read(), before);
}

}  // namespace
}  // namespace test
