// How a caller divides items into lines.
#pragma once

#include <upsweep/core/iterators.hpp>
#include <upsweep/core/numbers.hpp>

namespace upsweep {
namespace detail {

/// A size given in any integer type, so that braces never report narrowing.
struct any_size {
  template <class Integer>
  UPSWEEP_HOST_DEVICE constexpr any_size(Integer size) : value(static_cast<index_t>(size)) {
    static_assert(std::is_convertible_v<Integer, index_t> && !std::is_floating_point_v<Integer>,
                  "upsweep: a size must be an integer.");
  }

  index_t value;
};

/// An integer of any type, brought within [0, capacity]. A negative capacity stays as it is.
template <class Integer, class Size>
UPSWEEP_HOST_DEVICE Size clamped_size(Integer size, Size capacity) {
  using natural = std::make_unsigned_t<std::common_type_t<Integer, Size>>;
  if (size <= Integer{} || capacity < 0) return min_of<Size>(capacity, 0);
  return static_cast<Size>(min_of(static_cast<natural>(size), static_cast<natural>(capacity)));
}

template <class Iterator>
inline constexpr bool holds_integers =
    is_indexable<Iterator> && std::is_integral_v<value_of<Iterator>>;

enum class heads_kind { none, offsets, flags, keys };

/// Of heads, or of a layout that has them.
template <class T>
inline constexpr heads_kind heads_kind_of = heads_kind::none;

template <class T>
inline constexpr bool has_offsets = heads_kind_of<T> == heads_kind::offsets;
template <class T>
inline constexpr bool has_flags = heads_kind_of<T> == heads_kind::flags;
template <class T>
inline constexpr bool has_keys = heads_kind_of<T> == heads_kind::keys;
template <class T>
inline constexpr bool has_marks = has_flags<T> || has_keys<T>;
template <class T>
inline constexpr bool is_segmented = has_offsets<T> || has_marks<T>;

struct matrix_shape {
  UPSWEEP_HOST_DEVICE constexpr matrix_shape(any_size row_count, any_size row_width)
      : matrix_shape(row_count, row_width, row_width, row_width) {}
  UPSWEEP_HOST_DEVICE constexpr matrix_shape(any_size row_count, any_size row_width,
                                             any_size row_pitch)
      : matrix_shape(row_count, row_width, row_pitch, row_pitch) {}
  UPSWEEP_HOST_DEVICE constexpr matrix_shape(any_size row_count, any_size row_width,
                                             any_size input_pitch, any_size output_pitch)
      : height(row_count.value),
        width(row_width.value),
        pitch(input_pitch.value),
        out_pitch(output_pitch.value) {}

