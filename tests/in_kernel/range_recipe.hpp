// One kind of call on a range by a block, checked against the serial reference on random data.
#pragma once

#include "support/kernels.hpp"
#include "support/listed_problem.hpp"

namespace test {

template <class T, int Threads>
inline constexpr int run_items = upsweep::detail::register_plan<
    T, upsweep::plus, upsweep::detail::line_layout<upsweep::detail::form::rows>, Threads>::run;

template <unsigned Features, class Layout, class T, class Op, int Threads = 0>
struct range_kernel {
  using held = std::conditional_t<(Features & recurs) != 0, fields<T, 2>, T>;
  using shared = upsweep::block_scratch<held, Threads>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const { call<Features>(upsweep::block{scratch}); }

  /// Adds the option for one feature at a time.
  template <unsigned Left, class... Options>
  UPSWEEP_DEVICE void call(upsweep::block<held, Threads> block, Options... options) const {
    if constexpr ((Left & reversed) != 0) {
      call<Left & ~reversed>(block, upsweep::reverse, options...);
    } else if constexpr ((Left & with_init) != 0) {
      call<Left & ~with_init>(block, options..., upsweep::init(inits[0]));
    } else if constexpr ((Left & with_inits) != 0) {
      call<Left & ~with_inits>(block, options..., upsweep::init_from(inits));
    } else if constexpr ((Left & with_totals) != 0) {
      call<Left & ~with_totals>(block, upsweep::totals(totals), options...);
    } else if constexpr (Left == recurs) {
      upsweep::linear_recurrence(block, factors, in, out, layout, options...);
    } else if constexpr (Left == reduces) {
      upsweep::reduce(block, in, totals, layout, Op{}, options...);
    } else if constexpr (Left == exclusive) {
      upsweep::exclusive_scan(block, in, out, layout, Op{}, options...);
    } else {
      upsweep::inclusive_scan(block, in, out, layout, Op{}, options...);
    }
  }

  const T* in;
  T* out;
  Layout layout;
  const T* inits = nullptr;
  T* totals = nullptr;
  const T* factors = nullptr;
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
      const std::int64_t round = threads * run_items<T, Threads>;
      if (is_brief()) {
        if (threads == 25 || threads == 100 || threads == 256) check(threads, round + 33, bits);
        continue;
      }
      if (threads < 1024) {
        for (const int n : {0, 1, 33}) check(threads, n, bits);
        for (const int extra : {-1, 0, 1}) check(threads, round + extra, bits);
      }
      for (int draw = 0; draw < (threads <= 100 ? 8 : 2); ++draw) {
        check(threads, below(3 * round, bits), bits);
      }
    }
  }

  static void check(int threads, std::int64_t n, random_bits& bits) {
    check(threads, Lines(n, bits), bits);
  }

  static void check(int threads, const Lines& listed, random_bits& bits) {
    if (::testing::Test::HasFailure()) return;
    SCOPED_TRACE(std::to_string(threads) + " threads, " + std::to_string(listed.in_items) +
                 " items");
    const listed_problem<Features, T, Op> problem(listed, bits);
    launch_and_wait(1, threads,
                    range_kernel<Features, decltype(listed.layout()), T, Op, Threads>{
                        problem.in(), problem.out(), listed.layout(), problem.inits(),
                        problem.totals(), problem.factors()});
    problem.expect_solved();
  }
};

template <unsigned Features, class Lines, class T = int, class Op = upsweep::plus, int Threads = 0>
void check_range() {
  range_recipe<Features, Lines, T, Op, Threads>::check_sizes();
}

}  // namespace test
