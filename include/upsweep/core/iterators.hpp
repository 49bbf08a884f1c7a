// Inputs and outputs: pointers, iterators, and functions of the index.
#pragma once

#include <upsweep/core/config.hpp>

namespace upsweep {
namespace detail {

/// Its results are converted to Item, if there is one.
template <class F, class Item = absent>
struct index_reader {
  F function;
};

template <class F>
struct index_writer {
  F function;
};

template <class T>
inline constexpr bool is_index_reader = false;
template <class F, class Item>
inline constexpr bool is_index_reader<index_reader<F, Item>> = true;

template <class T>
inline constexpr bool is_index_writer = false;
template <class F>
inline constexpr bool is_index_writer<index_writer<F>> = true;

/// An output that is given indices, and writes the Values at those to Out.
template <class Values, class Out>
struct looked_up {
  Values values;
  Out out;
};

template <class T>
inline constexpr bool is_looked_up = false;
template <class Values, class Out>
inline constexpr bool is_looked_up<looked_up<Values, Out>> = true;

/// Whether T is a lambda that nvcc has not compiled for the device. Only a type's name shows that
/// it is a lambda, and only nvcc's front end spells it this way.
template <class T>
UPSWEEP_HOST_DEVICE constexpr bool is_host_lambda() {
#if defined(__NVCC__) && defined(__GNUC__)
  const char* name = __PRETTY_FUNCTION__;
  while (*name != '=') ++name;
  for (const char* start = "= lambda ["; *start != 0; ++start, ++name) {
    if (*start != *name) return false;
  }
  return !__nv_is_extended_device_lambda_closure_type(T) &&
         !__nv_is_extended_host_device_lambda_closure_type(T);
#else
  return false;
#endif
}

template <class T>
inline constexpr bool is_host_function =
    std::is_function_v<std::remove_pointer_t<T>> || is_host_lambda<T>();
template <class F, class Item>
inline constexpr bool is_host_function<index_reader<F, Item>> = is_host_function<F>;
template <class F>
inline constexpr bool is_host_function<index_writer<F>> = is_host_function<F>;
template <class Values, class Out>
inline constexpr bool is_host_function<looked_up<Values, Out>> =
    is_host_function<Values> || is_host_function<Out>;

template <class Iterator, class = void>
struct value_of_impl {
  using type = absent;
};

template <class T>
struct value_of_impl<T*> {
  using type = std::conditional_t<std::is_void_v<T>, absent, std::remove_cv_t<T>>;
};

template <class F, class Item>
struct value_of_impl<index_reader<F, Item>> {
  using type = Item;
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

/// An output with no item type, which is given accumulators as they are.
template <class Output>
inline constexpr bool takes_accumulators = is_present<Output> && !is_present<value_of<Output>>;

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

}  // namespace detail

/// An input whose item at offset `i` is `f(i)`. `f` must be pure. `i` is a `std::int64_t`.
UPSWEEP_UNCHECKED
template <class F>
UPSWEEP_HOST_DEVICE detail::index_reader<F> from_index(F f) {
  return {f};
}

/// An output that calls `g(i, value)` exactly once an item, in no set order. `value` has the
/// accumulator's type, or is what `project` returns.
UPSWEEP_UNCHECKED
template <class G>
UPSWEEP_HOST_DEVICE detail::index_writer<G> to_index(G g) {
  return {g};
}

}  // namespace upsweep
