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

/// A total for each span of lanes. A warp has one span or several.
template <class T, int MostWarps, int Spans = MostWarps>
struct span_slots {
  using stored = T;
  static constexpr int most_warps = MostWarps;
  static constexpr int spans = Spans;

  slot<T> totals[Spans];
  slot<T> block_total;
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
