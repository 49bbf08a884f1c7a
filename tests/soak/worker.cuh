// What one host thread does: rounds of scans, in every way that a gpu can hold scratch.
#pragma once

#include <atomic>
#include <cstdio>

#include "kinds.cuh"

namespace soak {

/// Summed over every thread of every process.
struct counts {
  using count = std::atomic<std::int64_t>;

  std::int64_t scans() const {
    return kept + callers_scratch + temporary + shared + passing + replayed;
  }

  count kept{0};
  count callers_scratch{0};
  count temporary{0};
  count shared{0};
  count passing{0};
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

struct shared_gpu {
  test::stream queue;
  upsweep::gpu gpu{queue.get()};
};

/// Captures are in the global mode, which forbids some calls on every other thread. The soak's own
/// calls are excused with `simt::outside_capture`, and the library's are not.
class worker {
 public:
  static constexpr int scans_a_round = 1024;

  /// `large` is the kind that it also runs at a large size, if any.
  worker(int seed, kind large, const shared_gpu& common, counts& done)
      : bits_(seed), common_(common), done_(done) {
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
      const auto way = is_sweep ? 0 : bits_() % 64;
      if (way < 28) {
        chosen.scan_and_check(owner_, queue_.get());
        ++done_.kept;
      } else if (way < 48) {
        chosen.scan_and_check(borrower, queue_.get());
        ++done_.callers_scratch;
      } else if (way < 56) {
        chosen.scan_and_check(upsweep::gpu{queue_.get()}, queue_.get());
        ++done_.temporary;
      } else if (way < 63) {
        scan_on_a_detour(chosen, common_.gpu, common_.queue);
        ++done_.shared;
      } else {
        const test::stream passing;
        scan_on_a_detour(chosen, upsweep::gpu{passing.get()}, passing);
        ++done_.passing;
      }
    }
    capture_and_replay(number % 2 == 0 ? owner_ : borrower, number % 4 >= 2);
    simt::synchronize(rival_queue_.get());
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
    simt::launch(&compete<word>, blocks, rival_threads, 0, rival_queue_.get(),
                 as<volatile word>(rival_words_), 200);
    ++done_.rivals;
  }

  /// On another stream, in order with this thread's.
  void scan_on_a_detour(const problem& chosen, const upsweep::gpu& gpu, const test::stream& other) {
    const auto order = [&](const test::stream& earlier, const test::stream& later) {
      if (!point_.try_record(earlier.get())) throw std::runtime_error("cannot record an event");
      point_.precede(later.get());
    };
    order(queue_, other);
    chosen.scan_and_check(gpu, other.get());
    order(other, queue_);
  }

  void capture_and_replay(const upsweep::gpu& gpu, bool replays_a_clone) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    test::check_cuda(cudaStreamBeginCapture(queue_.get(), cudaStreamCaptureModeGlobal));
    for (int scan = 0; scan < scans_a_graph; ++scan)
      any_problem().scan_and_check(gpu, queue_.get());
    test::check_cuda(cudaStreamEndCapture(queue_.get(), &graph));

    const simt::outside_capture excused;
    if (replays_a_clone) {
      cudaGraph_t original = graph;
      test::check_cuda(cudaGraphClone(&graph, original));
      test::check_cuda(cudaGraphDestroy(original));
    }
    test::check_cuda(cudaGraphInstantiate(&runnable, graph));
    test::check_cuda(cudaGraphDestroy(graph));
    for (int replay = 0; replay < replays; ++replay) {
      if (replay % 16 == 0) start_rival();
      test::check_cuda(cudaGraphLaunch(runnable, queue_.get()));
    }
    // With its launches still in flight, so that its scratch must not go to another yet.
    test::check_cuda(cudaGraphExecDestroy(runnable));
    gpu.synchronize();
    done_.replayed += scans_a_graph * replays;
    ++done_.graphs;
  }

  random_bits bits_;
  const shared_gpu& common_;
  counts& done_;
  simt::event point_;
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
