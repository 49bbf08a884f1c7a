// The host scan of columns. A thread takes a strip of neighbouring columns and goes along it row by
// row, so each column is scanned serially and the bits do not depend on the number of threads.
#pragma once

#include <vector>

#include <upsweep/cpu/access.hpp>
#include <upsweep/cpu/team.hpp>

namespace upsweep::detail::host {

/// `running` has room for `width` values.
template <class Job>
void scan_strip(Job& job, index_t slab, index_t first_column, index_t width,
                box<typename Job::accumulator>* running) {
  const column_lines lines = job.lines;
  const index_t first_line = slab * lines.width + first_column;
  for (index_t done = 0; done < lines.height; ++done) {
    const index_t row = slab * lines.height + (Job::reverse ? lines.height - 1 - done : done);
    const index_t in_offset = row * lines.pitch + first_column;
    const index_t out_offset = row * lines.out_pitch + first_column;
    for (index_t i = 0; done == 0 && i < width; ++i) {
      running[i] = host::start_line(job, first_line + i, in_offset + i, out_offset + i);
    }
    for (index_t i = 0; done > 0 && i < width; ++i) {
      const auto before = *running[i];
      running[i] = host::combine(job.op, before, host::input_at(job, in_offset + i));
      host::write_result(job, out_offset + i, before, *running[i]);
    }
  }
  for (index_t i = 0; i < width; ++i) host::write_total(job, first_line + i, *running[i]);
}

template <class Job>
void scan_columns(Job& job, index_t threads) {
  using accumulator = typename Job::accumulator;
  constexpr index_t strip_bytes = 2 << 10;
  constexpr index_t least_task_items = 16 << 10;

  const column_lines lines = job.lines;
  if (extent(lines).items() == 0) {
    for (index_t line = 0; Job::totals_empty_lines && line < line_count(lines); ++line) {
      host::total_empty_line(job, line);
    }
    return;
  }
  const index_t strip_width = lesser<index_t>(lines.width, strip_bytes / sizeof(accumulator));
  const index_t strips_a_slab = divide_up(lines.width, strip_width);
  const index_t strips = lines.slabs * strips_a_slab;
  const index_t strips_a_task = divide_up(least_task_items, strip_width * lines.height);

  team workers(divide_up(strips, strips_a_task));
  workers.run(needs_one_thread<Job> ? 1 : threads, [&] {
    std::vector<box<accumulator>> running(static_cast<std::size_t>(strip_width));
    for (index_t task = 0; workers.take(task);) {
      const index_t end = lesser((task + 1) * strips_a_task, strips);
      for (index_t strip = task * strips_a_task; strip < end; ++strip) {
        const index_t column = strip % strips_a_slab * strip_width;
        host::scan_strip(job, strip / strips_a_slab, column,
                         lesser(strip_width, lines.width - column), running.data());
      }
    }
  });
}

}  // namespace upsweep::detail::host
