// Where a plain copy finds the items of an input: a pointer, or one that `is_partly_consecutive`.
#pragma once

#include <upsweep/core/line_inputs.hpp>
#include <upsweep/gpu/copy/strip.cuh>

namespace upsweep::detail {

/// A pointer that has the input's items at `offset`, and throughout any range around that offset
/// which the input `covers`.
template <class T>
UPSWEEP_DEVICE const T* origin_for(const T* array, index_t /*offset*/) {
  return array;
}

template <class T>
UPSWEEP_DEVICE const T* origin_for(const displaced<const T*>& input, index_t /*offset*/) {
  return input.array + input.distance;
}

template <class Array>
UPSWEEP_DEVICE const value_of<Array>* origin_for(const in_pieces<Array>& input, index_t offset) {
  return &input.array[offset] - offset;
}

/// Whether it has consecutive memory for the layout's offsets from `first` up to `end`.
template <class T>
UPSWEEP_DEVICE bool covers(const T* /*array*/, index_t /*first*/, index_t /*end*/) {
  return true;
}

template <class T>
UPSWEEP_DEVICE bool covers(const displaced<const T*>& input, index_t first, index_t end) {
  return first + input.distance >= 0 && end + input.distance <= input.size;
}

template <class Array>
UPSWEEP_DEVICE bool covers(const in_pieces<Array>& input, index_t first, index_t end) {
  return first >= 0 && end <= (quotient(first, input.piece_items) + 1) * input.piece_items;
}

template <class Array>
UPSWEEP_DEVICE bool covers(const Array& input, const memory_range& range) {
  return !is_partly_consecutive<Array> || detail::covers(input, range.start, end_of(range));
}

/// With `margin` more items on either side of each row.
template <class Array>
UPSWEEP_DEVICE bool covers(const Array& input, const strip& items, int margin = 0) {
  return detail::covers(input, items.offset - margin,
                        items.offset + (items.rows - 1) * items.pitch + items.columns + margin);
}

}  // namespace upsweep::detail
