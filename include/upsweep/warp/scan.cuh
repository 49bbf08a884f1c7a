// The segmented scan across lanes, one value a lane. Every scan on a GPU goes through it.
#pragma once

#include <upsweep/core/words.hpp>
#include <upsweep/warp/carry.cuh>

namespace upsweep::detail {

inline constexpr int warp_lanes = 32;

/// `count` is under 32.
UPSWEEP_DEVICE unsigned bits_below(int count) { return (1U << count) - 1; }

/// `Lanes` neighbouring lanes of a warp, ranked in scan order. Each of them that the block has must
/// make every call. Other groups may be elsewhere in the program.
template <int Lanes = warp_lanes, bool Reverse = false>
class lane_group {
 public:
  /// `thread` counts through the block in every dimension.
  UPSWEEP_DEVICE explicit lane_group(int thread) : lane_(thread & (warp_lanes - 1)) {}

  UPSWEEP_DEVICE int rank() const { return (Reverse ? ~lane_ : lane_) & (Lanes - 1); }

  /// Bit `i` is the vote of rank `i`.
  UPSWEEP_DEVICE unsigned ballot(bool vote) const {
    if constexpr (Lanes == 1) return vote ? 1 : 0;
    const unsigned votes = simt::ballot(members(), vote) >> lowest_lane();
    return Reverse ? simt::reverse_bits(votes) >> (warp_lanes - Lanes) : votes;
  }

  /// Divides the group into spans of `width` ranks, and gives the value of rank `source` within the
  /// caller's span. It means nothing if the block lacks that lane.
  template <class T>
  UPSWEEP_DEVICE box<T> shuffle(const box<T>& value, int source, int width = Lanes) const {
    if constexpr (Lanes == 1) return value;
    const int lane = (Reverse ? ~source : source) & (width - 1);
    auto parts = detail::copy_bytes<words_for<T>>(value);
    for (auto& word : parts.at) word = simt::shuffle(members(), word, lane, width);
    return detail::copy_bytes<box<T>>(parts);
  }

 private:
  UPSWEEP_DEVICE int lowest_lane() const { return lane_ & -Lanes; }
  UPSWEEP_DEVICE unsigned members() const { return ~0U >> (warp_lanes - Lanes) << lowest_lane(); }

  int lane_;
};

/// Some consecutive items, as the items after them see them.
template <class T>
struct summary {
  /// The combination from the last head among them, or of them all if there is none.
  box<T> total;
  /// Not zero if any of them is a head: the first item of a line.
  unsigned has_head = 0;
};

/// The threads that bring a value, by rank in scan order. The rest only take part.
struct active_ranks {
  int begin;
  int end;
  bool has_caller;
};

template <class T>
struct lane_prefix {
  /// Of the lanes up to and including the caller.
  summary<T> through;
  /// Bit `i` says whether rank `i` has a head.
  unsigned heads;
  /// Whether what precedes the first of those lanes belongs in the caller's carry.
  bool enters;
};

/// Bit `i` says whether rank `i` has a head.
struct run_heads {
  UPSWEEP_DEVICE run_heads(unsigned heads, int rank, int reach)
      : all(heads),
        before(heads & (~bits_below(rank & -reach) & bits_below(rank))),
        through(heads & (~bits_below(rank & -reach) & ~(~1U << rank))) {}

