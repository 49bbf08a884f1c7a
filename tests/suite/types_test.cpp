#include "support/recipe.hpp"

namespace test {
namespace {

using Types = OnBackend;
using upsweep::plus;
using byte_rows = recipe<by_rows | reversed | exclusive, std::int8_t>;
using three_byte_rows = recipe<by_rows, fields<std::uint8_t, 3>>;

TEST_F(Types, Bytes) {
  check_lengths<recipe<0, std::uint8_t>>(6);
  check_widths<byte_rows>();
}

TEST_F(Types, Shorts) { check_lengths<recipe<reversed, std::int16_t>>(6); }

/// The lengths leave every number of bytes over, and some have no whole vector.
TEST_F(Types, SmallItemsAtManyPairsOfAlignments) {
  random_bits bits(9);
  on_every_site([&](site& on) {
    for (int pair = 0; pair < 256; pair += is_brief() ? 37 : 1 + static_cast<int>(bits() % 8)) {
      const placement at{pair % 16, pair / 16, false};
      const matrix line{1, static_cast<std::int64_t>(bits() % (bits() % 2 == 0 ? 70 : 5000))};
      recipe<0, std::uint8_t>::check(on, line, at, bits);
      recipe<reversed, std::int16_t>::check(on, line, at, bits);
    }
  });
}

/// From 768 units wide, such rows are copied one at a time, and each at another alignment.
TEST_F(Types, LongPaddedRowsAlignedToLessThanAWord) {
  random_bits bits(10);
  on_every_site([&](site& on) {
    for (const std::int64_t width : {934, 255, 256, 767, 768, 3071, 3073, 50257}) {
      const matrix shape{2 + 50000 / width, width, (width + 2) | 1, (width + 2) | 1};
      const matrix repacked{shape.height, width, shape.pitch, width + 6};
      for (const matrix& rows : {shape, repacked}) {
        byte_rows::check(on, rows, random_placement(bits), bits);
        three_byte_rows::check(on, rows, random_placement(bits), bits);
        recipe<by_rows, std::int16_t>::check(on, rows, random_placement(bits), bits);
        if (is_brief()) return;
      }
    }
  });
}

TEST_F(Types, WiderOutput) {
  check_lengths<recipe<with_totals, std::uint8_t, plus, std::uint64_t>>(6);
  check_widths<recipe<by_rows | reversed, std::int16_t, plus, std::int32_t>>();
}

TEST_F(Types, NarrowerOutput) {
  check_lengths<recipe<exclusive, double, plus, float, unchanged, double>>(6);
}

TEST_F(Types, ThreeBytes) {
  check_lengths<recipe<reversed, fields<std::uint8_t, 3>>>(33);
  check_widths<three_byte_rows>();
}

TEST_F(Types, TwelveBytes) { check_widths<recipe<by_rows | reversed, fields<float, 3>>>(); }

TEST_F(Types, OverAHundredBytes) {
  check_lengths<recipe<exclusive | with_totals, fields<std::uint32_t, 33>>>(33);
}

TEST_F(Types, OneKibibyte) { check_lengths<recipe<0, fields<std::uint64_t, 128>>>(6); }

struct first_field {
  TEST_CALLABLE std::uint32_t operator()(const fields<std::uint32_t, 9>& item) const {
    return item.at[0];
  }
};

TEST_F(Types, LargeInputTransformedToASmallOne) {
  check_lengths<recipe<0, fields<std::uint32_t, 9>, plus, std::uint32_t, first_field>>(1);
}

struct one_hot {
  TEST_CALLABLE fields<std::uint32_t, 8> operator()(std::uint8_t item) const {
    fields<std::uint32_t, 8> counts{};
    counts.at[item % 8] = 1;
    return counts;
  }
};

TEST_F(Types, SmallInputTransformedToALargeOne) {
  check_lengths<recipe<0, std::uint8_t, plus, fields<std::uint32_t, 8>, one_hot>>(6);
}

/// Neither assigns a pair nor calls its converting constructors, which are host code.
struct compose_pairs {
  TEST_CALLABLE affine_pair operator()(const affine_pair& first, affine_pair then) const {
    then.second += then.first * first.second;
    then.first *= first.first;
    return then;
  }
};

}  // namespace

template <>
struct draw<affine_pair> {
  static affine_pair from(random_bits& bits) {
    const affine map = draw<affine>::from(bits);
    return {map.scale, map.shift};
  }
};

TEST_F(Types, StandardPair) {
  check_lengths<recipe<exclusive | with_init | with_totals, affine_pair, compose_pairs>>(6);
}

}  // namespace test
