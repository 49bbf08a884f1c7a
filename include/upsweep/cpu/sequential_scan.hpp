// The host scan of lines under `sequential`. A task has whole lines, so it needs no carry.
#pragma once

#include <upsweep/cpu/piece_scanner.hpp>
#include <upsweep/cpu/segment_numbers.hpp>

// Batches count bits with the built-in functions of GCC and Clang.
#ifdef __GNUC__
#include <upsweep/cpu/segment_batch.hpp>
#endif

namespace upsweep::detail::host {

/// Scans a batch that starts with `part`, which then stands for all of it. False, with nothing
/// done, if `part` is better scanned alone. Offsets need no search, so they gain nothing.
template <class Job, class Cutter>
bool try_batch_in_order([[maybe_unused]] Job& job, [[maybe_unused]] Cutter& lines,
                        [[maybe_unused]] piece& part, [[maybe_unused]] index_t left) {
#ifdef __GNUC__
  if constexpr (has_flags<typename Job::lines_type> || has_keys<typename Job::lines_type>) {
    if (segment_batch<Job>::suits(lines, part, left)) {
      const segment_batch<Job> batch(lines, part, left);
      piece_scanner<Job> scanner(job);
      index_t done = 0;
      batch.for_each_segment([&](index_t line, index_t last) {
        part.at = batch.at.plus(Job::reverse ? -done : done);
        part.count = last + 1 - std::exchange(done, last + 1);
        host::write_total(job, line, scanner.scan_from_head(part));
      });
      part = batch;
      return true;
    }
  }
#endif
  return false;
}

template <class Job>
void scan_lines_in_order(Job& job, index_t offered_threads) {
  using accumulator = typename Job::accumulator;
  cutter<Job::reverse, typename Job::lines_type> lines(job.lines);
  if constexpr (Job::totals_empty_lines) {
    lines.for_each_empty_line([&](index_t line) { host::total_empty_line(job, line); });
  }
  const auto scan_between = [&](index_t position, index_t end, index_t segment) {
    piece_scanner<Job> scanner(job);
    for (piece line = lines.first_piece(position, end, segment);;
         line = lines.next_piece(line, end - position)) {
      if (!host::try_batch_in_order(job, lines, line, end - position)) {
        host::write_total(job, line.line, scanner.scan_from_head(line));
      }
      position += line.count;
      if (position == end) return;
    }
  };
  const int threads = useful_threads<accumulator>(offered_threads, lines.steps());
  if (threads == 1 && !Job::numbers_segments) {
    if (lines.steps() > 0) scan_between(0, lines.steps(), 0);
    return;
  }

  const std::vector<index_t> bounds = lines.whole_line_bounds(chunk_items<accumulator>);
  std::vector<index_t> first_segments(bounds.size() - 1);
  if constexpr (Job::numbers_segments) {
    first_segments =
        host::number_segments(job, {bounds.begin(), bounds.end() - 1}, offered_threads);
  }
  team workers(static_cast<index_t>(first_segments.size()));
  workers.run(threads, [&] {
    for (index_t task = 0; workers.take(task);) {
      scan_between(bounds[task], bounds[task + 1], first_segments[task]);
    }
  });
}

}  // namespace upsweep::detail::host