  unsigned all;
  /// Those in the caller's run of `reach` ranks, without and with its own.
  unsigned before;
  unsigned through;
};

/// How many powers of `radix` are under `lanes`.
UPSWEEP_HOST_DEVICE constexpr int lane_levels(int lanes, int radix) {
  int levels = 0;
  for (int span = 1; span < lanes; span *= radix) ++levels;
  return levels;
}

/// Adds, left to right, the last values of the spans before the caller's among its `width` ranks,
/// from rank `first` on.
template <int Radix, class Group, class Real, class Op>
UPSWEEP_DEVICE Real sum_spans(Group group, const box<Real>& value, int span, int width, int first,
                              active_ranks active, Op& op) {
  constexpr int batch = min_of<int>(Radix, 32 / sizeof(Real));
  const int wanted_begin = first - (group.rank() & -width);
  const int wanted_end = group.rank() & (width - 1);
  Real sum = negative_zero<Real>();
  UPSWEEP_UNROLL(Radix)
  for (int low = 0; low < width; low += batch * span) {
    if (Radix == warp_lanes && (low >= active.end || low + batch <= active.begin)) continue;
    // Fetched in the order of their use, they would share one register and wait for each other.
    box<Real> totals[batch];
    UPSWEEP_UNROLL(batch)
    for (int i = batch - 1; i >= 0; --i) {
      const int last = low + (i + 1) * span - 1;
      if (last < width - 1) totals[i] = group.shuffle(value, last, width);
    }
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      const int last = low + (i + 1) * span - 1;
      if (last < width - 1 && wanted_begin <= last && last < wanted_end) sum = op(sum, *totals[i]);
    }
  }
  return sum;
}

/// Scans each run of `reach` ranks, a power of two, and gives `before` what the earlier lanes of
/// the run add to the caller's line. Active ranks begin at 0, except in reverse.
///
/// At each level, `Radix` finished spans of lanes become one: a lane takes the totals of the spans
/// before its own, folded left to right. Radix 2 is Sklansky's network, which has the fewest
/// shuffles. A higher one is only for sums of reals, where it leaves fewer parts to add to every
/// item.
template <bool Segmented, int Radix, int Lanes, bool Reverse, class T, class Carry, class Op>
UPSWEEP_DEVICE lane_prefix<T> scan_lanes(lane_group<Lanes, Reverse> group, int reach,
                                         const summary<T>& own, active_ranks active, Carry& before,
                                         Op& op) {
  constexpr lane_parts takes = Carry::takes(Segmented);
  const int rank = group.rank();
  const run_heads heads(Segmented ? group.ballot(active.has_caller && own.has_head) : 0, rank,
                        reach);

  // The highest of these bits is the first rank of the caller's line.
  const unsigned starts = (takes == lane_parts::each_level ? heads.before : heads.through) |
                          (Reverse ? 1U << active.begin : 0);
  const bool only_carries = Segmented && takes == lane_parts::each_level && own.has_head;

  box<T> through = own.total;
  UPSWEEP_UNROLL(sizeof(T) <= 16 ? 5 : 1)
  for (int level = 0, span = 1; span < Lanes; ++level, span *= Radix) {
    if (span >= reach) break;
    const int width = min_of(span * Radix, Lanes);
    // Earlier spans count if there are any and the caller's line starts in one of them.
    unsigned joins = (active.has_caller ? rank : 0) & (width - span);
    if constexpr (Segmented || Reverse) joins = starts < (joins != 0 ? 1U << (rank & -span) : 0);
    box<T> part;
    if constexpr (Radix == 2) {
      part = group.shuffle(through, span - 1, width);
    } else {
      part = detail::sum_spans<Radix>(group, through, span, width, simt::highest_bit(starts | 1),
                                      active, op);
    }
    if constexpr (takes == lane_parts::each_level) {
      before.prepend_if(joins, level, *part, op);
    }
    through = device::combine_if(only_carries ? 0 : joins, op, *part, *through);
  }

  if constexpr (takes == lane_parts::previous_result) {
    const box<T> previous = group.shuffle(through, rank - 1);
    const bool follows = active.has_caller && (!Reverse || rank > active.begin);
    before.prepend_if(follows ? rank & (reach - 1) : 0, 0, *previous, op);
  } else if constexpr (takes == lane_parts::own_result) {
    before.result = through;
  }
  const unsigned blocking = takes == lane_parts::own_result ? heads.through : heads.before;
  return {{through, heads.through}, heads.all, active.has_caller && blocking == 0};
}

}  // namespace upsweep::detail
