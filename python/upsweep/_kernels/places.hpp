// Where an item lies among the lines and segments of a dense layout, from its offset alone.
#pragma once

#include <upsweep/core/line_inputs.hpp>

#include "arrays.hpp"
#include "side.hpp"

namespace upsweep::detail::python {

/// Stands for the number of a state, in the two segments that `enclosed_offsets` adds.
inline constexpr index_t no_state = -1;

/// Heads is `absent`, or those of a layout. Offsets are enclosed.
template <bool Reverse, class Heads>
class place_finder {
 public:
  UPSWEEP_HOST_DEVICE place_finder(Heads heads, divisor<index_t> length, divisor<index_t> inner)
      : heads_(heads), length_(length), inner_(inner) {}

  UPSWEEP_HOST_DEVICE item_place operator()(index_t offset) const {
    const position at = position_of(offset);
    const bool is_lowest = is_edge(at.outer, at.step);
    const bool is_highest = is_edge(at.outer, at.step + 1);
    return {offset, Reverse ? is_highest : is_lowest, Reverse ? is_lowest : is_highest};
  }

  /// How many items of its whole line come before it in scan order, and how many after.
  UPSWEEP_HOST_DEVICE index_t steps_before(index_t offset) const {
    const index_t step = position_of(offset).step;
    return Reverse ? length_.value - 1 - step : step;
  }

  UPSWEEP_HOST_DEVICE index_t steps_after(index_t offset) const {
    return length_.value - 1 - steps_before(offset);
  }

  /// In an array with a state for each line, or with offsets for each of the caller's segments.
  UPSWEEP_HOST_DEVICE index_t state_number(index_t offset) const {
    const position at = position_of(offset);
    if constexpr (has_offsets<Heads>) {
      const index_t given = heads_.segments - 2;
      const index_t segment = segment_of(at.step) - 1;
      if (segment < 0 || segment == given) return no_state;
      return (at.outer * given + segment) * inner_.value + at.column;
    } else {
      return at.outer * inner_.value + at.column;
    }
  }

 private:
  struct position {
    index_t outer;
    index_t step;
    index_t column;
  };

  UPSWEEP_HOST_DEVICE position position_of(index_t offset) const {
    const index_t row = inner_.quotient(offset);
    const index_t outer = length_.quotient(row);
    return {outer, row - outer * length_.value, offset - row * inner_.value};
  }

  UPSWEEP_HOST_DEVICE index_t segment_of(index_t step) const {
    index_t low = 0;
    for (index_t high = heads_.segments; high - low > 1;) {
      const index_t middle = low + (high - low) / 2;
      (static_cast<index_t>(heads_.offsets[middle]) <= step ? low : high) = middle;
    }
    return low;
  }

  /// Whether a segment begins or ends below this step.
  UPSWEEP_HOST_DEVICE bool is_edge([[maybe_unused]] index_t outer, index_t step) const {
    if (step == 0 || step == length_.value) return true;
    if constexpr (has_offsets<Heads>) {
      return static_cast<index_t>(heads_.offsets[segment_of(step)]) == step;
    } else if constexpr (is_present<Heads>) {
      Heads marks = heads_;
      return side::starts_segment(marks, outer * marks.outer_stride + step);
    } else {
      return false;
    }
  }

  Heads heads_;
  divisor<index_t> length_;
  divisor<index_t> inner_;
};

template <bool Reverse, class Heads>
UPSWEEP_HOST_DEVICE place_finder<Reverse, Heads> finder_of(Heads heads, divisor<index_t> length,
                                                           divisor<index_t> inner) {
  return {heads, length, inner};
}

template <class Finder>
UPSWEEP_HOST_DEVICE item_places<Finder> places_by(Finder finder) {
  return {finder};
}

}  // namespace upsweep::detail::python
