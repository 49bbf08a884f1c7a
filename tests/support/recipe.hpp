// One kind of call, checked against the serial reference on random data.
#pragma once

#include <limits>
#include <sstream>
#include <tuple>

#include "backend.hpp"
#include "buffer.hpp"
#include "items.hpp"
#include "reference.hpp"

namespace test {

/// A recipe is an inclusive scan of `n` items unless its features say otherwise.
enum feature : unsigned {
  exclusive = 1,
  reduces = 2,
  by_rows = 4,
  bounded = 8,
  reversed = 16,
  with_init = 32,
  with_inits = 64,
  with_totals = 128,
  /// A linear recurrence with an array for `a`, or one number.
  recurs = 256,
  recurs_by_number = 512,
  /// With `upsweep::sequential`. Reals are then fractions, whose sums round.
  in_order = 1024,
};

struct placement {
  int in_shift = 0;
  int out_shift = 0;
  /// `out` is `in` and `totals` is `init_from`, where the types and pitches allow.
  bool in_place = false;
};

inline placement random_placement(random_bits& bits) {
  const auto shift = [&] { return bits() % 3 == 0 ? static_cast<int>(bits() % 16) : 0; };
  return {shift(), shift(), bits() % 3 == 0};
}

/// A tuple of one option, or of none.
template <bool Wanted, class Make>
auto only_if([[maybe_unused]] Make make) {
  if constexpr (Wanted) {
    return std::make_tuple(make());
  } else {
    return std::tuple<>();
  }
}

template <class Op, class T>
std::optional<T> expected_identity() {
  if constexpr (std::is_same_v<Op, upsweep::plus>) {
    return T{};
  } else if constexpr (std::is_arithmetic_v<T>) {
    using limits = std::numeric_limits<T>;
    if (std::is_same_v<Op, upsweep::multiplies>) return T{1};
    if (std::is_same_v<Op, upsweep::bit_and>) return static_cast<T>(-1);
    if (std::is_same_v<Op, upsweep::minimum>) {
      return limits::has_infinity ? limits::infinity() : limits::max();
    }
    if (std::is_same_v<Op, upsweep::maximum>) {
      return limits::has_infinity ? -limits::infinity() : limits::lowest();
    }
    return T{};
  } else {
    return std::nullopt;
  }
}

template <unsigned Features, class In, class Op = upsweep::plus, class Out = In,
          class Transform = unchanged, class Accumulator = Out>
class recipe {
 public:
  using accumulator = Accumulator;

  static void check(site& on, const matrix& shape, const placement& at, random_bits& bits) {
    std::ostringstream trace;
    trace << shape.height << " x " << shape.width << ", pitches " << shape.pitch << " and "
          << shape.out_pitch << ", shifts " << at.in_shift << " and " << at.out_shift
          << (at.in_place ? ", in place" : "");
    SCOPED_TRACE(trace.str());

    // A bounded line has room for more items than it holds.
    const std::int64_t spare = has(bounded) && bits() % 2 == 0 ? bits() % 50000 : 0;
    const std::vector<In> items = random_items<In>(shape.span(shape.pitch) + spare, bits);
    std::vector<Accumulator> inits;
    if (has(with_init)) inits.assign(shape.height + 1, draw<Accumulator>::from(bits));
    if (has(with_inits)) inits = random_items<Accumulator>(shape.height, bits);

    const buffer<In> in(items, at.in_shift);
    const buffer<Accumulator> init_values(inits, at.in_shift);
    const bool shares_items = at.in_place && !has(reduces) && shape.pitch == shape.out_pitch;
    const buffer<Out> out = output(shares_items, in, shape.span(shape.out_pitch) + spare, at);
    const buffer<Out> totals =
        output(at.in_place && has(with_inits), init_values, shape.height, at);
    const buffer<std::int64_t> length{shape.width};
    std::vector<Out> expected = out.read();
    std::vector<Out> expected_totals = totals.read();
    solve(shape, items, inits, expected, expected_totals);

    call(on.where(), in.data(), out.data(), totals.data(), layout(shape, spare, length.data()),
         options(inits, init_values.data(), totals.data()));
    on.wait();
    EXPECT_TRUE(same_bits(out.read(), expected));
    EXPECT_TRUE(same_bits(totals.read(), expected_totals)) << "in the totals";
    if (static_cast<void*>(in.data()) != out.data()) {
      EXPECT_TRUE(same_bits(in.read(), items)) << "in the input";
    }
  }

 private:
  static constexpr bool has(unsigned features) { return (Features & features) != 0; }

  template <class T>
  static buffer<Out> output(bool shares, const buffer<T>& source, std::int64_t count,
                            const placement& at) {
    if constexpr (std::is_same_v<T, Out>) {
      if (shares) return source;
    }
    return buffer<Out>(poisoned<Out>(count), at.out_shift);
  }

