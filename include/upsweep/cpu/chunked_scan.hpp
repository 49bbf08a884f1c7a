// The host scan of lines: one pass over memory, in chunks that are cut from the start of each row.
//
// A chunk that opens in the middle of a line scans that piece into a buffer, scans the lines that
// start inside it, and only then looks back for the open piece's carry. Each buffered value is
// combined with that carry last, so the grouping is the same for any number of threads, and a float
// sum continues from exactly the previous output. Products and recurrences of reals buffer nothing,
// and scan on from the carry.
#pragma once

#include <upsweep/cpu/cutter.hpp>
#include <upsweep/cpu/look_back.hpp>
#include <upsweep/cpu/segment_numbers.hpp>

namespace upsweep::detail::host {

/// Each thread makes a Scanner from the job: `piece_scanner_for`, or `simd::piece_scanner`.
template <class Scanner, class Job>
class chunked_scan {
 public:
  explicit chunked_scan(Job& job)
      : job_(job),
        lines_(job.lines, chunk_size),
        chunks_(job.lines.outer(), lines_.length(), chunk_size),
        published_(chunks_.count(), 1) {}

  void run(index_t threads) {
    if constexpr (Job::totals_empty_lines) {
      lines_.for_each_empty_line([&](index_t line) { host::total_empty_line(job_, line); });
    }
    if constexpr (Job::numbers_segments) {
      std::vector<index_t> starts(static_cast<std::size_t>(chunks_.count()));
      for (index_t i = 0; i < chunks_.count(); ++i) starts[i] = chunks_.at(i).first;
      first_segments_ = host::number_segments(job_, starts, threads);
    }
    team workers(chunks_.count());
    workers.run(useful_threads<accumulator>(threads, lines_.steps()), [&] {
      fold earlier(published_, workers);
      host::take_overlapping_tasks<Scanner>(
          workers, job_, [&](Scanner& scanner, index_t chunk) { return start(chunk, scanner); },
          [&](Scanner& scanner, const opening& first) { finish(first, scanner, earlier); });
    });
  }

 private:
  using accumulator = typename Job::accumulator;
  using running = running_type<Job>;
  using stretch = total_type<Job>;
  using fold = typename published_totals<stretch>::fold;
  static constexpr index_t chunk_size = chunk_items<accumulator>;

  /// The first piece of a chunk, which is the only one that can need a carry.
  struct opening : piece {
    index_t chunk;
    box<stretch> total;
  };

  opening start(index_t chunk, Scanner& scanner) {
    const auto [begin, count] = chunks_.at(chunk);
    const index_t end = begin + count;

    const piece first =
        lines_.first_piece(begin, end, Job::numbers_segments ? first_segments_[chunk] : 0);
    const opening started{
        first, chunk, first.starts_line ? box<stretch>() : box<stretch>(scanner.scan_open(first))};
    piece last = first;
    box<running> last_total;
    if (first.starts_line) last_total = scan_from_head(first, scanner);
    for (index_t position = begin + first.count; position < end; position += last.count) {
      last = lines_.next_piece(last, end - position);
      if constexpr (Scanner::takes_batches) {
        if (scanner.try_batch(lines_, last, end - position)) continue;
      }
      last_total = scan_from_head(last, scanner);
    }
    last.starts_line ? published_.publish(chunk, &last_total, true)
                     : published_.publish(chunk, &started.total, false);
    return started;
  }

  void finish(const opening& first, Scanner& scanner, fold& earlier) {
    // A reduce needs nothing more from the middle of a line than its total.
    if (!first.starts_line && (Job::has_out || first.ends_line)) {
      const box<stretch>* const carry = earlier.before(first.chunk, job_.op);
      if (carry == nullptr) return;
      if constexpr (Job::has_out && Job::keeps_range) {
        const accumulator last = scanner.finish_open(first, **carry);
        if (first.ends_line) host::write_total(job_, first.line, last);
      } else {
        if (Job::has_totals && first.ends_line) {
          host::write_total(job_, first.line, host::combine(job_.op, **carry, *first.total));
        }
        if constexpr (Job::has_out) scanner.finish_open(first, **carry);
      }
    }
    scanner.end_chunk();
  }

  running scan_from_head(const piece& part, Scanner& scanner) {
    const running total = scanner.scan_from_head(part);
    if (part.ends_line) host::write_total(job_, part.line, total);
    return total;
  }

  Job& job_;
  cutter<Job::reverse, typename Job::lines_type> lines_;
  chunking chunks_;
  published_totals<stretch> published_;
  /// Of each chunk, where the job numbers them.
  std::vector<index_t> first_segments_;
};

}  // namespace upsweep::detail::host