  std::int64_t height;
  std::int64_t width;
  std::int64_t pitch;
  std::int64_t out_pitch;
};

template <class Offsets>
struct offset_heads {
  static constexpr bool is_usable = holds_integers<Offsets> || is_index_reader<Offsets>;
  static_assert(
      is_usable,
      "upsweep: by_offsets takes a pointer to integers, between the shape or count of items and "
      "the count of segments.");
  Offsets offsets;
  index_t segments;
};

template <class Words>
struct packed_flags {
  static_assert(holds_integers<Words> && !std::is_same_v<value_of<Words>, bool>,
                "upsweep: bits takes a pointer to integer words; for one flag an element, pass the "
                "pointer to by_flags as it is.");
  Words words;
};

template <class Flags>
inline constexpr bool is_packed = false;
template <class Words>
inline constexpr bool is_packed<packed_flags<Words>> = true;

template <class Flags>
struct flag_heads {
  static constexpr bool is_usable =
      holds_integers<Flags> || is_index_reader<Flags> || is_packed<Flags>;
  static_assert(is_usable,
                "upsweep: by_flags takes a pointer to integers or bools, or upsweep::bits(words).");
  Flags flags;
  /// From the flags of one outer index to those of the next, or 0 where all share them.
  index_t outer_stride;
};

template <class Heads>
inline constexpr bool has_packed_flags = false;
template <class Flags>
inline constexpr bool has_packed_flags<flag_heads<Flags>> = is_packed<Flags>;

/// Stands for the keys' own `==`, which each back end calls for itself.
struct equal_keys {};

template <class Key, class = void>
inline constexpr bool has_equality = is_number<Key> || !is_present<Key>;
template <class Key>
inline constexpr bool has_equality<
    Key, std::enable_if_t<!is_number<Key>, std::void_t<decltype(std::declval<const Key&>() ==
                                                                std::declval<const Key&>())>>> =
    true;

template <class Keys, class Equal>
struct key_heads {
  static constexpr bool can_compare =
      !std::is_same_v<Equal, equal_keys> || has_equality<value_of<Keys>>;
  static constexpr bool is_usable = can_compare && is_readable<Keys>;
  static_assert(can_compare,
                "upsweep: these keys have no ==, so give by_keys a function that compares two.");
  static_assert(is_readable<Keys>, "upsweep: by_keys takes a pointer or iterator to the keys.");
  Keys keys;
  Equal equal;
  /// As for flags.
  index_t outer_stride;
};

/// What `up_to` and the `by_` functions return. Shape is `index_t`, `rows`, `columns` or `axis`.
/// With a Bound, the number of segments for offsets, and otherwise that of items, is only a
/// capacity. The number itself is `bound[0]`.
template <class Shape, class Heads, class Bound = absent>
struct marked_shape {
  Shape shape;
  Heads heads;
  Bound bound;
};

/// What `up_to` returns.
template <class Bound>
using bounded_count = marked_shape<index_t, absent, Bound>;

template <class Layout>
struct bound_of_impl {
  using type = absent;
};
template <class Shape, class Heads, class Bound>
struct bound_of_impl<marked_shape<Shape, Heads, Bound>> {
  using type = Bound;
};

template <class Layout>
using bound_type_of = typename bound_of_impl<Layout>::type;

template <class Layout>
inline constexpr bool is_bounded = is_present<bound_type_of<Layout>>;

template <class Offsets>
inline constexpr heads_kind heads_kind_of<offset_heads<Offsets>> = heads_kind::offsets;
template <class Flags>
inline constexpr heads_kind heads_kind_of<flag_heads<Flags>> = heads_kind::flags;
template <class Keys, class Equal>
inline constexpr heads_kind heads_kind_of<key_heads<Keys, Equal>> = heads_kind::keys;
template <class Shape, class Heads, class Bound>
inline constexpr heads_kind heads_kind_of<marked_shape<Shape, Heads, Bound>> = heads_kind_of<Heads>;

template <class Offsets>
inline constexpr bool is_host_function<offset_heads<Offsets>> = is_host_function<Offsets>;
template <class Flags>
inline constexpr bool is_host_function<flag_heads<Flags>> = is_host_function<Flags>;
template <class Keys, class Equal>
inline constexpr bool is_host_function<key_heads<Keys, Equal>> =
    is_host_function<Keys> || is_host_function<Equal>;

}  // namespace detail

/// `rows{height, width [, pitch [, out_pitch]]}`: the rows of a row-major matrix, each scanned
/// alone. Pitches count items. `pitch` defaults to `width`, and `out_pitch` to `pitch`. Padding is
/// neither read nor written.
struct rows : detail::matrix_shape {
  using matrix_shape::matrix_shape;
};

/// The columns of the matrix that `rows` would describe, each scanned alone.
struct columns : detail::matrix_shape {
  using matrix_shape::matrix_shape;
};

/// `axis{outer, length, inner}`: the middle axis of a dense array. The line at outer index `o` and
/// inner index `j` has the number `o * inner + j`.
struct axis {
  UPSWEEP_HOST_DEVICE constexpr axis(detail::any_size outer_size, detail::any_size line_length,
                                     detail::any_size inner_size)
      : outer(outer_size.value), length(line_length.value), inner(inner_size.value) {}

