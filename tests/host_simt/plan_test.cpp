// `scratch_bytes` against the plans of every kind of GPU.

#include <complex>
#include <cstring>
#include <functional>
#include <random>

#include <gtest/gtest.h>

#include <upsweep/gpu.cuh>

namespace {

using namespace upsweep::detail;

template <int Bytes>
struct blob {
  bool operator==(const blob& other) const { return std::memcmp(bytes, other.bytes, Bytes) == 0; }

  char bytes[Bytes];
};

std::vector<index_t> ascending_sizes() {
  std::mt19937_64 bits(1);
  std::vector<index_t> sizes{1};
  while (sizes.back() < index_t{1} << 36) {
    sizes.push_back(sizes.back() + 1 + static_cast<index_t>(bits() % (sizes.back() / 16 + 1)));
  }
  return sizes;
}

struct budget {
  std::size_t offered;
  std::size_t needed;
  std::size_t shared;
};

/// Whatever the plan, it fits in shared memory and in the scratch that the caller was told to
/// bring. This is no template, since there are hundreds of jobs to compile.
void check_budgets(const char* job, const std::function<budget(index_t, const tuning&)>& plan) {
  for (const tuning& tuned : {tuning_for(14, 64 << 10, 1 << 20), tuning_for(84, 100 << 10, 6 << 20),
                              tuning_for(132, 228 << 10, 60 << 20), tuning_for(900, 1 << 20, 0)}) {
    std::size_t smaller_offer = 0;
    for (const index_t n : ascending_sizes()) {
      const budget bytes = plan(n, tuned);
      ASSERT_GE(bytes.offered, std::exchange(smaller_offer, bytes.offered)) << n << " for " << job;
      ASSERT_LE(bytes.needed, bytes.offered) << n << " for " << job;
      ASSERT_LE(bytes.shared, 48U << 10) << n << " for " << job;
    }
  }
}

template <class Job, class Layout>
auto plan_of(Layout layout, const tuning& tuned) {
  return planner_for<Job>()(sizes_of_job<Job>, sizes_of(checked_lines(layout)), {}, tuned);
}

template <class Job, class Layout>
budget budget_of(Layout layout, const tuning& tuned) {
  using factor = factor_of<typename Job::accumulator>;
  using state = typename Job::state;
  const auto plan = plan_of<Job>(layout, tuned);
  return {
      upsweep::scratch_bytes<std::conditional_t<(sizeof(factor) > sizeof(state)), factor, state>>(
          layout),
      plan.independent ? 0 : with_room_to_align(plan.scratch.bytes()),
      sizeof(typename worker_for<Job>::shared_state) + plan.tile_bytes};
}

template <class Job, class LayoutOf>
void check_sizes(LayoutOf layout_of) {
  const auto plan = [&](index_t n, const tuning& tuned) {
    return budget_of<Job>(layout_of(n), tuned);
  };
  check_budgets(typeid(Job).name(), plan);
}

template <class... Items>
using inputs = zipped<absent, const Items*...>;

template <class... Items>
using outputs = zipped<absent, Items*...>;

template <class In, class Accumulator, class Out,
          class Op = std::conditional_t<is_affine<Accumulator>, compose_affine, upsweep::plus>>
struct jobs {
  template <class Layout, bool Sequential = false>
  using over = scan_job<verb::inclusive_scan, false, Accumulator, In, Out,
                        decltype(checked_lines(std::declval<Layout>())), Op, absent, absent, absent,
                        absent, false, Sequential>;

  template <class LayoutOf>
  static void check_layouts(LayoutOf layout_of) {
    check_sizes<over<decltype(layout_of(0))>>(layout_of);
    check_sizes<over<decltype(layout_of(0)), true>>(layout_of);
  }

