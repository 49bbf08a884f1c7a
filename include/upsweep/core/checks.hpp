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

inline index_t checked_shape(index_t n) { return checked_size("n", n); }

template <class Matrix, class = std::enable_if_t<std::is_base_of_v<matrix_shape, Matrix>>>
Matrix checked_shape(Matrix matrix) {
  return {checked_size("height", matrix.height), checked_size("width", matrix.width),
          checked_pitch("pitch", matrix.pitch, matrix),
          checked_pitch("out_pitch", matrix.out_pitch, matrix)};
}

inline axis checked_shape(axis array) {
  checked_size("outer", array.outer);
  checked_size("length", array.length);
  checked_size("inner", array.inner);
  require_product("outer", array.outer, "length", array.length);
  require_product("outer", array.outer, "inner", array.inner);
  require_product("outer * length", array.outer * array.length, "inner", array.inner);
  return array;
}

template <class Flags>
auto unwrap_flags(Flags flags) {
  if constexpr (is_packed<Flags>) {
    return upsweep::bits(detail::unwrap_input(flags.words));
  } else {
    return detail::unwrap_input(flags);
  }
}

template <class Heads>
auto unwrap_heads(Heads heads) {
  if constexpr (has_offsets<Heads>) {
    auto offsets = detail::unwrap_input(heads.offsets);
    return offset_heads<decltype(offsets)>{offsets, heads.segments};
  } else if constexpr (has_flags<Heads>) {
    auto flags = detail::unwrap_flags(heads.flags);
    return flag_heads<decltype(flags)>{flags, heads.outer_stride};
  } else if constexpr (has_keys<Heads>) {
    auto keys = detail::unwrap_input(heads.keys);
    return key_heads<decltype(keys), decltype(heads.equal)>{keys, heads.equal, heads.outer_stride};
  } else {
    return heads;
  }
}

/// Checks a caller's layout, and returns its internal form.
template <class Layout>
auto checked_lines([[maybe_unused]] Layout layout) {
  if constexpr (layout_rules<Layout>::hold()) {
    const auto shape = detail::given_shape(layout);
    if constexpr (is_bounded<Layout> && !has_offsets<Layout>) checked_size("capacity", shape);
    auto heads = detail::unwrap_heads(detail::given_heads(layout));
    auto bound = detail::unwrap_input(detail::given_bound(layout));
    line_layout<form_of<shape_type_of<Layout>>, decltype(heads), decltype(bound)> lines{
        detail::shape_of(detail::checked_shape(shape)), heads, bound};
    require_product("the number of lines", lines.outer() * lines.inner(), "segments",
                    checked_size("segments", lines.segments()));
    return lines;
  } else {
    return one_line{};
  }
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

/// For an output of counts or indices, which may be as high as `n`.
template <class Output>
void require_room_for(const char* name, index_t n) {
  using number = value_or<Output, index_t>;
  if (!is_in_range<number>(n)) {
    fail("n is ", n, ", which overflows the ", sizeof(number), "-byte ", name);
  }
}

template <class Accumulator, class Init>
auto checked_init(Init init) {
  if constexpr (is_per_line<Init>) {
    return upsweep::init_from(detail::unwrap_all<true>(init.iterator)).value;
  } else if constexpr (is_present<Init>) {
    return detail::checked_value<Accumulator>("init", init);
  } else {
    return init;
  }
}

template <verb Verb, class In, class Out, class Totals, class Layout, class... Arguments>
auto make_job(In in, Out out, Totals totals, Layout layout, Arguments... arguments) {
  using call = range_call<Verb, In, Out, Totals, Layout, Arguments...>;
  using state = typename call::state;
  auto lines = detail::checked_lines(layout);
  auto init = detail::checked_init<state>(detail::pick<role::init>(absent{}, arguments...));
  return typename call::template job<decltype(lines), decltype(init)>{
      in,
      out,
      lines,
      detail::pick<role::op>(plus{}, arguments...),
      detail::pick<role::transform>(absent{}, arguments...),
      init,
      totals,
      detail::pick<role::projection>(absent{}, arguments...)};
}

}  // namespace upsweep::detail
