// A bit for each item of a tile, in shared memory: its flag, or whether a line begins there.
//
// Flags, keys and offsets all become this, so they take an eighth of a byte of the tile and nothing
// is expanded in global memory.
#pragma once

#include <upsweep/simt/memory.cuh>
#include <upsweep/simt/threads.cuh>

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

  unsigned* words;
  /// The place of item 0's bit, under 16.
  int skew = 0;
};

}  // namespace upsweep::detail
