// How the cells that a `bit_map` marks are counted, and written out one after another. They are the
// items that a compaction keeps, or the ends of the segments that a scan numbers.
#pragma once

#include <upsweep/gpu/heads/bit_map.cuh>
#include <upsweep/gpu/tile_traits.hpp>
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

/// For the whole block: publishes a tile's count, and returns the sum of those before it.
UPSWEEP_DEVICE index_t count_before(const tree& counts, found_parts<index_t>& found,
                                    const look_back_request& request, index_t own) {
  plus add;
  const auto earlier = detail::look_back<false>(counts, found, request, summary<index_t>{own}, add);
  merged_carry<index_t, plus> before;
  if (request.wants_prefix) earlier.prepend_to(before, add);
  return before.join_if(1, 0, add);
}

/// For a whole warp: calls `put(place, cell, take(cell))` for each cell of `part` whose bit is
/// `IsSet`, with places that count up from the one given.
///
/// Each lane puts the numbers of its own marked cells in a list, and the lanes then take turns
/// along that. So neighbouring lanes write neighbouring places, and sparse marks cost little.
template <bool IsSet = true, class Take, class Put>
UPSWEEP_DEVICE void for_each_marked(bit_map map, item_range part, std::uint16_t* list,
                                    index_t place, Take take, Put put) {
  using taken = decltype(take(0));
  constexpr int lane_cells = listed_cells / warp_lanes;
  UPSWEEP_UNROLL(1)
  for (int first = part.begin; first < part.end; first += listed_cells) {
    const int own = min_of(first + lane_index() * lane_cells, part.end);
    unsigned bits =
        (IsSet ? map.from(own) : ~map.from(own)) & bits_below(min_of(part.end - own, lane_cells));
    if (simt::ballot(~0U, bits != 0) == 0) continue;
    const lane_counts listed = sum_over_lanes(simt::count_bits(bits));
    UPSWEEP_UNROLL(1)
    for (int entry = listed.through_own; bits != 0;) {
      const int bit = simt::highest_bit(bits);
      bits ^= 1U << bit;
      list[--entry] = static_cast<std::uint16_t>(own + bit);
    }
    simt::sync_warp();

    // Turns begin at multiples of 32 places, so that the warp's stores fill whole sectors.
    int done = -static_cast<int>(place & (warp_lanes - 1));
    const auto take_turns = [&](auto turns_at_once) {
      constexpr int batch = decltype(turns_at_once)::value;
      UPSWEEP_UNROLL(1)
      for (; done + (batch - 1) * warp_lanes < listed.all; done += batch * warp_lanes) {
        const auto entry = [&](int turn) { return done + turn * warp_lanes + lane_index(); };
        const auto exists = [&](int turn) { return entry(turn) >= 0 && entry(turn) < listed.all; };
        int cells[batch] = {};
        box<taken> held[batch];
        UPSWEEP_UNROLL_ALL
        for (int turn = 0; turn < batch; ++turn) {
          if (exists(turn)) held[turn] = take(cells[turn] = list[entry(turn)]);
        }
        UPSWEEP_UNROLL_ALL
        for (int turn = 0; turn < batch; ++turn) {
          if (exists(turn)) put(place + entry(turn), cells[turn], *held[turn]);
        }
      }
    };
    if constexpr (listed_at_once(sizeof(taken)) > 1) {
      take_turns(std::integral_constant<int, listed_at_once(sizeof(taken))>{});
    }
    take_turns(std::integral_constant<int, 1>{});
    place += listed.all;
    simt::sync_warp();
  }
}

/// For a whole warp of a `numbering_job`: writes the keys and starts of the segments that begin in
/// `part`. `key_of(cell)` is only called if keys are wanted.
template <class Job, class KeyOf>
UPSWEEP_DEVICE void write_heads([[maybe_unused]] Job& job, [[maybe_unused]] bit_map edges,
                                [[maybe_unused]] item_range part,
                                [[maybe_unused]] std::uint16_t* list,
                                [[maybe_unused]] index_t first_index,
                                [[maybe_unused]] index_t segment, [[maybe_unused]] KeyOf key_of) {
  if constexpr (Job::writes_heads) {
    detail::for_each_marked(
        edges, part, list, segment,
        [&]([[maybe_unused]] int cell) {
          if constexpr (Job::writes_keys) {
            return key_of(cell);
          } else {
            return absent{};
          }
        },
        [&](index_t number, int cell, const auto& key) {
          device::write_head(job, number, first_index + cell, key);
        });
  }
}

}  // namespace upsweep::detail
