// The host's checks on sizes and init, which turn a call's arguments into a job.
#pragma once

#include <upsweep/core/contiguous.hpp>
#include <upsweep/core/error.hpp>
#include <upsweep/core/job.hpp>

namespace upsweep::detail {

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
  static_assert(!is_for_blocks_only<Size>,
                "upsweep: this layout runs only on an upsweep::block, so on a cpu or gpu pass a "
                "count, upsweep::rows or upsweep::up_to.");
  require_count<Size>();
  return line_of_length(checked_size("n", static_cast<index_t>(n)));
}

inline many_lines checked_lines(rows layout) {
  return {checked_size("height", layout.height), checked_size("width", layout.width),
          checked_pitch("pitch", layout.pitch, layout),
          checked_pitch("out_pitch", layout.out_pitch, layout)};
}

template <class Length>
auto checked_lines(bounded_line<Length> layout) {
  const auto length = detail::unwrap_input(layout.length);
  return bounded_line<std::remove_const_t<decltype(length)>>{
      checked_size("capacity", layout.capacity), length};
}

/// `std::to_string` has no form for 128-bit integers.
template <class Number>
auto printable(Number number) {
  return static_cast<std::conditional_t<(sizeof(Number) > 8), long double, decltype(+number)>>(
      number);
}

template <class Accumulator>
absent checked_init(absent) {
  return {};
}

template <class Accumulator, class Value>
Accumulator checked_init(Value value) {
  if constexpr (is_number<Accumulator> && is_number<Value>) {
    const auto number = convert_number<widened<Value>>(value);
    if (!is_in_range<Accumulator>(number)) {
      fail("init is ", printable(number), ", which is out of range for the ", sizeof(Accumulator),
           is_unsigned_integer<Accumulator> ? "-byte unsigned accumulator" : "-byte accumulator");
    }
    return convert_number<Accumulator>(value);
  } else {
    return static_cast<Accumulator>(value);
  }
}

template <class Accumulator, class Iterator>
auto checked_init(per_line<Iterator> init) {
  return per_line<decltype(detail::unwrap_input(init.iterator))>{
      detail::unwrap_input(init.iterator)};
}

template <verb Verb, class In, class Out, class Totals, class Layout, class... Arguments>
auto make_job(In in, Out out, Totals totals, Layout layout, Arguments... arguments) {
  using call = range_call<Verb, In, Out, Totals, Arguments...>;
  auto lines = detail::checked_lines(layout);
  auto init = detail::checked_init<typename call::accumulator>(
      detail::pick<role::init>(absent{}, arguments...));
  return typename call::template job<decltype(lines), decltype(init)>{
      in,
      out,
      lines,
      detail::pick<role::op>(plus{}, arguments...),
      detail::pick<role::transform>(absent{}, arguments...),
      init,
      totals};
}

}  // namespace upsweep::detail
