// Several arrays as one input or output. The engine takes any other array as a list of one.
#pragma once

#include <upsweep/core/box.hpp>
#include <upsweep/core/iterators.hpp>
#include <upsweep/core/list.hpp>
#include <upsweep/core/numbers.hpp>

namespace upsweep {
namespace detail {

inline constexpr int most_zipped = 8;

/// Tuple is `absent` unless this stands for a `thrust::zip_iterator`, whose items the caller's
/// functions take as one tuple.
template <class Tuple, class... Arrays>
struct zipped {
  list<Arrays...> arrays;
};

template <class Tuple, class... Arrays>
struct value_of_impl<zipped<Tuple, Arrays...>> {
  using type = Tuple;
};

template <class Tuple, class... Arrays>
inline constexpr bool is_host_function<zipped<Tuple, Arrays...>> =
    (is_host_function<Arrays> || ...);

template <class Array>
struct array_list {
  static constexpr bool is_zip = false;
  static constexpr int count = is_present<Array> ? 1 : 0;
  static constexpr bool are_readable = is_readable<Array>;
  static constexpr bool are_writable = is_writable<Array> || !is_present<Array>;
};

template <class Tuple, class... Arrays>
struct array_list<zipped<Tuple, Arrays...>> {
  static constexpr bool is_zip = true;
  static constexpr int count = sizeof...(Arrays);
  static constexpr bool are_readable = (is_readable<Arrays> && ...);
  static constexpr bool are_writable = (is_writable<Arrays> && ...);
};

template <class Arrays>
inline constexpr bool is_zip = array_list<std::remove_const_t<Arrays>>::is_zip;

/// Whether each array has a member of the accumulator, or of what `project` returns.
template <class Arrays>
inline constexpr bool is_zip_of_members = is_zip<Arrays> && !is_present<value_of<Arrays>>;

template <class Arrays>
inline constexpr int array_count = array_list<std::remove_const_t<Arrays>>::count;

template <class Arrays>
using indices_of = indices_below<array_count<Arrays>>;

template <int Index, class Arrays>
UPSWEEP_HOST_DEVICE auto& array_at(Arrays& given) {
  if constexpr (is_zip<Arrays>) {
    return detail::entry<Index>(given.arrays);
  } else {
    return given;
  }
}

/// Clang does not let device code name `std::declval`.
template <int Index, class Arrays>
using array_type = std::decay_t<decltype(detail::array_at<Index>(
    *static_cast<std::remove_reference_t<Arrays>*>(nullptr)))>;

/// The type in which a compaction moves an Item of one input. One from `from_index` takes that of
/// its output, if there is one.
template <int Index, class In, class Out, class Item>
using moved_as = value_or<array_type<Index, In>, value_or<array_type<Index, Out>, Item>>;

/// Declared only. It lets argument-dependent lookup find the `get` of Thrust's tuples.
template <int Index>
UPSWEEP_HOST_DEVICE void get(absent none);

/// Converts to any member. It is only declared, for counting them.
struct any_member {
  template <class Member>
  UPSWEEP_HOST_DEVICE operator Member() const;
};

template <class Struct, class Indices, class = void>
inline constexpr bool takes_members = false;
template <class Struct, int... Indices>
inline constexpr bool takes_members<Struct, index_list<Indices...>,
                                    decltype(void(Struct{(void(Indices), any_member{})...}))> =
    true;

template <class Struct, class Indices, class = void>
inline constexpr bool starts_with_list = false;
template <class Struct, int... Indices>
inline constexpr bool starts_with_list<Struct, index_list<Indices...>,
                                       decltype(void(Struct{{(void(Indices), any_member{})...}}))> =
    sizeof...(Indices) > 1;

template <class Struct, class Indices, class = void>
inline constexpr bool goes_on_after_list = false;
template <class Struct, int... Indices>
inline constexpr bool
    goes_on_after_list<Struct, index_list<Indices...>,
                       decltype(void(Struct{{(void(Indices), any_member{})...}, any_member{}}))> =
        true;

template <class T, class = void>
inline constexpr bool is_pair = false;
template <class T>
inline constexpr bool is_pair<T, std::void_t<typename T::first_type, typename T::second_type,
                                             decltype(T::first), decltype(T::second)>> =
    is_byte_copyable<T>;

template <class T, class = void>
inline constexpr int tuple_members = 0;
template <class T>
inline constexpr int tuple_members<T, decltype(void(sizeof(std::tuple_size<T>)))> =
    std::tuple_size<T>::value;

/// For a struct that `may_have_members` for these indices: whether they are all in one array.
template <class Struct, class Indices>
inline constexpr bool wraps_array =
    std::is_aggregate_v<Struct> && tuple_members<Struct> == 0 &&
    starts_with_list<Struct, Indices> && !goes_on_after_list<Struct, Indices>;

/// False where T is known not to have `Count` members. Those of a class with constructors cannot be
/// counted, unless it is a tuple.
template <class T, int Count>
UPSWEEP_HOST_DEVICE constexpr bool may_have_members() {
  if constexpr (is_number<T> || !std::is_class_v<T>) {
    return Count == 1;
  } else if constexpr (tuple_members<T> > 0) {
    return tuple_members<T> == Count;
  } else if constexpr (std::is_aggregate_v<T>) {
    return takes_members<T, indices_below<Count>> && !takes_members<T, indices_below<Count + 1>>;
  } else {
    return true;
  }
}

}  // namespace detail

/// Up to eight inputs or outputs of any item types, all with the call's layout. Any output may be
/// any input whose items have the same size. The call needs `accumulate_as`.
UPSWEEP_UNCHECKED
template <class... Arrays>
UPSWEEP_HOST_DEVICE detail::zipped<detail::absent, Arrays...> zip(Arrays... arrays) {
  return {{{arrays}...}};
}

}  // namespace upsweep
