// Scans dense rows that are too narrow to pay for a kernel call each. A task holds whole rows, so
// it needs no carry. Init joins a row's results from the outside, as a carry would.
//
// Each row gets the bits that `piece_scanner` would give it, so the choice may go by the layout.
#pragma once

#include <upsweep/cpu/simd/outbox.hpp>

namespace upsweep::detail::simd {

template <class Job>
class narrow_rows {
  using item = typename Job::accumulator;
  using op = typename Job::op_type;

 public:
  static bool suits(const array_shape& lines) {
    // Only `plus` joins its init just as it does in a piece. A piece's sum nests after one slice.
    if (Job::has_init && !Job::is_exact && !is_real_sum<op, item>) return false;
    return lines.length <= (is_rounded_sum<op, item> ? 1 : 4) * slice_items<item> &&
           lines.outer * lines.length >= slice_items<item> && lines.pitch == lines.length &&
           lines.out_pitch == lines.length;
  }

  static void run(Job& job, index_t threads) {
    const array_shape lines = job.lines.shape;
    const index_t rows_a_task = host::chunk_items<item> / lines.length;
    host::team workers(divide_up(lines.outer, rows_a_task));
    workers.run(host::useful_threads<item>(threads, lines.outer * lines.length), [&] {
      narrow_rows scanner(job);
      for (index_t task = 0; workers.take(task);) {
        const index_t done = task * rows_a_task;
        const index_t rows = min_of(rows_a_task, lines.outer - done);
        scanner.scan(Job::reverse ? lines.outer - done - rows : done, rows);
      }
    });
  }

 private:
  explicit narrow_rows(Job& job)
      : job_(job),
        loops_(best_kernels_for<Job>()),
        shape_({sizeof(item), loops_.lanes, Job::reverse}, job.lines.shape.length, false),
        inputs_(job),
        results_(loops_, simd::should_stream(job)) {}

  void scan(index_t lowest_row, index_t rows) {
    const index_t width = shape_.width;
    // Half slices, since rows that share a vector would prefetch a whole one in a single burst.
    const index_t rows_a_slice =
        round_up<index_t>(divide_up(slice_items<item> / 2, width), shape_.rows);
    item* const held = results_.room();
    for (index_t done = 0; done < rows; done += rows_a_slice) {
      const index_t count = min_of(rows_a_slice, rows - done);
      const index_t row = Job::reverse ? rows - done - count : done;
      const index_t offset = (lowest_row + row) * width;
      loops_.scan_rows(
          inputs_.read_with_margin(offset, count * width, (rows - done - count) * width),
          held + row * width, count * width, shape_);
      end_rows(held + row * width, lowest_row + row, count);
      results_.send(count * width);
    }
    if constexpr (Job::has_out) {
      // An exclusive scan leaves shifted by one, so each row's end becomes the next row's head.
      constexpr index_t shift = !Job::exclusive ? 0 : Job::reverse ? 1 : -1;
      if constexpr (Job::exclusive) held[Job::reverse ? rows * width : -1] = head();
      if constexpr (Job::has_init) {
        const box<host::running_type<Job>> init(job_.init);
        results_.set_carries(&init, 1);
      }
      results_.post(held + shift, job_.out + lowest_row * width, rows * width, Job::has_init);
      results_.close();
    }
  }

  void end_rows(item* held, index_t lowest_row, index_t rows) {
    const index_t width = shape_.width;
    [[maybe_unused]] item* const ends = held + (Job::reverse ? 0 : width - 1);
    for (index_t row = 0; row < rows; ++row) {
      if constexpr (Job::has_totals) {
        const item own = ends[row * width];
        host::write_total(job_, lowest_row + row,
                          Job::has_init ? job_.op(simd::start_of(job_, 0), own) : own);
      }
      if constexpr (Job::exclusive) ends[row * width] = head();
    }
  }

  static item head() { return Job::has_init ? neutral<op, item>() : number_identity<op, item>(); }

  Job& job_;
  const kernels_for<Job>& loops_;
  const packing shape_;
  intake<Job> inputs_;
  outbox_for<Job> results_;
};

}  // namespace upsweep::detail::simd
