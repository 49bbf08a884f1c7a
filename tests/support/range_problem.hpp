// Random products and recurrences whose magnitudes span the whole range of T, and the plain loop
// that they are held to. The loop itself neither overflows nor underflows, but most stretches of it
// do.
#pragma once

#include <array>
#include <cmath>

#include "random_layouts.hpp"
#include "recipe.hpp"

namespace test {

/// One step of a loop. In a product `a` is the item, and `b` is unused.
template <class T>
struct loop_step {
  T a;
  T b;
};

/// Draws the steps of one line, and runs the loop over them.
template <class T, bool Recurs>
class wandering_loop {
 public:
  /// A line has zeros, infinities and NaN at one of three rates, of which one is never.
  wandering_loop(std::int64_t length, random_bits& bits)
      : bits_(bits),
        special_gap_(std::array<std::int64_t, 3>{0, length / 3 + 2, 40}[below(3, bits)]),
        stride_(std::array<int, 3>{1, 12, most_power}[below(3, bits)]) {}

  T start() { return restart(any_number()); }

  /// The first step of a line that has no init. A recurrence must ignore its `a`.
  loop_step<T> first_step() {
    const T state = restart(is_special() ? special() : any_number());
    return {Recurs ? special() : state, state};
  }

  loop_step<T> next_step() {
    for (;;) {
      const T a = is_special() ? special() : next_factor();
      const T kept = a * state_;
      if (is_ordinary(a) && is_ordinary(state_) && !std::isnormal(kept)) continue;
      const T b = !Recurs ? 0 : is_special() ? special() : next_addend(kept);
      const T next = Recurs ? kept + b : kept;
      if (std::isfinite(kept) && std::isfinite(b) && !is_clear(next, kept, b)) continue;
      state_ = next;
      // Each step rounds at most twice, here and in the scan.
      error_ = (a == 0 ? 0 : std::abs(a) * error_) + 4 * epsilon * size_of(kept, b);
      return {a, b};
    }
  }

  T state() const { return state_; }

  /// How far a result may be from the state.
  long double error() const { return error_; }

 private:
  using limits = std::numeric_limits<T>;
  static constexpr int most_power = limits::max_exponent - 12;
  static constexpr long double epsilon = limits::epsilon();

  static bool is_ordinary(T value) { return std::isfinite(value) && value != 0; }
  static long double size_of(T kept, T b) { return std::abs(kept) + 0.0L + std::abs(b); }

  /// Whether the sum is in range, and so far from cancelling that its sign is beyond doubt.
  bool is_clear(T next, T kept, T b) const {
    if (size_of(kept, b) == 0) return true;
    return std::abs(std::ilogb(next == 0 ? limits::min() : next)) <= most_power + 2 &&
           std::abs(next) >= 0.999L * size_of(kept, b) - (may_cancel() ? 1.2L * std::abs(b) : 0);
  }

  bool may_cancel() const { return error_ < 1e-3L * std::abs(state_); }

  T restart(T state) {
    state_ = state;
    error_ = 0;
    power_ = is_ordinary(state) ? std::ilogb(state) : 0;
    return state;
  }

  bool is_special() { return special_gap_ > 0 && below(special_gap_, bits_) == 0; }

  T special() {
    constexpr T infinity = limits::infinity();
    // Zeros are the most common, since after the others a line soon ends in NaN.
    const T choices[] = {
        0, -T{0}, 0, 0, 0, 0, infinity, -infinity, infinity, -infinity, infinity - infinity};
    return choices[below(std::size(choices), bits_)];
  }

  T number(int power) {
    const T size = std::ldexp(std::uniform_real_distribution<T>(1, 2)(bits_), power);
    return bits_() % 2 == 0 ? size : -size;
  }

  int any_power() { return static_cast<int>(below(2 * most_power, bits_)) - most_power; }
  T any_number() { return number(any_power()); }

  /// Heads for a random power of two, and then for another. From a state that is zero or not finite
  /// it may head far beyond the range.
  T next_factor() {
    if (is_ordinary(state_)) power_ = std::ilogb(state_);
    if (std::abs(goal_ - power_) <= 1 || (is_ordinary(state_) && std::abs(goal_) > most_power)) {
      goal_ = any_power() * (is_ordinary(state_) ? 1 : 40);
    }
    const int leap = std::clamp(goal_ - power_, -stride_ - 1, stride_);
    power_ += leap;
    return number(leap);
  }

  /// A zero state mostly stays so, and others are mostly joined by a term of about their size.
  T next_addend(T kept) {
    if (!is_ordinary(kept)) return below(kept == 0 ? 300 : 2, bits_) == 0 ? any_number() : 0;
    const int power = std::ilogb(kept) - static_cast<int>(below(8, bits_));
    return below(4, bits_) == 0 ? 0 : number(power);
  }

  random_bits& bits_;
  std::int64_t special_gap_;
  int stride_;
  int power_ = 0;
  int goal_ = 0;
  T state_ = 0;
  long double error_ = 0;
};

/// A result of the loop, or poison that must stay.
template <class T>
struct loop_result {
  bool accepts(T actual) const {
    if (std::isnan(value)) return std::isnan(actual);
    if (std::isinf(value) || value == 0) return actual == value;
    return std::isfinite(actual) && actual != 0 && std::abs(actual - (0.0L + value)) <= error;
  }

