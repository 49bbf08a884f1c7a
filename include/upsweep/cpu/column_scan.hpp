// The host scan of columns.
//
// Wide rows are cut into strips. Each column is then scanned serially, so the strips may depend on
// the number of threads while the bits do not. Narrow rows are cut into bands, and a band looks
// back for its carries as a chunk of a line does.
#pragma once

#include <upsweep/cpu/cutter.hpp>
#include <upsweep/cpu/look_back.hpp>

namespace upsweep::detail::host {

/// Some neighbouring columns of some neighbouring rows, all within one segment. `first` is the
/// first column's item in the row that is scanned first, and the strides lead to the next in scan
/// order.
struct patch {
  item_offsets at(index_t row, index_t column) const {
    return {first.in + row * in_stride + column, first.out + row * out_stride + column};
  }

  index_t line;
  index_t width;
  index_t height;
  item_offsets first;
  index_t in_stride;
  index_t out_stride;
};

/// Rows up to this wide are never cut into strips.
template <class Accumulator>
inline constexpr index_t widest_whole_row = 1024 / sizeof(Accumulator);

/// Each thread makes a Scanner from the job: `patch_scanner_for`, or `simd::patch_scanner`.
template <class Scanner, class Job>
class column_scan {
 public:
  column_scan(Job& job, index_t threads)
      : job_(job),
        shape_(job.lines.shape),
        steps_(job.lines),
        threads_(useful_threads<accumulator>(threads, job.lines.items())) {}

  void run() {
    if constexpr (Job::totals_empty_lines) {
      steps_.for_each_empty_line([&](index_t line) { host::total_empty_line(job_, line); });
    }
    if (steps_.steps() * shape_.inner == 0) return;
    is_narrow() && steps_.length() * shape_.inner > chunk_items<accumulator> ? scan_bands()
                                                                             : scan_strips();
  }

 private:
  using accumulator = typename Job::accumulator;
  using running = running_type<Job>;
  using stretch = total_type<Job>;

  bool is_narrow() const { return host::are_narrow<Job>(shape_.inner); }

  /// A task is one strip of some whole lines.
  void scan_strips() {
    const std::vector<index_t> bounds =
        steps_.whole_line_bounds(divide_up(chunk_items<accumulator>, shape_.inner));
    const auto ranges = static_cast<index_t>(bounds.size()) - 1;
    const index_t width = strip_width();
    const index_t strips = divide_up(shape_.inner, width);
    team workers(ranges * strips);
    workers.run(threads_, [&] {
      Scanner scanner(job_);
      for (index_t task = 0; workers.take(task);) {
        const index_t begin = bounds[task / strips];
        const index_t end = bounds[task / strips + 1];
        scan_from_head(scanner, steps_.first_piece(begin, end), end - begin, task % strips * width,
                       width);
      }
    });
  }

  /// As wide as gives each thread as many strips as the next, in units of four cache lines.
  index_t strip_width() const {
    if (shape_.inner <= widest_whole_row<accumulator> || is_narrow()) return shape_.inner;
    constexpr index_t widest = Scanner::widest_strip;
    const index_t sharing = divide_up<index_t>(threads_, shape_.outer);
    const index_t strips = round_up(divide_up(shape_.inner, widest), sharing);
    const auto unit = divide_up<index_t>(256, sizeof(accumulator));
    return min_of(round_up(divide_up(shape_.inner, strips), unit), widest);
  }

  /// The first piece of a band, which is the only one that can need carries.
  struct opening : piece {
    index_t task;
    const box<stretch>* totals;
  };

  void scan_bands() {
    const index_t width = shape_.inner;
    const index_t height = chunk_items<accumulator> / width;
    const index_t bands_a_slab = divide_up(steps_.length(), height);
    published_totals<stretch> published(shape_.outer * bands_a_slab, width);
    const auto start = [&](Scanner& scanner, index_t task) {
      const index_t done = task % bands_a_slab * height;
      const index_t begin = task / bands_a_slab * steps_.length() + done;
      const index_t rows = min_of(height, steps_.length() - done);
      const piece first = steps_.first_piece(begin, begin + rows);
      if (first.starts_line) {
        published.publish(task, scan_from_head(scanner, first, rows, 0, width), true);
        return opening{first, task, nullptr};
      }
      const box<stretch>* const totals = scanner.scan_open(patch_of(first, 0, width));
      if (const index_t rest = rows - first.count; rest > 0) {
        const piece second = steps_.next_piece(first, rest);
        published.publish(task, scan_from_head(scanner, second, rest, 0, width), true);
      } else {
        published.publish(task, totals, false);
      }
      return opening{first, task, totals};
    };
    team workers(shape_.outer * bands_a_slab);
    workers.run(threads_, [&] {
      typename published_totals<stretch>::fold earlier(published, workers);
      const auto finish = [&](Scanner& scanner, const opening& open) {
        if (open.starts_line || !(Job::has_out || open.ends_line)) return;
        const box<stretch>* const carries = earlier.before(open.task, job_.op);
        if (carries == nullptr) return;
        const patch band = patch_of(open, 0, width);
        const index_t ended = Job::has_totals && open.ends_line ? width : 0;
        if constexpr (Job::has_out && Job::keeps_range) {
          const box<accumulator>* const last = scanner.finish_open(band, carries);
          for (index_t i = 0; i < ended; ++i) host::write_total(job_, open.line + i, *last[i]);
        } else {
          for (index_t i = 0; i < ended; ++i) {
            host::write_total(job_, open.line + i,
                              host::combine(job_.op, *carries[i], *open.totals[i]));
          }
          if constexpr (Job::has_out) scanner.finish_open(band, carries);
        }
      };
      host::take_overlapping_tasks<Scanner>(workers, job_, start, finish);
    });
  }

  /// Scans `rows` rows from a piece that starts its line, and returns the last running values.
  const box<running>* scan_from_head(Scanner& scanner, piece part, index_t rows, index_t column,
                                     index_t width) {
    for (;; part = steps_.next_piece(part, rows)) {
      const patch strip = patch_of(part, column, width);
      const box<running>* const totals = scanner.scan_from_head(strip);
      for (index_t i = 0; Job::has_totals && part.ends_line && i < strip.width; ++i) {
        host::write_total(job_, strip.line + i, *totals[i]);
      }
      rows -= part.count;
      if (rows == 0) return totals;
    }
  }

  /// The width is clipped to the slab.
  patch patch_of(const piece& part, index_t column, index_t width) const {
    const index_t direction = Job::reverse ? -1 : 1;
    return {part.line + column,
            min_of(width, shape_.inner - column),
            part.count,
            part.at.plus(column),
            direction * shape_.pitch,
            direction * shape_.out_pitch};
  }

  Job& job_;
  const array_shape shape_;
  cutter<Job::reverse, typename Job::lines_type> steps_;
  int threads_;
};

}  // namespace upsweep::detail::host
