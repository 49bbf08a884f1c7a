// The part of the standard library that kernels use, for an NVRTC that has no toolkit's headers.
#pragma once

namespace upsweep::detail::std {

using size_t = decltype(sizeof 0);
using uintptr_t = size_t;
using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long long;

template <class T, T Value>
struct integral_constant {
  static constexpr T value = Value;
  __host__ __device__ constexpr operator T() const { return Value; }
};
template <bool Value>
using bool_constant = integral_constant<bool, Value>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

template <class... Tests>
inline constexpr bool conjunction_v = (Tests::value && ...);

template <class... Types>
using void_t = void;

template <class T>
__host__ __device__ T&& declval();

/// Nothing here is a tuple.
template <class T>
struct tuple_size;

template <class T>
struct named {
  using type = T;
};

template <class T, T... Values>
struct integer_sequence {};
template <class T, int Left, T... Values>
struct count_down : count_down<T, Left - 1, Left - 1, Values...> {};
template <class T, T... Values>
struct count_down<T, 0, Values...> : named<integer_sequence<T, Values...>> {};
template <class T, T Count>
using make_integer_sequence = typename count_down<T, Count>::type;

template <bool Condition, class T = void>
struct enable_if {};
template <class T>
struct enable_if<true, T> : named<T> {};
template <bool Condition, class T = void>
using enable_if_t = typename enable_if<Condition, T>::type;

template <bool Condition, class If, class Else>
struct conditional : named<If> {};
template <class If, class Else>
struct conditional<false, If, Else> : named<Else> {};
template <bool Condition, class If, class Else>
using conditional_t = typename conditional<Condition, If, Else>::type;

template <class First, class Second>
inline constexpr bool is_same_v = false;
template <class T>
inline constexpr bool is_same_v<T, T> = true;

template <class T, class... Choices>
inline constexpr bool is_among = (is_same_v<T, Choices> || ...);

// Defines `remove_name_t`, which turns a `pattern` into its T.
#define UPSWEEP_REMOVER(name, pattern)         \
  template <class T>                           \
  struct remove_##name : named<T> {};          \
  template <class T>                           \
  struct remove_##name<pattern> : named<T> {}; \
  template <class T>                           \
  using remove_##name##_t = typename remove_##name<T>::type

UPSWEEP_REMOVER(const, const T);
UPSWEEP_REMOVER(volatile, volatile T);
UPSWEEP_REMOVER(pointer, T*);
UPSWEEP_REMOVER(reference, T&);
UPSWEEP_REMOVER(extent, T[]);
#undef UPSWEEP_REMOVER

template <class T>
struct remove_pointer<T* const> : named<T> {};
template <class T>
struct remove_reference<T&&> : named<T> {};
template <class T, size_t Count>
struct remove_extent<T[Count]> : named<T> {};
template <class T>
using remove_cv_t = remove_const_t<remove_volatile_t<T>>;

template <class T>
inline constexpr bool is_const_v = !is_same_v<T, remove_const_t<T>>;
template <class T>
inline constexpr bool is_volatile_v = !is_same_v<T, remove_volatile_t<T>>;
template <class T>
inline constexpr bool is_pointer_v = !is_same_v<T, remove_pointer_t<T>>;
template <class T>
inline constexpr bool is_array_v = !is_same_v<T, remove_extent_t<T>>;
template <class T>
inline constexpr size_t extent_v = is_array_v<T> ? sizeof(T) / sizeof(remove_extent_t<T>) : 0;
template <class T>
inline constexpr bool is_lvalue_reference_v = false;
template <class T>
inline constexpr bool is_lvalue_reference_v<T&> = true;
template <class T>
inline constexpr bool is_void_v = is_same_v<remove_cv_t<T>, void>;
/// Only functions and references ignore `const`.
template <class T>
inline constexpr bool is_function_v = !is_const_v<const T> && is_same_v<T, remove_reference_t<T>>;
template <class T>
inline constexpr bool is_object_v = is_const_v<const T> && !is_void_v<T>;

template <class T, class Bare = remove_reference_t<T>>
using decay_t = conditional_t<is_array_v<Bare> || is_function_v<Bare>, remove_extent_t<Bare>*,
                              remove_cv_t<Bare>>;

template <class First, class Second>
using common_type_t = decay_t<decltype(false ? declval<First>() : declval<Second>())>;

template <class T>
inline constexpr bool is_floating_point_v = is_among<remove_cv_t<T>, float, double>;
template <class T>
inline constexpr bool is_unsigned_v =
    is_among<remove_cv_t<T>, bool, uint8_t, uint16_t, uint32_t, unsigned long, uint64_t,
             conditional_t<(char(-1) > 0), char, bool>>;
template <class T>
inline constexpr bool is_integral_v =
    is_unsigned_v<T> || is_among<remove_cv_t<T>, char, int8_t, int16_t, int32_t, long, int64_t>;
template <class T>
inline constexpr bool is_signed_v =
    is_floating_point_v<T> || (is_integral_v<T> && !is_unsigned_v<T>);

template <class T>
using make_unsigned_t = conditional_t<
    sizeof(T) == 1, uint8_t,
    conditional_t<sizeof(T) == 2, uint16_t, conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>>;

template <class T>
inline constexpr bool is_class_v = __is_class(T);
template <class T>
inline constexpr bool is_empty_v = __is_empty(T);
template <class T>
inline constexpr bool is_aggregate_v = __is_aggregate(T);
template <class Base, class Derived>
inline constexpr bool is_base_of_v = __is_base_of(Base, Derived);
template <class From, class To>
inline constexpr bool is_convertible_v = __is_convertible_to(From, To);
template <class T, class... Arguments>
inline constexpr bool is_constructible_v = __is_constructible(T, Arguments...);
template <class T>
inline constexpr bool is_default_constructible_v = __is_constructible(T);
template <class T>
inline constexpr bool is_move_assignable_v = __is_assignable(T&, T&&);
template <class T>
using is_copy_constructible = bool_constant<__is_constructible(T, const T&)>;
template <class T>
using is_trivially_destructible = bool_constant<__has_trivial_destructor(T)>;

template <class T>
struct numeric_limits {
  static constexpr int digits = is_same_v<T, bool> ? 1 : 8 * sizeof(T) - (is_signed_v<T> ? 1 : 0);
  __host__ __device__ static constexpr T max() { return static_cast<T>(~0ULL >> (64 - digits)); }
  __host__ __device__ static constexpr T lowest() { return is_signed_v<T> ? -max() - 1 : 0; }
};

template <>
struct numeric_limits<float> {
  static constexpr int digits = 24;
  __host__ __device__ static constexpr float max() { return 0x1.fffffep127F; }
};

template <>
struct numeric_limits<double> {
  static constexpr int digits = 53;
  __host__ __device__ static constexpr double max() { return 0x1.fffffffffffffp1023; }
};

}  // namespace upsweep::detail::std
