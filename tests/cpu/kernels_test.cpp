// Every compiled kernel, beside the operator that it stands for.

#include <cmath>

#include "instruction_sets.hpp"
#include "support/buffer.hpp"
#include "support/items.hpp"

namespace test {
namespace {

namespace simd = upsweep::detail::simd;

/// Exact under any grouping, but for `log_add_exp`, and slow to reach a value that absorbs the
/// rest.
template <class T, class Op>
T draw_operand(random_bits& bits) {
  if constexpr (std::is_integral_v<T>) {
    const std::uint64_t sparse = std::uint64_t{1} << bits() % 64;
    if (std::is_same_v<Op, upsweep::bit_or>) return static_cast<T>(sparse);
    if (std::is_same_v<Op, upsweep::bit_and>) return static_cast<T>(~sparse);
    return static_cast<T>(bits() | (std::is_same_v<Op, upsweep::multiplies> ? 1 : 0));
  } else {
    constexpr T infinity = std::numeric_limits<T>::infinity();
    const T specials[] = {infinity, -infinity, std::numeric_limits<T>::quiet_NaN(), 1000, -1000};
    const T factors[] = {1, -1, 2, 0.5};
    if (std::is_same_v<Op, upsweep::multiplies>) return factors[bits() % 4];
    if (bits() % 150 == 0) return specials[bits() % 5];
    return bits() % 4 == 0 ? T{-0.0} : draw<T>::from(bits);
  }
}

template <class T, class Op>
class kernel_trial {
 public:
  kernel_trial(const simd::kernels<T, Op>& loops, bool reverse)
      : loops_(loops), reverse_(reverse) {}

  void check_line(int count, bool drops_last) {
    const std::vector<T> in = operands(count);
    const T start = operands(1)[0];
    std::vector<T> expected = in;
    T total = start;
    for (int i = 0; i < count; ++i) at(expected, i) = total = Op{}(total, at(expected, i));
    if (drops_last) expected.erase(reverse_ ? expected.begin() : expected.end() - 1);

    const buffer<T> out(poisoned<T>(expected.size()), count % 16);
    std::vector<T> running{start, start};
    loops_.scan(in.data(), out.data(), count, reverse_, drops_last, &running.front());
    loops_.reduce(in.data(), count, reverse_, &running.back());
    expect_same(out.read(), expected, "scan", count);
    expect_same(running, {total, total}, "running value", count);
  }

  void check_segments(int mean_length, bool has_init) {
    constexpr int count = 192;
    const std::vector<T> in = operands(count);
    const T init = operands(1)[0];
    std::uint64_t ends[count / 64] = {};
    std::vector<T> expected = in;
    for (int i = 0, head = 0; i < count; ++i) {
      T& item = at(expected, i);
      if (i > head || has_init) item = Op{}(i > head ? at(expected, i - 1) : init, item);
      if (bits_() % mean_length != 0) continue;
      ends[i / 64] |= std::uint64_t{1} << i % 64;
      head = i + 1;
    }
    const buffer<T> out(poisoned<T>(count), mean_length % 16);
    loops_.scan_segments(in.data(), out.data(), count, reverse_, ends, has_init ? &init : nullptr);
    expect_same(out.read(), expected, "scan_segments", mean_length);
  }

  void check_matrix(int width, bool scans_columns) {
    constexpr bool keeps_range = upsweep::detail::has_wide_stretches<Op, T>;
    if (keeps_range && !scans_columns) return;
    const simd::packing shape({sizeof(T), loops_.lanes, reverse_}, width, scans_columns,
                              !keeps_range);
    const int count = 3 * shape.rows * width;
    const int margin = width + simd::most_vector_bytes;
    const std::vector<T> in = operands(count + 2 * margin);
    std::vector<T> out = in;
    std::vector<T> expected = in;
    for (int i = 0; i < count; ++i) {
      if (!scans_columns && i % width == 0) continue;
      T& item = at(expected, margin + i);
      item = Op{}(at(expected, margin + i - (scans_columns ? width : 1)), item);
    }
    (scans_columns ? loops_.scan_columns : loops_.scan_rows)(&in[margin], &out[margin], count,
                                                             shape);
    expect_same({out.begin() + margin, out.end() - margin},
                {expected.begin() + margin, expected.end() - margin},
                scans_columns ? "scan_columns" : "scan_rows", width);
  }

