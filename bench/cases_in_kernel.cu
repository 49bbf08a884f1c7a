#include <random>

#include "in_kernel.cuh"
#include "trial.cuh"

namespace bench {
namespace {

template <int Threads>
struct block_user {
  using scratch = upsweep::block_scratch<int, Threads>;

  __device__ explicit block_user(scratch& shared) : block(shared) {}

  upsweep::block<int, Threads> block;
};

template <int Threads, bool Segmented, bool Exclusive>
struct member_scan : block_user<Threads> {
  using block_user<Threads>::block_user;
  using block_user<Threads>::block;

  template <int Count>
  __device__ void operator()(int (&items)[Count], [[maybe_unused]] unsigned heads) {
    if constexpr (Segmented) {
      block.inclusive_scan(items, upsweep::heads(heads));
    } else if constexpr (Exclusive) {
      block.exclusive_scan(items);
    } else {
      block.inclusive_scan(items);
    }
  }
};

template <int Threads>
struct range_scan : block_user<Threads> {
  using block_user<Threads>::block_user;

  __device__ void operator()(int* items, const std::uint8_t* flags, int n) {
    upsweep::inclusive_scan(this->block, items, items, upsweep::by_flags(n, flags));
  }
};

struct block_problem {
  int block_items;
  int repeats;
  bool segmented;
  bool exclusive;

  /// Whole waves, whether 1, 2, 3, 4, 6 or 8 blocks fit on a multiprocessor.
  static int blocks() {
    int multiprocessors = 0;
    check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    return 24 * multiprocessors;
  }

  /// Blocks take turns among a few sets of items, so that the host can solve them all.
  trial prepare(action (*ours)(block_load), peers (*rivals)(block_load)) const {
    constexpr int distinct_blocks = 12;
    std::mt19937 bits(1);
    std::vector<int> items(distinct_blocks * block_items);
    std::vector<std::uint8_t> flags(items.size());
    for (int& item : items) item = static_cast<int>(bits());
    for (std::uint8_t& flag : flags) flag = segmented && bits() % 32 == 0 ? 1 : 0;

    const auto in = upload(repeated(items));
    const auto heads = upload(repeated(flags));
    const std::vector<int> answer = repeated(solved(items, flags));
    const auto out = device_array<int>(answer.size());
    const block_load load{in.get(), heads.get(), out.get(), blocks(), repeats};
    trial prepared;
    prepared.run = [in, heads, run = ours(load)](upsweep::gpu& /*unused*/) { run(); };
    prepared.rivals = rivals(load);
    prepared.items_scanned = static_cast<double>(answer.size()) * repeats;
    prepared.verify = [=](const std::string& who, const action& run) {
      std::vector<int> found(answer.size());
      const std::size_t bytes = found.size() * sizeof(int);
      check(cudaMemsetAsync(out.get(), 0xa5, bytes, stream()));
      run();
      check(cudaMemcpyAsync(found.data(), out.get(), bytes, cudaMemcpyDefault, stream()));
      check(cudaStreamSynchronize(stream()));
      if (found != answer) throw std::runtime_error(who + ": wrong");
    };
    return prepared;
  }

  template <class T>
  std::vector<T> repeated(const std::vector<T>& few) const {
    std::vector<T> all(std::size_t{1} * blocks() * block_items);
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = few[i % few.size()];
    return all;
  }

  std::vector<int> solved(std::vector<int> items, const std::vector<std::uint8_t>& flags) const {
    for (int repeat = 0; repeat < repeats; ++repeat) {
      unsigned sum = 0;
      for (std::size_t i = 0; i < items.size(); ++i) {
        const unsigned before = i % block_items == 0 || flags[i] != 0 ? 0 : sum;
        sum = before + static_cast<unsigned>(items[i]);
        items[i] = static_cast<int>(exclusive ? before : sum);
      }
    }
    return items;
  }
};

void add_case(std::vector<benchmark_case>& cases, int threads, const std::string& name,
              std::function<trial()> prepare) {
  cases.push_back({threads != 0 ? "in kernel" : "any block", name, false, std::move(prepare)});
}

template <int Threads, int Count, bool Segmented, bool Exclusive = false>
void add_member_case(std::vector<benchmark_case>& cases) {
  const std::string kind = Segmented ? "segmented" : Exclusive ? "exclusive" : "inclusive";
  add_case(cases, Threads, kind + " x " + std::to_string(Count), [] {
    // Each exclusive scan zeroes one more item, so there are fewer than a block has items.
    return block_problem{block_threads * Count, Exclusive ? 200 : 1000, Segmented, Exclusive}
        .prepare(in_registers<member_scan<Threads, Segmented, Exclusive>, Count>,
                 cub_block_scans<Count, Segmented, Exclusive>);
  });
}

template <int Threads>
void add_cases(std::vector<benchmark_case>& cases) {
  add_member_case<Threads, 1, false>(cases);
  add_member_case<Threads, 8, false>(cases);
  add_member_case<Threads, 1, false, true>(cases);
  add_member_case<Threads, 8, false, true>(cases);
  add_member_case<Threads, 1, true>(cases);
  add_member_case<Threads, 8, true>(cases);
  add_case(cases, Threads, "range by flags", [] {
    return block_problem{range_items, 200, true, false}.prepare(
        in_shared_memory<range_scan<Threads>>, cub_block_scan_loops);
  });
}

}  // namespace

void add_in_kernel_cases(std::vector<benchmark_case>& cases) {
  add_cases<block_threads>(cases);
  add_cases<0>(cases);
}

}  // namespace bench
