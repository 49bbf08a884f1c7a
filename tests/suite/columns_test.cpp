#include "support/layout_recipe.hpp"

namespace test {
namespace {

using Columns = OnBackend;
using random_columns = matrix_lines<upsweep::columns>;
using float_columns = layout_recipe<exclusive | with_totals, random_columns, float>;
using reverse_columns =
    layout_recipe<reversed | with_inits | with_totals, random_columns, affine, compose>;
using map_totals = layout_recipe<reduces, random_columns, affine, compose>;
using widened_bytes =
    layout_recipe<with_init, random_columns, std::uint8_t, upsweep::plus, std::uint32_t>;
using widening = layout_recipe<0, random_columns, std::uint8_t, upsweep::plus, std::uint64_t>;
using byte_triples = layout_recipe<reversed, random_columns, fields<std::uint8_t, 3>>;
using axis_maps = layout_recipe<exclusive | with_inits | with_totals, axis_lines, affine, compose>;

TEST_F(Columns, ExclusiveFloatSumWithTotals) { float_columns::check_sizes(); }
TEST_F(Columns, ReverseWithAnInitForEachColumn) { reverse_columns::check_sizes(); }
TEST_F(Columns, ReduceKeepsOperandOrder) { map_totals::check_sizes(); }
TEST_F(Columns, MiddleAxis) { axis_maps::check_sizes(); }

TEST_F(Columns, NarrowAndOddTypes) {
  widened_bytes::check_sizes();
  byte_triples::check_sizes();
  layout_recipe<exclusive, random_columns, fields<std::uint32_t, 33>>::check_sizes();
}

TEST_F(Columns, MoreThan65535) {
  random_bits bits(1);
  site on;
  float_columns::check(on, random_columns({3, 70000}), bits);
  axis_maps::check(on, axis_lines({70000, 2, 2}), bits);
}

/// The fewer the chains, the more siblings each level of the tree has.
TEST_F(Columns, BandsCrossEveryLevel) {
  random_bits bits(2);
  site on{1};
  for (const upsweep::columns& shape :
       {upsweep::columns{23001, 3}, upsweep::columns{1100, 70}, upsweep::columns{150, 300, 304},
        upsweep::columns{50, 1100}}) {
    float_columns::check(on, random_columns(shape), bits);
    reverse_columns::check(on, random_columns(shape), bits);
    map_totals::check(on, random_columns(shape), bits);
  }
  axis_maps::check(on, axis_lines({260, 70, 5}), bits);
}

/// Bands grow taller where a total is much wider than an input.
TEST_F(Columns, BytesIntoWideSums) {
  random_bits bits(4);
  on_every_site([&](site& on) {
    for (const int width : {3, 14, 64}) widening::check(on, random_columns({2000, width}), bits);
  });
}

/// Dense and padded, tall, and so short that each row is a copy of its own.
TEST_F(Columns, StripsOutOfLineWithVectors) {
  random_bits bits(5);
  on_every_site([&](site& on) {
    for (const upsweep::columns& shape :
         {upsweep::columns{180, 301}, upsweep::columns{90, 300, 303, 300},
          upsweep::columns{3, 9001}, upsweep::columns{4, 6000, 6004, 6001}}) {
      float_columns::check(on, random_columns(shape), bits);
      widened_bytes::check(on, random_columns(shape), bits);
    }
  });
}

/// Neighbouring strips then scan some columns twice, but not in place. The last may be narrower
/// than that overlap.
TEST_F(Columns, RowsThatCrossStripsWithinASector) {
  random_bits bits(7);
  on_every_site([&](site& on) {
    for (std::int64_t width = 105; width < (is_brief() ? 200 : 400); width += 13 + bits() % 50) {
      const upsweep::columns shape{350, width, width + width % 3, width + width % 2};
      widening::check(on, random_columns(shape), bits);
      byte_triples::check(on, random_columns(shape), bits);
    }
  });
}

struct pixel {
  std::uint8_t channels[4];
};

struct widen_pixel {
  TEST_CALLABLE fields<std::uint32_t, 4> operator()(pixel item) const {
    return {{item.channels[0], item.channels[1], item.channels[2], item.channels[3]}};
  }
};

TEST_F(Columns, WideningItemsThatAreAlignedToLessThanTheirSize) {
  using sums = fields<std::uint32_t, 4>;
  const upsweep::columns shape{200, 1003, 1003, 1004};
  random_bits bits(8);
  std::vector<pixel> pixels(shape.height * shape.width);
  std::vector<sums> expected = poisoned<sums>(shape.height * shape.out_pitch);
  for (std::int64_t i = 0; i < shape.height * shape.width; ++i) {
    for (std::uint8_t& channel : pixels[i].channels) channel = static_cast<std::uint8_t>(bits());
    const std::int64_t at = i / shape.width * shape.out_pitch + i % shape.width;
    const sums own = widen_pixel{}(pixels[i]);
    expected[at] = i < shape.width ? own : expected[at - shape.out_pitch] + own;
  }
  const buffer<pixel> in(pixels, 1);
  const buffer<sums> out(poisoned<sums>(expected.size()));
  site on;
  upsweep::inclusive_scan(on.where(), in.data(), out.data(), shape,
                          upsweep::transform(widen_pixel{}));
  on.wait();
  EXPECT_TRUE(same_bits(out.read(), expected));
}

/// Vectors reach past a strip into its neighbours. A sanitizer sees if they reach further.
TEST_F(Columns, PaddingIsNotRead) {
  const upsweep::columns shape{170, 301, 310, 301};
  const random_columns listed(shape);
  random_bits bits(6);
  on_every_site([&](site& on) {
    const listed_problem<exclusive | with_totals, float> problem(listed, bits);
    auto* const items = const_cast<float*>(problem.in());
    for (std::int64_t row = 0; row < shape.height; ++row) {
      forbid(items + row * shape.pitch + shape.width, (shape.pitch - shape.width) * sizeof(float));
    }
    problem.submit(on.where(), shape);
    on.wait();
    problem.expect_solved();
  });
}

TEST_F(Columns, StripsOfFullTiles) {
  random_bits bits(3);
  on_every_site([&](site& on) {
    float_columns::check(on, random_columns({1100, 96, 128, 100}), bits);
    reverse_columns::check(on, random_columns({900, 67}), bits);
  });
}

}  // namespace
}  // namespace test
