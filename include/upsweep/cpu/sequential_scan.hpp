// The host scan of lines under `sequential`. A task has whole lines, so it needs no carry.
#pragma once

#include <upsweep/cpu/piece_scanner.hpp>
#include <upsweep/cpu/segment_numbers.hpp>

namespace upsweep::detail::host {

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
      host::write_total(job, line.line, scanner.scan_from_head(line));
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
