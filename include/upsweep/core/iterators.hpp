// Inputs and outputs: pointers, iterators, and functions of the index.
#pragma once

#if __cplusplus >= 202002L
#include <iterator>
#endif

#include <upsweep/core/config.hpp>

namespace upsweep {
namespace detail {

template <class F>
struct index_reader {
  F function;
};

template <class F>
struct index_writer {
  F function;
};

template <class T>
inline constexpr bool is_index_reader = false;
template <class F>
inline constexpr bool is_index_reader<index_reader<F>> = true;

template <class T>
inline constexpr bool is_index_writer = false;
template <class F>
inline constexpr bool is_index_writer<index_writer<F>> = true;

template <class T>
inline constexpr bool is_plain_function = std::is_function_v<std::remove_pointer_t<T>>;
template <class F>
inline constexpr bool is_plain_function<index_reader<F>> = is_plain_function<F>;
template <class F>
inline constexpr bool is_plain_function<index_writer<F>> = is_plain_function<F>;

template <class Iterator, class = void>
struct value_of_impl {
  using type = absent;
};

template <class T>
struct value_of_impl<T*> {
  using type = std::conditional_t<std::is_void_v<T>, absent, std::remove_cv_t<T>>;
};

template <class Iterator>
using reference_of = decltype(std::declval<Iterator&>()[index_t{}]);

template <class Iterator>
struct value_of_impl<Iterator, std::void_t<typename Iterator::value_type, reference_of<Iterator>>> {
  using declared = std::remove_cv_t<typename Iterator::value_type>;
  // An output that passes its values on, as `transform_output_iterator` does, declares void, an
  // empty placeholder, or a type that cannot be read back. It is given accumulators as they are.
  static constexpr bool is_stored =
      std::is_constructible_v<declared, reference_of<Iterator>> && !std::is_empty_v<declared>;
  using type = std::conditional_t<is_stored, declared, absent>;
};

/// The item type of an input or output, or `absent` where it declares none.
template <class Iterator>
using value_of = typename value_of_impl<Iterator>::type;

/// The item type if there is one, else Fallback.
template <class Iterator, class Fallback>
using value_or = std::conditional_t<is_present<value_of<Iterator>>, value_of<Iterator>, Fallback>;

template <class T, class = void>
inline constexpr bool is_container = false;
template <class T>
inline constexpr bool is_container<T, std::void_t<decltype(std::declval<T&>().begin())>> = true;

/// Not a container: arguments pass by value, so the results would go to a copy of it.
template <class Iterator, class = void>
inline constexpr bool is_indexable = false;
template <class Iterator>
inline constexpr bool is_indexable<Iterator, std::void_t<reference_of<Iterator>>> =
    !is_container<Iterator>;

template <class T>
inline constexpr bool is_readable = is_indexable<T> || is_index_reader<T>;

template <class T>
inline constexpr bool is_writable =
    is_index_writer<T> || (is_indexable<T> && !std::is_const_v<std::remove_pointer_t<T>>);

// Contiguous iterators are recognised by their shape, so that no Thrust header is needed.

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
  if constexpr (std::is_pointer_v<unwrapped<Iterator>>) {
    const auto* pointer = detail::unwrap(iterator);
    return pointer;
  } else {
    return iterator;
  }
}

}  // namespace detail

/// An input whose item at offset `i` is `f(i)`. `f` must be pure. `i` is a `std::int64_t`.
UPSWEEP_UNCHECKED
template <class F>
UPSWEEP_HOST_DEVICE detail::index_reader<F> from_index(F f) {
  return {f};
}

/// An output that calls `g(i, value)` exactly once an item, in no set order. `value` has the
/// accumulator's type.
UPSWEEP_UNCHECKED
template <class G>
UPSWEEP_HOST_DEVICE detail::index_writer<G> to_index(G g) {
  return {g};
}

}  // namespace upsweep
