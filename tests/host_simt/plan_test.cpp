// `scratch_bytes` against the plans of every kind of GPU.

#include <functional>
#include <random>

#include <gtest/gtest.h>

#include <upsweep/gpu.cuh>

namespace {

using namespace upsweep::detail;

template <int Bytes>
struct blob {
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
budget budget_of(Layout layout, const tuning& tuned) {
  const auto plan = worker_for<Job>::plan(checked_lines(layout), tuned);
  return {upsweep::scratch_bytes<typename Job::state>(layout),
          plan.independent ? 0 : with_room_to_align(plan.scratch.bytes()),
          static_cast<std::size_t>(shared_bytes<Job>(plan))};
}

template <class Job, class LayoutOf>
void check_sizes(LayoutOf layout_of) {
  const auto plan = [&](index_t n, const tuning& tuned) {
    return budget_of<Job>(layout_of(n), tuned);
  };
  check_budgets(typeid(Job).name(), plan);
}

template <class In, class Accumulator, class Out, class Factors,
          class Op = std::conditional_t<is_present<Factors>, compose_steps, upsweep::plus>>
struct jobs {
  template <class Lines>
  using over = scan_job<verb::inclusive_scan, false, Accumulator, const In*, Out*, Lines, Op,
                        absent, absent, absent, Factors>;

  static void check() {
    const char* const keys = nullptr;
    check_sizes<over<one_line>>([](index_t n) { return n; });
    check_sizes<over<keyed_segments<const char*, equal_keys>>>(
        [&](index_t n) { return upsweep::by_keys(n, keys); });
    check_sizes<over<offset_segments<const char*>>>(
        [&](index_t n) { return upsweep::by_offsets(n, keys, n / 3); });
    for (const index_t other : {1, 3, 40, 65, 200, 5000}) {
      check_sizes<over<column_lines>>([&](index_t n) { return upsweep::columns{n, other}; });
      check_sizes<over<column_lines>>([&](index_t n) { return upsweep::columns{other, n}; });
      check_sizes<over<column_lines>>([&](index_t n) { return upsweep::axis{n, other, 3}; });
    }
  }
};

template <class In, class State, class Out>
void check_budget() {
  jobs<In, State, Out, absent>::check();
  if constexpr (sizeof(step<State>) <= largest_item_bytes) {
    jobs<In, step<State>, Out, const blob<greater<int>(16, sizeof(State))>*>::check();
  }
  check_sizes<compact_job<State, const State*, State*, one_line, const bool*, int*>>(
      [](index_t n) { return n; });
}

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
  check_budget<blob<16>, blob<128>, blob<128>>();
  check_budget<blob<16>, blob<200>, blob<200>>();
  check_budget<blob<16>, blob<512>, blob<512>>();
  check_budget<blob<16>, blob<1024>, blob<1024>>();
  check_budget<blob<1000>, blob<1024>, blob<900>>();
  jobs<char, float, char, absent, upsweep::multiplies>::check();
  jobs<double, double, double, absent, upsweep::multiplies>::check();
  jobs<char, step<float>, char, constant_factor<float>>::check();
  jobs<float, step<float>, float, const float*>::check();
}

template <class In, class Accumulator, class Out, class Factors = absent>
void check_scratch_in_use() {
  using job = typename jobs<In, Accumulator, Out, Factors>::template over<column_lines>;
  constexpr index_t items = (64 << 20) / sizeof(In);
  for (const tuning& tuned :
       {tuning_for(14, 64 << 10, 1 << 20), tuning_for(132, 228 << 10, 60 << 20)}) {
    for (index_t width = 1; width <= items; width = width * 21 / 20 + 1) {
      const index_t height = divide_up(items, width);
      const auto plan =
          worker_for<job>::plan(checked_lines(upsweep::columns{height, width}), tuned);
      ASSERT_LT(20 * plan.scratch.bytes(), height * width * sizeof(In))
          << width << " for " << typeid(job).name();
    }
  }
}

TEST(ColumnScratch, IsUnderFivePercentOfNarrowInputsToo) {
  check_scratch_in_use<char, char, char>();
  check_scratch_in_use<char, int, int>();
  check_scratch_in_use<char, long, long>();
  check_scratch_in_use<short, double, double>();
  check_scratch_in_use<char, blob<16>, blob<16>>();
  check_scratch_in_use<char, step<double>, double, constant_factor<double>>();
  check_scratch_in_use<short, step<float>, short, constant_factor<float>>();
  check_scratch_in_use<float, step<float>, float, const float*>();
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