  void check_combine(int count, bool streams) {
    const std::vector<T> earlier = operands(count);
    const std::vector<T> later = operands(count);
    std::vector<T> expected = later;
    const buffer<T> out(poisoned<T>(count), static_cast<int>(bits_() % 64));
    loops_.combine(nullptr, later.data(), out.data(), count, streams);
    expect_same(out.read(), expected, "copy", count);
    for (int i = 0; i < count; ++i) expected[i] = Op{}(earlier[i], later[i]);
    loops_.combine(earlier.data(), later.data(), out.data(), count, streams);
    expect_same(out.read(), expected, "combine", count);
    const buffer<T> row(poisoned<T>(count), static_cast<int>(bits_() % 64));
    loops_.scan_row(earlier.data(), later.data(), row.data(), count, simd::prefetch_bytes);
    expect_same(row.read(), expected, "scan_row", count);

    using carry = std::conditional_t<simd::is_rounded_sum<Op, T>, double, T>;
    const std::vector<carry> carries(earlier.begin(), earlier.end());
    const buffer<T> joined(poisoned<T>(count), static_cast<int>(bits_() % 64));
    loops_.join_carries(carries.data(), later.data(), joined.data(), count, streams);
    expect_same(joined.read(), expected, "join_carries", count);
  }

 private:
  std::vector<T> operands(int count) {
    std::vector<T> items(count);
    for (T& item : items) item = draw_operand<T, Op>(bits_);
    return items;
  }

  T& at(std::vector<T>& items, int position) const {
    return items[reverse_ ? items.size() - 1 - position : position];
  }

  static bool are_same(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
      return a == b;
    } else if (std::isnan(a) || std::isnan(b)) {
      return std::isnan(a) && std::isnan(b);
    } else if (std::is_same_v<Op, upsweep::log_add_exp>) {
      return a == b ||
             (std::isfinite(b) &&
              std::abs(a - b) <= 32 * std::numeric_limits<T>::epsilon() * (1 + std::abs(b)));
    } else {
      return a == b && std::signbit(a) == std::signbit(b);
    }
  }

  static void expect_same(const std::vector<T>& actual, const std::vector<T>& expected,
                          const char* what, int size) {
    for (std::size_t i = 0; i < expected.size() && !::testing::Test::HasFailure(); ++i) {
      if (are_same(actual[i], expected[i])) continue;
      ADD_FAILURE() << what << " of size " << size << " gives " << +actual[i] << " at " << i
                    << ", not " << +expected[i] << ", in " << __PRETTY_FUNCTION__;
    }
  }

  const simd::kernels<T, Op>& loops_;
  bool reverse_;
  random_bits bits_{1};
};

template <class T, class Op>
void check_kernels(const simd::kernels<T, Op>& loops) {
  for (const bool reverse : {false, true}) {
    kernel_trial<T, Op> trial(loops, reverse);
    for (int size = 1; size <= 3 * loops.lanes + 40; ++size) {
      for (const bool variant : {false, true}) {
        trial.check_line(size, variant);
        if (simd::scans_segments<T, Op> && size < 20) trial.check_segments(size, variant);
        trial.check_matrix(size, variant);
        trial.check_combine(size, variant);
      }
    }
  }
}

template <class T, class... Ops>
void check_each_operator(const simd::kernels_of<T, Ops...>& entries) {
  (check_kernels<T, Ops>(entries), ...);
}

template <class... Entries>
void check_each_type(const simd::table_of<Entries...>& table) {
  (check_each_operator(static_cast<const Entries&>(table)), ...);
}

using Kernels = WithInstructionSet;
INSTANTIATE_TEST_SUITE_P(, Kernels, ::testing::Values(TEST_VECTOR_SETS), name_of_set);

TEST_P(Kernels, MatchTheirOperators) { check_each_type(*simd::best_kernels()); }

template <class Op, class... Ts>
constexpr bool serves =
    (std::is_base_of_v<simd::kernels<simd::lane_of<Ts, Op>, Op>, simd::kernel_table> && ...);

template <class... Ops>
constexpr bool serve_integers = (serves<Ops, int, unsigned, long, long long, std::size_t> && ...);

template <class... Ops>
constexpr bool serve_reals = (serves<Ops, float, double> && ...);

static_assert(serve_integers<upsweep::plus, upsweep::multiplies, upsweep::minimum, upsweep::maximum,
                             upsweep::bit_and, upsweep::bit_or, upsweep::bit_xor>);
static_assert(serve_reals<upsweep::plus, upsweep::multiplies, upsweep::minimum, upsweep::maximum,
                          upsweep::log_add_exp>);
static_assert(serves<upsweep::plus, char, std::int8_t, std::uint8_t, short, std::uint16_t>);
static_assert(!serves<upsweep::plus, bool> && !serves<upsweep::plus, long double>);

}  // namespace
}  // namespace test
