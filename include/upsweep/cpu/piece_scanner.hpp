// Scans the pieces of a chunk item by item, for any types and operator.
#pragma once

#include <vector>

#include <upsweep/cpu/cutter.hpp>

namespace upsweep::detail::host {

template <class Job>
class piece_scanner {
  using value = running_type<Job>;
  static constexpr index_t stride = Job::reverse ? -1 : 1;

 public:
  static constexpr bool takes_batches = false;

  explicit piece_scanner(Job& job) : job_(job) {}

  /// Writes the results of a piece that starts its line, and returns the last running value.
  value scan_from_head(const piece fresh) {
    box<value> running = host::start_line(job_, fresh.line, fresh.at);
    for (index_t i = 1; i < fresh.count; ++i) {
      running = host::advance(job_, *running, fresh.at.plus(stride * i));
    }
    return *running;
  }

  /// Keeps the running values of a piece whose carry is not yet known, and returns the last.
  value scan_open(const piece open) {
    if constexpr (Job::has_out) buffer_.resize(static_cast<std::size_t>(open.count));
    [[maybe_unused]] box<value>* const partial = buffer_.data();
    box<value> running = host::operand_at(job_, open.at.in);
    for (index_t i = 1; i < open.count; ++i) {
      if constexpr (Job::has_out) partial[i - 1] = running;
      running = combine(*running, host::operand_at(job_, open.at.in + stride * i));
    }
    if constexpr (Job::has_out) buffer_.back() = running;
    return *running;
  }

  void finish_open(const piece open, const value carry) {
    constexpr index_t lag = Job::exclusive ? 1 : 0;
    const box<value>* const partial = buffer_.data();
    if (lag > 0) host::write_running(job_, open.at, carry);
    for (index_t i = lag; i < open.count; ++i) {
      host::write_running(job_, open.at.plus(stride * i), combine(carry, *partial[i - lag]));
    }
  }

  /// Everything is written by now.
  void end_chunk() {}

 private:
  value combine(const value& earlier, const value& later) {
    return host::combine(job_.op, earlier, later);
  }

  Job& job_;
  std::vector<box<value>> buffer_;
};

}  // namespace upsweep::detail::host
