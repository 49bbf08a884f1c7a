// The part of a sweep's case that is fixed at compile time. Every layout meets every item type, and
// each such pair draws its operator, direction and verb.
#pragma once

#include <array>
#include <tuple>
#include <utility>

#include "../random.cuh"

namespace bench::sweep {

enum class form { line, rows, columns, axis, offsets, flags, keys };
inline constexpr std::array form_names{"line",    "rows",  "columns", "axis",
                                       "offsets", "flags", "keys"};

enum class operation { sum, product, minimum, maximum, bit_and, bit_or, bit_xor };
inline constexpr std::array operation_names{"sum", "product", "min", "max", "and", "or", "xor"};

/// Arithmetic is field by field, and the order is that of the first field to differ.
template <class Field, int Count>
struct fields {
  template <class Op>
  __host__ __device__ fields each(fields other, Op op) const {
    for (int i = 0; i < Count; ++i) other.at[i] = op(at[i], other.at[i]);
    return other;
  }

  __host__ __device__ fields operator+(fields other) const {
    return each(other, [](Field a, Field b) { return a + b; });
  }
  __host__ __device__ fields operator*(fields other) const {
    return each(other, [](Field a, Field b) { return a * b; });
  }
  __host__ __device__ fields operator&(fields other) const {
    return each(other, [](Field a, Field b) { return a & b; });
  }
  __host__ __device__ fields operator|(fields other) const {
    return each(other, [](Field a, Field b) { return a | b; });
  }
  __host__ __device__ fields operator^(fields other) const {
    return each(other, [](Field a, Field b) { return a ^ b; });
  }

  __host__ __device__ bool operator<(fields other) const {
    bool less = false;
    for (int i = Count - 1; i >= 0; --i) less = at[i] == other.at[i] ? less : at[i] < other.at[i];
    return less;
  }

  Field at[Count];
};

using item_types =
    std::tuple<std::uint8_t, std::uint16_t, __nv_bfloat16, std::uint32_t, float, std::uint64_t,
               double, fields<std::uint32_t, 3>, fields<std::uint64_t, 2>>;
inline constexpr std::array item_names{"u8",  "u16", "bf16",  "u32",  "f32",
                                       "u64", "f64", "u32x3", "u64x2"};

template <form Form, std::size_t Item>
struct kind {
  using item = std::tuple_element_t<Item, item_types>;
  using accumulator = std::conditional_t<std::is_same_v<item, __nv_bfloat16>, float, item>;
  static constexpr bool is_real = std::is_floating_point_v<accumulator>;

  static constexpr form layout = Form;
  static constexpr std::uint64_t drawn =
      random_bits(static_cast<std::size_t>(Form) * item_names.size() + Item);
  static constexpr bool reverse = (drawn & 1) != 0;
  static constexpr bool exclusive = (drawn & 2) != 0;
  /// Sums have an extra share.
  static constexpr operation op =
      static_cast<operation>((drawn >> 2) % 5 == 0 ? 0 : (drawn >> 8) % (is_real ? 4 : 7));

  /// One of seven functors, given in the order of `operation`.
  template <class... Ops>
  using op_among = std::tuple_element_t<static_cast<std::size_t>(op), std::tuple<Ops...>>;

  /// What an exclusive scan starts from.
  __host__ __device__ static accumulator init() { return accumulator{101}; }
};

template <form Form, class Make, std::size_t... Items>
auto for_each_kind(Make make, std::index_sequence<Items...> /*items*/) {
  return std::vector{make(kind<Form, Items>{})...};
}

/// The results of `make(kind)` for each item type.
template <form Form, class Make>
auto for_each_kind(Make make) {
  return for_each_kind<Form>(make, std::make_index_sequence<item_names.size()>{});
}

}  // namespace bench::sweep
