// Layouts as the back ends see them: checked, and in one form.
//
// Items are numbered two ways. An index counts them in memory order, skipping padding. A position
// counts them in scan order, so the two are mirrored under `reverse`.
#pragma once

#include <upsweep/core/error.hpp>
#include <upsweep/core/iterators.hpp>
#include <upsweep/core/layouts.hpp>

namespace upsweep::detail {

/// Lines of one length. With `Many` false there is exactly one, and nothing needs a division.
template <bool Many>
struct equal_lines {
  static constexpr bool many = Many;

  index_t height;
  index_t width;
  index_t pitch;
  index_t out_pitch;

  UPSWEEP_HOST_DEVICE index_t items() const { return Many ? height * width : width; }

  /// How many lines end before `position`.
  UPSWEEP_HOST_DEVICE index_t lines_before(index_t position) const {
    if constexpr (Many) {
      return static_cast<index_t>(static_cast<std::uint64_t>(position) /
                                  static_cast<std::uint64_t>(width));
    } else {
      return position >= width ? 1 : 0;
    }
  }

  /// The caller's number for the line that comes `rank`th in scan order.
  template <bool Reverse>
  UPSWEEP_HOST_DEVICE index_t number(index_t rank) const {
    return !Many ? 0 : Reverse ? height - 1 - rank : rank;
  }
};

using one_line = equal_lines<false>;
using many_lines = equal_lines<true>;

UPSWEEP_HOST_DEVICE one_line line_of_length(index_t length) { return {1, length, length, length}; }

/// Far beyond any memory, and low enough that no offset or byte count derived from it overflows.
inline constexpr index_t largest_size = index_t{1} << 52;

inline index_t checked_size(const char* name, index_t size) {
  if (size < 0) {
    fail(name, " is ", size, ", which is negative (or ", static_cast<std::uint64_t>(size),
         " unsigned, which overflows)");
  }
  if (size > largest_size) fail(name, " is ", size, ", which overflows the limit of 2^52");
  return size;
}

inline index_t checked_pitch(const char* name, index_t pitch, const rows& layout) {
  if (checked_size(name, pitch) < layout.width) {
    fail(name, " is ", pitch, ", which is less than the width, ", layout.width);
  }
  if (pitch > 0 && layout.height > largest_size / pitch) {
    fail("height ", layout.height, " times ", pitch == layout.width ? "width" : name, " ", pitch,
         " overflows the limit of 2^52");
  }
  return layout.height > 1 ? pitch : layout.width;
}

/// Checks a caller's layout, and returns its internal form.
template <class Size>
one_line checked_lines(Size n) {
  static_assert(std::is_convertible_v<Size, index_t> && !std::is_floating_point_v<Size>,
                "upsweep: the fourth argument is the layout, so pass an integer count, "
                "upsweep::rows{height, width} or upsweep::up_to(capacity, length).");
  return line_of_length(checked_size("n", static_cast<index_t>(n)));
}

inline many_lines checked_lines(rows layout) {
  return {checked_size("height", layout.height), checked_size("width", layout.width),
          checked_pitch("pitch", layout.pitch, layout),
          checked_pitch("out_pitch", layout.out_pitch, layout)};
}

template <class Length>
auto checked_lines(bounded_line<Length> layout) {
  static_assert(is_indexable<Length> && std::is_integral_v<value_of<Length>>,
                "upsweep: up_to takes a pointer to an integer; for a length that the host knows, "
                "pass the number alone as the layout.");
  const auto length = detail::unwrap_input(layout.length);
  return bounded_line<std::remove_const_t<decltype(length)>>{
      checked_size("capacity", layout.capacity), length};
}

template <class Lines>
inline constexpr bool is_bounded = false;
template <class Length>
inline constexpr bool is_bounded<bounded_line<Length>> = true;

/// The most that a layout can cover, which is all the host knows before the scan runs.
template <bool Many>
UPSWEEP_HOST_DEVICE equal_lines<Many> extent(const equal_lines<Many>& lines) {
  return lines;
}

template <class Length>
UPSWEEP_HOST_DEVICE one_line extent(const bounded_line<Length>& line) {
  return line_of_length(line.capacity);
}

template <class Integer>
UPSWEEP_HOST_DEVICE one_line clamped_line(Integer length, index_t capacity) {
  if (length <= Integer{}) return line_of_length(0);
  return line_of_length(static_cast<index_t>(
      lesser(static_cast<std::uint64_t>(length), static_cast<std::uint64_t>(capacity))));
}

}  // namespace upsweep::detail
