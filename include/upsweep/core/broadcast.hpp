// An input that is smaller than the layout, and is repeated along some of its axes.
#pragma once

#include <upsweep/core/iterators.hpp>

namespace upsweep::detail {

/// The same value at every offset. It takes no room in a tile.
template <class T>
struct repeated {
  T value;
};

template <class T>
struct value_of_impl<repeated<T>> {
  using type = T;
};

template <class T>
inline constexpr bool is_repeated = false;
template <class T>
inline constexpr bool is_repeated<repeated<T>> = true;

template <class T>
inline constexpr bool is_readable<repeated<T>> = true;

/// Takes a dense layout's offsets as those of an [outer, middle, inner] array, and reads `items`
/// with a stride of its own along each of those axes. A stride of 0 broadcasts.
template <class T>
struct broadcast {
  using value_type = T;

  UPSWEEP_HOST_DEVICE const T& operator[](index_t offset) const {
    const auto row = static_cast<index_t>(static_cast<std::uint64_t>(offset) / inner);
    const auto slab = static_cast<index_t>(static_cast<std::uint64_t>(row) / middle);
    return items[slab * outer_stride + (row - slab * middle) * middle_stride +
                 (offset - row * inner) * inner_stride];
  }

  /// From the first item that a layout of `count` items reads to just past the last.
  UPSWEEP_HOST_DEVICE index_t reach(index_t count) const {
    if (count == 0) return 0;
    return (count - 1) / inner / middle * outer_stride + (middle - 1) * middle_stride +
           (inner - 1) * inner_stride + 1;
  }

  const T* items;
  index_t middle;
  index_t inner;
  index_t outer_stride;
  index_t middle_stride;
  index_t inner_stride;
};

template <class T>
inline constexpr bool is_broadcast = false;
template <class T>
inline constexpr bool is_broadcast<broadcast<T>> = true;

}  // namespace upsweep::detail
