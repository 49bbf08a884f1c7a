// The serial scan that every back end is held to. It uses nothing from the library.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace test {

struct matrix {
  std::int64_t height;
  std::int64_t width;
  std::int64_t pitch = width;
  std::int64_t out_pitch = pitch;

  std::int64_t span(std::int64_t row_pitch) const {
    return height == 0 || width == 0 ? 0 : (height - 1) * row_pitch + width;
  }
};

/// Calls `on_item(out_offset, before, through)` for each item and `on_line(row, total)` for each
/// row. `before` and `total` are empty where nothing precedes them.
template <class Accumulator, class Read, class Op, class OnItem, class OnLine>
void serial_scan(const matrix& shape, bool reverse, const std::vector<Accumulator>& inits,
                 Read read, Op op, OnItem on_item, OnLine on_line) {
  for (std::int64_t row = 0; row < shape.height; ++row) {
    std::optional<Accumulator> running;
    if (!inits.empty()) running = inits[row];
    for (std::int64_t step = 0; step < shape.width; ++step) {
      const std::int64_t column = reverse ? shape.width - 1 - step : step;
      const auto item = static_cast<Accumulator>(read(row * shape.pitch + column));
      const Accumulator through = running ? op(*running, item) : item;
      on_item(row * shape.out_pitch + column, running, through);
      running = through;
    }
    on_line(row, running);
  }
}

/// The inclusive sums of one line.
template <class T>
std::vector<T> serial_sums(const std::vector<T>& items) {
  std::vector<T> sums(items);
  serial_scan<T>(
      {1, static_cast<std::int64_t>(items.size())}, false, {},
      [&](std::int64_t i) { return items[i]; }, [](T a, T b) { return static_cast<T>(a + b); },
      [&](std::int64_t i, const auto& /*before*/, T through) { sums[i] = through; },
      [](std::int64_t /*row*/, const auto& /*total*/) {});
  return sums;
}

}  // namespace test
