// A block's reading of many offsets in few trips to memory.
#pragma once

#include <upsweep/gpu/heads/bit_map.cuh>
#include <upsweep/warp/access.cuh>

namespace upsweep::detail {

/// It wraps, so that one comparison finds the offsets within a range.
template <class Offsets>
using offset_difference = wrapping<value_or<Offsets, index_t>>;

/// The lines that a thread reads at once, with this many edges of each.
template <class Offsets, int Edges>
inline constexpr int offsets_in_flight =
    segments_at_once(Edges * sizeof(offset_difference<Offsets>));

/// For a whole block: sets the bits of those among `count` offsets that lie from `origin` to
/// `items` above it, in a map that has no skew. Returns whether any that this thread read is less
/// than the one before it among them all.
template <int Threads, class Offsets>
UPSWEEP_DEVICE bool mark_offsets(bit_map map, Offsets& offsets, index_t first, int count,
                                 index_t origin, int items) {
  using offset_type = offset_difference<Offsets>;
  using ordered = value_or<Offsets, index_t>;
  // Lanes that set neighbouring bits would queue for the same word. So each takes a group of
  // consecutive offsets, and sets those that share a word at once.
  constexpr int group = 4;
  constexpr int groups = divide_up(offsets_in_flight<Offsets, 1>, group);
  constexpr int sweep = group * Threads;
  const auto next_word = static_cast<offset_type>(items | 31) + 1;
  bool descend = false;
  UPSWEEP_UNROLL(1)
  for (int done = 0; done < count; done += groups * sweep) {
    // Each group follows the offset before it. Repeating the ends does no harm, and needs no
    // branch.
    ordered held[groups][1 + group] = {};
    UPSWEEP_UNROLL(groups)
    for (int turn = 0; turn < groups && done + turn * sweep < count; ++turn) {
      const int own = done + turn * sweep + simt::thread_index() * group;
      UPSWEEP_UNROLL_ALL
      for (int i = 0; i <= group; ++i) {
        const int number = min_of(i == 0 ? max_of(own - 1, 0) : own + i - 1, count - 1);
        held[turn][i] = static_cast<ordered>(device::read(offsets, first + number));
      }
    }
    UPSWEEP_UNROLL(groups)
    for (int turn = 0; turn < groups; ++turn) {
      if (done + turn * sweep + simt::thread_index() * group >= count) break;
      const auto item_of = [&](int i) {
        const offset_type item =
            static_cast<offset_type>(held[turn][i]) - static_cast<offset_type>(origin);
        return static_cast<unsigned>(min_of(item, next_word));
      };
      unsigned bits = 0;
      UPSWEEP_UNROLL_ALL
      for (int i = 1; i <= group; ++i) {
        descend |= held[turn][i] < held[turn][i - 1];
        const unsigned item = item_of(i);
        const bool ends_word = i == group || (item ^ item_of(min_of(i + 1, group))) >= 32;
        bits |= 1U << (item & 31);
        if (ends_word && item != next_word) simt::set_bits_relaxed(map.words + item / 32, bits);
        if (ends_word) bits = 0;
      }
    }
  }
  return descend;
}

/// Shares `count` lines among the block, and calls `visit(line, edges)` with each one's two edges,
/// counted from `origin`. Neighbouring lanes get neighbouring lines.
template <int Threads, class Offsets, class Visit>
UPSWEEP_DEVICE void for_each_line_of(Offsets& offsets, index_t first, int count, index_t origin,
                                     Visit visit) {
  using offset_type = offset_difference<Offsets>;
  constexpr int batch = offsets_in_flight<Offsets, 2>;
  UPSWEEP_UNROLL(1)
  for (int done = simt::thread_index(); done < count; done += batch * Threads) {
    offset_type edges[batch][2] = {};
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      // A window seldom fills the batch. The block leaves together, which costs least.
      if (i % 4 == 0 && i * Threads >= count - (done - simt::thread_index())) break;
      for (int side = 0; side < 2; ++side) {
        const index_t line = first + done + i * Threads + side;
        edges[i][side] =
            i * Threads < count - done ? static_cast<offset_type>(device::read(offsets, line)) : 0;
      }
    }
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      if (i * Threads >= count - done) break;
      for (offset_type& edge : edges[i]) edge -= static_cast<offset_type>(origin);
      visit(first + done + i * Threads, edges[i]);
    }
  }
}

}  // namespace upsweep::detail
