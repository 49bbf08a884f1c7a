// The segmented scan across a block, one value a thread.
#pragma once

#include <upsweep/block/carry.cuh>

namespace upsweep::detail {

/// Some consecutive items, as the items after them see them.
template <class T>
struct summary {
  /// The combination from the last head among them, or of them all if there is none.
  box<T> total;
  /// Whether any of them is a head: the first item of a line.
  bool has_head = false;
};

template <class T, bool Nested>
struct block_prefix {
  /// What the block's earlier threads add to the line that is open where this thread begins.
  carry<T, Nested> before;
  /// Whether that line began before the block.
  bool enters_block = false;
  summary<T> block;
};

/// Lives in shared memory. A block barrier must separate two calls.
template <class T, bool Nested, int Warps>
struct block_scanner {
  /// Only the first `active_threads` threads, at least one, bring a value. All must call.
  template <class Op>
  UPSWEEP_DEVICE block_prefix<T, Nested> scan(const summary<T>& own, int active_threads, Op& op) {
    const int lane = lane_index();
    const int warp = warp_index();
    const bool active = simt::thread_index() < active_threads;
    block_prefix<T, Nested> prefix;

    const unsigned heads = simt::ballot(active && own.has_head);
    const int first = simt::highest_bit((heads & lanes_through(lane)) | 1);
    const box<T> through = lanes[warp].scan(own.total, first, active, op);
    const box<T> before = detail::shuffle(through, greater(lane - 1, 0));
    if (active && lane > 0) prefix.before.prepend(earlier_lanes, *before, op);
    if (active && (lane == warp_lanes - 1 || simt::thread_index() == active_threads - 1)) {
      warps[warp] = {through, heads != 0};
    }
    simt::sync_block();

    const bool enters_warp = active && (heads & lanes_below(lane)) == 0;
    prefix.enters_block = enters_warp;
    prefix.block = warps[0];
    for (int next = 1; next < Warps && next * warp_lanes < active_threads; ++next) {
      summary<T>& so_far = prefix.block;
      if (next == warp && enters_warp) {
        prefix.before.prepend(earlier_warps, *so_far.total, op);
        prefix.enters_block = !so_far.has_head;
      }
      if (warps[next].has_head) {
        so_far = warps[next];
      } else {
        so_far.total = device::combine(op, *so_far.total, *warps[next].total);
      }
    }
    return prefix;
  }

  warp_scanner<T, Nested> lanes[Warps];
  summary<T> warps[Warps];
};

}  // namespace upsweep::detail