  T value = poison<T>();
  long double error = 0;
};

template <class T>
::testing::AssertionResult follow_the_loop(const std::vector<T>& actual,
                                           const std::vector<loop_result<T>>& expected) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (expected[i].accepts(actual[i])) continue;
    return ::testing::AssertionFailure()
           << "item " << i << " of " << actual.size() << " is " << actual[i] << ", not "
           << expected[i].value << " to within " << expected[i].error;
  }
  return ::testing::AssertionSuccess();
}

/// A product, or with `recurs` a recurrence, over a layout from random_layouts.hpp. It has the
/// accessors of `listed_problem`, and takes `with_inits` but not `with_init`.
template <unsigned Features, class T>
class range_problem {
 public:
  range_problem(const listed_lines& listed, random_bits& bits)
      : range_problem(solved(listed, bits),
                      bits() % 2 == 0 && listed.in_items == listed.out_items) {}

  const T* in() const { return in_.data(); }
  const T* factors() const { return factors_.data(); }
  const T* inits() const { return inits_.data(); }
  T* out() const { return out_.data(); }
  T* totals() const { return totals_.data(); }

  /// Makes the call that Features describe, on the arrays from these items on.
  template <class Where, class Layout>
  void submit(Where& where, Layout layout, std::int64_t in_start = 0,
              std::int64_t out_start = 0) const {
    const auto call = [&](auto... options) {
      [[maybe_unused]] const upsweep::multiplies times;
      const T* const items = in() + in_start;
      if constexpr (has(recurs)) {
        upsweep::linear_recurrence(where, factors() + in_start, items, out() + out_start, layout,
                                   options...);
      } else if constexpr (has(reduces)) {
        upsweep::reduce(where, items, totals(), layout, times, options...);
      } else if constexpr (has(exclusive)) {
        upsweep::exclusive_scan(where, items, out() + out_start, layout, times, options...);
      } else {
        upsweep::inclusive_scan(where, items, out() + out_start, layout, times, options...);
      }
    };
    std::apply(call,
               std::tuple_cat(only_if<has(with_totals)>([&] { return upsweep::totals(totals()); }),
                              only_if<has(with_inits)>([&] { return upsweep::init_from(inits()); }),
                              only_if<has(reversed)>([] { return upsweep::reverse; })));
  }

  void expect_solved() const {
    EXPECT_TRUE(follow_the_loop(out_.read(), drawn_.results));
    EXPECT_TRUE(follow_the_loop(totals_.read(), drawn_.totals)) << "in the totals";
  }

 private:
  static constexpr bool has(unsigned features) { return (Features & features) != 0; }

  struct arrays {
    std::vector<T> a;
    std::vector<T> b;
    std::vector<T> inits;
    std::vector<loop_result<T>> results;
    std::vector<loop_result<T>> totals;
  };

  range_problem(arrays drawn, bool in_place)
      : drawn_(std::move(drawn)),
        factors_(drawn_.a),
        in_(has(recurs) ? buffer<T>(drawn_.b) : factors_),
        inits_(drawn_.inits),
        out_(in_place && !has(reduces) && fills_the_output()
                 ? in_
                 : buffer<T>(poisoned<T>(drawn_.results.size()))),
        totals_(poisoned<T>(drawn_.totals.size())) {}

  bool fills_the_output() const {
    return std::none_of(drawn_.results.begin(), drawn_.results.end(),
                        [](const loop_result<T>& each) { return each.value == poison<T>(); });
  }

  static arrays solved(const listed_lines& listed, random_bits& bits) {
    arrays drawn{poisoned<T>(listed.in_items), poisoned<T>(listed.in_items), {}, {}, {}};
    drawn.results.resize(listed.out_items);
    for (const std::vector<item_place>& line : listed.lines) {
      wandering_loop<T, has(recurs)> loop(static_cast<std::int64_t>(line.size()), bits);
      drawn.inits.push_back(loop.start());
      loop_result<T> before{has(with_inits) ? loop.state() : has(recurs) ? T{0} : T{1}};
      for (std::size_t i = 0; i < line.size(); ++i) {
        const item_place& item = line[has(reversed) ? line.size() - 1 - i : i];
        const loop_step<T> step = i == 0 && !has(with_inits) ? loop.first_step() : loop.next_step();
        drawn.a[item.in] = step.a;
        drawn.b[item.in] = step.b;
        const loop_result<T> through{loop.state(), loop.error()};
        if (!has(reduces)) drawn.results[item.out] = has(exclusive) ? before : through;
        before = through;
      }
      drawn.totals.push_back(has(reduces | with_totals) ? before : loop_result<T>{});
    }
    return drawn;
  }

  arrays drawn_;
  buffer<T> factors_;
  buffer<T> in_;
  buffer<T> inits_;
  buffer<T> out_;
  buffer<T> totals_;
};

}  // namespace test
