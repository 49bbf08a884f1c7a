// Recurrences and products whose states are not real numbers. These have the accessors of
// `listed_problem`, and take `with_inits` but not `with_init`.
#pragma once

#include <array>
#include <complex>

#include "random_layouts.hpp"
#include "recipe.hpp"

namespace test {

using vector2 = fields<std::uint32_t, 2>;

/// Modulo 2^32. Its `operator[]` makes it look like an array.
struct matrix2 {
  TEST_CALLABLE const vector2& operator[](std::int64_t column) const { return columns[column]; }

  TEST_CALLABLE vector2 operator*(const vector2& h) const {
    return {{columns[0].at[0] * h.at[0] + columns[1].at[0] * h.at[1],
             columns[0].at[1] * h.at[0] + columns[1].at[1] * h.at[1]}};
  }

  TEST_CALLABLE matrix2 operator*(const matrix2& other) const {
    return {{*this * other[0], *this * other[1]}};
  }

  vector2 columns[2];
};

/// Steps of matrices with an odd determinant, which never wipe out the past.
class matrix_loop {
 public:
  using factor = matrix2;
  using state = vector2;

  struct result {
    bool accepts(const state& actual) const { return same_bits<state>({actual}, {value}); }
    state value = poison<state>();
  };

  explicit matrix_loop(random_bits& bits) : bits_(bits), state_(draw<state>::from(bits)) {}

  result now() const { return {state_}; }
  static result empty() { return {{}}; }
  state start() const { return state_; }

  std::pair<factor, state> step(bool is_first) {
    factor a{{draw<state>::from(bits_), draw<state>::from(bits_)}};
    const int odd = static_cast<int>(bits_() % 2);
    a.columns[0].at[odd] |= 1;
    a.columns[1].at[1 - odd] |= 1;
    a.columns[1].at[odd] &= ~1U;
    const state b = draw<state>::from(bits_);
    state_ = is_first ? b : a * state_ + b;
    return {a, b};
  }

 private:
  random_bits& bits_;
  state state_;
};

/// A loop whose state wanders over the whole range of T without leaving it, so that most stretches
/// of it do. Some lines have zeros, and some an infinity or NaN.
template <class T, bool Recurs>
class complex_loop {
  using exact = std::complex<long double>;
  using limits = std::numeric_limits<T>;

 public:
  using factor = std::complex<T>;
  using state = std::complex<T>;

  struct result {
    bool accepts(const state& actual) const {
      return is_finite(value) ? std::abs(exact(actual) - value) <= error : !is_finite(actual);
    }
    exact value = poison<state>();
    long double error = 0;
  };

  explicit complex_loop(random_bits& bits)
      : bits_(bits),
        leap_(std::array<int, 3>{1, 12, most_power}[below(3, bits)]),
        special_gap_(std::array<int, 4>{0, 0, 60, 9000}[below(4, bits)]),
        state_(number(any_power())) {}

  result now() const { return {state_, error_}; }
  static result empty() { return {Recurs ? 0 : 1}; }
  state start() const { return state(state_); }

  std::pair<factor, state> step(bool is_first) {
    if (is_first) return {Recurs ? special() : start(), start()};
    const int power = power_of(state_);
    if (std::abs(goal_ - power) <= 2) goal_ = any_power();
    const bool is_special = special_gap_ > 0 && below(special_gap_, bits_) == 0;
    const factor a = is_special ? special() : number(std::clamp(goal_ - power, -leap_ - 1, leap_));
    const exact kept = times(exact(a), state_);
    const bool adds = Recurs && below(kept == exact{} ? 200 : 2, bits_) == 0;
    const state b = adds ? number(power_of(kept) - 2 - static_cast<int>(below(6, bits_))) : state{};
    state_ = kept + exact(b);
    error_ =
        std::abs(exact(a)) * error_ + 8 * limits::epsilon() * (std::abs(kept) + std::abs(exact(b)));
    return {a, b};
  }

 private:
  static constexpr int most_power = limits::max_exponent - 40;

  template <class Complex>
  static bool is_finite(Complex z) {
    return std::isfinite(z.real()) && std::isfinite(z.imag());
  }

  static exact times(exact a, exact h) {
    return {a.real() * h.real() - a.imag() * h.imag(), a.real() * h.imag() + a.imag() * h.real()};
  }

  /// From a state of zero, the factors then head out of range and stay out.
  static int power_of(exact z) {
    return is_finite(z) && z != exact{} ? std::ilogb(std::abs(z)) : 0;
  }

