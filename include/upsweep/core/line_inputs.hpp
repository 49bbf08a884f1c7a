// Inputs that go by where an item lies in its line. Each is an ordinary iterator, which is all that
// a CPU sees. A GPU knows these types, and has a faster way to the same items.
#pragma once

#include <upsweep/core/iterators.hpp>

namespace upsweep::detail {

/// An array that has one item for all the steps of a line. A thread keeps it in a register.
template <class Array>
struct constant_along_line {
  using value_type = value_of<Array>;

  UPSWEEP_HOST_DEVICE value_type operator[](index_t offset) const { return array[offset]; }

  Array array;
};

/// An array that has one item for all the columns of a row. A thread reads it through the cache.
template <class Array>
struct constant_across_lines {
  using value_type = value_of<Array>;

  UPSWEEP_HOST_DEVICE value_type operator[](index_t offset) const { return array[offset]; }

  /// It gives references.
  Array array;
  /// From one step's item to that of the step above.
  index_t stride;
};

/// The item that lies `distance` further on in an array of `size`. Where there is none, it gives
/// the nearest. A pointer is copied in bulk wherever a tile stays within it.
template <class Array>
struct displaced {
  using value_type = value_of<Array>;

  UPSWEEP_HOST_DEVICE value_type operator[](index_t offset) const {
    return array[clamped<index_t>(offset + distance, 0, size - 1)];
  }

  Array array;
  index_t distance;
  index_t size;
};

/// An array that lies as the layout says within each run of `piece_items` offsets, as a slice of a
/// larger array does. It is copied in bulk wherever a tile stays within one piece.
template <class Array>
struct in_pieces {
  using value_type = value_of<Array>;

  UPSWEEP_HOST_DEVICE value_type operator[](index_t offset) const { return array[offset]; }

  /// It gives references.
  Array array;
  index_t piece_items;
};

/// Lines are those that the scan sees, so a segment is one. Their ends are in scan order.
struct item_place {
  index_t offset;
  bool starts_line;
  /// It may be false while a GPU totals a run. That total serves no later item, so the results and
  /// the lines' totals are as if it were right.
  bool ends_line;
};

/// The place of each item, which `find(offset)` gives. A GPU has it from the layout's heads. It
/// needs a job that has an output, and flags or keys need a shape.
template <class Find>
struct item_places {
  using value_type = item_place;

  UPSWEEP_HOST_DEVICE item_place operator[](index_t offset) const { return find(offset); }

  Find find;
};

template <class Array>
inline constexpr bool is_item_places = false;
template <class Find>
inline constexpr bool is_item_places<item_places<Find>> = true;

/// Whether an input's items lie as a pointer's would, but only at some offsets.
template <class Array>
inline constexpr bool is_partly_consecutive = false;
template <class T>
inline constexpr bool is_partly_consecutive<displaced<const T*>> = true;
template <class Array>
inline constexpr bool is_partly_consecutive<in_pieces<Array>> = true;

}  // namespace upsweep::detail
