// The steps of a scan within one vector, as tables.
//
// The network is Sklansky's. At each level, every item in the later half of a group combines with
// the last item of the earlier half. That is a finished result added from the outside, so a float
// sum never decreases. Positions count lanes in scan order, so a reverse scan is another table and
// not another kernel.
#pragma once

#include <upsweep/core/config.hpp>

namespace upsweep::detail::simd {

inline constexpr int most_vector_bytes = 64;

/// Bytes move cheaply only within a block of this size, and 4-byte words across a whole vector.
inline constexpr int block_bytes = 16;

struct vector_shape {
  int lane_bytes;
  int lanes;
  bool reverse;

  constexpr int lane_at(int position) const { return reverse ? lanes - 1 - position : position; }
};

/// Where each lane takes its earlier operand from, in either form, and whether it has one.
struct alignas(most_vector_bytes) shuffle {
  constexpr void set(const vector_shape& shape, int position, int source, bool is_active) {
    for (int i = 0; i < shape.lane_bytes; ++i) {
      const int to = shape.lane_at(position) * shape.lane_bytes + i;
      const int from = shape.lane_at(source) * shape.lane_bytes + i;
      bytes[to] = static_cast<std::uint8_t>(from % block_bytes);
      bytes_or_zero[to] = is_active ? bytes[to] : 0x80;
      words[to / 4] = from / 4;
      active[to] = is_active ? 0xff : 0;
    }
  }

  std::uint8_t bytes[most_vector_bytes];
  std::uint8_t bytes_or_zero[most_vector_bytes];
  std::int32_t words[most_vector_bytes / 4];
  std::uint8_t active[most_vector_bytes];
};

/// One level, for lines of `length` items that lie `stride` lanes apart.
constexpr shuffle sklansky_level(const vector_shape& shape, int half, int length, int stride) {
  shuffle level{};
  for (int position = 0; position < shape.lanes; ++position) {
    const int rank = position / stride % length;
    const int source = position + (half - 1 - rank % (2 * half)) * stride;
    level.set(shape, position, min_of(source, shape.lanes - 1), (rank & half) != 0);
  }
  return level;
}

/// Gives each lane the last item of its line.
constexpr shuffle last_of_line(const vector_shape& shape, int length, int stride) {
  shuffle last{};
  for (int position = 0; position < shape.lanes; ++position) {
    last.set(shape, position, (length - 1) * stride + position % stride, true);
  }
  return last;
}

/// How the rows of a dense matrix share a vector, to be scanned along or across.
struct packing {
  static constexpr int most_levels = 4;

  packing(const vector_shape& shape, index_t row_items, bool scans_columns, bool may_share = true)
      : width(row_items), reverse(shape.reverse) {
    if (!may_share || shape.lane_bytes < 4 || 2 * width > shape.lanes) return;
    rows = shape.lanes / static_cast<int>(width);
    const int length = scans_columns ? rows : static_cast<int>(width);
    const int stride = scans_columns ? static_cast<int>(width) : 1;
    for (; 1 << levels < length; ++levels) {
      level[levels] = sklansky_level(shape, 1 << levels, length, stride);
    }
    if (scans_columns) last = last_of_line(shape, length, stride);
  }

  index_t width;
  bool reverse;
  /// 1 where rows do not share, and the tables are then unset.
  int rows = 1;
  int levels = 0;
  shuffle level[most_levels];
  shuffle last;
};

}  // namespace upsweep::detail::simd
