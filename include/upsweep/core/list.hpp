// Values of several types side by side. Device code cannot use `std::tuple`.
#pragma once

#include <upsweep/core/config.hpp>

namespace upsweep::detail {

template <int... Indices>
using index_list = std::integer_sequence<int, Indices...>;

template <int Count>
using indices_below = std::make_integer_sequence<int, Count>;

template <int Index, class T>
struct list_entry {
  T value;
};

template <class Indices, class... Types>
struct list_entries;
template <int... Indices, class... Types>
struct list_entries<index_list<Indices...>, Types...> : list_entry<Indices, Types>... {};

/// An aggregate, with a pair of braces round each value: `list<int, char>{{1}, {'a'}}`.
template <class... Types>
using list = list_entries<indices_below<sizeof...(Types)>, Types...>;

template <int Index, class T>
UPSWEEP_HOST_DEVICE T& entry(list_entry<Index, T>& values) {
  return values.value;
}

template <int Index, class T>
UPSWEEP_HOST_DEVICE const T& entry(const list_entry<Index, T>& values) {
  return values.value;
}

UPSWEEP_UNCHECKED
template <class Visit, int... Indices>
UPSWEEP_HOST_DEVICE void visit_indices([[maybe_unused]] Visit& visit,
                                       index_list<Indices...> /*indices*/) {
  (visit(std::integral_constant<int, Indices>{}), ...);
}

/// Calls `visit` with each `integral_constant` from 0 up to Count.
template <int Count, class Visit>
UPSWEEP_HOST_DEVICE void for_each_index(Visit visit) {
  detail::visit_indices(visit, indices_below<Count>{});
}

}  // namespace upsweep::detail
