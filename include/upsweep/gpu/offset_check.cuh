// How the threads of a launch check the offsets between them, and report the first bad one.
#pragma once

#include <upsweep/block/access.cuh>
#include <upsweep/gpu/offset_reports.cuh>
#include <upsweep/simt/memory.cuh>
#include <upsweep/warp/scan.cuh>

namespace upsweep::detail {

/// One for each thread. Exactly one thread of the launch must check each offset.
template <class Offsets>
class offset_check {
 public:
  UPSWEEP_DEVICE offset_check(Offsets& offsets, index_t items) : offsets_(offsets), items_(items) {}

  /// Checks the offsets from `first` up to `end`, `stride` apart.
  UPSWEEP_DEVICE void check(index_t first, index_t end, index_t stride) {
    own_bad_ = lesser(own_bad_, first_bad(first, end, stride));
  }

  /// For a whole warp, after its last check. A warp that has seen a bad offset searches from the
  /// start for the first of all, so that only its finder reports it, and no memory need be shared.
  UPSWEEP_DEVICE void report(report_address to, index_t count, bool is_unsigned) {
    const lane_group<> lanes(simt::thread_index());
    if (lanes.ballot(own_bad_ != none) == 0) return;
    constexpr index_t window = 32 * warp_lanes;
    index_t found = none;
    UPSWEEP_UNROLL(1)
    for (index_t first = 0; first < count && lanes.ballot(found != none) == 0; first += window) {
      found = first_bad(first + lanes.rank(), lesser(first + window, count), warp_lanes);
    }
    UPSWEEP_UNROLL(1)
    for (int distance = 1; distance < warp_lanes; distance *= 2) {
      found = lesser(found, *lanes.shuffle<index_t>(found, lanes.rank() ^ distance));
    }
    // An earlier launch's report stays until the host has read it.
    if (found == none || found != own_bad_ || simt::load_from_host(&to.report->key) == to.key)
      return;
    to.report->index = found;
    to.report->offset = offset(found);
    to.report->previous = found > 0 ? offset(found - 1) : 0;
    to.report->items = items_;
    to.report->is_unsigned = is_unsigned;
    simt::release_to_host(&to.report->key, to.key);
  }

 private:
  static constexpr index_t none = extremes<index_t>::top;

  UPSWEEP_DEVICE index_t offset(index_t i) {
    return static_cast<index_t>(device::read(offsets_, i));
  }

  /// A batch of reads is in flight before any is tested.
  UPSWEEP_DEVICE index_t first_bad(index_t first, index_t end, index_t stride) {
    constexpr int batch = 4;
    UPSWEEP_UNROLL(1)
    for (; first < end; first += batch * stride) {
      index_t found = none;
      UPSWEEP_UNROLL(batch)
      for (int turn = batch - 1; turn >= 0; --turn) {
        const index_t i = first + turn * stride < end ? first + turn * stride : first;
        const index_t previous = offset(greater<index_t>(i - 1, 0));
        if (is_bad_offset(offset(i), i > 0 ? previous : 0, items_)) found = i;
      }
      if (found != none) return found;
    }
    return none;
  }

  Offsets& offsets_;
  index_t items_;
  index_t own_bad_ = none;
};

}  // namespace upsweep::detail
