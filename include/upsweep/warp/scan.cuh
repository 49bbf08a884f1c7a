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
  bool includes_caller;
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
struct lane_heads {
  UPSWEEP_DEVICE lane_heads(unsigned heads, int rank, int span_lanes)
      : all(heads),
        before(heads & (~bits_below(rank & -span_lanes) & bits_below(rank))),
        through(heads & (~bits_below(rank & -span_lanes) & ~(~1U << rank))) {}

  unsigned all;
  /// Those in the caller's span, without and with its own.
  unsigned before;
  unsigned through;
};

/// How many powers of `radix` are under `lanes`.
UPSWEEP_HOST_DEVICE constexpr int lane_levels(int lanes, int radix) {
  int levels = 0;
  for (int part_lanes = 1; part_lanes < lanes; part_lanes *= radix) ++levels;
  return levels;
}

/// Adds, left to right, the last values of the parts before the caller's among its `width` ranks,
/// from rank `first` on.
template <int Radix, class Group, class Real, class Op>
UPSWEEP_DEVICE Real sum_parts(Group group, const box<Real>& value, int part_lanes, int width,
                              int first, active_ranks active, Op& op) {
  constexpr int batch = min_of<int>(Radix, 32 / sizeof(Real));
  const int wanted_begin = first - (group.rank() & -width);
  const int wanted_end = group.rank() & (width - 1);
  Real sum = negative_zero<Real>();
  UPSWEEP_UNROLL(Radix)
  for (int low = 0; low < width; low += batch * part_lanes) {
    if (Radix == warp_lanes && (low >= active.end || low + batch <= active.begin)) continue;
    // Fetched in the order of their use, they would share one register and wait for each other.
    box<Real> totals[batch];
    UPSWEEP_UNROLL(batch)
    for (int i = batch - 1; i >= 0; --i) {
      const int last = low + (i + 1) * part_lanes - 1;
      if (last < width - 1) totals[i] = group.shuffle(value, last, width);
    }
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      const int last = low + (i + 1) * part_lanes - 1;
      if (last < width - 1 && wanted_begin <= last && last < wanted_end) {
        sum = device::combine(op, sum, *totals[i]);
      }
    }
  }
  return sum;
}

/// Scans each span of `span_lanes` ranks, a power of two, and gives `before` what the earlier lanes
/// of the span add to the caller's line. Active ranks begin at 0, except in reverse.
///
/// At each level, `Radix` finished parts become one: a lane takes the totals of the parts
/// before its own, folded left to right. Radix 2 is Sklansky's network, which has the fewest
/// shuffles. A higher one is only for sums of reals, where it leaves fewer parts to add to every
/// item.
template <bool Segmented, int Radix, int Lanes, bool Reverse, class T, class Carry, class Op>
UPSWEEP_DEVICE lane_prefix<T> scan_lanes(lane_group<Lanes, Reverse> group, int span_lanes,
                                         const summary<T>& own, active_ranks active, Carry& before,
                                         Op& op) {
  constexpr lane_parts takes = Carry::takes(Segmented);
  const int rank = group.rank();
  const lane_heads heads(Segmented ? group.ballot(active.includes_caller && own.has_head) : 0, rank,
                         span_lanes);

  // The highest of these bits is the first rank of the caller's line.
  const unsigned starts = (takes == lane_parts::each_level ? heads.before : heads.through) |
                          (Reverse ? 1U << active.begin : 0);
  const bool only_carries = Segmented && takes == lane_parts::each_level && own.has_head;

  box<T> through = own.total;
  UPSWEEP_UNROLL(sizeof(T) <= 16 ? 5 : 1)
  for (int level = 0, part_lanes = 1; part_lanes < Lanes; ++level, part_lanes *= Radix) {
    if (part_lanes >= span_lanes) break;
    const int width = min_of(part_lanes * Radix, Lanes);
    // Earlier parts count if there are any and the caller's line starts in one of them.
    unsigned joins = (active.includes_caller ? rank : 0) & (width - part_lanes);
    if constexpr (Segmented || Reverse)
      joins = starts < (joins != 0 ? 1U << (rank & -part_lanes) : 0);
    box<T> part;
    if constexpr (Radix == 2) {
      part = group.shuffle(through, part_lanes - 1, width);
    } else {
      part = detail::sum_parts<Radix>(group, through, part_lanes, width,
                                      simt::highest_bit(starts | 1), active, op);
    }
    if constexpr (takes == lane_parts::each_level) {
      before.prepend_if(joins, level, *part, op);
    }
    through = device::combine_if(only_carries ? 0 : joins, op, *part, *through);
  }

  if constexpr (takes == lane_parts::previous_result) {
    const box<T> previous = group.shuffle(through, rank - 1);
    const bool follows = active.includes_caller && (!Reverse || rank > active.begin);
    before.prepend_if(follows ? rank & (span_lanes - 1) : 0, 0, *previous, op);
  } else if constexpr (takes == lane_parts::own_result) {
    before.result = through;
  }
  const unsigned blocking = takes == lane_parts::own_result ? heads.through : heads.before;
  return {{through, heads.through}, heads.all, active.includes_caller && blocking == 0};
}

}  // namespace upsweep::detail
