// One CPU case: random input, an exact check of any output, and the timings.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include <omp.h>

#include <upsweep/cpu.hpp>

#include "peers.hpp"

namespace bench {

using action = std::function<void()>;

/// In billions of items a second, or 0 where there is no such peer.
struct rates {
  double upsweep = 0;
  double copy = 0;
  double serial = 0;
  double parallel = 0;
};

/// The median rate of each. They take turns, so that a busy moment falls on all alike.
inline std::vector<double> median_rates(std::size_t items, const std::vector<action>& actions) {
  constexpr std::size_t rounds = 21;
  const std::size_t calls = (1 << 22) / items + 1;
  std::vector<std::vector<double>> samples(actions.size());
  for (std::size_t round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < actions.size(); ++i) {
      const auto start = std::chrono::steady_clock::now();
      for (std::size_t call = 0; call < calls; ++call) actions[i]();
      const std::chrono::duration<double, std::nano> taken =
          std::chrono::steady_clock::now() - start;
      samples[i].push_back(static_cast<double>(items * calls) / taken.count());
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& each : samples) {
    std::sort(each.begin(), each.end());
    medians.push_back(each[rounds / 2]);
  }
  return medians;
}

/// Reals are small whole numbers of either sign, so that every grouping gives the same sum.
template <class T>
class trial {
 public:
  /// `follows(i)` is the index of the item before `i` in its line, or negative at a head.
  trial(std::size_t items, std::function<std::int64_t(std::int64_t)> follows)
      : in_(items), out_(items), follows_(std::move(follows)) {
    std::mt19937_64 bits(1);
    for (T& item : in_) {
      item = std::is_integral_v<T> ? static_cast<T>(bits())
                                   : static_cast<T>(static_cast<int>(bits() % 15) - 7);
    }
  }

  /// `other_bytes` are those of flags, which the copy makes up for.
  template <class... Arguments>
  rates beside_copy(std::size_t other_bytes, Arguments... arguments) {
    const std::size_t bytes = in_.size() * sizeof(T);
    const std::vector<double> both =
        median_rates(in_.size(), {verified_scan(arguments...), copy()});
    return {both[0], both[1] * static_cast<double>(2 * bytes) /
                         static_cast<double>(2 * bytes + other_bytes)};
  }

  /// For one line. OpenMP's and oneTBB's idle threads spin, so oneTBB is timed on its own.
  rates beside_every_peer() {
    const action serial = [&] { serial_sums(in_.data(), out_.data(), in_.size()); };
    const action parallel = [&] { parallel_sums(in_.data(), out_.data(), in_.size()); };
    verify("std::inclusive_scan", serial);
    const std::vector<double> each =
        median_rates(in_.size(), {verified_scan(in_.size()), copy(), serial});
    if (!has_tbb()) return {each[0], each[1], each[2]};
    verify("oneTBB", parallel);
    return {each[0], each[1], each[2], median_rates(in_.size(), {parallel}).front()};
  }

  /// Under `sequential`, beside `loop(in, out)`.
  template <class Layout, class Loop>
  rates beside_loop(Layout layout, Loop loop) {
    const action serial = [&] { loop(in_.data(), out_.data()); };
    verify("the loop", serial);
    const std::vector<double> each =
        median_rates(in_.size(), {verified_scan(layout, upsweep::sequential), copy(), serial});
    return {each[0], each[1], each[2]};
  }

 private:
  template <class... Arguments>
  action verified_scan(Arguments... arguments) {
    const action scan = [this, arguments...] {
      upsweep::inclusive_scan(upsweep::cpu{}, in_.data(), out_.data(), arguments...);
    };
    verify("Upsweep", scan);
    return scan;
  }

  /// On as many threads as the scan has.
  action copy() {
    const int threads = upsweep::detail::host::useful_threads<T>(0, in_.size());
    return
        [this, threads] { copy_bytes(in_.data(), out_.data(), in_.size() * sizeof(T), threads); };
  }

  void verify(const std::string& who, const action& run) {
    std::fill(out_.begin(), out_.end(), T{99});
    run();
    for (std::size_t i = 0; i < in_.size(); ++i) {
      const std::int64_t before = follows_(static_cast<std::int64_t>(i));
      if (out_[i] != (before < 0 ? in_[i] : static_cast<T>(out_[before] + in_[i]))) {
        throw std::runtime_error(who + " is wrong at item " + std::to_string(i));
      }
    }
  }

  std::vector<T> in_;
  std::vector<T> out_;
  std::function<std::int64_t(std::int64_t)> follows_;
};

}  // namespace bench
