// A block's reading of many offsets in few trips to memory.
#pragma once

#include <upsweep/gpu/tuning.hpp>
#include <upsweep/warp/access.cuh>

namespace upsweep::detail {

/// It wraps, so that one comparison finds the offsets within a range.
template <class Offsets>
using offset_difference = wrapping<value_or<Offsets, index_t>>;

/// The lines that a thread reads at once, with this many edges of each.
template <class Offsets, int Edges>
inline constexpr int offsets_in_flight =
    segments_at_once(Edges * sizeof(offset_difference<Offsets>));

/// Shares `count` lines among the block, and calls `visit(line, edges)` with each one's lower
/// edge, or both, counted from `origin`. With one edge, it returns whether any that this thread
/// read is less than the one before it among them all.
template <int Edges, int Threads, class Offsets, class Visit>
UPSWEEP_DEVICE bool for_each_offset(Offsets& offsets, index_t first, int count, index_t origin,
                                    Visit visit) {
  using offset_type = offset_difference<Offsets>;
  constexpr int batch = offsets_in_flight<Offsets, Edges>;
  // Lanes that mark neighbouring lines would queue for the same word of the map. Those that write
  // totals must be neighbours.
  constexpr int together = Edges == 1 ? 4 : 1;
  const auto ahead = [](int i) { return i / together * together * Threads + i % together; };
  bool descend = false;
  UPSWEEP_UNROLL(1)
  for (int done = simt::thread_index() * together; done < count; done += batch * Threads) {
    offset_type edges[batch][Edges] = {};
    // What precedes each of the thread's runs of lines.
    [[maybe_unused]] offset_type preceding[divide_up(batch, together)] = {};
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      // A window seldom fills the batch. The block leaves together, which costs least.
      if (i % 4 == 0 && ahead(i) >= count - (done - simt::thread_index() * together)) break;
      for (int side = 0; side < Edges; ++side) {
        const index_t line = first + done + ahead(i) + side;
        edges[i][side] =
            ahead(i) < count - done ? static_cast<offset_type>(device::read(offsets, line)) : 0;
      }
      if (Edges == 1 && i % together == 0 && ahead(i) < count - done) {
        preceding[i / together] =
            static_cast<offset_type>(device::read(offsets, first + max_of(done + ahead(i) - 1, 0)));
      }
    }
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      if (ahead(i) >= count - done) break;
      if constexpr (Edges == 1) {
        using ordered = value_or<Offsets, index_t>;
        offset_type& previous = preceding[i / together];
        descend |= static_cast<ordered>(edges[i][0]) < static_cast<ordered>(previous);
        previous = edges[i][0];
      }
      for (offset_type& edge : edges[i]) edge -= static_cast<offset_type>(origin);
      visit(first + done + ahead(i), edges[i]);
    }
  }
  return descend;
}

}  // namespace upsweep::detail
