// Layouts as the back ends see them.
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

/// The columns of `slabs` matrices that follow each other. Several slabs have no padding.
struct column_lines {
  index_t slabs;
  index_t height;
  index_t width;
  index_t pitch;
  index_t out_pitch;
};

template <class Lines>
inline constexpr bool is_bounded = false;
template <class Length>
inline constexpr bool is_bounded<bounded_line<Length>> = true;

template <class Lines>
inline constexpr bool has_offsets = false;
template <class Offsets>
inline constexpr bool has_offsets<offset_segments<Offsets>> = true;

template <class Lines>
inline constexpr bool has_flags = false;
template <class Flags>
inline constexpr bool has_flags<flagged_segments<Flags>> = true;

template <class Lines>
inline constexpr bool has_keys = false;
template <class Keys, class Equal>
inline constexpr bool has_keys<keyed_segments<Keys, Equal>> = true;

template <class Lines>
inline constexpr bool is_segmented = has_offsets<Lines> || has_flags<Lines> || has_keys<Lines>;

template <class Lines>
inline constexpr bool has_columns = std::is_same_v<Lines, column_lines>;

/// The rows of memory that a layout can cover, which is all the host knows before the scan runs.
template <class Lines>
UPSWEEP_HOST_DEVICE auto extent(const Lines& lines) {
  if constexpr (is_bounded<Lines>) {
    return line_of_length(lines.capacity);
  } else if constexpr (is_segmented<Lines>) {
    return line_of_length(lines.items);
  } else if constexpr (has_columns<Lines>) {
    return many_lines{lines.slabs * lines.height, lines.width, lines.pitch, lines.out_pitch};
  } else {
    return lines;
  }
}

/// How many values `totals` and `init_from` hold. It means nothing for flags and keys.
template <class Lines>
UPSWEEP_HOST_DEVICE index_t line_count(const Lines& lines) {
  if constexpr (has_offsets<Lines>) {
    return lines.segments;
  } else if constexpr (has_columns<Lines>) {
    return lines.slabs * lines.width;
  } else {
    return detail::extent(lines).height;
  }
}

}  // namespace upsweep::detail
