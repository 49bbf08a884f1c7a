// The host scan: one pass over memory, in chunks whose bounds depend on the layout alone.
//
// A chunk that opens in the middle of a line scans that piece into a buffer, scans the lines that
// start inside it straight to the output, and only then waits for the chunk before it. Each
// buffered value is combined with that carry last, so the grouping is the same for any number of
// threads, and a float sum continues from exactly the previous output.
#pragma once

#include <vector>

#include <upsweep/cpu/access.hpp>
#include <upsweep/cpu/team.hpp>

namespace upsweep::detail::host {

/// Small enough that a chunk's buffer stays in the second-level cache.
template <class Accumulator>
inline constexpr index_t chunk_items = (index_t{64} << 10) / sizeof(Accumulator);

template <class Job>
class chunked_scan {
 public:
  explicit chunked_scan(Job& job) : job_(job), lines_(host::resolve_lines(job)) {}

  void run(index_t threads) {
    if (lines_.items() == 0) return total_empty_lines();
    const index_t chunks = divide_up(lines_.items(), chunk_size);
    std::vector<handover> handovers(static_cast<std::size_t>(chunks - 1));
    team workers(chunks);
    constexpr bool shares_words =
        may_pack_bits<typename Job::out_type> || may_pack_bits<typename Job::totals_type>;
    workers.run(shares_words ? 1 : threads, [&] {
      std::vector<box<accumulator>> buffer;
      for (index_t chunk = 0; workers.take(chunk);) {
        scan_chunk(chunk, buffer, handovers.data(), workers);
      }
    });
  }

 private:
  using accumulator = typename Job::accumulator;
  static constexpr index_t chunk_size = chunk_items<accumulator>;
  static constexpr index_t step = Job::reverse ? -1 : 1;

  /// The running value at the end of a chunk.
  struct handover {
    std::atomic<bool> ready{false};
    box<accumulator> value;
  };

  /// The part of one line that lies in one chunk.
  struct piece {
    index_t line;
    index_t in_offset;
    index_t out_offset;
    index_t count;
    bool ends_line;
  };

  piece piece_at(index_t rank, index_t items_before, index_t most) const {
    const index_t line = lines_.template number<Job::reverse>(rank);
    const index_t column = Job::reverse ? lines_.width - 1 - items_before : items_before;
    const index_t rest = lines_.width - items_before;
    return {line, line * lines_.pitch + column, line * lines_.out_pitch + column,
            lesser(rest, most), rest <= most};
  }

  void scan_chunk(index_t chunk, std::vector<box<accumulator>>& buffer, handover* handovers,
                  const team& workers) {
    const index_t begin = chunk * chunk_size;
    const index_t end = lesser(begin + chunk_size, lines_.items());
    const auto hand_over = [&](const accumulator& running) {
      if (end == lines_.items()) return;
      handovers[chunk].value = running;
      handovers[chunk].ready.store(true, std::memory_order_release);
    };

    index_t rank = lines_.lines_before(begin);
    const index_t items_before = begin - rank * lines_.width;
    piece open{};
    if (items_before > 0) {
      open = piece_at(rank++, items_before, end - begin);
      scan_into(buffer, open);
    }
    for (index_t position = begin + open.count; position < end; position += lines_.width) {
      const piece fresh = piece_at(rank++, 0, end - position);
      const accumulator running = scan_from_line_start(fresh);
      if (!fresh.ends_line) hand_over(running);
    }
    if (open.count == 0 || !workers.await(handovers[chunk - 1].ready)) return;

    const accumulator carry = *handovers[chunk - 1].value;
    const accumulator running = combine(carry, *buffer.back());
    open.ends_line ? write_total(open.line, running) : hand_over(running);
    write_open_piece(open, carry, buffer.data());
  }

  accumulator scan_from_line_start(const piece& fresh) {
    box<accumulator> running = host::input_at(job_, fresh.in_offset);
    if constexpr (Job::has_init) {
      const accumulator init = host::init_of(job_, fresh.line);
      running = combine(init, *running);
      write_result(fresh.out_offset, init, *running);
    } else if constexpr (Job::exclusive) {
      host::write_identity<Job>(job_.out, fresh.out_offset);
    } else {
      write_result(fresh.out_offset, *running, *running);
    }
    for (index_t i = 1; i < fresh.count; ++i) {
      const accumulator before = *running;
      running = combine(before, host::input_at(job_, fresh.in_offset + step * i));
      write_result(fresh.out_offset + step * i, before, *running);
    }
    if (fresh.ends_line) write_total(fresh.line, *running);
    return *running;
  }

  /// Leaves the piece's own running values in the buffer, or for a reduce just the last.
  void scan_into(std::vector<box<accumulator>>& buffer, const piece& open) {
    buffer.resize(Job::has_out ? static_cast<std::size_t>(open.count) : 1);
    box<accumulator>* const partial = buffer.data();
    box<accumulator> running = host::input_at(job_, open.in_offset);
    for (index_t i = 1; i < open.count; ++i) {
      if constexpr (Job::has_out) partial[i - 1] = running;
      running = combine(*running, host::input_at(job_, open.in_offset + step * i));
    }
    buffer.back() = running;
  }

  void write_open_piece([[maybe_unused]] const piece open, [[maybe_unused]] const accumulator carry,
                        [[maybe_unused]] const box<accumulator>* partial) {
    if constexpr (Job::has_out) {
      constexpr index_t lag = Job::exclusive ? 1 : 0;
      if constexpr (Job::exclusive) host::write(job_.out, open.out_offset, carry);
      for (index_t i = lag; i < open.count; ++i) {
        host::write(job_.out, open.out_offset + step * i, combine(carry, *partial[i - lag]));
      }
    }
  }

  accumulator combine(const accumulator& earlier, const accumulator& later) {
    static_assert(
        std::is_invocable_v<typename Job::op_type&, const accumulator&, const accumulator&>,
        "upsweep: the operator must take two accumulators; pass a function of one item "
        "as upsweep::transform(f).");
    return host::convert<accumulator>(job_.op(earlier, later));
  }

  void write_result([[maybe_unused]] index_t offset, [[maybe_unused]] const accumulator& before,
                    [[maybe_unused]] const accumulator& through) {
    if constexpr (Job::has_out) host::write(job_.out, offset, Job::exclusive ? before : through);
  }

  void write_total([[maybe_unused]] index_t line, [[maybe_unused]] const accumulator& total) {
    if constexpr (Job::has_totals) host::write(job_.totals, line, total);
  }

  void total_empty_lines() {
    if constexpr (Job::totals_empty_lines) {
      for (index_t line = 0; line < lines_.height; ++line) {
        if constexpr (Job::has_init) {
          write_total(line, host::init_of(job_, line));
        } else {
          host::write_identity<Job>(job_.totals, line);
        }
      }
    }
  }

  Job& job_;
  typename Job::resolved_lines lines_;
};

}  // namespace upsweep::detail::host
