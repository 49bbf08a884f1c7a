// An input that is one value.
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

}  // namespace upsweep::detail
