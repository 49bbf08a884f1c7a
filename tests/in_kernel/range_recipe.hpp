// One kind of call on a range by a block, checked against the serial reference on random data.
#pragma once

#include "support/kernels.hpp"
#include "support/random_layouts.hpp"
#include "support/recipe.hpp"

namespace test {

template <unsigned Features, class Layout, class T, class Op, int Threads = 0>
struct range_kernel {
  using shared = upsweep::block_scratch<T, Threads>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    call<Features>(upsweep::block{scratch}, Op{});
  }

  /// Adds the option for one feature at a time.
  template <unsigned Left, class... Options>
  UPSWEEP_DEVICE void call(upsweep::block<T, Threads> block, Options... options) const {
    if constexpr ((Left & reversed) != 0) {
      call<Left & ~reversed>(block, upsweep::reverse, options...);
    } else if constexpr ((Left & with_init) != 0) {
      call<Left & ~with_init>(block, options..., upsweep::init(inits[0]));
    } else if constexpr ((Left & with_inits) != 0) {
      call<Left & ~with_inits>(block, options..., upsweep::init_from(inits));
    } else if constexpr ((Left & with_totals) != 0) {
      call<Left & ~with_totals>(block, upsweep::totals(totals), options...);
    } else if constexpr (Left == reduces) {
      upsweep::reduce(block, in, totals, layout, options...);
    } else if constexpr (Left == exclusive) {
      upsweep::exclusive_scan(block, in, out, layout, options...);
    } else {
      upsweep::inclusive_scan(block, in, out, layout, options...);
    }
  }

  const T* in;
  T* out;
  Layout layout;
  const T* inits = nullptr;
  T* totals = nullptr;
};

/// Lines is one of the types in random_layouts.hpp.
template <unsigned Features, class Lines, class T = int, class Op = upsweep::plus, int Threads = 0>
class range_recipe {
 public:
  /// Lengths around those at which a round fills, and random ones of up to three rounds.
  static void check_sizes() {
    random_bits bits(Features);
    for (const int threads : {1, 8, 25, 32, 41, 64, 100, 256, 1024}) {
      if (Threads != 0 && threads != Threads) continue;
      const std::int64_t round = threads * upsweep::detail::run_items<T, Threads>();
      if (threads < 1024) {
        for (const int n : {0, 1, 33}) check(threads, n, bits);
        for (const int extra : {-1, 0, 1}) check(threads, round + extra, bits);
      }
      for (int draw = 0; draw < (threads <= 100 ? 8 : 2); ++draw) {
        check(threads, below(3 * round, bits), bits);
      }
    }
  }

 private:
  static constexpr bool has(unsigned features) { return (Features & features) != 0; }

  static void check(int threads, std::int64_t n, random_bits& bits) {
    if (::testing::Test::HasFailure()) return;
    SCOPED_TRACE(std::to_string(threads) + " threads, " + std::to_string(n) + " items");
    const Lines listed(n, bits);
    const std::size_t lines = listed.lines.size();
    const std::vector<T> items = random_items<T>(listed.in_items, bits);
    const std::vector<T> inits = random_items<T>(lines + 1, bits);
    const placement at = random_placement(bits);
    const buffer<T> in(items, at.in_shift);
    const buffer<T> init_values(inits);
    const bool shares_items = at.in_place && listed.in_items == listed.out_items;
    const buffer<T> out =
        shares_items ? in : buffer<T>(poisoned<T>(listed.out_items), at.out_shift);
    const buffer<T> totals =
        at.in_place && has(with_inits) ? init_values : buffer<T>(poisoned<T>(lines));

    std::vector<T> expected = out.read();
    std::vector<T> expected_totals = totals.read();
    const auto write = [](T& target, const std::optional<T>& value) {
      target = value.value_or(expected_identity<Op, T>().value_or(target));
    };
    for (std::size_t number = 0; number < lines; ++number) {
      const std::vector<item_place>& line = listed.lines[number];
      serial_scan<T>(
          {1, static_cast<std::int64_t>(line.size())}, has(reversed),
          std::vector<T>(has(with_init | with_inits) ? 1 : 0, inits[has(with_inits) ? number : 0]),
          [&](std::int64_t i) { return items[line[i].in]; }, Op{},
          [&](std::int64_t i, const std::optional<T>& before, const T& through) {
            if (!has(reduces)) write(expected[line[i].out], has(exclusive) ? before : through);
          },
          [&](std::int64_t /*row*/, const std::optional<T>& total) {
            if (has(reduces | with_totals)) write(expected_totals[number], total);
          });
    }

    launch_and_wait(1, threads,
                    range_kernel<Features, decltype(listed.layout()), T, Op, Threads>{
                        in.data(), out.data(), listed.layout(), init_values.data(), totals.data()});
    EXPECT_TRUE(same_bits(out.read(), expected));
    EXPECT_TRUE(same_bits(totals.read(), expected_totals)) << "in the totals";
  }
};

template <unsigned Features, class Lines, class T = int, class Op = upsweep::plus, int Threads = 0>
void check_range() {
  range_recipe<Features, Lines, T, Op, Threads>::check_sizes();
}

}  // namespace test
