// Arrays that do not lie as a layout says, as iterators. _geometry.py works out their figures.
#pragma once

#include <upsweep/core/line_inputs.hpp>

namespace upsweep::detail::python {

/// Divides a number that is not negative by multiplying, since a GPU has no instruction for it.
struct divisor {
  UPSWEEP_HOST_DEVICE index_t quotient(index_t number) const {
    const std::uint64_t twice = 2 * static_cast<std::uint64_t>(number);
#ifdef __CUDA_ARCH__
    return static_cast<index_t>(__umul64hi(twice, reciprocal) >> static_cast<int>(shift));
#else
    return static_cast<index_t>(static_cast<__uint128_t>(twice) * reciprocal >> 64 >> shift);
#endif
  }

  index_t value;
  /// 2^(63 + shift) / value, rounded up. 2^shift is the lowest power of two that is not below it.
  std::uint64_t reciprocal;
  index_t shift;
};

/// From an offset in the layout to one in an array that has strides of its own along Rank axes.
template <int Rank>
struct strides {
  UPSWEEP_HOST_DEVICE index_t locate(index_t offset) const {
    const index_t index = in_layout.quotient(offset);
    return index * in_array + inner.locate(offset - index * in_layout.value);
  }

  /// The strides of the outermost axis.
  divisor in_layout;
  index_t in_array;
  strides<Rank - 1> inner;
};

template <>
struct strides<1> {
  UPSWEEP_HOST_DEVICE index_t locate(index_t offset) const { return offset * in_array; }

  index_t in_array;
};

/// A stride may be negative, or 0 to broadcast.
template <class T, int Rank>
struct strided {
  using value_type = std::remove_const_t<T>;

  UPSWEEP_HOST_DEVICE T& operator[](index_t offset) const { return items[axes.locate(offset)]; }

  T* items;
  strides<Rank> axes;
};

template <class T, int Rank>
UPSWEEP_HOST_DEVICE strided<T, Rank> with_strides(T* items, const strides<Rank>& axes) {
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

/// `count` offsets, with 0 before them and the length of a line after. The library leaves out the
/// items beyond the first and last offsets, and in Python those are segments too.
template <class T>
struct enclosed_offsets {
  using value_type = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;

  UPSWEEP_HOST_DEVICE value_type operator[](index_t number) const {
    // The read has no branch before it, so that a batch of them is in flight together.
    const T given = offsets[clamped<index_t>(number - 1, 0, count - 1)];
    return number == 0 ? 0 : static_cast<value_type>(number > count ? length : given);
  }

  strided<const T, 1> offsets;
  index_t count;
  index_t length;
};

}  // namespace upsweep::detail::python