  detail::index_t outer;
  detail::index_t length;
  detail::index_t inner;
};

namespace detail {

template <class T>
inline constexpr bool is_shape =
    std::is_same_v<T, rows> || std::is_same_v<T, columns> || std::is_same_v<T, axis>;

/// It is a class because nvcc spells an alias out for GCC. In a caller's template, GCC would then
/// take `is_shape<int>` to be dependent, and reject `decltype(layout)`.
template <class Shape>
struct shape_or_count_impl {
  using type = std::conditional_t<is_shape<Shape>, Shape, index_t>;
};

template <class Shape>
using shape_or_count = typename shape_or_count_impl<Shape>::type;

template <class Shape>
UPSWEEP_HOST_DEVICE shape_or_count<Shape> as_shape(Shape shape) {
  if constexpr (is_shape<Shape>) {
    return shape;
  } else {
    return any_size(shape).value;
  }
}

template <class Bound>
UPSWEEP_HOST_DEVICE index_t as_shape(const bounded_count<Bound>& count) {
  return count.shape;
}

template <class Layout>
UPSWEEP_HOST_DEVICE absent given_bound(const Layout& /*layout*/) {
  return {};
}

template <class Shape, class Heads, class Bound>
UPSWEEP_HOST_DEVICE const Bound& given_bound(const marked_shape<Shape, Heads, Bound>& layout) {
  return layout.bound;
}

/// Only an `axis` has flags or keys for each outer index.
template <class Shape>
UPSWEEP_HOST_DEVICE index_t outer_stride_of([[maybe_unused]] const Shape& shape) {
  if constexpr (std::is_same_v<Shape, axis>) {
    return shape.length;
  } else {
    return 0;
  }
}

}  // namespace detail

/// The number `*length`, read where the scan runs and clamped to [0, capacity]. As a layout it is
/// one line of that many items, and those past it are untouched. It also serves as the `segments`
/// of `by_offsets`, and as the count of items of `by_flags` and `by_keys`.
UPSWEEP_UNCHECKED
template <class Length>
UPSWEEP_HOST_DEVICE detail::bounded_count<Length> up_to(detail::any_size capacity, Length length) {
  static_assert(detail::holds_integers<Length>,
                "upsweep: up_to takes a pointer to an integer; for a length that the caller knows, "
                "pass the number alone as the layout.");
  return {capacity.value, {}, length};
}

/// Cuts each line of `shape`, which is a count, `rows`, `columns` or `axis`. Segment `i` is the
/// items from `offsets[i]` up to `offsets[i + 1]`. The `segments + 1` offsets ascend from 0 or more
/// to at most a line's length. Segments may be empty, and items outside all of them are untouched.
UPSWEEP_UNCHECKED
template <class Shape, class Offsets, class Segments>
UPSWEEP_HOST_DEVICE detail::marked_shape<
    detail::shape_or_count<Shape>, detail::offset_heads<Offsets>, detail::bound_type_of<Segments>>
by_offsets(Shape shape, Offsets offsets, Segments segments) {
  static_assert(!detail::is_bounded<Shape>,
                "upsweep: the offsets say which items are scanned, so give by_offsets the capacity "
                "as its count of items, and upsweep::up_to as its count of segments.");
  return {detail::as_shape(shape),
          {offsets, detail::as_shape(segments)},
          detail::given_bound(segments)};
}

/// A non-zero flag marks the lowest index of a segment, and a line's item 0 always starts one.
/// There is a flag for each item of one line, which the others share. An `axis` has such a set for
/// each outer index.
UPSWEEP_UNCHECKED
template <class Shape, class Flags>
UPSWEEP_HOST_DEVICE detail::marked_shape<detail::shape_or_count<Shape>, detail::flag_heads<Flags>,
                                         detail::bound_type_of<Shape>>
by_flags(Shape shape, Flags flags) {
  return {
      detail::as_shape(shape), {flags, detail::outer_stride_of(shape)}, detail::given_bound(shape)};
}

/// Flags packed into integers of any size, lowest bit first. They are read in whole words.
UPSWEEP_UNCHECKED
template <class Words>
UPSWEEP_HOST_DEVICE detail::packed_flags<Words> bits(Words words) {
  return {words};
}

/// Each run of equal keys is a segment. There are as many keys as `by_flags` has flags. `equal` is
/// given neighbours, the lower index first. By default it is `==`, so each NaN is a segment of its
/// own.
UPSWEEP_UNCHECKED
template <class Shape, class Keys, class Equal = detail::equal_keys>
UPSWEEP_HOST_DEVICE detail::marked_shape<
    detail::shape_or_count<Shape>, detail::key_heads<Keys, Equal>, detail::bound_type_of<Shape>>
by_keys(Shape shape, Keys keys, Equal equal = {}) {
  return {detail::as_shape(shape),
          {keys, equal, detail::outer_stride_of(shape)},
          detail::given_bound(shape)};
}

namespace detail {

template <class Layout>
struct layout_rules {
  UPSWEEP_HOST_DEVICE static constexpr bool hold() {
    UPSWEEP_RULE(
        "the fourth argument is the layout, so pass an integer count or a layout such as "
        "upsweep::rows{height, width}.",
        is_shape<Layout> ||
            (std::is_convertible_v<Layout, index_t> && !std::is_floating_point_v<Layout>));
    return true;
  }
};

/// These have given their own advice, where they were made.
template <class Shape, class Heads, class Bound>
struct layout_rules<marked_shape<Shape, Heads, Bound>> {
  UPSWEEP_HOST_DEVICE static constexpr bool hold() {
    if constexpr (is_present<Bound> && !holds_integers<Bound>) {
      return false;
    } else if constexpr (is_present<Heads>) {
      return Heads::is_usable;
    } else {
      return true;
    }
  }
};

}  // namespace detail
}  // namespace upsweep
