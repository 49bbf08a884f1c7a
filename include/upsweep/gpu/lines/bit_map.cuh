// A bit for each item of a tile, in shared memory: its flag, or whether a line begins there.
//
// Flags, keys and offsets all become this, so they take an eighth of a byte of the tile and nothing
// is expanded in global memory.
#pragma once

#include <upsweep/block/flags.cuh>
#include <upsweep/gpu/tile_mover.cuh>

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

  unsigned* words;
  /// The place of item 0's bit, under 16.
  int skew = 0;
};

/// For a whole block: sets the bits of items 0 to `last` to `test(read(item))`. Only items from
/// `first` on are read. A batch of reads is in flight before any is tested.
template <int Threads, class Read, class Test>
UPSWEEP_DEVICE void fill_by_votes(bit_map map, int first, int last, Read read, Test test) {
  using held_type = decltype(read(0));
  constexpr int batch = clamped(168 / int{sizeof(held_type)}, 1, 21);
  if (last < first) return;
  UPSWEEP_UNROLL(1)
  for (int word = warp_index() * batch; word <= last >> 5; word += Threads / warp_lanes * batch) {
    box<held_type> held[batch];
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      held[i] = read(clamped((word + i) * warp_lanes + lane_index(), first, last));
    }
    simt::sync_warp();
    unsigned own = 0;
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      const unsigned votes = simt::ballot(~0U, test(*held[i]));
      if (lane_index() == i) own = votes;
    }
    if (lane_index() < batch && word + lane_index() <= last >> 5)
      map.words[word + lane_index()] = own;
  }
}

/// Reads aligned vectors, and skews the map to match.
template <int Threads, class Flag>
UPSWEEP_DEVICE void fill_from_bytes(bit_map& map, const Flag* flags, index_t n, index_t first,
                                    int count) {
  constexpr int batch = 6;
  map.skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(flags + first) % vector_bytes);
  const index_t lowest = first - map.skew;
  const int vectors = divide_up<unsigned>(map.skew + count, vector_bytes);
  const int whole_begin = lowest < 0 ? 1 : 0;
  const int whole_end = count_below(n, lowest, vectors * vector_bytes) / vector_bytes;
  auto* const halves = reinterpret_cast<std::uint16_t*>(map.words);

  UPSWEEP_UNROLL(1)
  for (int own = whole_begin + simt::thread_index(); own < whole_end; own += batch * Threads) {
    flag_vector held[batch];
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      const int vector = lesser(own + i * Threads, whole_end - 1);
      held[i] = *reinterpret_cast<const flag_vector*>(flags + (lowest + vector * vector_bytes));
    }
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      for (auto& word : held[i].at) word = as_bools(word);
      const auto packed = static_cast<std::uint16_t>(pack_bools(held[i]));
      if (own + i * Threads < whole_end) halves[own + i * Threads] = packed;
    }
  }

  // A vector across either end of the flags is read byte by byte.
  const int ragged = simt::thread_index() == 0 ? 0 : greater(whole_end, whole_begin);
  if (simt::thread_index() < 2 &&
      (simt::thread_index() == 0 ? whole_begin > 0 : ragged < vectors)) {
    halves[ragged] = static_cast<std::uint16_t>(
        detail::read_flags<vector_bytes>(flags, n, lowest + ragged * vector_bytes));
  }
}

/// For a whole block: maps `count` of the `n` flags, from `first` on. A barrier must follow.
template <int Threads, class Flags>
UPSWEEP_DEVICE void fill_from_flags(bit_map& map, Flags& flags, index_t n, index_t first,
                                    int count) {
  if constexpr (are_bytes<Flags>) {
    detail::fill_from_bytes<Threads>(map, flags, n, first, count);
  } else if constexpr (is_packed<Flags>) {
    UPSWEEP_UNROLL(1)
    for (int word = simt::thread_index(); word * 32 < count; word += Threads) {
      map.words[word] = detail::read_flags<32>(flags, n, first + word * 32);
    }
  } else {
    detail::fill_by_votes<Threads>(
        map, 0, count - 1, [&](int item) { return device::read(flags, first + item); },
        [](const auto& flag) { return static_cast<bool>(flag); });
  }
}

/// For a whole warp.
template <class Flags>
UPSWEEP_DEVICE void prefetch_flags(const Flags& flags, padded_range range) {
  if constexpr (is_packed<Flags>) {
    constexpr int word_bits = 8 * sizeof(value_of<decltype(flags.words)>);
    detail::prefetch_items(flags.words,
                           dense_range(range.first / word_bits, range.count / word_bits));
  } else {
    detail::prefetch_items(flags, range);
  }
}

}  // namespace upsweep::detail
