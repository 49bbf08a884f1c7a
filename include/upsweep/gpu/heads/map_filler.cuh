// How flags and keys, in any of their forms, become a tile's `bit_map`.
#pragma once

#include <upsweep/block/flags.cuh>
#include <upsweep/gpu/heads/bit_map.cuh>
#include <upsweep/gpu/tile_mover.cuh>
#include <upsweep/grid/look_back.cuh>

namespace upsweep::detail {

/// For a whole block: sets the bits of items 0 to `last` to `test(read(item))`. Only items from
/// `first` on are read. A batch of reads is in flight before any is tested.
template <int Threads, int MostBatch = warp_lanes, class Read, class Test>
UPSWEEP_DEVICE void fill_by_votes(bit_map map, int first, int last, Read read, Test test) {
  using held_type = decltype(read(0));
  constexpr int batch = min_of(marks_at_once(sizeof(held_type)), MostBatch);
  const auto fill_batch = [&](int word, auto bounds) {
    constexpr bool is_within_bounds = decltype(bounds)::value;
    box<held_type> held[batch];
    UPSWEEP_UNROLL_ALL
    for (int i = 0; i < batch; ++i) {
      const int item = (word + i) * warp_lanes + lane_index();
      held[i] = read(is_within_bounds ? item : clamped(item, first, last));
    }
    simt::sync_warp();
    UPSWEEP_UNROLL_ALL
    for (int i = 0; i < batch; ++i) {
      const unsigned votes = simt::ballot(~0U, test(*held[i]));
      if (lane_index() == 0 && (is_within_bounds || word + i <= last >> 5))
        map.words[word + i] = votes;
    }
  };
  if (last < first) return;
  UPSWEEP_UNROLL(1)
  for (int word = warp_index() * batch; word <= last >> 5; word += Threads / warp_lanes * batch) {
    // Clamping would double the work, and only the ends need it.
    if (word * warp_lanes >= first && (word + batch) * warp_lanes - 1 <= last) {
      fill_batch(word, std::true_type{});
    } else {
      fill_batch(word, std::false_type{});
    }
  }
}

/// Reads aligned vectors, and skews the map to match.
template <int Threads, class Flag>
UPSWEEP_DEVICE void fill_from_bytes(bit_map& map, const Flag* flags, index_t n, index_t first,
                                    int count) {
  constexpr int batch = flag_vectors_at_once;
  map.skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(flags + first) % vector_bytes);
  const index_t lowest = first - map.skew;
  const int vectors = divide_up<unsigned>(map.skew + count, vector_bytes);
  const int whole_begin = lowest < 0 ? 1 : 0;
  const int whole_end = count_below(n, lowest, vectors * vector_bytes) / vector_bytes;
  auto* const halves = reinterpret_cast<std::uint16_t*>(map.words);

  UPSWEEP_UNROLL(1)
  for (int done = whole_begin; done < whole_end; done += batch * Threads) {
    const int own = done + simt::thread_index();
    flag_vector held[batch];
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      const int vector = min_of(own + i * Threads, whole_end - 1);
      held[i] = *reinterpret_cast<const flag_vector*>(flags + (lowest + vector * vector_bytes));
    }
    simt::sync_warp();
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      for (auto& word : held[i].at) word = as_bools(word);
      const auto packed = static_cast<std::uint16_t>(pack_bools(held[i]));
      if (own + i * Threads < whole_end) halves[own + i * Threads] = packed;
    }
  }

  // A vector across either end of the flags is read byte by byte.
  const int ragged = simt::thread_index() == 0 ? 0 : max_of(whole_end, whole_begin);
  if (simt::thread_index() < 2 &&
      (simt::thread_index() == 0 ? whole_begin > 0 : ragged < vectors)) {
    halves[ragged] = static_cast<std::uint16_t>(
        detail::read_flags<vector_bytes>(flags, n, lowest + ragged * vector_bytes));
  }
}

/// Copies packed flags. `first` is a multiple of 32.
template <int Threads, class Words>
UPSWEEP_DEVICE void fill_from_words(bit_map map, Words& words, index_t first, int count) {
  using word = std::make_unsigned_t<value_of<Words>>;
  constexpr int word_bits = 8 * sizeof(word);
  constexpr int piece_bits = min_of(word_bits, 32);
  constexpr int batch = flag_words_at_once * 32 / piece_bits;
  auto* const pieces =
      reinterpret_cast<std::conditional_t<(word_bits > 32), unsigned, word>*>(map.words);
  const int last = (count - 1) / piece_bits;
  UPSWEEP_UNROLL(1)
  for (int own = simt::thread_index(); own <= last; own += batch * Threads) {
    word held[batch];
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      const std::uint64_t bit = first + min_of(own + i * Threads, last) * piece_bits;
      held[i] = static_cast<word>(device::read(words, bit / word_bits)) >> bit % word_bits;
    }
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      if (own + i * Threads <= last) pieces[own + i * Threads] = held[i];
    }
  }
}

