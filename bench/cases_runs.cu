// Reduce by key, run-length coding, partition, and a search through text. Each is held to CUB.

#include "runs.cuh"
#include "trial.cuh"

namespace bench {
namespace {

constexpr int run_items = 1 << 26;

struct own_index {
  __device__ std::int64_t operator()(std::int64_t i) const { return i; }
};

struct just_one {
  __device__ int operator()(std::int64_t /*i*/) const { return 1; }
};

/// Keeps a trial's arrays alive.
class array_store {
 public:
  int* keep(const std::shared_ptr<int>& array) { return arrays_.emplace_back(array).get(); }
  int* make(std::int64_t count) { return keep(device_array<int>(count)); }

 private:
  std::vector<std::shared_ptr<int>> arrays_;
};

void poison(int* array, std::int64_t count) {
  check(cudaMemsetAsync(array, 0xa5, count * sizeof(int), stream()));
}

/// For each index up to `n`, the sum of `amount` below it, proved item by item.
template <class Amount>
const int* sums_below(array_store& store, int n, Amount amount) {
  int* const sums = store.make(n + 1);
  upsweep::exclusive_scan(upsweep::gpu{stream()}, upsweep::from_index(amount), sums, n,
                          upsweep::totals(sums + n));
  require_for_all(n, "the answer", [=] __device__(std::int64_t i) {
    return sums[0] == 0 && sums[i + 1] == upsweep::plus{}(sums[i], static_cast<int>(amount(i)));
  });
  return sums;
}

int fetch(const int* number) {
  int value = 0;
  check(cudaMemcpy(&value, number, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

struct starts_run {
  __device__ bool operator()(std::int64_t i) const {
    return i == 0 || random_fraction(i) * mean < 1;
  }

  int mean;
};

__device__ int symbol_of(std::int64_t run) { return static_cast<int>(run * 13 % 1000003); }

/// Random runs, as items and as their code, and room for a call to write either.
struct runs_problem {
  array_store store;
  coded_items right;
  coded_items written;
};

runs_problem draw_runs(int mean) {
  constexpr int n = run_items;
  array_store store;
  const starts_run is_head{mean};
  const int* const heads_below = sums_below(store, n, is_head);
  const int runs = fetch(heads_below + n);
  const auto room = [&] {
    return coded_items{n,
                       runs,
                       store.make(n),
                       store.make(runs),
                       store.make(runs),
                       store.make(runs + 1),
                       store.make(1)};
  };
  const coded_items right = room();
  const coded_items written = room();
  require_for_all(n, "the items", [=] __device__(std::int64_t i) {
    right.items[i] = symbol_of(heads_below[i + 1] - 1);
    if (is_head(i)) right.starts[heads_below[i]] = static_cast<int>(i);
    if (i == 0) right.starts[runs] = n;
    return true;
  });
  require_for_all(runs, "the code", [=] __device__(std::int64_t run) {
    right.symbols[run] = symbol_of(run);
    right.amounts[run] = right.starts[run + 1] - right.starts[run];
    return true;
  });
  return {store, right, written};
}

/// `sums` has the sum of the values below each index, or is null for lengths.
std::function<void(const std::string&, const action&)> code_verifier(const runs_problem& problem,
                                                                     const int* sums) {
  const coded_items right = problem.right;
  const coded_items written = problem.written;
  const auto is_right = [=] __device__(std::int64_t run) {
    const int begin = right.starts[run];
    const int end = right.starts[run + 1];
    return *written.count == right.runs && written.symbols[run] == right.symbols[run] &&
           (sums == nullptr ? begin + written.amounts[run] == end
                            : upsweep::plus{}(sums[begin], written.amounts[run]) == sums[end]);
  };
  return [=, owned = problem.store](const std::string& who, const action& run) {
    for (int* const array : {written.symbols, written.amounts}) poison(array, right.runs);
    poison(written.count, 1);
    run();
    require_for_all(right.runs, who, is_right);
  };
}

trial reduce_by_key(int mean) {
  runs_problem problem = draw_runs(mean);
  const int* const values = problem.store.keep(random_array<int>(run_items));
  const int* const sums =
      sums_below(problem.store, run_items, [=] __device__(std::int64_t i) { return values[i]; });
  coded_items code = problem.written;
  code.items = problem.right.items;
  return {[=](upsweep::gpu& gpu) {
            upsweep::reduce(gpu, values, code.amounts, upsweep::by_keys(code.n, code.items),
                            upsweep::keys_to(code.symbols), upsweep::count_to(code.count));
          },
          cub_reduce_by_key(values, code), copy_moving(2 * sizeof(int) * (code.n + code.runs)),
          code_verifier(problem, sums), run_items};
}

trial encode(int mean) {
  const runs_problem problem = draw_runs(mean);
  coded_items code = problem.written;
  code.items = problem.right.items;
  return {[=](upsweep::gpu& gpu) {
            upsweep::reduce(gpu, upsweep::from_index(just_one{}), code.amounts,
                            upsweep::by_keys(code.n, code.items), upsweep::keys_to(code.symbols),
                            upsweep::count_to(code.count));
          },
          cub_encode(code), copy_moving(sizeof(int) * (code.n + 2 * code.runs)),
          code_verifier(problem, nullptr), run_items};
}

trial decode(int mean) {
  const runs_problem problem = draw_runs(mean);
  coded_items code = problem.right;
  code.items = problem.written.items;
  code.starts = problem.written.starts;
  const int* const right = problem.right.items;
  const auto is_right = [=] __device__(std::int64_t i) { return code.items[i] == right[i]; };
  return {[=](upsweep::gpu& gpu) {
            upsweep::exclusive_scan(gpu, code.amounts, code.starts, code.runs,
                                    upsweep::totals(code.starts + code.runs));
            upsweep::expand(gpu, code.symbols, code.items,
                            upsweep::by_offsets(code.n, code.starts, code.runs));
          },
          cub_decode(code), copy_moving(sizeof(int) * (code.n + 2 * code.runs)),
          [=, owned = problem.store](const std::string& who, const action& run) {
            poison(code.starts, code.runs + 1);
            poison(code.items, code.n);
            run();
            require_for_all(code.n, who, is_right);
          },
          run_items};
}

trial partition_in_half() {
  constexpr int n = run_items;
  array_store store;
  const int* const in = store.keep(random_array<int>(n));
  const low_byte_under keep{128};
  const int* const places =
      sums_below(store, n, [=] __device__(std::int64_t i) { return keep(in[i]); });
  const int kept = fetch(places + n);
  const auto output = device_array<int>(n);
  int* const out = output.get();
  int* const count = store.make(1);
  const auto ours = verifier(output, n, [=] __device__(std::int64_t i) {
    return *count == kept && in[i] == out[keep(in[i]) ? places[i] : kept + i - places[i]];
  });
  const auto cubs = verifier(output, n, [=] __device__(std::int64_t i) {
    return *count == kept && in[i] == out[keep(in[i]) ? places[i] : n - 1 - i + places[i]];
  });
  return {[=, owned = store](upsweep::gpu& gpu) {
            upsweep::partition(gpu, in, out, out + kept, n, keep, count);
          },
          cub_partition(in, out, n, keep, count), copy_moving(2 * sizeof(int) * n),
          [=](const std::string& who, const action& run) {
            poison(count, 1);
            who == "CUB" ? cubs(who, run) : ours(who, run);
          },
          n};
}

/// Lists where the separators are, which are about one byte in twenty.
template <bool AsFlags>
trial find_separators() {
  constexpr int n = 1 << 28;
  array_store store;
  const auto text = random_array<std::uint8_t>(n);
  const is_separator test{text.get()};
  const int* const places = sums_below(store, n, test);
  const int found = fetch(places + n);
  const auto output = device_array<int>(found);
  int* const out = output.get();
  int* const count = store.make(1);
  const auto verify = verifier(output, found, [=] __device__(std::int64_t k) {
    return *count == found && out[k] >= 0 && out[k] < n && test(out[k]) && places[out[k]] == k;
  });
  const auto keep = std::get<AsFlags ? 1 : 0>(std::pair(test, upsweep::from_index(test)));
  return {[=, owned = std::pair(store, text)](upsweep::gpu& gpu) {
            upsweep::compact(gpu, upsweep::from_index(own_index{}), out, n, keep, count);
          },
          cub_find(out, n, test, count), copy_moving(n + sizeof(int) * found),
          [=](const std::string& who, const action& run) {
            poison(count, 1);
            verify(who, run);
          },
          n};
}

}  // namespace

void add_runs_cases(std::vector<benchmark_case>& cases) {
  const auto add = [&](const std::string& name, trial (*prepare)(int)) {
    for (const int mean : {4, 32, 1000}) {
      cases.push_back(
          {"runs", name + ", mean " + std::to_string(mean), false, [=] { return prepare(mean); }});
    }
  };
  add("reduce by key", reduce_by_key);
  add("encode", encode);
  add("decode", decode);
  cases.push_back({"runs", "partition in half", false, partition_in_half});
  cases.push_back({"runs", "find by predicate", false, find_separators<false>});
  cases.push_back({"runs", "find by computed flags", false, find_separators<true>});
}

}  // namespace bench
