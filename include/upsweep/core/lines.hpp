// Layouts as the back ends see them: a shape, and the heads that cut its lines into segments.
//
// A line is a sequence of steps. Lines that lie side by side share their heads, so heads speak only
// of steps, and the shape says where each step lies in memory.
//
// Items are numbered three ways. An offset is an item's distance from its array's start. An index
// counts items in memory order, skipping padding. A position counts them in scan order, so index
// and position are mirrored under `reverse`.
#pragma once

#include <upsweep/core/layouts.hpp>

namespace upsweep::detail {

/// Which way the lines run through memory. Each has its own loops, or its own kernel.
enum class form {
  /// One line of consecutive items, so nothing needs a division.
  line,
  /// `outer` lines of consecutive items, a pitch apart.
  rows,
  /// `outer` slabs of `length` rows, a pitch apart. Each of a slab's `inner` columns is a line.
  columns
};

struct array_shape {
  index_t outer;
  index_t length;
  index_t inner;
  index_t pitch;
  index_t out_pitch;
};

/// Consecutive steps of a line.
struct step_range {
  index_t first;
  index_t count;
};

/// `previous` is the offset before, or 0 for the first.
UPSWEEP_HOST_DEVICE bool is_bad_offset(index_t offset, index_t previous, index_t items) {
  return offset < previous || offset > items;
}

/// Heads is `absent`, or what `by_offsets`, `by_flags` or `by_keys` adds to a shape. With a Bound
/// from `up_to`, the sizes are capacities until the place that runs the scan calls `apply_bound`.
template <form Form, class Heads = absent, class Bound = absent>
struct line_layout {
  using heads_type = Heads;
  static constexpr form kind = Form;

  UPSWEEP_HOST_DEVICE index_t outer() const { return Form == form::line ? 1 : shape.outer; }
  UPSWEEP_HOST_DEVICE index_t inner() const { return Form == form::columns ? shape.inner : 1; }

  /// The most that the layout can cover, which is all the host knows before the scan runs.
  UPSWEEP_HOST_DEVICE index_t items() const { return outer() * shape.length * inner(); }

  /// How many numbered segments each line has.
  UPSWEEP_HOST_DEVICE index_t segments() const {
    if constexpr (has_offsets<Heads>) {
      return heads.segments;
    } else {
      return 1;
    }
  }

  /// How many values `totals` and `init_from` hold. It means nothing for flags and keys.
  UPSWEEP_HOST_DEVICE index_t totals() const { return outer() * segments() * inner(); }

  array_shape shape;
  Heads heads;
  Bound bound;
};

using one_line = line_layout<form::line>;

template <form Form, class Heads, class Bound>
inline constexpr heads_kind heads_kind_of<line_layout<Form, Heads, Bound>> = heads_kind_of<Heads>;

template <form Form, class Heads, class Bound>
inline constexpr bool is_host_function<line_layout<Form, Heads, Bound>> = is_host_function<Heads>;

template <form Form, class Heads, class Bound>
struct bound_of_impl<line_layout<Form, Heads, Bound>> {
  using type = Bound;
};

/// Whether heads cut the lines of a matrix or an axis, rather than one line.
template <class Lines>
inline constexpr bool shares_heads = is_segmented<Lines> && Lines::kind != form::line;

template <class Shape>
inline constexpr form form_of = std::is_same_v<Shape, rows> ? form::rows
                                : is_shape<Shape>           ? form::columns
                                                            : form::line;

UPSWEEP_HOST_DEVICE array_shape shape_of(index_t n) { return {1, n, 1, n, n}; }

UPSWEEP_HOST_DEVICE array_shape shape_of(rows matrix) {
  return {matrix.height, matrix.width, 1, matrix.pitch, matrix.out_pitch};
}

UPSWEEP_HOST_DEVICE array_shape shape_of(columns matrix) {
  return {1, matrix.height, matrix.width, matrix.pitch, matrix.out_pitch};
}

UPSWEEP_HOST_DEVICE array_shape shape_of(axis array) {
  return {array.outer, array.length, array.inner, array.inner, array.inner};
}

UPSWEEP_HOST_DEVICE one_line line_of_length(index_t n) { return {shape_of(n), {}, {}}; }

// A caller's layout as a shape and its heads. These copy no heads, since nvcc would then want their
// iterators to work on both the host and the device.

template <class Layout>
UPSWEEP_HOST_DEVICE shape_or_count<Layout> given_shape(const Layout& layout) {
  return static_cast<shape_or_count<Layout>>(layout);
}

template <class Shape, class Heads, class Bound>
UPSWEEP_HOST_DEVICE Shape given_shape(const marked_shape<Shape, Heads, Bound>& layout) {
  return layout.shape;
}

template <class Layout>
UPSWEEP_HOST_DEVICE absent given_heads(const Layout& /*layout*/) {
  return {};
}

template <class Shape, class Heads, class Bound>
UPSWEEP_HOST_DEVICE const Heads& given_heads(const marked_shape<Shape, Heads, Bound>& layout) {
  return layout.heads;
}

/// As `std::declval`, which Clang does not let device code name.
template <class T>
UPSWEEP_HOST_DEVICE const T& any_of_type();

template <class Layout>
using shape_type_of = decltype(detail::given_shape(any_of_type<Layout>()));

template <class Layout>
using heads_type_of = std::decay_t<decltype(detail::given_heads(any_of_type<Layout>()))>;

/// An `axis` whose `inner` is 1 runs as the rows that it is.
template <class Layout>
using as_rows = marked_shape<rows, heads_type_of<Layout>, bound_type_of<Layout>>;

}  // namespace upsweep::detail
