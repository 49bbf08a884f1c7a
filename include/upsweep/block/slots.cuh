// What the threads of a block pass each other through shared memory.
#pragma once

#include <upsweep/core/words.hpp>
#include <upsweep/simt/threads.cuh>

namespace upsweep::detail {

/// Room in shared memory for any value no larger than a T. It has no constructor.
template <class T>
struct slot {
  template <class Value>
  UPSWEEP_DEVICE void store(const box<Value>& value) {
    bytes = detail::copy_bytes<storage>(value);
  }

  template <class Value>
  UPSWEEP_DEVICE box<Value> load() const {
    const storage loaded = bytes;
    return detail::copy_bytes<box<Value>>(loaded);
  }

  using storage = words<sizeof(words_for<T>), clamped<std::size_t>(alignof(T), 4, 16)>;
  storage bytes;
};

/// A total for each span of lanes, and then the block's. A warp has one span or several. With two
/// `Rows` a total may be twice the size of a T, and smaller ones still lie side by side in the
/// banks.
template <class T, int MostWarps, int Spans = MostWarps, int Rows = 1>
struct span_slots {
  static constexpr int most_warps = MostWarps;
  static constexpr int spans = Spans;
  static constexpr int block_total = Spans;
  static constexpr std::size_t most_bytes = Rows * sizeof(slot<T>);

  template <class Value>
  UPSWEEP_DEVICE void store(int span, const box<Value>& value) {
    if constexpr (sizeof(Value) <= sizeof(slot<T>)) {
      totals[0][span].store(value);
    } else {
      const auto parts = detail::copy_bytes<column>(value);
      for (int row = 0; row < Rows; ++row) totals[row][span] = parts.rows[row];
    }
  }

  template <class Value>
  UPSWEEP_DEVICE box<Value> load(int span) const {
    if constexpr (sizeof(Value) <= sizeof(slot<T>)) {
      return totals[0][span].template load<Value>();
    } else {
      column parts;
      for (int row = 0; row < Rows; ++row) parts.rows[row] = totals[row][span];
      return detail::copy_bytes<box<Value>>(parts);
    }
  }

  struct column {
    slot<T> rows[Rows];
  };

  slot<T> totals[Rows][Spans + 1];
  unsigned heads[Spans];
  bool lowest_flags[MostWarps];
};

/// What one thread learns from a grid's ticket and passes to its block.
struct claimed_tile {
  unsigned number;
  /// Marks this launch's words in the tree. No word carries it beforehand.
  std::uint32_t epoch;
};

/// What a look-back has found at each level of its tree.
template <class T>
struct found_parts {
  static constexpr int levels = 3;

  slot<T> parts[levels];
  bool is_found[levels];
  /// Whether the part goes back to a head, where that was not known beforehand.
  bool has_head[levels];
};

}  // namespace upsweep::detail
