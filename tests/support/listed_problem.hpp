// Random data for a layout from random_layouts.hpp, and what the serial reference makes of it.
#pragma once

#include "random_layouts.hpp"
#include "recipe.hpp"

namespace test {

/// The `a` of a recurrence by one number. It keeps reals exact.
template <class T>
inline constexpr T one_factor = static_cast<T>(std::is_integral_v<T> ? 3 : -1);

template <unsigned Features, class In, class Op = upsweep::plus, class Out = In>
class listed_problem {
 public:
  listed_problem(const listed_lines& listed, random_bits& bits)
      : at_(random_placement(bits)),
        items_(draw_items<In>(listed.in_items, bits)),
        factors_(draw_factors(has(recurs) ? listed.in_items : 0, bits)),
        inits_(draw_items<Out>(listed.lines.size() + 1, bits)),
        in_(items_, at_.in_shift),
        factors_buffer_(factors_, random_placement(bits).in_shift),
        inits_buffer_(inits_),
        out_(shared_or_new(at_.in_place && listed.in_items == listed.out_items,
                           has(recurs) && bits() % 2 == 0 ? factors_buffer_ : in_,
                           listed.out_items)),
        totals_(shared_or_new(at_.in_place && has(with_inits), inits_buffer_, listed.lines.size())),
        expected_(out_.read()),
        expected_totals_(totals_.read()) {
    for (std::size_t number = 0; number < listed.lines.size(); ++number) {
      solve(listed.lines[number], number);
    }
  }

  const In* in() const { return in_.data(); }
  const In* factors() const { return factors_buffer_.data(); }
  Out first_init() const { return inits_[0]; }
  const Out* inits() const { return inits_buffer_.data(); }
  Out* out() const { return out_.data(); }
  Out* totals() const { return totals_.data(); }

  /// Makes the call that Features describe, on the arrays from these items on.
  template <class Where, class Layout>
  void submit(Where& where, Layout layout, std::int64_t in_start = 0,
              std::int64_t out_start = 0) const {
    std::apply([&](auto... chosen) { call(where, in_start, out_start, layout, chosen...); },
               options());
  }

  void expect_solved() const {
    EXPECT_TRUE(same_bits(out_.read(), expected_));
    EXPECT_TRUE(same_bits(totals_.read(), expected_totals_)) << "in the totals";
  }

 private:
  static constexpr bool has(unsigned features) { return (Features & features) != 0; }

  auto options() const {
    return std::tuple_cat(only_if<has(with_totals)>([&] { return upsweep::totals(totals()); }),
                          only_if<has(with_init)>([&] { return upsweep::init(first_init()); }),
                          only_if<!has(recurs | recurs_by_number)>([] { return Op{}; }),
                          only_if<has(with_inits)>([&] { return upsweep::init_from(inits()); }),
                          only_if<has(in_order)>([] { return upsweep::sequential; }),
                          only_if<has(reversed)>([] { return upsweep::reverse; }));
  }

  template <class Where, class... Rest>
  void call(Where& where, std::int64_t in_start, std::int64_t out_start, Rest... rest) const {
    const In* const in = in_.data() + in_start;
    [[maybe_unused]] Out* const out = out_.data() + out_start;
    if constexpr (has(recurs)) {
      upsweep::linear_recurrence(where, factors() + in_start, in, out, rest...);
    } else if constexpr (has(recurs_by_number)) {
      upsweep::linear_recurrence(where, one_factor<In>, in, out, rest...);
    } else if constexpr (has(reduces)) {
      upsweep::reduce(where, in, totals(), rest...);
    } else if constexpr (has(exclusive)) {
      upsweep::exclusive_scan(where, in, out, rest...);
    } else {
      upsweep::inclusive_scan(where, in, out, rest...);
    }
  }

  template <class T>
  static std::vector<T> draw_items(std::int64_t count, random_bits& bits) {
    return has(in_order) ? random_items_that_round<T>(count, bits) : random_items<T>(count, bits);
  }

  /// Odd integers never wipe out the past, and signs keep reals exact.
  static std::vector<In> draw_factors(std::int64_t count, random_bits& bits) {
    std::vector<In> factors = draw_items<In>(count, bits);
    if constexpr (has(recurs) && !has(in_order)) {
      for (In& factor : factors) {
        factor = std::is_integral_v<In> ? static_cast<In>(bits() | 1)
                                        : static_cast<In>(bits() % 2 == 0 ? 1 : -1);
      }
    }
    return factors;
  }

  template <class T>
  buffer<Out> shared_or_new(bool shares, const buffer<T>& source, std::int64_t count) const {
    if constexpr (std::is_same_v<T, Out>) {
      if (shares) return source;
    }
    return buffer<Out>(poisoned<Out>(count), at_.out_shift);
  }

  void solve(const std::vector<item_place>& line, std::size_t number) {
    std::int64_t latest = 0;
    const auto read = [&](std::int64_t i) { return items_[latest = line[i].in]; };
    const auto advance = [&](const Out& running, const Out& item) {
      if constexpr (has(recurs | recurs_by_number)) {
        const auto factor = static_cast<Out>(has(recurs) ? factors_[latest] : one_factor<In>);
        return static_cast<Out>(rounded_product(factor, running) + item);
      } else {
        return Op{}(running, item);
      }
    };
    const auto write = [](Out& target, const std::optional<Out>& value) {
      target = value.value_or(expected_identity<Op, Out>().value_or(target));
    };
    serial_scan<Out>(
        {1, static_cast<std::int64_t>(line.size())}, has(reversed),
        std::vector<Out>(has(with_init | with_inits) ? 1 : 0, inits_[has(with_inits) ? number : 0]),
        read, advance,
        [&](std::int64_t i, const std::optional<Out>& before, const Out& through) {
          if (!has(reduces)) write(expected_[line[i].out], has(exclusive) ? before : through);
        },
        [&](std::int64_t /*row*/, const std::optional<Out>& total) {
          if (has(reduces | with_totals)) write(expected_totals_[number], total);
        });
  }

  placement at_;
  std::vector<In> items_;
  std::vector<In> factors_;
  std::vector<Out> inits_;
  buffer<In> in_;
  buffer<In> factors_buffer_;
  buffer<Out> inits_buffer_;
  buffer<Out> out_;
  buffer<Out> totals_;
  std::vector<Out> expected_;
  std::vector<Out> expected_totals_;
};

}  // namespace test