/// For one thread: in a map that has been cleared, marks the edges below the items of its run.
/// The keys are in the tile.
template <class Job, class Key, class Equal>
UPSWEEP_DEVICE void mark_key_edges(bit_map map, const Key* keys, item_range run, Equal& equal) {
  using batch = lane_batch<Job, Key>;
  int item = run.begin;
  UPSWEEP_UNROLL(1)
  for (; item + batch::items <= run.end; item += batch::items) {
    box<Key> lower = keys[max_of(item - 1, 0)];
    unsigned edges = 0;
    UPSWEEP_UNROLL_ALL
    for (int i = 0; i < batch::items; i += batch::pack_items) {
      const auto loaded = pack<Key, batch::pack_items>::load(keys + item + i);
      UPSWEEP_UNROLL_ALL
      for (int j = 0; j < batch::pack_items; ++j) {
        const bool has_lower = i + j > 0 || item > 0;
        if (has_lower && !device::keys_match(equal, *lower, *loaded.items[j]))
          edges |= 1U << (i + j);
        lower = loaded.items[j];
      }
    }
    map.set_from(item, edges);
  }
  UPSWEEP_UNROLL(1)
  for (item = max_of(item, 1); item < run.end; ++item) {
    if (!device::keys_match(equal, keys[item - 1], keys[item])) map.set(item);
  }
}

/// Fills a tile's map from an array of flags or keys. The whole block makes each call.
///
/// Where they fit, they pass through the tile's own memory before its items arrive. They get the
/// fast loader that way and take no room from the items. Others are read while the items load.
template <class Job>
class map_filler {
  using traits = tile_traits<Job>;

 public:
  static constexpr bool comes_before_load = traits::stages_marks;

  UPSWEEP_DEVICE map_filler(const tile_arrays<Job>& arrays, tile_barriers<traits>& barriers,
                            bool streaming)
      : map(arrays.end), tile_memory_(arrays.begin), barriers_(barriers), streaming_(streaming) {}

  /// There are `n` flags in all.
  template <class Flags, class Tile>
  UPSWEEP_DEVICE void from_flags(Flags& flags, index_t n, const Tile& tile) {
    if constexpr (are_bytes<Flags>) {
      detail::fill_from_bytes<traits::threads>(map, flags, n, tile.first_index, tile.items);
    } else if constexpr (is_packed<Flags>) {
      detail::fill_from_words<traits::threads>(map, flags.words, tile.first_index, tile.items);
    } else {
      detail::fill_by_votes<traits::threads, most_batch>(
          map, 0, tile.items - 1, reader(flags, tile),
          [](const auto& flag) { return static_cast<bool>(flag); });
    }
    simt::sync_block();
  }

  /// Marks the edges between the tile's own keys, and calls `meanwhile` as those load.
  template <class Keys, class Equal, class Tile, class Work>
  UPSWEEP_DEVICE void from_keys(Keys& keys, Equal& equal, const Tile& tile, Work meanwhile) {
    if constexpr (comes_before_load) {
      map.clear<traits::threads>(tile.items);
      detail::mark_key_edges<Job>(map, stage(keys, tile, meanwhile), tile.thread_items(), equal);
    } else {
      meanwhile();
      const auto read = reader(keys, tile);
      using pair = neighbours<decltype(read(0))>;
      detail::fill_by_votes<traits::threads>(
          map, 1, tile.items - 1, [&](int item) { return pair{read(item - 1), read(item)}; },
          [&](const pair& two) { return !device::keys_match(equal, two.lower, two.higher); });
    }
    simt::sync_block();
  }

  /// Where marks that come before the load lie until then.
  template <class Mark>
  UPSWEEP_DEVICE Mark* staged(const Mark* lowest) const {
    return detail::aligned_as(static_cast<Mark*>(tile_memory_), lowest, vector_bytes);
  }

  bit_map map;

 private:
  static constexpr int most_batch = comes_before_load ? staged_flags_at_once : warp_lanes;

  template <class Key>
  struct neighbours {
    Key lower;
    Key higher;
  };

  template <class Mark, class Tile, class Work = no_work>
  UPSWEEP_DEVICE const Mark* stage(const Mark* marks, const Tile& tile, Work meanwhile = {}) {
    Mark* const cells = staged(marks + tile.first_index);
    const item_range part = tile.warp_items();
    loader_.start(cells + part.begin, marks, {tile.first_index + part.begin, part.size()},
                  barriers_.for_marks(), streaming_);
    meanwhile();
    loader_.await<Mark>(barriers_.for_marks());
    simt::sync_block();
    return cells;
  }

  /// A function from an item of the tile to its flag or key.
  template <class Array, class Tile>
  UPSWEEP_DEVICE auto reader(Array& array, const Tile& tile) {
    if constexpr (comes_before_load) {
      return [cells = stage(array, tile)](int item) { return cells[item]; };
    } else {
      return [&array, first = tile.first_index](int item) {
        return device::read(array, first + item);
      };
    }
  }

  void* tile_memory_;
  tile_barriers<traits>& barriers_;
  array_loader loader_;
  bool streaming_;
};

/// For a whole warp.
template <class Flags>
UPSWEEP_DEVICE void prefetch_flags(const Flags& flags, memory_range range) {
  if constexpr (is_packed<Flags>) {
    constexpr int word_bits = 8 * sizeof(value_of<decltype(flags.words)>);
    detail::prefetch_items(flags.words, {range.start / word_bits, range.count / word_bits});
  } else {
    detail::prefetch_items(flags, range);
  }
}

template <class Heads>
UPSWEEP_DEVICE void prefetch_marks(const Heads& heads, const memory_range& range) {
  if constexpr (has_keys<Heads>) {
    detail::prefetch_items(heads.keys, range);
  } else {
    detail::prefetch_flags(heads.flags, range);
  }
}

}  // namespace upsweep::detail
