// Arrays that do not lie as a layout says, as iterators. _geometry.py works out their figures.
#pragma once

#include <upsweep/core/line_inputs.hpp>

namespace upsweep::detail::python {

UPSWEEP_HOST_DEVICE std::uint32_t high_product(std::uint32_t a, std::uint32_t b) {
#ifdef __CUDA_ARCH__
  return __umulhi(a, b);
#else
  return static_cast<std::uint32_t>(std::uint64_t{a} * b >> 32);
#endif
}

UPSWEEP_HOST_DEVICE std::uint64_t high_product(std::uint64_t a, std::uint64_t b) {
#ifdef __CUDA_ARCH__
  return __umul64hi(a, b);
#else
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(a) * b >> 64);
#endif
}

// An Index has 32 bits wherever that is enough. A GPU takes some four instructions for each product
// of 64 bits, and they would be most of the work of a scan that reads through an iterator.

/// Divides a number that is not negative by multiplying, since a GPU has no instruction for it.
template <class Index>
struct divisor {
  using word = std::make_unsigned_t<Index>;

  UPSWEEP_HOST_DEVICE Index quotient(Index number) const {
    const word high = high_product(2 * static_cast<word>(number), reciprocal);
    return static_cast<Index>(high >> static_cast<int>(shift));
  }

  Index value;
  /// 2^shift / value, rounded up to a fraction with one bit before the point. 2^shift is the lowest
  /// power of two that is not below the value.
  word reciprocal;
  Index shift;
};

/// From an offset in the layout to one in an array that has strides of its own along Rank axes.
template <class Index, int Rank>
struct strides {
  UPSWEEP_HOST_DEVICE Index locate(Index offset) const {
    const Index index = in_layout.quotient(offset);
    return index * in_array + inner.locate(offset - index * in_layout.value);
  }

  /// The strides of the outermost axis.
  divisor<Index> in_layout;
  Index in_array;
  strides<Index, Rank - 1> inner;
};

template <class Index>
struct strides<Index, 1> {
  UPSWEEP_HOST_DEVICE Index locate(Index offset) const { return offset * in_array; }

  Index in_array;
};

/// A stride may be negative, or 0 to broadcast.
template <class T, class Index, int Rank>
struct strided {
  using value_type = std::remove_const_t<T>;

  UPSWEEP_HOST_DEVICE T& operator[](index_t offset) const {
    return items[axes.locate(static_cast<Index>(offset))];
  }

  T* items;
  strides<Index, Rank> axes;
};

template <class T, class Index, int Rank>
UPSWEEP_HOST_DEVICE strided<T, Index, Rank> with_strides(T* items,
                                                         const strides<Index, Rank>& axes) {
  return {items, axes};
}

// See core/line_inputs.hpp.

template <class Array>
UPSWEEP_HOST_DEVICE constant_along_line<Array> along_line(Array array) {
  return {array};
}

template <class Array>
UPSWEEP_HOST_DEVICE constant_across_lines<Array> across_lines(Array array, index_t stride) {
  return {array, stride};
}

template <class Array>
UPSWEEP_HOST_DEVICE displaced<Array> displaced_by(Array array, index_t distance, index_t size) {
  return {array, distance, size};
}

template <class Array>
UPSWEEP_HOST_DEVICE in_pieces<Array> in_pieces_of(Array array, index_t piece_items) {
  return {array, piece_items};
}

/// `count` offsets, with 0 before them and the length of a line after. The library leaves out the
/// items beyond the first and last offsets, and in Python those are segments too.
template <class Array, class Index>
struct enclosed_offsets {
  using T = value_of<Array>;
  /// It holds every T and the length. A thread has fewer wide offsets in flight at once.
  using wide_enough = std::conditional_t<(sizeof(T) > sizeof(Index)), index_t, Index>;
  using value_type =
      std::conditional_t<std::is_signed_v<T>, wide_enough, std::make_unsigned_t<wide_enough>>;

  UPSWEEP_HOST_DEVICE value_type operator[](index_t number) const {
    const auto own = static_cast<Index>(number - 1);
    // The read has no branch before it, so that a batch of them is in flight together.
    const auto inside = static_cast<Index>(min_of<std::make_unsigned_t<Index>>(own, count - 1));
    const auto given = static_cast<value_type>(offsets[inside]);
    // A choice of `length` would become a choice of addresses, and keep the job in local memory.
    const auto end = static_cast<value_type>(length * (own > 0));
    return own == inside ? given : end;
  }

  /// For the library's prefetch.
  UPSWEEP_HOST_DEVICE const T* stored_items() const {
    if constexpr (std::is_pointer_v<Array>) {
      return offsets;
    } else {
      return nullptr;
    }
  }

  Array offsets;
  Index count;
  Index length;
};

template <class Array, class Index>
UPSWEEP_HOST_DEVICE enclosed_offsets<Array, Index> enclosed(Array offsets, Index count,
                                                            Index length) {
  return {offsets, count, length};
}

}  // namespace upsweep::detail::python
