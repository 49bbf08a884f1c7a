// The segmented scan across a block, one value a thread.
//
// The threads form at most 32 spans. Each span scans its lanes and leaves its total in a slot.
// Between two barriers the first warp scans those totals, and puts in each slot what precedes that
// span. Outside the barriers a slot is touched by one warp alone, so one scan may follow another at
// once.
#pragma once

#include <upsweep/block/slots.cuh>
#include <upsweep/warp/team.cuh>

namespace upsweep::detail {

/// A block as the threads of one scan, with the members of `warp_team`. `Radix` is that of the scan
/// within each span.
template <class Slots, bool Reverse, int Radix = 2>
class block_team {
 public:
  /// What comes in from before the block joins the first span's total, and so shares that level.
  template <class Incoming>
  static constexpr int levels = lane_levels(warp_lanes, Radix) + 1;

  UPSWEEP_DEVICE block_team(Slots& shared, int thread, int threads)
      : shared_(shared), index_(thread), size_(threads) {}

  UPSWEEP_DEVICE int index() const { return index_; }
  UPSWEEP_DEVICE int size() const { return size_; }

  /// The same team. In a loop, what follows from the index is then worked out on each turn, where
  /// it would otherwise wait in a dozen registers.
  UPSWEEP_DEVICE block_team afresh() const {
    return {shared_, simt::optimizer_barrier(index_), simt::optimizer_barrier(size_)};
  }
  UPSWEEP_DEVICE int rank() const { return Reverse ? ranks() - 1 - index_ : index_; }

  UPSWEEP_DEVICE active_ranks lowest(int count, bool includes_caller) const {
    return {Reverse ? ranks() - count : 0, Reverse ? ranks() : count, includes_caller};
  }

  template <bool Segmented, class Carry, bool WantsTotal = true, class T, class Incoming, class Op>
  UPSWEEP_DEVICE team_prefix<T, Carry> scan(const summary<T>& own, active_ranks active,
                                            const Incoming& incoming, Op& op) const {
    team_prefix<T, Carry> result;
    // Short spans take fewer shuffles. But a sum of reals adds its spans' totals one by one, so
    // it has as few as it can: whole warps.
    const int span = is_real_sum<Op, T> ? warp_lanes : 1 << slot_bits();
    if constexpr (Slots::most_warps == warp_lanes) simt::assume(span >= 8);
    const int lanes_begin = clamped(active.begin - (rank() & -warp_lanes), 0, warp_lanes - 1);
    const lane_prefix<T> scanned = detail::scan_lanes<Segmented, Radix>(
        lane_group<warp_lanes, Reverse>(index_), span, own,
        {lanes_begin, warp_lanes, active.includes_caller}, result.before, op);

    const int slot = (index_ & -span) >> slot_bits();
    simt::sync_warp();
    if (active.includes_caller && rank() == min_of(rank() | (span - 1), active.end - 1)) {
      shared_.store(slot, scanned.through.total);
      if (Segmented) shared_.heads[slot] = scanned.through.has_head;
    }
    simt::sync_block();
    auto start = start_of<Segmented, T, Op>(incoming);
    if (index_ < warp_lanes) scan_slots<Segmented, T>(active.end - active.begin, start, op);
    simt::sync_block();

    const bool has_earlier = is_present<decltype(start)> || (rank() & -span) > active.begin;
    result.before.prepend_if(scanned.enters && has_earlier, levels<Incoming> - 1,
                             *shared_.template load<T>(slot), op);
    if constexpr (WantsTotal) result.total = shared_.template load<T>(Slots::block_total);
    result.is_open = scanned.enters;
    return result;
  }

  /// After a forward segmented `scan` with a slot a warp, whether a warp under `end` had a head. A
  /// barrier must come before the next `scan`.
  UPSWEEP_DEVICE bool has_head_before(int end) const {
    bool found = false;
    for (int warp = 0; warp < Slots::spans; ++warp) found |= warp < end && shared_.heads[warp];
    return found;
  }

  UPSWEEP_DEVICE other_flags exchange_flags(bool flag) const {
    const lane_group<> lanes(index_);
    const int warp = index_ >> 5;
    bool next = (lanes.ballot(flag) >> lanes.rank() & 2) != 0;
    if (lanes.rank() == 0) shared_.lowest_flags[warp] = flag;
    simt::sync_block();
    if (lanes.rank() == warp_lanes - 1 && index_ + 1 < size_) next = shared_.lowest_flags[warp + 1];
    return {next, shared_.lowest_flags[0]};
  }

 private:
  /// Whole warps, so that a rank and its index fall in the same warp in both directions.
  UPSWEEP_DEVICE int ranks() const { return (size_ + 31) & -warp_lanes; }

  /// The base-2 logarithm of the number of threads that share a slot.
  UPSWEEP_DEVICE int slot_bits() const {
    if constexpr (Slots::spans < warp_lanes) return 5;
    const int bits = simt::bit_width((size_ - 1) >> 5);
    // Where the size is known only at run time, a test before each of the first levels would cost
    // more than their shuffles.
    return Slots::most_warps < warp_lanes ? bits : max_of(bits, 3);
  }

  /// With a zero before the first span, every thread adds its slot without a test.
  template <bool Segmented, class T, class Op, class Incoming>
  UPSWEEP_DEVICE static auto start_of([[maybe_unused]] const Incoming& incoming) {
    if constexpr (device::is_word_sum<Op, T> && !Segmented && !is_present<Incoming>) {
      return T{0};
    } else {
      return incoming;
    }
  }

  /// For the first warp, a span a lane.
  template <bool Segmented, class T, class Incoming, class Op>
  UPSWEEP_DEVICE void scan_slots(int active_threads, [[maybe_unused]] const Incoming& incoming,
                                 Op& op) const {
    constexpr bool nests = is_real_sum<Op, T>;
    constexpr int reach = 1 << lane_levels(nests ? Slots::most_warps : Slots::spans, 2);
    const int span_bits = nests ? 5 : slot_bits();
    const int stride = 1 << (span_bits - slot_bits());
    const int spans = ((active_threads - 1) >> span_bits) + 1;
    const warp_team<warp_lanes, Reverse> lanes(index_, warp_lanes);
    const active_ranks active = lanes.lowest(spans, lanes.index() < spans);

    const int slot = lanes.index() * stride;
    summary<T> own;
    if (active.includes_caller) {
      own = {shared_.template load<T>(slot), Segmented ? shared_.heads[slot] : 0};
    }
    if constexpr (is_present<Incoming>) {
      if (lanes.rank() == active.begin) {
        shared_.store(slot, box<T>(incoming));
        own.total = device::combine_if(!own.has_head, op, incoming, *own.total);
      }
    }
    no_carry unwanted;
    const lane_prefix<T> scanned = detail::scan_lanes<Segmented, nests ? max_of(reach, 2) : 2>(
        lane_group<warp_lanes, Reverse>(index_), reach, own, active, unwanted, op);
    simt::sync_warp();
    if (!active.includes_caller) return;
    const bool is_last = lanes.rank() == active.end - 1;
    const int next = Reverse ? slot - stride : slot + stride;
    shared_.store(is_last ? Slots::block_total : next, scanned.through.total);
  }

  Slots& shared_;
  int index_;
  int size_;
};

}  // namespace upsweep::detail
