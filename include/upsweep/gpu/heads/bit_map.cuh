// A bit for each item of a tile, in shared memory: its flag, or whether a line begins there.
//
// Flags, keys and offsets all become this, so they take an eighth of a byte of the tile and nothing
// is expanded in global memory.
#pragma once

#include <upsweep/gpu/copy/range.cuh>
#include <upsweep/warp/items.cuh>

namespace upsweep::detail {

/// A spare word lies on either side, so that 32 bits may be read around any item. Bits that were
/// not filled in mean nothing.
struct bit_map {
  UPSWEEP_DEVICE explicit bit_map(void* memory) : words(static_cast<unsigned*>(memory) + 1) {}

  /// The bits of the 32 items from `item` up, which is at least -32.
  UPSWEEP_DEVICE unsigned from(int item) const {
    const int bit = item + skew;
    return simt::shift_pair(words[bit >> 5], words[(bit >> 5) + 1], bit);
  }

  /// For a whole block, and a map with no skew: clears the bits up to item `last`.
  template <int Threads>
  UPSWEEP_DEVICE void clear(int last) const {
    UPSWEEP_UNROLL(1)
    for (int word = simt::thread_index(); word <= last >> 5; word += Threads) words[word] = 0;
  }

  UPSWEEP_DEVICE void set(int item) const {
    simt::set_bits_relaxed(words + (item >> 5), 1U << (item & 31));
  }

  /// Sets those of the 32 bits from `item` up that are set in `bits`.
  UPSWEEP_DEVICE void set_from(int item, unsigned bits) const {
    const std::uint64_t placed = std::uint64_t{bits} << (item & 31);
    for (int half = 0; half < 2; ++half) {
      const auto word = static_cast<unsigned>(placed >> 32 * half);
      if (word != 0) simt::set_bits_relaxed(words + (item >> 5) + half, word);
    }
  }

  /// For one thread, while no other writes to the map.
  UPSWEEP_DEVICE void assign(int item, bool is_set) const {
    const int bit = item + skew;
    unsigned& word = words[bit >> 5];
    word = (word & ~(1U << (bit & 31))) | (is_set ? 1U : 0U) << (bit & 31);
  }

  /// How many bits are set among these items.
  UPSWEEP_DEVICE int count(item_range items) const {
    int found = 0;
    UPSWEEP_UNROLL(1)
    for (int item = items.begin; item < items.end; item += 32) {
      found += simt::count_bits(from(item) & steps_below<unsigned>(items.end - item));
    }
    return found;
  }

  unsigned* words;
  /// The place of item 0's bit, under 16.
  int skew = 0;
};

}  // namespace upsweep::detail
