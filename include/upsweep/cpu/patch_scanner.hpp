// Scans patches of columns item by item, for any types and operator.
#pragma once

#include <upsweep/cpu/column_scan.hpp>

namespace upsweep::detail::host {

/// Both scans return each column's last running value, which lasts until the next scan.
template <class Job>
class patch_scanner {
  using accumulator = typename Job::accumulator;

 public:
  explicit patch_scanner(Job& job) : job_(job) {}

  /// Writes the results of a patch that starts its columns.
  const box<accumulator>* scan_from_head(const patch part) {
    box<accumulator>* const running = room_for(part.width);
    for (index_t i = 0; i < part.width; ++i) {
      running[i] = host::start_line(job_, part.line + i, part.in_offset + i, part.out_offset + i);
    }
    scan_rows_from(1, part, running);
    return running;
  }

  /// Keeps the running values of a patch whose carries are not yet known.
  const box<accumulator>* scan_open(const patch part) {
    box<accumulator>* partial = room_for(part.height * part.width);
    for (index_t i = 0; i < part.width; ++i) partial[i] = input_at(part, 0, i);
    for (index_t row = 1; row < part.height; ++row, partial += part.width) {
      for (index_t i = 0; i < part.width; ++i) {
        partial[part.width + i] = host::combine(job_.op, *partial[i], input_at(part, row, i));
      }
    }
    return partial;
  }

  void finish_open(const patch part, const box<accumulator>* carries) {
    const index_t lag = job_.writes_exclusive() ? 1 : 0;
    for (index_t i = 0; lag > 0 && i < part.width; ++i) {
      host::write(job_.out, part.out_offset + i, *carries[i]);
    }
    const box<accumulator>* partial = buffer_.data();
    for (index_t row = lag; row < part.height; ++row, partial += part.width) {
      for (index_t i = 0; i < part.width; ++i) {
        host::write(job_.out, part.out_offset + row * part.out_step + i,
                    host::combine(job_.op, *carries[i], *partial[i]));
      }
    }
  }

 protected:
  void scan_rows_from(index_t first_row, const patch part, box<accumulator>* running) {
    for (index_t row = first_row; row < part.height; ++row) {
      for (index_t i = 0; i < part.width; ++i) {
        const accumulator before = *running[i];
        running[i] = host::combine(job_.op, before, input_at(part, row, i));
        host::write_result(job_, part.out_offset + row * part.out_step + i, before, *running[i]);
      }
    }
  }

  box<accumulator>* room_for(index_t items) {
    buffer_.resize(greater(buffer_.size(), static_cast<std::size_t>(items)));
    return buffer_.data();
  }

 private:
  accumulator input_at(const patch& part, index_t row, index_t column) {
    return host::input_at(job_, part.in_offset + row * part.in_step + column);
  }

  Job& job_;
  std::vector<box<accumulator>> buffer_;
};

}  // namespace upsweep::detail::host
