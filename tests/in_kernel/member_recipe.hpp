// One kind of call to a member of `warp` or `block`, checked against a serial scan on random data.
#pragma once

#include "support/kernels.hpp"
#include "support/recipe.hpp"

namespace test {

/// Beside those in recipe.hpp, where `with_totals` stands for `total`.
inline constexpr unsigned with_heads = 256;
inline constexpr unsigned with_valid = 512;
/// For `compose`.
inline constexpr unsigned with_identity = 1024;

template <int Lanes>
struct in_warps {
  template <class T>
  using shared = char;

  static constexpr int team_threads = Lanes;
  UPSWEEP_DEVICE static upsweep::warp<Lanes> make(char& /*unused*/) { return {}; }
};

template <int Threads = 0>
struct in_blocks {
  template <class T>
  using shared = upsweep::block_scratch<T, Threads>;

  static constexpr int team_threads = 1024;

  template <class T>
  UPSWEEP_DEVICE static upsweep::block<T, Threads> make(shared<T>& scratch) {
    return upsweep::block{scratch};
  }
};

template <unsigned Features, class Place, class T, int Count, class Op>
struct member_kernel {
  using shared = typename Place::template shared<T>;

  UPSWEEP_DEVICE void operator()(shared& scratch) const {
    run(Place::make(scratch), std::make_integer_sequence<int, Count>{});
  }

  template <class Team, int... Each>
  UPSWEEP_DEVICE void run(Team team, std::integer_sequence<int, Each...> /*each*/) const {
    T* const mine = items + thread_in_grid() * Count;
    T own[] = {mine[Each]...};
    call<Features>(team, own, Op{});
    for (int i = 0; i < Count; ++i) mine[i] = own[i];
  }

  /// Adds the option for one feature at a time.
  template <unsigned Left, class Team, class... Options>
  UPSWEEP_DEVICE void call(Team team, T (&own)[Count], Options... options) const {
    const int thread = thread_in_grid();
    if constexpr ((Left & reversed) != 0) {
      call<Left & ~reversed>(team, own, upsweep::reverse, options...);
    } else if constexpr ((Left & with_init) != 0) {
      call<Left & ~with_init>(team, own, options..., upsweep::init(init));
    } else if constexpr ((Left & with_totals) != 0) {
      call<Left & ~with_totals>(team, own, upsweep::total(totals[thread]), options...);
    } else if constexpr ((Left & with_identity) != 0) {
      call<Left & ~with_identity>(team, own, upsweep::identity(affine{1, 0}), options...);
    } else if constexpr ((Left & with_valid) != 0) {
      call<Left & ~with_valid>(team, own, options..., upsweep::valid(valid[thread]));
    } else if constexpr ((Left & with_heads) != 0 && Count == 1) {
      call<Left & ~with_heads>(team, own, options..., upsweep::head((heads[thread] & 1) != 0));
    } else if constexpr ((Left & with_heads) != 0) {
      call<Left & ~with_heads>(team, own, options..., upsweep::heads(heads[thread]));
    } else if constexpr (Left == reduces && Count == 1) {
      totals[thread] = team.reduce(own[0], options...);
    } else if constexpr (Left == reduces) {
      totals[thread] = team.reduce(own, options...);
    } else if constexpr (Left == exclusive && Count == 1) {
      own[0] = team.exclusive_scan(own[0], options...);
    } else if constexpr (Left == exclusive) {
      team.exclusive_scan(own, options...);
    } else if constexpr (Count == 1) {
      own[0] = team.inclusive_scan(own[0], options...);
    } else {
      team.inclusive_scan(own, options...);
    }
  }

  T* items;
  T* totals;
  const std::uint64_t* heads;
  const int* valid;
  T init;
};

template <unsigned Features, class Place, class T, int Count = 1, class Op = upsweep::plus>
class member_recipe {
 public:
  static void check_sizes() {
    random_bits bits(3);
    for (const int threads : block_sizes()) check(threads, bits);
  }

  /// Each warp or block has its own density of heads and count of valid items.
  static void check(int threads, random_bits& bits) {
    SCOPED_TRACE(std::to_string(threads) + " threads");
    const int blocks = threads > 64 ? 4 : 12;
    member_recipe problem(blocks * threads, bits);
    const buffer<T> items(problem.items_);
    const buffer<T> totals(problem.totals_);
    for (int block = 0; block < blocks; ++block) {
      for (int first = 0; first < threads; first += Place::team_threads) {
        problem.draw_and_solve(block * threads + first,
                               std::min(Place::team_threads, threads - first), bits);
      }
    }
    const buffer<std::uint64_t> heads(problem.heads_);
    const buffer<int> valid(problem.valid_);
    launch_and_wait(blocks, threads,
                    member_kernel<Features, Place, T, Count, Op>{
                        items.data(), totals.data(), heads.data(), valid.data(), problem.init_});
    EXPECT_TRUE(same_bits(items.read(), problem.items_));
    EXPECT_TRUE(same_bits(totals.read(), problem.totals_)) << "in the totals";
  }

 private:
  static constexpr bool has(unsigned features) { return (Features & features) != 0; }

  member_recipe(int threads, random_bits& bits)
      : items_(random_items<T>(threads * Count, bits)),
        totals_(poisoned<T>(threads)),
        heads_(threads),
        valid_(threads),
        init_(draw<T>::from(bits)) {}

  void draw_and_solve(int first, int threads, random_bits& bits) {
    const int all = threads * Count;
    const int odd_counts[] = {-3, 0, 1, all, all + 5};
    const int valid = !has(with_valid)  ? all
                      : bits() % 3 == 0 ? odd_counts[bits() % 5]
                                        : static_cast<int>(bits() % all);
    const std::uint64_t spacings[] = {1, 3, 40, all / 2 + 1U, all * 4U};
    const std::uint64_t spacing = spacings[bits() % 5];
    for (int thread = first; thread < first + threads; ++thread) {
      valid_[thread] = valid;
      // Bits beyond a thread's items must be ignored.
      for (int i = 0; has(with_heads) && i < 64; ++i) {
        if (bits() % (i < Count ? spacing : 2) == 0) heads_[thread] |= std::uint64_t{1} << i;
      }
    }
    const std::optional<T> total = solve(first * Count, std::clamp(valid, 0, all));
    for (int thread = first; thread < first + threads && has(reduces | with_totals); ++thread) {
      totals_[thread] = total.value_or(has(reduces) ? items_[thread * Count] : totals_[thread]);
    }
  }

  std::optional<T> solve(int first, int count) {
    std::optional<T> identity = expected_identity<Op, T>();
    if constexpr (has(with_identity)) identity = affine{1, 0};
    T running = init_;
    bool is_open = has(with_init);
    for (int step = 0; step < count; ++step) {
      const int i = first + (has(reversed) ? count - 1 - step : step);
      const bool is_flagged = (heads_[i / Count] >> i % Count & 1) != 0;
      if (is_flagged && !has(reversed)) is_open = false;
      const T before = is_open ? running : identity.value_or(init_);
      running = is_open ? Op{}(before, items_[i]) : items_[i];
      if (!has(reduces)) items_[i] = has(exclusive) ? before : running;
      is_open = !(is_flagged && has(reversed) && (identity || i > first));
    }
    return is_open ? running : identity;
  }

  std::vector<T> items_;
  std::vector<T> totals_;
  std::vector<std::uint64_t> heads_;
  std::vector<int> valid_;
  T init_;
};

inline constexpr unsigned every_option = with_init | with_totals | with_heads | with_valid;

}  // namespace test
