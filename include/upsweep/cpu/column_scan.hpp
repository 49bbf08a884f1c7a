// The host scan of columns.
//
// Wide rows are cut into strips. Each column is then scanned serially, so the strips may depend on
// the number of threads while the bits do not. Narrow rows are cut into bands that depend on the
// layout alone, and a band looks back for its carries as a chunk of a line does.
#pragma once

#include <upsweep/cpu/look_back.hpp>

namespace upsweep::detail::host {

/// Some neighbouring columns of some neighbouring rows. The offsets are those of the first column
/// in the row that is scanned first, and the steps lead to the next row in scan order.
struct patch {
  index_t line;
  index_t width;
  index_t height;
  index_t in_offset;
  index_t out_offset;
  index_t in_step;
  index_t out_step;
};

/// A band has at least 32 rows, so the totals that it publishes are small beside it.
template <class Accumulator>
inline constexpr index_t widest_band = chunk_items<Accumulator> / 32;

/// Rows up to this wide are never cut into strips.
template <class Accumulator>
inline constexpr index_t widest_whole_row = 1024 / sizeof(Accumulator);

template <class Accumulator>
inline constexpr index_t widest_strip = chunk_items<Accumulator> / 8;

/// Each thread makes a Scanner from the job: `patch_scanner_for`, or `simd::patch_scanner`.
template <class Scanner, class Job>
class column_scan {
 public:
  column_scan(Job& job, index_t threads)
      : job_(job),
        lines_(job.lines),
        threads_(useful_threads<accumulator>(threads, extent(lines_).items())) {}

  void run() {
    if (extent(lines_).items() == 0) {
      for (index_t line = 0; Job::totals_empty_lines && line < line_count(lines_); ++line) {
        host::total_empty_line(job_, line);
      }
    } else if (is_narrow() && lines_.height * lines_.width > chunk_items<accumulator>) {
      scan_bands();
    } else {
      scan_strips();
    }
  }

 private:
  using accumulator = typename Job::accumulator;
  using stretch = typename Job::stretch;

  /// A band of a product or a recurrence of reals is read twice, so there a few strips are better.
  bool is_narrow() const {
    return lines_.width <= widest_band<accumulator> &&
           (!Job::keeps_range || line_count(lines_) < 256);
  }

  void scan_strips() {
    const index_t width = strip_width();
    const index_t strips_a_slab = divide_up(lines_.width, width);
    const index_t strips = lines_.slabs * strips_a_slab;
    const index_t strips_a_task = divide_up(chunk_items<accumulator>, width * lines_.height);
    team workers(divide_up(strips, strips_a_task));
    workers.run(threads_, [&] {
      Scanner scanner(job_);
      for (index_t task = 0; workers.take(task);) {
        const index_t end = lesser((task + 1) * strips_a_task, strips);
        for (index_t strip = task * strips_a_task; strip < end; ++strip) {
          const patch part =
              cut(strip / strips_a_slab, strip % strips_a_slab * width, width, 0, lines_.height);
          const box<accumulator>* const totals = scanner.scan_from_head(part);
          for (index_t i = 0; i < part.width; ++i) {
            host::write_total(job_, part.line + i, *totals[i]);
          }
        }
      }
    });
  }

  /// As wide as gives each thread as many strips as the next, in units of four cache lines.
  index_t strip_width() const {
    if (lines_.width <= widest_whole_row<accumulator> || is_narrow()) return lines_.width;
    const index_t sharing = divide_up<index_t>(threads_, lines_.slabs);
    const index_t strips = round_up(divide_up(lines_.width, widest_strip<accumulator>), sharing);
    const auto unit = divide_up<index_t>(256, sizeof(accumulator));
    return lesser(round_up(divide_up(lines_.width, strips), unit), widest_strip<accumulator>);
  }

  struct band : patch {
    index_t task;
    const box<stretch>* totals;
  };

  void scan_bands() {
    const index_t height = chunk_items<accumulator> / lines_.width;
    const index_t bands_a_slab = divide_up(lines_.height, height);
    published_totals<stretch> published(lines_.slabs * bands_a_slab, lines_.width);
    const auto start = [&](Scanner& scanner, index_t task) {
      const index_t rank = task % bands_a_slab;
      const patch part = cut(task / bands_a_slab, 0, lines_.width, rank * height, height);
      if (rank == 0) {
        published.publish(task, scanner.scan_from_head(part), true);
        return band{part, task, nullptr};
      }
      const box<stretch>* const totals = scanner.scan_open(part);
      published.publish(task, totals, false);
      return band{part, task, totals};
    };

    team workers(lines_.slabs * bands_a_slab);
    workers.run(threads_, [&] {
      typename published_totals<stretch>::fold earlier(published, workers);
      const auto finish = [&](Scanner& scanner, const band& open) {
        const bool is_last = (open.task + 1) % bands_a_slab == 0;
        if (open.task % bands_a_slab == 0 || !(Job::has_out || is_last)) return;
        const box<stretch>* const carries = earlier.before(open.task, job_.op);
        if (carries == nullptr) return;
        const index_t ended = Job::has_totals && is_last ? open.width : 0;
        if constexpr (Job::has_out && Job::keeps_range) {
          const box<accumulator>* const last = scanner.finish_open(open, carries);
          for (index_t i = 0; i < ended; ++i) host::write_total(job_, open.line + i, *last[i]);
        } else {
          for (index_t i = 0; i < ended; ++i) {
            host::write_total(job_, open.line + i,
                              host::combine(job_.op, *carries[i], *open.totals[i]));
          }
          if constexpr (Job::has_out) scanner.finish_open(open, carries);
        }
      };
      host::take_overlapping_tasks<Scanner>(workers, job_, start, finish);
    });
  }

  /// `rows_before` counts in scan order. The sizes are clipped to the slab.
  patch cut(index_t slab, index_t column, index_t width, index_t rows_before,
            index_t height) const {
    const index_t direction = Job::reverse ? -1 : 1;
    const index_t row =
        slab * lines_.height + (Job::reverse ? lines_.height - 1 - rows_before : rows_before);
    return {slab * lines_.width + column,
            lesser(width, lines_.width - column),
            lesser(height, lines_.height - rows_before),
            row * lines_.pitch + column,
            row * lines_.out_pitch + column,
            direction * lines_.pitch,
            direction * lines_.out_pitch};
  }

  Job& job_;
  const column_lines lines_;
  int threads_;
};

}  // namespace upsweep::detail::host
