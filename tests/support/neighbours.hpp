// A row or a slab gives the bits that it gives alone.
#pragma once

#include "random_layouts.hpp"
#include "recipe.hpp"

namespace test {

/// Call has `reduces`, and `run(where, a, in, out, layout)`. Only a recurrence reads `a`.
template <class T, class Call>
class neighbours {
 public:
  static void check_rows(site& on, upsweep::rows shape, random_bits& bits) {
    SCOPED_TRACE(std::to_string(shape.height) + " rows of " + std::to_string(shape.width) +
                 ", pitch " + std::to_string(shape.pitch));
    const neighbours batch(shape.height * shape.pitch, bits);
    const std::int64_t out_pitch = Call::reduces ? 1 : shape.out_pitch;
    const std::int64_t results = Call::reduces ? 1 : shape.width;
    const std::vector<T> all = batch.run(on, 0, shape, shape.height * out_pitch);
    for (const std::int64_t row : some_of(shape.height, bits)) {
      EXPECT_TRUE(same_bits(part_of(all, row * out_pitch, results),
                            batch.run(on, row * shape.pitch, shape.width, results)))
          << "in row " << row;
    }
  }

  static void check_slabs(site& on, upsweep::axis shape, random_bits& bits) {
    SCOPED_TRACE(std::to_string(shape.outer) + " slabs of " + std::to_string(shape.length) +
                 " by " + std::to_string(shape.inner));
    const std::int64_t items = shape.length * shape.inner;
    const std::int64_t results = Call::reduces ? shape.inner : items;
    const neighbours batch(shape.outer * items, bits);
    const std::vector<T> all = batch.run(on, 0, shape, shape.outer * results);
    for (const std::int64_t slab : some_of(shape.outer, bits)) {
      const upsweep::columns alone{shape.length, shape.inner};
      EXPECT_TRUE(same_bits(part_of(all, slab * results, results),
                            batch.run(on, slab * items, alone, results)))
          << "in slab " << slab;
    }
  }

  /// Random shapes, from tiny lines to those of several tiles.
  static void check_shapes(site& on, int draws, random_bits& bits) {
    const std::int64_t tile = std::max<std::int64_t>(on.tile_items<T>(), 2000);
    const auto any_size = [&](std::int64_t most) {
      return 1 + below(std::max<std::int64_t>(most >> below(14, bits), 4), bits);
    };
    for (int draw = 0; draw < draws && !::testing::Test::HasFailure(); ++draw) {
      const std::int64_t width = draw == 0 ? 2 * tile + below(tile, bits) : any_size(3 * tile);
      const auto pitch = [&] { return width + below(2, bits) * below(9, bits); };
      check_rows(on, {2 + below(2 * tile / width + 1, bits), width, pitch(), pitch()}, bits);
      const std::int64_t inner = any_size(2000);
      const std::int64_t length = draw == 0 ? 2 * tile / inner + 1 : any_size(3 * tile / inner);
      check_slabs(on, {2 + below(2 * tile / (length * inner) + 1, bits), length, inner}, bits);
    }
  }

 private:
  neighbours(std::int64_t items, random_bits& bits)
      : factors_(near_one(items, bits)),
        items_(Call::multiplies ? near_one(items, bits) : random_fractions<T>(items, bits),
               static_cast<int>(below(4, bits))) {}

  static std::vector<T> near_one(std::int64_t count, random_bits& bits) {
    std::vector<T> items = random_fractions<T>(count, bits);
    for (T& item : items) item = 1 + item / 64;
    return items;
  }

  static std::vector<std::int64_t> some_of(std::int64_t count, random_bits& bits) {
    return {below(count - 1, bits), count - 1};
  }

  static std::vector<T> part_of(const std::vector<T>& all, std::int64_t first, std::int64_t count) {
    return {all.begin() + first, all.begin() + first + count};
  }

  template <class Layout>
  std::vector<T> run(site& on, std::int64_t first, Layout layout, std::int64_t results) const {
    const buffer<T> out(poisoned<T>(results));
    Call::run(on.where(), factors_.data() + first, items_.data() + first, out.data(), layout);
    on.wait();
    return out.read();
  }

  buffer<T> factors_;
  buffer<T> items_;
};

/// The call that Features describe, of those with at most an init.
template <unsigned Features, class Op = upsweep::plus>
struct plain_call {
  static constexpr bool reduces = (Features & test::reduces) != 0;
  static constexpr bool multiplies = std::is_same_v<Op, upsweep::multiplies>;

  template <class T, class Layout>
  static void run(place& where, [[maybe_unused]] const T* a, const T* in, T* out, Layout layout) {
    const auto call = [&](auto... options) {
      if constexpr (reduces) {
        upsweep::reduce(where, in, out, layout, Op{}, options...);
      } else if constexpr ((Features & recurs) != 0) {
        upsweep::linear_recurrence(where, a, in, out, layout, options...);
      } else if constexpr ((Features & exclusive) != 0) {
        upsweep::exclusive_scan(where, in, out, layout, Op{}, options...);
      } else {
        upsweep::inclusive_scan(where, in, out, layout, Op{}, options...);
      }
    };
    std::apply(
        call,
        std::tuple_cat(only_if<(Features & reversed) != 0>([] { return upsweep::reverse; }),
                       only_if<(Features & with_init) != 0>([] { return upsweep::init(T(0.7)); })));
  }
};

}  // namespace test
