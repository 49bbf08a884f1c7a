#include "support/errors.hpp"
#include "support/recipe.hpp"

namespace test {
namespace {

using upsweep::inclusive_scan;
using upsweep::rows;

/// After each test's errors, nothing has been written and the place still works.
class BadInput : public OnBackend {
 protected:
  void SetUp() override {
    OnBackend::SetUp();
    if (IsSkipped()) return;
    on = std::make_unique<site>();
    memory = std::make_unique<buffer<int>>(ones);
    in = memory->data();
    out = in + 100;
  }

  void TearDown() override {
    if (IsSkipped()) return;
    on->wait();
    EXPECT_EQ(memory->read(), ones);
    inclusive_scan(where(), in, in, ones.size());
    on->wait();
    EXPECT_EQ(memory->read(), serial_sums(ones));
  }

  place& where() { return on->where(); }

  const std::vector<int> ones = std::vector<int>(200, 1);
  std::unique_ptr<site> on;
  std::unique_ptr<buffer<int>> memory;
  int* in = nullptr;
  int* out = nullptr;
  int* const null = nullptr;
};

TEST_F(BadInput, NegativeSizes) {
  EXPECT_ERROR("n is -5", inclusive_scan(where(), in, out, -5));
  EXPECT_ERROR("height is -1", inclusive_scan(where(), in, out, rows{-1, 0}));
  EXPECT_ERROR("width is -2", inclusive_scan(where(), in, out, rows{3, -2}));
  EXPECT_ERROR("capacity is -3", inclusive_scan(where(), in, out, upsweep::up_to(-3, in)));
}

TEST_F(BadInput, OverflowingSizes) {
  constexpr std::int64_t huge = std::int64_t{1} << 40;
  EXPECT_ERROR("18446744073709551615", inclusive_scan(where(), in, out, SIZE_MAX));
  EXPECT_ERROR("n is 9223372036854775807", inclusive_scan(where(), in, out, INT64_MAX));
  EXPECT_ERROR("times width 1099511627776 overflows",
               inclusive_scan(where(), in, out, rows{huge, huge}));
  EXPECT_ERROR("times out_pitch", inclusive_scan(where(), in, out, rows{huge, 1, 1, huge}));
}

TEST_F(BadInput, PitchUnderTheWidth) {
  EXPECT_ERROR(": pitch is 3, which is less than the width, 4",
               inclusive_scan(where(), in, out, rows{2, 4, 3}));
  EXPECT_ERROR("out_pitch is 0", inclusive_scan(where(), in, out, rows{2, 4, 4, 0}));
}

TEST_F(BadInput, NullPointers) {
  EXPECT_ERROR("in is a null pointer, for 7 items", inclusive_scan(where(), null, out, 7));
  EXPECT_ERROR("out is a null pointer", inclusive_scan(where(), in, null, 7));
  EXPECT_ERROR("out is a null pointer", upsweep::reduce(where(), in, null, 0));
  EXPECT_ERROR("length is a null", inclusive_scan(where(), in, out, upsweep::up_to(7, null)));
  EXPECT_ERROR("totals is a null",
               inclusive_scan(where(), in, out, 7, upsweep::totals(null), upsweep::init_from(in)));
  EXPECT_ERROR("init_from is a null", inclusive_scan(where(), in, out, 7, upsweep::totals(out + 7),
                                                     upsweep::init_from(null)));
}

TEST_F(BadInput, MisalignedPointer) {
  auto* const odd = reinterpret_cast<int*>(reinterpret_cast<char*>(out) + 2);
  EXPECT_ERROR("out is 2 bytes past", inclusive_scan(where(), in, odd, 7));
}

TEST_F(BadInput, Overlaps) {
  EXPECT_ERROR("out partly overlaps in, starting 4 bytes", inclusive_scan(where(), in, in + 1, 9));
  EXPECT_ERROR("starting -32 bytes", inclusive_scan(where(), in + 8, in, 9));
  EXPECT_ERROR("out partly overlaps in", inclusive_scan(where(), in, in, rows{2, 4, 4, 5}));
  EXPECT_ERROR("out partly overlaps in", upsweep::reduce(where(), in, in + 3, 9));
  EXPECT_ERROR("length overlaps out", inclusive_scan(where(), in, out, upsweep::up_to(7, out)));
  EXPECT_ERROR("totals overlaps out", inclusive_scan(where(), in, out, 7, upsweep::totals(out + 6),
                                                     upsweep::init_from(in)));
}

TEST_F(BadInput, Segments) {
  using upsweep::by_offsets;
  EXPECT_ERROR("segments is -1", inclusive_scan(where(), in, out, by_offsets(7, in, -1)));
  EXPECT_ERROR("offsets is a null", inclusive_scan(where(), in, out, by_offsets(7, null, 2)));
  EXPECT_ERROR("offsets overlaps out", inclusive_scan(where(), in, out, by_offsets(7, out - 2, 2)));
  EXPECT_ERROR("out overlaps in", upsweep::reduce(where(), in, in, by_offsets(7, out, 7)));
  EXPECT_ERROR("keys partly overlaps out",
               inclusive_scan(where(), in, out, upsweep::by_keys(7, out + 1)));
  EXPECT_ERROR("flags is a null",
               upsweep::validate(where(), upsweep::by_flags(7, upsweep::bits(null))));
}

TEST_F(BadInput, Axes) {
  using upsweep::axis;
  constexpr std::int64_t large = 1 << 20;
  EXPECT_ERROR("inner is -3", upsweep::validate(where(), axis{1, 2, -3}));
  EXPECT_ERROR("times inner 1048576 overflows",
               upsweep::validate(where(), axis{large, large, large}));
  EXPECT_ERROR("pitch is 3", upsweep::validate(where(), upsweep::columns{2, 4, 3}));
}

TEST_F(BadInput, Recurrences) {
  using upsweep::linear_recurrence;
  EXPECT_ERROR("a is a null pointer", linear_recurrence(where(), null, in, out, 7));
  EXPECT_ERROR("h partly overlaps a", linear_recurrence(where(), out + 1, in, out, 7));
  EXPECT_ERROR("h partly overlaps b", linear_recurrence(where(), in, out + 1, out, 7));
}

TEST_F(BadInput, InitOutOfRange) {
  EXPECT_ERROR("init is 5000000000",
               inclusive_scan(where(), in, out, 7, upsweep::init(5000000000)));
}

using GoodInput = OnBackend;

TEST_F(GoodInput, OutputMaySitInTheInputsPadding) {
  site on;
  const buffer<int> both{1, 2, 0, 0, 3, 4, 0, 0};
  inclusive_scan(on.where(), both.data(), both.data() + 2, rows{2, 2, 4});
  on.wait();
  EXPECT_EQ(both.read(), (std::vector{1, 2, 1, 3, 3, 4, 3, 7}));
}

}  // namespace
}  // namespace test
