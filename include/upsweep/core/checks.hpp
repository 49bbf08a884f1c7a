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

inline void require_product(const char* name, index_t size, const char* other_name, index_t other) {
  if (other > 0 && size > largest_size / other) {
    fail(name, " ", size, " times ", other_name, " ", other, " overflows the limit of 2^52");
  }
}

inline index_t checked_pitch(const char* name, index_t pitch, const matrix_shape& layout) {
  if (checked_size(name, pitch) < layout.width) {
    fail(name, " is ", pitch, ", which is less than the width, ", layout.width);
  }
  require_product("height", layout.height, pitch == layout.width ? "width" : name, pitch);
  return layout.height > 1 ? pitch : layout.width;
}

/// Checks a caller's layout, and returns its internal form.
template <class Size>
one_line checked_lines(Size n) {
  if constexpr (layout_rules<Size>::hold()) {
    return line_of_length(checked_size("n", static_cast<index_t>(n)));
  } else {
    return {};
  }
}

inline many_lines checked_lines(rows layout) {
  return {checked_size("height", layout.height), checked_size("width", layout.width),
          checked_pitch("pitch", layout.pitch, layout),
          checked_pitch("out_pitch", layout.out_pitch, layout)};
}

inline column_lines checked_lines(columns layout) {
  const many_lines matrix =
      checked_lines(rows{layout.height, layout.width, layout.pitch, layout.out_pitch});
  return {1, matrix.height, matrix.width, matrix.pitch, matrix.out_pitch};
}

inline column_lines checked_lines(axis layout) {
  const column_lines lines{checked_size("outer", layout.outer),
                           checked_size("length", layout.length),
                           checked_size("inner", layout.inner), layout.inner, layout.inner};
  require_product("outer", layout.outer, "length", layout.length);
  require_product("outer", layout.outer, "inner", layout.inner);
  require_product("outer * length", layout.outer * layout.length, "inner", layout.inner);
  return lines;
}

template <class Length>
auto checked_lines(bounded_line<Length> layout) {
  return upsweep::up_to(checked_size("capacity", layout.capacity),
                        detail::unwrap_input(layout.length));
}

template <class Offsets>
auto checked_lines(offset_segments<Offsets> layout) {
  return upsweep::by_offsets(checked_size("n", layout.items), detail::unwrap_input(layout.offsets),
                             checked_size("segments", layout.segments));
}

template <class Flags>
auto unwrap_flags(Flags flags) {
  if constexpr (is_packed<Flags>) {
    return upsweep::bits(detail::unwrap_input(flags.words));
  } else {
    return detail::unwrap_input(flags);
  }
}

template <class Flags>
auto checked_lines(flagged_segments<Flags> layout) {
  return upsweep::by_flags(checked_size("n", layout.items), detail::unwrap_flags(layout.flags));
}

template <class Keys, class Equal>
auto checked_lines(keyed_segments<Keys, Equal> layout) {
  return upsweep::by_keys(checked_size("n", layout.items), detail::unwrap_input(layout.keys),
                          layout.equal);
}

/// `std::to_string` has no form for 128-bit integers.
template <class Number>
auto printable(Number number) {
  return static_cast<std::conditional_t<(sizeof(Number) > 8), long double, decltype(+number)>>(
      number);
}

template <class Accumulator, class Value>
Accumulator checked_value([[maybe_unused]] const char* name, Value value) {
  if constexpr (is_number<Accumulator> && is_number<Value>) {
    const auto number = convert_number<widened<Value>>(value);
    if (!is_in_range<Accumulator>(number)) {
      fail(name, " is ", printable(number), ", which is out of range for the ", sizeof(Accumulator),
           is_unsigned_integer<Accumulator> ? "-byte unsigned accumulator" : "-byte accumulator");
    }
    return convert_number<Accumulator>(value);
  } else {
    return static_cast<Accumulator>(value);
  }
}

template <class Accumulator, class Init>
auto checked_init(Init init) {
  if constexpr (is_per_line<Init>) {
    return upsweep::init_from(detail::unwrap_input(init.iterator)).value;
  } else if constexpr (is_present<Init>) {
    return detail::checked_value<Accumulator>("init", init);
  } else {
    return init;
  }
}

template <class State, class Factors>
auto checked_factors(Factors factors) {
  if constexpr (!is_one_factor<Factors, State>) {
    return detail::unwrap_input(factors);
  } else {
    return constant_factor<State>{detail::checked_value<State>("a", factors)};
  }
}

template <verb Verb, class In, class Out, class Totals, class Layout, class... Arguments>
constexpr bool is_host_call() {
  UPSWEEP_RULE(
      "identity is for scans inside a kernel, so here start each line with upsweep::init(value).",
      !has<role::identity, Arguments...>);
  return range_call<Verb, In, unwrapped<Out>, unwrapped<Totals>, Layout,
                    Arguments...>::obeys_rules();
}

template <verb Verb, class In, class Out, class Totals, class Layout, class... Arguments>
auto make_job(In in, Out out, Totals totals, Layout layout, Arguments... arguments) {
  using call = range_call<Verb, In, Out, Totals, Layout, Arguments...>;
  using state = typename call::state;
  auto lines = detail::checked_lines(layout);
  auto init = detail::checked_init<state>(detail::pick<role::init>(absent{}, arguments...));
  auto factors =
      detail::checked_factors<state>(detail::pick<role::factors>(absent{}, arguments...));
  return typename call::template job<decltype(lines), decltype(init), decltype(factors)>{
      in,
      out,
      lines,
      detail::pick<role::op>(typename call::default_op{}, arguments...),
      detail::pick<role::transform>(absent{}, arguments...),
      init,
      totals,
      factors};
}

}  // namespace upsweep::detail
