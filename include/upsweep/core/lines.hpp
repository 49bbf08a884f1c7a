// Layouts as the back ends see them, in one form.
//
// Items are numbered two ways. An index counts them in memory order, skipping padding. A position
// counts them in scan order, so the two are mirrored under `reverse`.
#pragma once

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

}  // namespace upsweep::detail
