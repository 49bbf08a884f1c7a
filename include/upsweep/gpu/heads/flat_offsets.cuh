// Offsets that rows share, as the offsets of one line through all those rows.
#pragma once

#include <upsweep/gpu/copy/range.cuh>

namespace upsweep::detail {

/// The offsets of every row, one row after another, among the items that they cover.
template <class Heads>
struct offsets_of_rows {
  UPSWEEP_DEVICE index_t operator()(index_t number) {
    // A true division would cost more than all else that is done with an offset.
    auto row = static_cast<index_t>(simt::multiply_high(number, reciprocal));
    if (number - row * heads.segments >= heads.segments) ++row;
    const index_t offset = device::offset_at(heads, number - row * heads.segments);
    return row * covered.count + clamped(offset, covered.first, covered.first + covered.count) -
           covered.first;
  }

  Heads heads;
  step_range covered;
  /// Of the number of segments, times 2^64 and rounded down.
  std::uint64_t reciprocal = ~std::uint64_t{0} / max_of<index_t>(heads.segments, 1);
};

/// Heads that cut all the items of some rows as if they were one line. Other forms keep their own.
template <class Lines, class Heads = typename Lines::heads_type>
using flattened_heads = std::conditional_t<Lines::kind != form::rows, Heads&,
                                           offset_heads<index_reader<offsets_of_rows<Heads>>>>;

template <class Lines>
UPSWEEP_DEVICE flattened_heads<Lines> flatten(Lines& lines) {
  if constexpr (Lines::kind != form::rows) {
    return lines.heads;
  } else {
    const step_range covered = device::covered_steps(lines.heads, lines.shape.length);
    return {{{lines.heads, covered}}, lines.totals()};
  }
}

}  // namespace upsweep::detail