  static void solve(const matrix& shape, const std::vector<In>& items,
                    const std::vector<Accumulator>& inits, std::vector<Out>& out,
                    std::vector<Out>& totals) {
    const auto write = [](Out& target, const std::optional<Accumulator>& value) {
      target = value ? static_cast<Out>(*value) : expected_identity<Op, Out>().value_or(target);
    };
    serial_scan<Accumulator>(
        shape, has(reversed), inits, [&](std::int64_t i) { return Transform{}(items[i]); }, Op{},
        [&](std::int64_t i, const std::optional<Accumulator>& before, const Accumulator& through) {
          if (!has(reduces)) write(out[i], has(exclusive) ? before : through);
        },
        [&](std::int64_t row, const std::optional<Accumulator>& total) {
          if (has(reduces | with_totals)) write(totals[row], total);
        });
  }

  static auto layout(const matrix& shape, [[maybe_unused]] std::int64_t spare,
                     [[maybe_unused]] const std::int64_t* length) {
    if constexpr (has(by_rows)) {
      return upsweep::rows{shape.height, shape.width, shape.pitch, shape.out_pitch};
    } else if constexpr (has(bounded)) {
      return upsweep::up_to(shape.width + spare, length);
    } else {
      return shape.width;
    }
  }

  static auto options(const std::vector<Accumulator>& inits, Accumulator* init_values,
                      Out* totals) {
    constexpr bool transforms = !std::is_same_v<Transform, unchanged>;
    constexpr bool overrides = !std::is_same_v<Accumulator, Out>;
    return std::tuple_cat(only_if<has(reversed)>([] { return upsweep::reverse; }),
                          only_if<has(with_totals)>([&] { return upsweep::totals(totals); }),
                          std::make_tuple(Op{}),
                          only_if<has(with_init)>([&] { return upsweep::init(inits.front()); }),
                          only_if<has(with_inits)>([&] { return upsweep::init_from(init_values); }),
                          only_if<transforms>([] { return upsweep::transform(Transform{}); }),
                          only_if<overrides>([] { return upsweep::accumulate_as<Accumulator>; }));
  }

  template <class Layout, class... Options>
  static void call(place& where, In* in, [[maybe_unused]] Out* out, [[maybe_unused]] Out* totals,
                   Layout lines, const std::tuple<Options...>& chosen) {
    if constexpr (has(reduces)) {
      upsweep::reduce(where, in, totals, lines, std::get<Options>(chosen)...);
    } else if constexpr (has(exclusive)) {
      upsweep::exclusive_scan(where, in, out, lines, std::get<Options>(chosen)...);
    } else {
      upsweep::inclusive_scan(where, in, out, lines, std::get<Options>(chosen)...);
    }
  }
};

/// The lengths at which a warp, a tile, a group and a span fill.
inline std::vector<std::int64_t> boundary_lengths(std::int64_t tile, std::int64_t most_tiles) {
  if (is_brief()) return {std::clamp<std::int64_t>(most_tiles, 2, 33) * tile + 1};
  std::vector<std::int64_t> lengths{0, 1, 31, 32, 33, tile - 1, tile, tile + 1};
  for (const std::int64_t tiles : {6, 33, 1025}) {
    if (tiles <= most_tiles) lengths.push_back(tiles * tile + 1);
  }
  return lengths;
}

/// One line at each boundary length and at a random one.
template <class Recipe>
void check_lengths(std::int64_t most_tiles = 1025) {
  random_bits bits(1);
  on_every_site([&](site& on) {
    const std::int64_t tile = on.tile_items<typename Recipe::accumulator>();
    auto lengths = boundary_lengths(tile, std::min(most_tiles, on.most_tiles()));
    lengths.push_back(static_cast<std::int64_t>(bits() % (5 * tile)));
    for (const std::int64_t n : lengths) Recipe::check(on, {1, n}, random_placement(bits), bits);
  });
}

/// Rows from one item to several tiles wide, dense and padded.
template <class Recipe>
void check_widths() {
  random_bits bits(2);
  on_every_site([&](site& on) {
    const std::int64_t tile = on.tile_items<typename Recipe::accumulator>();
    const auto below = [&](std::int64_t limit) {
      return static_cast<std::int64_t>(bits() % limit);
    };
    const auto gap = [&] { return below(3) > 0 ? 0 : below(2) > 0 ? 16 : below(20); };
    if (is_brief()) {
      for (const matrix& shape : {matrix{tile / 16, 32}, matrix{tile / 40 + 2, 70, 75, 80},
                                  matrix{2, tile + 9, tile + 16}, matrix{4, 0}}) {
        Recipe::check(on, shape, random_placement(bits), bits);
      }
      return;
    }
    for (const std::int64_t width :
         {std::int64_t{1}, std::int64_t{3}, std::int64_t{4}, std::int64_t{32}, 1 + below(200),
          1 + below(tile), tile - 1, tile, tile + 1, 2 * tile, tile + below(3 * tile)}) {
      const matrix shape{2 + (tile + below(2 * tile)) / width, width, width + gap(), width + gap()};
      Recipe::check(on, shape, random_placement(bits), bits);
    }
    for (const matrix& shape : {matrix{0, 4}, matrix{4, 0}, matrix{1, 7, 9}, matrix{300, 0, 2}}) {
      Recipe::check(on, shape, random_placement(bits), bits);
    }
  });
}

}  // namespace test
