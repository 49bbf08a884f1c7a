// How a caller divides items into lines.
#pragma once

#include <upsweep/core/config.hpp>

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

template <class Length>
struct bounded_line {
  index_t capacity;
  Length length;
};

}  // namespace detail

/// The rows of a row-major matrix, each scanned alone. Pitches count items. `pitch` defaults to
/// `width`, and `out_pitch` to `pitch`. Padding is neither read nor written.
struct rows {
  UPSWEEP_HOST_DEVICE constexpr rows(detail::any_size row_count, detail::any_size row_width)
      : rows(row_count, row_width, row_width, row_width) {}
  UPSWEEP_HOST_DEVICE constexpr rows(detail::any_size row_count, detail::any_size row_width,
                                     detail::any_size row_pitch)
      : rows(row_count, row_width, row_pitch, row_pitch) {}
  UPSWEEP_HOST_DEVICE constexpr rows(detail::any_size row_count, detail::any_size row_width,
                                     detail::any_size input_pitch, detail::any_size output_pitch)
      : height(row_count.value),
        width(row_width.value),
        pitch(input_pitch.value),
        out_pitch(output_pitch.value) {}

  std::int64_t height;
  std::int64_t width;
  std::int64_t pitch;
  std::int64_t out_pitch;
};

/// One line whose length is `*length`, read where the scan runs and clamped to [0, capacity].
/// Items past it are untouched.
template <class Length>
UPSWEEP_HOST_DEVICE detail::bounded_line<Length> up_to(detail::any_size capacity, Length length) {
  return {capacity.value, length};
}

}  // namespace upsweep
