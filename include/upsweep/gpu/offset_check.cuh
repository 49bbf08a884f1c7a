// How a kernel finds the first bad offset, and reports it.
#pragma once

#include <upsweep/gpu/plan.hpp>
#include <upsweep/simt/memory.cuh>
#include <upsweep/warp/access.cuh>
#include <upsweep/warp/scan.cuh>

namespace upsweep::detail {

inline constexpr index_t no_bad_offset = extremes<index_t>::top;

/// For `count` offsets into `items` items.
template <class Offsets>
struct offset_check {
  UPSWEEP_DEVICE index_t offset(index_t i) const {
    return static_cast<index_t>(device::read(offsets, i));
  }

  UPSWEEP_DEVICE index_t previous(index_t i) const { return i > 0 ? offset(i - 1) : 0; }

  /// The first bad one of those from `first` up to `end`, `stride` apart.
  UPSWEEP_DEVICE index_t first_bad(index_t first, index_t end, index_t stride) const {
    // A batch of reads is in flight before any is tested.
    constexpr int batch = 16;
    end = min_of(end, count);
    UPSWEEP_UNROLL(1)
    for (; first < end; first += batch * stride) {
      index_t found = no_bad_offset;
      UPSWEEP_UNROLL(batch)
      for (int turn = batch - 1; turn >= 0; --turn) {
        const index_t i = first + turn * stride < end ? first + turn * stride : first;
        const index_t before = offset(max_of<index_t>(i - 1, 0));
        if (is_bad_offset(offset(i), i > 0 ? before : 0, items)) found = i;
      }
      if (found != no_bad_offset) return found;
    }
    return no_bad_offset;
  }

  /// For a whole warp. If any lane has seen a bad offset, the warp searches from the start for the
  /// first of all. So the threads of a launch need share no memory to agree on it.
  UPSWEEP_DEVICE index_t first_of_all(bool has_seen_one) const {
    const lane_group<> lanes(simt::thread_index());
    index_t found = no_bad_offset;
    if (lanes.ballot(has_seen_one) == 0) return found;
    constexpr index_t window = 32 * warp_lanes;
    UPSWEEP_UNROLL(1)
    for (index_t first = 0; first < count && lanes.ballot(found != no_bad_offset) == 0;
         first += window) {
      found = first_bad(first + lanes.rank(), first + window, warp_lanes);
    }
    UPSWEEP_UNROLL(1)
    for (int distance = 1; distance < warp_lanes; distance *= 2) {
      found = min_of(found, *lanes.shuffle<index_t>(found, lanes.rank() ^ distance));
    }
    return found;
  }

  /// An earlier launch's report stays until the host has read it. Several threads of one launch may
  /// make the same report, if the host waits for the launch before it looks.
  UPSWEEP_DEVICE void report(index_t bad, bool is_unsigned, report_address to) const {
    if (bad == no_bad_offset || simt::load_from_host(&to.report->key) == to.key) return;
    to.report->index = bad;
    to.report->offset = offset(bad);
    to.report->previous = previous(bad);
    to.report->items = items;
    to.report->is_unsigned = is_unsigned;
    simt::release_to_host(&to.report->key, to.key);
  }

  Offsets& offsets;
  index_t count;
  index_t items;
};

template <form Form, class Offsets, class Bound>
UPSWEEP_DEVICE offset_check<Offsets> check_of(
    line_layout<Form, offset_heads<Offsets>, Bound>& lines) {
  return {lines.heads.offsets, lines.heads.segments + 1, lines.shape.length};
}

}  // namespace upsweep::detail
