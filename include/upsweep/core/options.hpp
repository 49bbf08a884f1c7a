// What may end a call, in any order.
#pragma once

#include <upsweep/core/config.hpp>

namespace upsweep {
namespace detail {

enum class role {
  op,
  init,
  totals,
  reverse,
  sequential,
  transform,
  accumulator,
  heads,
  total,
  valid,
  identity,
  projection,
  count_to,
  keys_to,
  starts_to,
  ignored
};

template <role Role, class Value>
struct option {
  Value value;
};

template <class Iterator>
struct per_line {
  Iterator iterator;
};

template <class T>
inline constexpr bool is_per_line = false;
template <class Iterator>
inline constexpr bool is_per_line<per_line<Iterator>> = true;

/// `IsDeduced` says that the library chose T, and the caller did not.
template <class T, bool IsDeduced = false>
struct type_tag {
  using type = T;
  static constexpr bool is_deduced = IsDeduced;
};

/// What `head` gives, as against the mask from `heads`.
struct one_flag {
  bool is_set;
};

/// Whatever is not an option is the operator.
template <class Argument>
inline constexpr role role_of = role::op;
template <role Role, class Value>
inline constexpr role role_of<option<Role, Value>> = Role;

template <role Role, class... Arguments>
inline constexpr int count_of = (0 + ... + (role_of<Arguments> == Role ? 1 : 0));

template <role Role, class... Arguments>
inline constexpr bool has = count_of<Role, Arguments...> > 0;

template <class... Arguments>
inline constexpr bool describes_segments =
    has<role::count_to, Arguments...> || has<role::keys_to, Arguments...> ||
    has<role::starts_to, Arguments...>;

/// The value given for Role among the arguments, or `fallback`.
UPSWEEP_UNCHECKED
template <role Role, class Fallback>
UPSWEEP_HOST_DEVICE Fallback pick(Fallback fallback) {
  return fallback;
}

UPSWEEP_UNCHECKED
template <role Role, class Fallback, class First, class... Rest>
UPSWEEP_HOST_DEVICE auto pick([[maybe_unused]] Fallback fallback, [[maybe_unused]] First first,
                              [[maybe_unused]] Rest... rest) {
  if constexpr (role_of<First> != Role) {
    return detail::pick<Role>(fallback, rest...);
  } else if constexpr (Role == role::op) {
    return first;
  } else {
    return first.value;
  }
}

template <role Role, class Fallback, class... Arguments>
using picked = decltype(detail::pick<Role>(std::declval<Fallback>(), std::declval<Arguments>()...));

}  // namespace detail

/// What precedes every line. It is converted to the accumulator. Out of its range it throws, or
/// inside a kernel asserts.
UPSWEEP_UNCHECKED
template <class T>
UPSWEEP_HOST_DEVICE detail::option<detail::role::init, T> init(T value) {
  return {value};
}

/// What precedes each line: line `i` starts from `values[i]`, read where the scan runs.
UPSWEEP_UNCHECKED
template <class Iterator>
UPSWEEP_HOST_DEVICE detail::option<detail::role::init, detail::per_line<Iterator>> init_from(
    Iterator values) {
  return {{values}};
}

/// Writes each line's total, init included, to `out[line]`. An empty line gives its init, else the
/// operator's identity, else is left alone.
UPSWEEP_UNCHECKED
template <class Iterator>
UPSWEEP_HOST_DEVICE detail::option<detail::role::totals, Iterator> totals(Iterator out) {
  return {out};
}

// The next three are for one line that flags or keys cut into segments, on a `cpu` or a `gpu`.
// Segments are numbered from 0 in memory order, and an array needs room only for those there are.

/// Writes the number of segments to `*count`, whose type must hold the number of items.
UPSWEEP_UNCHECKED
template <class Iterator>
UPSWEEP_HOST_DEVICE detail::option<detail::role::count_to, Iterator> count_to(Iterator count) {
  return {count};
}

/// Writes the key at each segment's lowest index to `out[segment]`.
UPSWEEP_UNCHECKED
template <class Iterator>
UPSWEEP_HOST_DEVICE detail::option<detail::role::keys_to, Iterator> keys_to(Iterator out) {
  return {out};
}

/// Writes each segment's lowest index to `out[segment]`, and then the number of items. The result
/// suits `by_offsets`.
UPSWEEP_UNCHECKED
template <class Iterator>
UPSWEEP_HOST_DEVICE detail::option<detail::role::starts_to, Iterator> starts_to(Iterator out) {
  return {out};
}

/// Applies `f` to each input, or with a zip to one item of each array. It must be pure, because it
/// may run more than once an item.
UPSWEEP_UNCHECKED
template <class F>
UPSWEEP_HOST_DEVICE detail::option<detail::role::transform, F> transform(F f) {
  return {f};
}

/// Writes `g(result)` in place of each result, or `g(result, inputs...)` if `g` takes the item's
/// own inputs too. For a zip it returns a struct with a member for each output. It must be pure.
/// Totals are not projected. The call needs `accumulate_as`.
UPSWEEP_UNCHECKED
template <class G>
UPSWEEP_HOST_DEVICE detail::option<detail::role::projection, G> project(G g) {
  return {g};
}

/// Scans each line from its high end.
inline constexpr detail::option<detail::role::reverse, detail::absent> reverse{};

/// Folds each line strictly in order, so that results are those of a plain loop, bit for bit, and
/// the operator need not be associative. Speed then comes from the number of lines. It is for a
/// `cpu` or a `gpu`.
inline constexpr detail::option<detail::role::sequential, detail::absent> sequential{};

/// Accumulates in T, whatever the types of the input and output.
template <class T>
inline constexpr detail::option<detail::role::accumulator, detail::type_tag<T>> accumulate_as{};

/// Inside a kernel, gives an operator of the caller's own an identity, which then serves wherever a
/// built-in operator's does. It is converted as `init` is, and the operator never sees it.
UPSWEEP_UNCHECKED
template <class T>
UPSWEEP_HOST_DEVICE detail::option<detail::role::identity, T> identity(T value) {
  return {value};
}

// The rest are for the members of `warp` and `block`.

/// Whether this thread's item is the lowest of a segment.
UPSWEEP_HOST_DEVICE detail::option<detail::role::heads, detail::one_flag> head(bool is_head) {
  return {{is_head}};
}

/// Bit `i` says whether this thread's item `i` is the lowest of a segment.
template <class Integer>
UPSWEEP_HOST_DEVICE detail::option<detail::role::heads, Integer> heads(Integer mask) {
  return {mask};
}

/// Sets every thread's `variable` to the running value after the last valid item, init included.
/// That is the `init` of the next round.
template <class T>
UPSWEEP_HOST_DEVICE detail::option<detail::role::total, T*> total(T& variable) {
  return {&variable};
}

/// Scans only the first `count` items of the whole warp or block, and leaves the rest as they are.
/// It is clamped to the items that there are.
template <class Integer>
UPSWEEP_HOST_DEVICE detail::option<detail::role::valid, Integer> valid(Integer count) {
  return {count};
}

}  // namespace upsweep
