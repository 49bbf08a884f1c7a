// How the cells that a `bit_map` marks are counted, and written out one after another. They are the
// items that a compaction keeps, or the ends of the segments that a scan numbers.
//
// Items that have cells of their own, and no other use, are closed up in the tile and then copied
// out whole. That can begin before their place is known. Others are picked out one by one.
#pragma once

#include <upsweep/gpu/copy/by_lanes.cuh>
#include <upsweep/gpu/heads/bit_map.cuh>
#include <upsweep/gpu/tile_arrays.cuh>
#include <upsweep/grid/look_back.cuh>

namespace upsweep::detail {

struct lane_counts {
  int through_own;
  int all;
};

/// For a whole warp.
UPSWEEP_DEVICE lane_counts sum_over_lanes(int own) {
  const lane_group<> lanes(lane_index());
  no_carry unwanted;
  plus add;
  const box<int> through = detail::scan_lanes<false, 2>(lanes, warp_lanes, summary<int>{own},
                                                        {0, warp_lanes, true}, unwanted, add)
                               .through.total;
  return {*through, *lanes.shuffle(through, warp_lanes - 1)};
}

struct warp_counts {
  /// In memory order, which is against that of the warps in reverse.
  int below_own;
  int all;
};

/// For the whole block, given a count for each warp. It has one barrier.
template <bool Reverse, int Warps>
UPSWEEP_DEVICE warp_counts sum_over_warps(int own, int (&shared)[Warps]) {
  if (lane_index() == 0) shared[warp_index()] = own;
  simt::sync_block();
  warp_counts counts{0, 0};
  for (int warp = 0; warp < Warps; ++warp) {
    if (Reverse ? warp > warp_index() : warp < warp_index()) counts.below_own += shared[warp];
    counts.all += shared[warp];
  }
  return counts;
}

/// For the whole block: publishes a tile's count, calls `meanwhile`, and returns the sum of the
/// counts before it.
template <class Work = no_work>
UPSWEEP_DEVICE index_t count_before(const tree& counts, found_parts<index_t>& found,
                                    const look_back_request& request, index_t own,
                                    Work meanwhile = {}) {
  plus add;
  const auto earlier =
      detail::look_back<false>(counts, found, request, summary<index_t>{own}, add, meanwhile);
  merged_carry<index_t, plus> before;
  if (request.wants_prefix) earlier.prepend_to(before, add);
  return before.join_if(1, 0, add);
}

/// For a whole warp: moves the marked items of its part to the front of that, and returns their
/// number. `marks_of(cell, items)` gives the bits of some consecutive items, the first of which is
/// in that cell. Past the end of the part, it is given copies of earlier items.
template <class Job, class T, class Marks>
UPSWEEP_DEVICE int close_up(T* cells, item_range part, Marks marks_of) {
  constexpr int pack_items = lane_batch<Job, T>::pack_items;
  constexpr int lane_items = lane_batch<Job, T>::items;
  if (part.size() == 0) return 0;
  // Only the highest part of all can end within a pack.
  const int last_pack = (part.end - 1) & -pack_items;
  if (const int cell = part.end + lane_index(); cell < last_pack + pack_items) {
    pack<T, 1>::load(cells + part.end - 1).store(cells + cell);
  }
  simt::sync_warp();

  int end = part.begin;
  UPSWEEP_UNROLL(1)
  for (int first = part.begin; first < part.end; first += lane_items * warp_lanes) {
    const int own = first + lane_index() * lane_items;
    box<T> items[lane_items];
    UPSWEEP_UNROLL_ALL
    for (int i = 0; i < lane_items; i += pack_items) {
      const auto loaded = pack<T, pack_items>::load(cells + min_of(own + i, last_pack));
      UPSWEEP_UNROLL_ALL
      for (int j = 0; j < pack_items; ++j) items[i + j] = loaded.items[j];
    }
    const unsigned bits = marks_of(min_of(own, part.end), items) &
                          steps_below<unsigned>(clamped(part.end - own, 0, lane_items));
    const int count = simt::count_bits(bits);
    const lane_counts counts = sum_over_lanes(count);
    simt::sync_warp();
    T* const place = cells + (end + counts.through_own - count);
    T* next = place;
    UPSWEEP_UNROLL_ALL
    for (int i = 0; i < lane_items; ++i) {
      // Starting afresh spares each store the wait for all those before it.
      if (i > 0 && i % 8 == 0) next = place + simt::count_bits(bits & bits_below(i));
      if ((bits >> i & 1) != 0) pack<T, 1>{{items[i]}}.store(next++);
    }
    end += counts.all;
  }
  simt::sync_warp();
  return end - part.begin;
}

template <class Job, class T>
UPSWEEP_DEVICE int close_up(T* cells, item_range part, bit_map map) {
  return detail::close_up<Job>(cells, part,
                               [&](int cell, const auto& /*items*/) { return map.from(cell); });
}

/// For a whole warp: writes `count` cells to `out`, from `place` on.
template <class Out, class T>
UPSWEEP_DEVICE void write_cells(Out& out, index_t place, const T* cells, int count) {
  // After these, each of the warp's stores fills whole sectors.
  const int lead = min_of(static_cast<int>(-place & (warp_lanes - 1)), count);
  if (lane_index() < lead) device::write(out, place + lane_index(), cells[lane_index()]);
  constexpr int unroll = sizeof(T) <= vector_bytes ? 4 : 1;
  detail::for_each_by_lanes<unroll>({place + lead, count - lead}, [&](located own) {
    device::write(out, own.offset, cells[lead + own.cell]);
  });
}

/// For one thread: writes the marked cells of its run to `out`, from `place` on. Its time follows
/// their number, and its stores are scattered, so they should be few.
template <class Out, class T>
UPSWEEP_DEVICE void write_marked(Out& out, index_t place, const T* cells, item_range run,
                                 bit_map map) {
  UPSWEEP_UNROLL(1)
  for (int first = run.begin; first < run.end; first += 32) {
    UPSWEEP_UNROLL(1)
    for (unsigned bits = map.from(first) & steps_below<unsigned>(run.end - first); bits != 0;
         bits &= bits - 1) {
      device::write(out, place++, cells[first + lowest_bit(bits)]);
    }
  }
}

/// For a whole warp: calls `put(cell, is_marked, marked_before, take(cell))` for each marked cell
/// of `part`, or with `TakesAll` for every one.
template <bool TakesAll, class Take, class Put>
UPSWEEP_DEVICE void pick_marked(bit_map map, item_range part, Take take, Put put) {
  using taken = decltype(take(0));
  constexpr int batch = picked_at_once(sizeof(taken));
  const lane_group<> lanes(lane_index());
  const unsigned own_bit = 1U << lane_index();
  int marked = 0;
  UPSWEEP_UNROLL(1)
  for (int first = part.begin; first < part.end; first += batch * warp_lanes) {
    // The first lanes each read a word of the map for all.
    const int word_cell = min_of(first + lane_index() * warp_lanes, part.end);
    const box<unsigned> word = map.from(word_cell) & steps_below<unsigned>(part.end - word_cell);
    if (!TakesAll && lanes.ballot(lane_index() < batch && *word != 0) == 0) continue;

    const auto cell_at = [&](int i) { return first + i * warp_lanes + lane_index(); };
    unsigned words[batch] = {};
    const auto is_marked = [&](int i) { return (words[i] & own_bit) != 0; };
    const auto is_taken = [&](int i) { return TakesAll ? cell_at(i) < part.end : is_marked(i); };
    box<taken> held[batch];
    UPSWEEP_UNROLL_ALL
    for (int i = 0; i < batch; ++i) {
      words[i] = *lanes.shuffle(word, i);
      if (is_taken(i)) held[i] = take(cell_at(i));
    }
    UPSWEEP_UNROLL_ALL
    for (int i = 0; i < batch; ++i) {
      const int before = marked + simt::count_bits(words[i] & (own_bit - 1));
      if (is_taken(i)) put(cell_at(i), is_marked(i), before, *held[i]);
      marked += simt::count_bits(words[i]);
    }
  }
}

/// For a whole warp of a `numbering_job`: writes the starts of the segments that begin in `part`,
/// and their keys too if `WithKeys`. The tile's lowest item has `first_index`.
template <bool WithKeys, class Job>
UPSWEEP_DEVICE void pick_heads(Job& job, bit_map edges, item_range part, index_t first_index,
                               index_t first_segment) {
  const auto key_of = [&]([[maybe_unused]] int cell) {
    if constexpr (WithKeys) {
      return device::read(job.lines.heads.keys, first_index + cell);
    } else {
      return absent{};
    }
  };
  if constexpr (WithKeys || Job::writes_starts) {
    detail::pick_marked<false>(
        edges, part, key_of, [&](int cell, bool /*is_head*/, int before, const auto& key) {
          device::write_head(job, first_segment + before, first_index + cell, key);
        });
  }
}

}  // namespace upsweep::detail