  static void check() {
    const char* const keys = nullptr;
    check_layouts([](index_t n) { return n; });
    check_layouts([&](index_t n) { return upsweep::by_keys(n, keys); });
    check_layouts([&](index_t n) { return upsweep::by_offsets(n, keys, n / 3); });
    for (const index_t other : {1, 3, 40, 65, 200, 5000}) {
      for (const bool is_long : {false, true}) {
        check_layouts(
            [&](index_t n) { return is_long ? upsweep::rows{other, n} : upsweep::rows{n, other}; });
        check_layouts([&](index_t n) {
          return is_long ? upsweep::columns{n, other} : upsweep::columns{other, n};
        });
      }
      check_layouts([&](index_t n) { return upsweep::axis{n, other, 3}; });
      check_layouts([&](index_t n) { return upsweep::by_flags(upsweep::columns{n, other}, keys); });
      check_layouts([&](index_t n) { return upsweep::by_flags(upsweep::axis{n, other, 3}, keys); });
      check_layouts(
          [&](index_t n) { return upsweep::by_offsets(upsweep::rows{other, n}, keys, 1); });
    }
  }
};

template <class In, class State, class Out>
void check_budget() {
  jobs<const In*, State, Out*>::check();
  if constexpr (sizeof(affine_map<State>) <= largest_item_bytes) {
    jobs<inputs<blob<max_of<int>(16, sizeof(State))>, In>, affine_map<State>, Out*>::check();
  }
  check_sizes<compact_job<const State*, State*, absent, one_line, const bool*, int*>>(
      [](index_t n) { return n; });
}

template <class Factor, class Item>
using by_one_factor = zipped<absent, repeated<Factor>, const Item*>;

TEST(ScratchBytes, IsEnoughOnEveryGpuAndNeverFalls) {
  check_budget<char, char, char>();
  check_budget<short, short, short>();
  check_budget<int, int, int>();
  check_budget<char, double, double>();
  check_budget<blob<16>, char, blob<15>>();
  check_budget<blob<16>, float, blob<12>>();
  check_budget<blob<3>, blob<3>, blob<3>>();
  check_budget<blob<15>, blob<16>, blob<16>>();
  check_budget<blob<16>, blob<64>, blob<64>>();
  check_budget<blob<16>, blob<124>, blob<124>>();
  check_budget<blob<16>, blob<128>, blob<128>>();
  check_budget<char, blob<128>, char>();
  check_budget<char, blob<1024>, char>();
  check_budget<int, blob<1024>, int>();
  check_budget<blob<16>, blob<200>, blob<200>>();
  check_budget<blob<16>, blob<512>, blob<512>>();
  check_budget<blob<16>, blob<1024>, blob<1024>>();
  check_budget<blob<1000>, blob<1024>, blob<900>>();
  jobs<const char*, float, char*, upsweep::multiplies>::check();
  jobs<const double*, double, double*, upsweep::multiplies>::check();
  jobs<by_one_factor<float, char>, affine_map<float>, char*>::check();
  jobs<inputs<float, float>, affine_map<float>, float*>::check();
}

TEST(ScratchBytes, IsEnoughForZipsAndComplexNumbers) {
  using wide = blob<16>;
  jobs<inputs<char, short, int, long, wide>, char, outputs<char, short, int, long, wide>>::check();
  jobs<inputs<wide, wide, wide, wide, wide, wide, wide, wide>, int, outputs<wide, char>>::check();
  jobs<inputs<char, char, char, char, char, char, char, char>, blob<8>,
       outputs<int, int, int, int, int, int, int, int>>::check();
  jobs<inputs<blob<100>, blob<28>>, blob<128>, outputs<blob<64>, blob<64>>>::check();
  jobs<inputs<blob<36>, blob<12>>, affine_map<blob<12>, blob<36>>, blob<12>*>::check();
  jobs<inputs<int, int, int, int, int, int, int, int>, int, int*>::check();
  jobs<inputs<long, long, long, long, long>, long, long*>::check();
  jobs<inputs<long, long, long, long, long, long>, int, long*>::check();
  jobs<inputs<blob<100>, blob<140>>, blob<124>, blob<100>*>::check();
  jobs<inputs<blob<1024>, blob<300>, short, short>, blob<1024>, outputs<blob<1024>, int>>::check();
  using single = std::complex<float>;
  using twice = std::complex<double>;
  jobs<inputs<single, single>, affine_map<single>, single*>::check();
  jobs<inputs<double, twice>, affine_map<twice>, twice*>::check();
  jobs<const twice*, twice, twice*, upsweep::multiplies>::check();
}

template <class Key, class In, class Accumulator>
void check_runs() {
  const auto by_keys = [](index_t n) {
    return upsweep::by_keys(n, static_cast<const Key*>(nullptr));
  };
  using lines = decltype(checked_lines(by_keys(0)));
  using scan = scan_job<verb::inclusive_scan, false, Accumulator, const In*, Accumulator*, lines,
                        upsweep::plus, absent, absent, Accumulator*, absent, false, true>;
  using reduce = scan_job<verb::reduce, true, Accumulator, const In*, absent, lines, upsweep::plus,
                          absent, absent, Accumulator*>;
  check_sizes<numbering_job<scan, int*, Key*, int*>>(by_keys);
  check_sizes<numbering_job<reduce, int*, Key*, int*>>(by_keys);
}

TEST(ScratchBytes, IsEnoughToNumberSegments) {
  check_runs<char, char, char>();
  check_runs<long, char, char>();
  check_runs<blob<16>, char, char>();
  check_runs<blob<16>, short, float>();
  check_runs<int, int, int>();
  check_runs<blob<48>, blob<48>, blob<16>>();
  check_runs<blob<16>, blob<124>, blob<124>>();
  check_runs<blob<16>, blob<1024>, blob<1024>>();
}

/// `Named` is the type that the manual says to size the scratch for.
template <class Named, class In, class Out>
void check_moves() {
  using partition = compact_job<In, Out, Out, one_line, const long*, int*>;
  check_budgets(typeid(partition).name(), [](index_t n, const tuning& tuned) {
    budget bytes = budget_of<partition>(n, tuned);
    bytes.offered = upsweep::scratch_bytes<Named>(n);
    return bytes;
  });
  const auto by_offsets = [](index_t n) {
    return upsweep::by_offsets(n, static_cast<const int*>(nullptr), n / 3);
  };
  using expand = decltype(make_expand_job(In{}, Out{}, checked_lines(by_offsets(0))));
  check_budgets(typeid(expand).name(), [&](index_t n, const tuning& tuned) {
    budget bytes = budget_of<expand>(by_offsets(n), tuned);
    bytes.offered =
        upsweep::scratch_bytes<std::conditional_t<is_zip<In>, std::int64_t, Named>>(by_offsets(n));
    return bytes;
  });
}

TEST(ScratchBytes, IsEnoughToPartitionAndExpand) {
  check_moves<char, const char*, char*>();
  check_moves<int, const int*, int*>();
  check_moves<blob<64>, const blob<64>*, blob<64>*>();
  check_moves<blob<65>, const blob<65>*, blob<65>*>();
  check_moves<blob<1024>, const blob<1024>*, blob<1024>*>();
  check_moves<blob<2>, inputs<char, char>, outputs<char, char>>();
  check_moves<blob<1013>, inputs<char, long, int, blob<1000>>,
              outputs<char, long, int, blob<1000>>>();
}

template <class In, class Accumulator, class Out, class Inputs = const In*>
void check_scratch_in_use() {
  using job = typename jobs<Inputs, Accumulator, Out*>::template over<upsweep::columns>;
  constexpr index_t items = (64 << 20) / sizeof(In);
  for (const tuning& tuned :
       {tuning_for(14, 64 << 10, 1 << 20), tuning_for(132, 228 << 10, 60 << 20)}) {
    for (index_t width = 1; width <= items; width = width * 21 / 20 + 1) {
      const index_t height = divide_up(items, width);
      const auto plan = plan_of<job>(upsweep::columns{height, width}, tuned);
      ASSERT_LT(20 * plan.scratch.bytes(), height * width * std::max(sizeof(In), sizeof(Out)))
          << width << " for " << typeid(job).name();
    }
  }
}

TEST(ColumnScratch, IsUnderFivePercentOfTheLargerArray) {
  check_scratch_in_use<char, char, char>();
  check_scratch_in_use<char, int, int>();
  check_scratch_in_use<char, long, long>();
  check_scratch_in_use<short, double, double>();
  check_scratch_in_use<char, blob<16>, blob<16>>();
  check_scratch_in_use<char, affine_map<double>, double, by_one_factor<double, char>>();
  check_scratch_in_use<short, affine_map<float>, short, by_one_factor<float, short>>();
  check_scratch_in_use<float, affine_map<float>, float, inputs<float, float>>();
  check_scratch_in_use<blob<512>, blob<512>, blob<512>>();
}

TEST(ScratchBytes, IsUnderFivePercentOfLargeColumns) {
  for (index_t items = 32 << 20; items <= index_t{1} << 36; items *= 2) {
    for (index_t width = 1; width <= items; width = width * 5 / 4 + 1) {
      const upsweep::columns layout{items / width, width};
      EXPECT_LT(20 * upsweep::scratch_bytes<float>(layout), 4 * layout.height * width) << width;
      EXPECT_LT(20 * upsweep::scratch_bytes<double>(layout), 8 * layout.height * width) << width;
      EXPECT_LT(20 * upsweep::scratch_bytes<int>(layout), 2 * layout.height * width) << width;
      EXPECT_LT(20 * upsweep::scratch_bytes<long>(layout), 4 * layout.height * width) << width;
      EXPECT_LT(20 * upsweep::scratch_bytes<char>(layout), layout.height * width) << width;
    }
  }
}

TEST(ScratchBytes, IsUnderOnePercentOfLargeLinesAndTwoOfSegments) {
  for (index_t bytes = 16 << 20; bytes <= index_t{1} << 38; bytes *= 2) {
    EXPECT_LT(100 * upsweep::scratch_bytes<float>(bytes / 4), bytes);
    const int* const none = nullptr;
    EXPECT_LT(50 * upsweep::scratch_bytes<float>(upsweep::by_offsets(bytes / 4, none, bytes)),
              bytes);
    EXPECT_LT(50 * upsweep::scratch_bytes<float>(upsweep::by_keys(bytes / 4, none)), bytes);
    EXPECT_LT(100 * upsweep::scratch_bytes<double>(upsweep::rows{8, bytes / 64}), bytes);
  }
}

}  // namespace
