// What one host thread does: rounds of scans, in every way that a gpu can hold scratch.
#pragma once

#include <atomic>
#include <cstdio>

#include "kinds.cuh"

namespace soak {

/// Summed over every thread of every process.
struct counts {
  using count = std::atomic<std::int64_t>;

  std::int64_t scans() const { return own_scratch + callers_scratch + temporary + replayed; }

  count own_scratch{0};
  count callers_scratch{0};
  count temporary{0};
  count replayed{0};
  count graphs{0};
  count rivals{0};
  count checked{0};
  count wrong_words{0};
};

inline constexpr int rival_threads = 1024;
inline constexpr int most_rival_blocks = 256;

/// Takes up multiprocessors and memory for a while, so that a scan's blocks start late and apart.
template <class T>
UPSWEEP_KERNEL(rival_threads, 1)
void compete(volatile T* words, int passes) {
  const unsigned i = simt::block_index() * rival_threads + simt::thread_index();
  for (int pass = 0; pass < passes; ++pass) words[i] = 3 * words[i] + 1;
}

class worker {
 public:
  static constexpr int scans_a_round = 1024;

  /// `large` is the kind that it also runs at a large size, if any.
  worker(int seed, kind large, counts& done) : bits_(seed), done_(done) {
    for (const kind each : kinds) {
      for (const std::int64_t n : {100, 5000, 40000, 300000}) {
        problems_.push_back(each(n + static_cast<std::int64_t>(bits_() % (n / 2)), bits_));
      }
    }
    usual_problems_ = problems_.size();
    if (large != nullptr) problems_.push_back(large(9000001, bits_));
    for (const problem& each : problems_) bytes_ = std::max(bytes_, each.scratch_bytes());
    buffer_ = on_device(std::vector<unsigned char>(bytes_, 0xff));
  }

  /// Ends with its streams idle.
  void run_round(int number) {
    upsweep::gpu borrower{queue_.get(), upsweep::scratch{buffer_.get(), bytes_}};
    constexpr int direct_scans = scans_a_round - scans_a_graph * replays;
    for (int scan = 0; scan < direct_scans; ++scan) {
      if (scan % 128 == 0) start_rival();
      // Each round starts with every problem, so that the first gives the scratch its full size.
      const bool is_sweep = scan < static_cast<int>(problems_.size());
      const problem& chosen = is_sweep ? problems_[scan] : any_problem();
      const auto way = is_sweep ? 0 : bits_() % 8;
      if (way < 4) {
        chosen.scan_and_check(owner_, queue_.get());
        ++done_.own_scratch;
      } else if (way < 7) {
        chosen.scan_and_check(borrower, queue_.get());
        ++done_.callers_scratch;
      } else {
        upsweep::gpu temporary{queue_.get()};
        chosen.scan_and_check(temporary, queue_.get());
        ++done_.temporary;
      }
    }
    capture_and_replay(number % 2 == 0 ? owner_ : borrower);
    test::check_cuda(cudaStreamSynchronize(rival_queue_.get()));
  }

  void add_findings() const {
    for (const problem& each : problems_) {
      const tally found = each.found();
      done_.checked += found.checks;
      done_.wrong_words += found.wrong_words;
      if (found.wrong_words == 0) continue;
      std::fprintf(stderr, "%s: %u wrong words\n", each.name().c_str(), found.wrong_words);
    }
  }

 private:
  static constexpr int scans_a_graph = 8;
  static constexpr int replays = 32;

  const problem& any_problem() { return problems_[bits_() % usual_problems_]; }

  void start_rival() {
    const auto blocks = static_cast<unsigned>(1 + bits_() % most_rival_blocks);
    simt::launch(&compete<word>, blocks, rival_threads, 0, rival_queue_.get(), false,
                 as<volatile word>(rival_words_), 200);
    ++done_.rivals;
  }

  /// In the global mode, a capture would forbid the other threads' calls.
  void capture_and_replay(upsweep::gpu& gpu) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    test::check_cuda(cudaStreamBeginCapture(queue_.get(), cudaStreamCaptureModeThreadLocal));
    for (int scan = 0; scan < scans_a_graph; ++scan)
      any_problem().scan_and_check(gpu, queue_.get());
    test::check_cuda(cudaStreamEndCapture(queue_.get(), &graph));
    test::check_cuda(cudaGraphInstantiate(&runnable, graph));
    for (int replay = 0; replay < replays; ++replay) {
      if (replay % 16 == 0) start_rival();
      test::check_cuda(cudaGraphLaunch(runnable, queue_.get()));
    }
    gpu.synchronize();
    test::check_cuda(cudaGraphExecDestroy(runnable));
    test::check_cuda(cudaGraphDestroy(graph));
    done_.replayed += scans_a_graph * replays;
    ++done_.graphs;
  }

  random_bits bits_;
  counts& done_;
  test::stream queue_;
  test::stream rival_queue_;
  device_memory rival_words_ = on_device(std::vector<word>(most_rival_blocks * rival_threads));
  std::vector<problem> problems_;
  std::size_t usual_problems_ = 0;
  std::size_t bytes_ = 0;
  device_memory buffer_;
  upsweep::gpu owner_{queue_.get()};
};

}  // namespace soak
