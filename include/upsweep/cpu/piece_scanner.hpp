// Scans the pieces of a chunk item by item, for any types and operator.
#pragma once

#include <vector>

#include <upsweep/cpu/cutter.hpp>

namespace upsweep::detail::host {

template <class Job>
class piece_scanner {
  using accumulator = typename Job::accumulator;
  static constexpr index_t stride = Job::reverse ? -1 : 1;

 public:
  explicit piece_scanner(Job& job) : job_(job) {}

  /// Writes the results of a piece that starts its line, and returns the last running value.
  accumulator scan_from_head(const piece fresh) {
    box<accumulator> running = host::start_line(job_, fresh.line, fresh.at);
    for (index_t i = 1; i < fresh.count; ++i) {
      running = host::advance(job_, *running, fresh.at.plus(stride * i));
    }
    return *running;
  }

  /// Keeps the running values of a piece whose carry is not yet known, and returns the last.
  accumulator scan_open(const piece open) {
    if constexpr (Job::has_out) buffer_.resize(static_cast<std::size_t>(open.count));
    [[maybe_unused]] box<accumulator>* const partial = buffer_.data();
    box<accumulator> running = host::input_at(job_, open.at.in);
    for (index_t i = 1; i < open.count; ++i) {
      if constexpr (Job::has_out) partial[i - 1] = running;
      running = combine(*running, host::input_at(job_, open.at.in + stride * i));
    }
    if constexpr (Job::has_out) buffer_.back() = running;
    return *running;
  }

  void finish_open(const piece open, const accumulator carry) {
    const index_t lag = job_.writes_exclusive() ? 1 : 0;
    const box<accumulator>* const partial = buffer_.data();
    if (lag > 0) host::write_result(job_, open.at.in, open.at.out, carry);
    for (index_t i = lag; i < open.count; ++i) {
      const item_offsets at = open.at.plus(stride * i);
      host::write_result(job_, at.in, at.out, combine(carry, *partial[i - lag]));
    }
  }

  /// Everything is written by now.
  void end_chunk() {}

 private:
  accumulator combine(const accumulator& earlier, const accumulator& later) {
    return host::combine(job_.op, earlier, later);
  }

  Job& job_;
  std::vector<box<accumulator>> buffer_;
};

}  // namespace upsweep::detail::host