  int any_power() { return static_cast<int>(below(2 * most_power, bits_)) - most_power; }

  state number(int power) {
    std::uniform_real_distribution<T> fraction(1, 2);
    const T size = std::ldexp(fraction(bits_), power);
    return std::polar(size, 7 * fraction(bits_));
  }

  state special() {
    const state choices[] = {{}, {}, {}, {}, {limits::infinity(), 1}, {2, limits::quiet_NaN()}};
    return choices[below(std::size(choices), bits_)];
  }

  random_bits& bits_;
  int leap_;
  int special_gap_;
  int goal_ = 0;
  exact state_;
  long double error_ = 0;
};

/// A product, or with `recurs` a recurrence, over a layout from random_layouts.hpp.
template <unsigned Features, class Loop>
class state_problem {
  using factor = typename Loop::factor;
  using state = typename Loop::state;
  using result = typename Loop::result;

 public:
  state_problem(const listed_lines& listed, random_bits& bits)
      : factors_(poisoned<factor>(listed.in_items), random_placement(bits).in_shift),
        in_(poisoned<state>(listed.in_items), random_placement(bits).in_shift),
        inits_(poisoned<state>(listed.lines.size())),
        out_(poisoned<state>(listed.out_items), random_placement(bits).out_shift),
        totals_(poisoned<state>(listed.lines.size())),
        results_(listed.out_items) {
    std::vector<factor> a = factors_.read();
    std::vector<state> b = in_.read();
    std::vector<state> inits;
    for (const std::vector<item_place>& line : listed.lines) {
      Loop loop(bits);
      inits.push_back(loop.start());
      result before = has(with_inits) ? loop.now() : Loop::empty();
      for (std::size_t i = 0; i < line.size(); ++i) {
        const item_place& item = line[has(reversed) ? line.size() - 1 - i : i];
        std::tie(a[item.in], b[item.in]) = loop.step(i == 0 && !has(with_inits));
        if constexpr (!has(recurs)) b[item.in] = a[item.in];
        results_[item.out] = has(exclusive) ? before : loop.now();
        before = loop.now();
      }
      last_results_.push_back(has(with_totals) ? before : result{});
    }
    factors_.assign(a);
    in_.assign(b);
    inits_.assign(inits);
  }

  const state* in() const { return in_.data(); }
  const factor* factors() const { return factors_.data(); }
  const state* inits() const { return inits_.data(); }
  state* out() const { return out_.data(); }
  state* totals() const { return totals_.data(); }

  template <class Where, class Layout>
  void submit(Where& where, Layout layout, std::int64_t in_start = 0,
              std::int64_t out_start = 0) const {
    const auto call = [&](auto... options) {
      if constexpr (has(recurs)) {
        upsweep::linear_recurrence(where, factors() + in_start, in() + in_start, out() + out_start,
                                   layout, options...);
      } else {
        static_assert(has(exclusive));
        upsweep::exclusive_scan(where, in() + in_start, out() + out_start, layout,
                                upsweep::multiplies{}, options...);
      }
    };
    std::apply(call,
               std::tuple_cat(only_if<has(with_totals)>([&] { return upsweep::totals(totals()); }),
                              only_if<has(with_inits)>([&] { return upsweep::init_from(inits()); }),
                              only_if<has(reversed)>([] { return upsweep::reverse; })));
  }

  void expect_solved() const {
    EXPECT_TRUE(are_accepted(out_.read(), results_));
    EXPECT_TRUE(are_accepted(totals_.read(), last_results_)) << "in the totals";
  }

 private:
  static constexpr bool has(unsigned features) { return (Features & features) != 0; }

  static ::testing::AssertionResult are_accepted(const std::vector<state>& actual,
                                                 const std::vector<result>& expected) {
    for (std::size_t i = 0; i < expected.size(); ++i) {
      if (expected[i].accepts(actual[i])) continue;
      return ::testing::AssertionFailure() << "item " << i << " of " << actual.size() << " is "
                                           << ::testing::PrintToString(actual[i]) << ", not "
                                           << ::testing::PrintToString(expected[i].value);
    }
    return ::testing::AssertionSuccess();
  }

  buffer<factor> factors_;
  buffer<state> in_;
  buffer<state> inits_;
  buffer<state> out_;
  buffer<state> totals_;
  std::vector<result> results_;
  std::vector<result> last_results_;
};

template <unsigned Features>
using matrix_problem = state_problem<Features | recurs, matrix_loop>;

template <unsigned Features, class T>
using complex_problem = state_problem<Features, complex_loop<T, (Features & recurs) != 0>>;

}  // namespace test
