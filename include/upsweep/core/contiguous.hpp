// The raw pointers behind contiguous iterators, for host code. Iterators are recognised by their
// shape, so that no Thrust header is needed.
#pragma once

#if __cplusplus >= 202002L
#include <iterator>
#endif

#include <upsweep/core/zip.hpp>

namespace upsweep::detail {

/// `thrust::device_ptr` and its relatives.
template <class Iterator, class = void>
inline constexpr bool is_fancy_pointer = false;
template <class Iterator>
inline constexpr bool is_fancy_pointer<
    Iterator, std::enable_if_t<std::is_same_v<typename Iterator::raw_pointer,
                                              decltype(std::declval<Iterator>().get())>>> = true;

/// The iterator of a Thrust vector: the one template that `make_normal_iterator` returns.
template <class Iterator, class = void>
inline constexpr bool is_thrust_vector_iterator = false;
template <template <class> class Wrapper, class Pointer>
inline constexpr bool is_thrust_vector_iterator<
    Wrapper<Pointer>, std::enable_if_t<std::is_same_v<decltype(make_normal_iterator(
                                                          std::declval<Wrapper<Pointer>>())),
                                                      Wrapper<Wrapper<Pointer>>>>> = true;

/// The iterator of a libstdc++ vector or string, which names its container.
template <class Iterator, class = void>
inline constexpr bool is_standard_vector_iterator = false;
template <template <class, class> class Wrapper, class T, class Container>
inline constexpr bool is_standard_vector_iterator<
    Wrapper<T*, Container>,
    std::enable_if_t<
        std::is_same_v<typename Container::const_iterator, Wrapper<const T*, Container>>,
        std::void_t<decltype(std::declval<Container>().data()),
                    decltype(std::declval<Wrapper<T*, Container>>().base())>>> = true;

template <class Iterator, class = void>
inline constexpr bool declares_contiguity = false;
#ifdef __cpp_lib_ranges
template <class Iterator>
inline constexpr bool declares_contiguity<
    Iterator, std::enable_if_t<std::is_base_of_v<std::contiguous_iterator_tag,
                                                 typename Iterator::iterator_concept>,
                               std::void_t<decltype(std::declval<Iterator>().operator->())>>> =
    true;
#endif

/// The raw pointer behind a contiguous iterator. Anything else is returned as it is.
template <class Iterator>
auto unwrap(Iterator iterator) {
  if constexpr (is_fancy_pointer<Iterator>) {
    return iterator.get();
  } else if constexpr (is_thrust_vector_iterator<Iterator> ||
                       is_standard_vector_iterator<Iterator>) {
    return detail::unwrap(iterator.base());
  } else if constexpr (declares_contiguity<Iterator>) {
    return detail::unwrap(iterator.operator->());
  } else {
    return iterator;
  }
}

template <class Iterator>
using unwrapped = decltype(detail::unwrap(std::declval<Iterator>()));

/// As `unwrap`, with pointers made const so that `T*` and `const T*` share a kernel.
template <class Iterator>
auto unwrap_input(Iterator iterator) {
  if constexpr (std::is_object_v<std::remove_pointer_t<unwrapped<Iterator>>> &&
                std::is_pointer_v<unwrapped<Iterator>>) {
    const auto* pointer = detail::unwrap(iterator);
    return pointer;
  } else {
    return iterator;
  }
}

/// The arrays of a `thrust::zip_iterator`, if all are contiguous and there are few enough. Older
/// releases of Thrust fill up their tuples with an empty type.
template <class Iterators>
inline constexpr int contiguous_members = 0;
template <template <class...> class Tuple, class... Iterators>
inline constexpr int contiguous_members<Tuple<Iterators...>> =
    ((std::is_pointer_v<unwrapped<Iterators>> ||
      (std::is_empty_v<Iterators> && !is_indexable<Iterators>)) &&
     ...)
        ? (0 + ... + (std::is_pointer_v<unwrapped<Iterators>> ? 1 : 0))
        : 0;

template <class Iterator, class = void>
inline constexpr int zipped_pointers = 0;
template <class Iterator>
inline constexpr int
    zipped_pointers<Iterator, decltype(void(std::declval<Iterator>().get_iterator_tuple()))> =
        contiguous_members<std::decay_t<decltype(std::declval<Iterator>().get_iterator_tuple())>>;

template <class Tuple, class... Arrays>
zipped<Tuple, Arrays...> zip_as(Arrays... arrays) {
  return {{{arrays}...}};
}

template <class Arrays, class Unwrap, int... Indices>
auto unwrap_members(const Arrays& arrays, Unwrap unwrap_one, index_list<Indices...> /*indices*/) {
  if constexpr (is_zip<Arrays>) {
    return detail::zip_as<value_of<Arrays>>(unwrap_one(detail::array_at<Indices>(arrays))...);
  } else {
    return detail::zip_as<value_of<Arrays>>(
        unwrap_one(get<Indices>(arrays.get_iterator_tuple()))...);
  }
}

/// Unwraps an array, or each array of a zip.
template <bool AreInputs, class Arrays>
auto unwrap_all(Arrays arrays) {
  const auto unwrap_one = [](auto array) {
    if constexpr (AreInputs) {
      return detail::unwrap_input(array);
    } else {
      return detail::unwrap(array);
    }
  };
  constexpr int pointers = zipped_pointers<Arrays>;
  if constexpr (is_zip<Arrays>) {
    return detail::unwrap_members(arrays, unwrap_one, indices_below<array_count<Arrays>>{});
  } else if constexpr (pointers > 0 && pointers <= most_zipped && is_present<value_of<Arrays>>) {
    return detail::unwrap_members(arrays, unwrap_one, indices_below<pointers>{});
  } else {
    return unwrap_one(arrays);
  }
}

template <class Arrays>
using unwrapped_outputs = decltype(detail::unwrap_all<false>(std::declval<Arrays>()));

}  // namespace upsweep::detail
