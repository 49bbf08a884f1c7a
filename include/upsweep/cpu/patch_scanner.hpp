// Scans patches of columns item by item, for any types and operator.
#pragma once

#include <upsweep/cpu/column_scan.hpp>

namespace upsweep::detail::host {

/// Both scans return each column's last running value, which lasts until its own next call.
template <class Job>
class patch_scanner {
  using value = running_type<Job>;

 public:
  /// Under `sequential` only the running values wait in the cache, and no results.
  static constexpr index_t widest_strip =
      chunk_items<typename Job::accumulator> / (Job::in_order ? 1 : 8);

  explicit patch_scanner(Job& job) : job_(job) {}

  /// Writes the results of a patch that starts its columns.
  const box<value>* scan_from_head(const patch part) {
    box<value>* const running = running_values(part.width);
    for (index_t i = 0; i < part.width; ++i) {
      running[i] = host::start_line(job_, part.line + i, part.at(0, i));
    }
    scan_rows_from(1, part, running);
    return running;
  }

  /// Keeps the running values of a patch whose carries are not yet known.
  const box<value>* scan_open(const patch part) {
    box<value>* partial = room_in(partials_, part.height * part.width);
    for (index_t i = 0; i < part.width; ++i) partial[i] = operand_at(part, 0, i);
    for (index_t row = 1; row < part.height; ++row, partial += part.width) {
      for (index_t i = 0; i < part.width; ++i) {
        partial[part.width + i] = host::combine(job_.op, *partial[i], operand_at(part, row, i));
      }
    }
    return partial;
  }

  void finish_open(const patch part, const box<value>* carries) {
    constexpr index_t lag = Job::exclusive ? 1 : 0;
    for (index_t i = 0; lag > 0 && i < part.width; ++i) {
      host::write_running(job_, part.at(0, i), *carries[i]);
    }
    const box<value>* partial = partials_.data();
    for (index_t row = lag; row < part.height; ++row, partial += part.width) {
      for (index_t i = 0; i < part.width; ++i) {
        host::write_running(job_, part.at(row, i),
                            host::combine(job_.op, *carries[i], *partial[i]));
      }
    }
  }

 protected:
  void scan_rows_from(index_t first_row, const patch part, box<value>* running) {
    if (part.width <= few_columns) return scan_each_column_from(first_row, part, running);
    for (index_t row = first_row; row < part.height; ++row) {
      for (index_t i = 0; i < part.width; ++i) {
        running[i] = host::advance(job_, *running[i], part.at(row, i));
      }
    }
  }

  box<value>* running_values(index_t columns) { return room_in(running_, columns); }

 private:
  /// With this few, each row would wait for the last one's running values to pass through memory.
  static constexpr index_t few_columns = 7;

  /// Takes so few rows at a time that the processor overlaps one column with the next.
  void scan_each_column_from(index_t first_row, const patch part, box<value>* running) {
    constexpr index_t rows_at_once = 16;
    for (index_t begin = first_row; begin < part.height; begin += rows_at_once) {
      const index_t end = min_of(begin + rows_at_once, part.height);
      for (index_t i = 0; i < part.width; ++i) {
        box<value> own = running[i];
        for (index_t row = begin; row < end; ++row)
          own = host::advance(job_, *own, part.at(row, i));
        running[i] = own;
      }
    }
  }

  static box<value>* room_in(std::vector<box<value>>& buffer, index_t items) {
    buffer.resize(max_of(buffer.size(), static_cast<std::size_t>(items)));
    return buffer.data();
  }

  value operand_at(const patch& part, index_t row, index_t column) {
    return host::operand_at(job_, part.at(row, column).in);
  }

  Job& job_;
  std::vector<box<value>> running_;
  std::vector<box<value>> partials_;
};

}  // namespace upsweep::detail::host
