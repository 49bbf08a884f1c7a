// The host scan: one pass over memory, in chunks whose bounds depend on the layout alone.
//
// A chunk that opens in the middle of a line scans that piece into a buffer, scans the lines that
// start inside it straight to the output, and only then waits for the chunk before it. Each
// buffered value is combined with that carry last, so the grouping is the same for any number of
// threads, and a float sum continues from exactly the previous output.
#pragma once

#include <vector>

#include <upsweep/cpu/cutters.hpp>
#include <upsweep/cpu/team.hpp>

namespace upsweep::detail::host {

/// Small enough that a chunk's buffer stays in the second-level cache.
template <class Accumulator>
inline constexpr index_t chunk_items = (index_t{64} << 10) / sizeof(Accumulator);

template <class Job>
class chunked_scan {
 public:
  explicit chunked_scan(Job& job) : job_(job), lines_(host::resolve_lines(job.lines), chunk_size) {}

  void run(index_t threads) {
    if constexpr (Job::totals_empty_lines) {
      lines_.for_each_empty_line([&](index_t line) { host::total_empty_line(job_, line); });
    }
    if (lines_.items() == 0) return;
    const index_t chunks = divide_up(lines_.items(), chunk_size);
    std::vector<handover<accumulator>> handovers(static_cast<std::size_t>(chunks - 1));
    team workers(chunks);
    workers.run(needs_one_thread<Job> ? 1 : threads, [&] {
      std::vector<box<accumulator>> buffer;
      for (index_t chunk = 0; workers.take(chunk);) {
        scan_chunk(chunk, buffer, handovers.data(), workers);
      }
    });
  }

 private:
  using accumulator = typename Job::accumulator;
  static constexpr index_t chunk_size = chunk_items<accumulator>;
  static constexpr index_t stride = Job::reverse ? -1 : 1;

  void scan_chunk(index_t chunk, std::vector<box<accumulator>>& buffer,
                  handover<accumulator>* handovers, const team& workers) {
    const index_t begin = chunk * chunk_size;
    const index_t end = lesser(begin + chunk_size, lines_.items());
    const auto hand_over = [&](const accumulator& running) {
      if (end < lines_.items()) handovers[chunk].pass(running);
    };

    piece open{};
    piece current = lines_.first_piece(begin, end);
    for (index_t position = begin;; current = lines_.next_piece(current, position, end)) {
      if (!current.starts_line) {
        open = current;
        scan_into(buffer, open);
      } else if (const accumulator running = scan_from_line_start(current); !current.ends_line) {
        hand_over(running);
      }
      position += current.count;
      if (position == end) break;
    }
    if (open.count == 0 || !workers.await(handovers[chunk - 1].ready)) return;

    const accumulator carry = *handovers[chunk - 1].value;
    const accumulator running = combine(carry, *buffer.back());
    open.ends_line ? host::write_total(job_, open.line, running) : hand_over(running);
    write_open_piece(open, carry, buffer.data());
  }

  accumulator scan_from_line_start(const piece& fresh) {
    box<accumulator> running =
        host::start_line(job_, fresh.line, fresh.in_offset, fresh.out_offset);
    for (index_t i = 1; i < fresh.count; ++i) {
      const accumulator before = *running;
      running = combine(before, host::input_at(job_, fresh.in_offset + stride * i));
      host::write_result(job_, fresh.out_offset + stride * i, before, *running);
    }
    if (fresh.ends_line) host::write_total(job_, fresh.line, *running);
    return *running;
  }

  /// Leaves the piece's own running values in the buffer, or for a reduce just the last.
  void scan_into(std::vector<box<accumulator>>& buffer, const piece& open) {
    buffer.resize(Job::has_out ? static_cast<std::size_t>(open.count) : 1);
    box<accumulator>* const partial = buffer.data();
    box<accumulator> running = host::input_at(job_, open.in_offset);
    for (index_t i = 1; i < open.count; ++i) {
      if constexpr (Job::has_out) partial[i - 1] = running;
      running = combine(*running, host::input_at(job_, open.in_offset + stride * i));
    }
    buffer.back() = running;
  }

  void write_open_piece([[maybe_unused]] const piece open, [[maybe_unused]] const accumulator carry,
                        [[maybe_unused]] const box<accumulator>* partial) {
    if constexpr (Job::has_out) {
      constexpr index_t lag = Job::exclusive ? 1 : 0;
      if constexpr (Job::exclusive) host::write(job_.out, open.out_offset, carry);
      for (index_t i = lag; i < open.count; ++i) {
        host::write(job_.out, open.out_offset + stride * i, combine(carry, *partial[i - lag]));
      }
    }
  }

  accumulator combine(const accumulator& earlier, const accumulator& later) {
    return host::combine(job_.op, earlier, later);
  }

  Job& job_;
  cutter<Job::reverse, decltype(host::resolve_lines(std::declval<typename Job::lines_type&>()))>
      lines_;
};

}  // namespace upsweep::detail::host
