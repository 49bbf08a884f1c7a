// A linear recurrence as a scan: the inclusive scan of `zip(a, b)`, whose items are affine maps.
#pragma once

#include <upsweep/core/job.hpp>

namespace upsweep::detail {

template <class Factor, class State, class = void>
inline constexpr bool can_recur = false;
template <class Factor, class State>
inline constexpr bool
    can_recur<Factor, State,
              decltype(void(static_cast<Factor>(std::declval<Factor>() * std::declval<Factor>())),
                       void(static_cast<State>(std::declval<Factor>() * std::declval<State>() +
                                               std::declval<State>())))> = true;

/// Whether an `a` is converted to the state's type. A struct that wraps a number, such as a
/// residue, has its own idea of a product.
template <class A, class State>
inline constexpr bool becomes_state =
    !is_present<A> ||
    ((is_number<A> || is_complex<A>) && (is_number<State> || is_complex<State>)) ||
    (std::is_constructible_v<State, A> && has_operation<multiplies, State> &&
     (!std::is_aggregate_v<State> || std::is_convertible_v<A, State>));

/// Only the place that runs a function of the index can ask what it returns, so it is told.
template <class Item, class Array>
UPSWEEP_HOST_DEVICE const Array& yielding(const Array& array) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is passed straight on.
  return array;
}

UPSWEEP_UNCHECKED
template <class Item, class F>
UPSWEEP_HOST_DEVICE index_reader<F, Item> yielding(const index_reader<F>& array) {
  return {array.function};
}

/// The caller's `accumulate_as` names the state, and gives way to one that names the map.
template <class Option>
UPSWEEP_HOST_DEVICE const Option& unless_accumulator(const Option& given) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is passed straight on.
  return given;
}

template <class T>
UPSWEEP_HOST_DEVICE option<role::ignored, absent> unless_accumulator(
    const option<role::accumulator, T>& /*given*/) {
  return {};
}

template <class A, class B, class H, class... Options>
class recurrence {
  using totals = picked<role::totals, absent, Options...>;
  /// A matrix may have `operator[]` too, but no iterator has a product.
  static constexpr bool has_one_factor = !is_readable<A> || has_operation<multiplies, A>;
  using a_item = std::conditional_t<has_one_factor, A, value_of<A>>;
  using common = merged<deduced_accumulator<value_of<B>, value_of<H>, value_of<totals>>, a_item>;
  using deduced = std::conditional_t<takes_accumulators<H> || takes_accumulators<totals>,
                                     promoted<common>, common>;
  using state = typename picked<role::accumulator, type_tag<deduced>, Options...>::type;
  static constexpr bool names_state = has<role::accumulator, Options...>;

 public:
  using factor = std::conditional_t<becomes_state<a_item, state>, state, widened<a_item>>;
  using accumulator_option =
      option<role::accumulator, type_tag<affine_map<state, factor>, !names_state>>;

  UPSWEEP_HOST_DEVICE static constexpr bool obeys_rules() {
    UPSWEEP_RULE(
        "linear_recurrence takes no operator, and its first state is upsweep::init(value).",
        !has<role::op, Options...>);
    UPSWEEP_RULE(
        "linear_recurrence has two inputs, so transform either with upsweep::from_index(f).",
        !has<role::transform, Options...> && !is_zip<A> && !is_zip<B>);
    UPSWEEP_RULE(
        "with zip or project, nothing shows the type of the state, so add "
        "upsweep::accumulate_as<T>.",
        names_state || !(is_zip<H> || is_zip<totals> || has<role::projection, Options...>));
    UPSWEEP_RULE(
        "no input or output has a type to accumulate in, so add upsweep::accumulate_as<T>.",
        is_present<state>);
    UPSWEEP_RULE("the state and a are over 1 KiB together, so run their parts as separate lines.",
                 sizeof(affine_map<state, factor>) <= largest_item_bytes);
    UPSWEEP_RULE(
        "a is a pointer, an iterator, upsweep::from_index(f) or one value; for a container, pass "
        "its begin().",
        !has_one_factor || has_operation<multiplies, A> || std::is_constructible_v<state, A>);
    UPSWEEP_RULE(
        "a is complex and the state is real, so make h complex or add upsweep::accumulate_as<T>.",
        !(is_complex<a_item> && is_number<state>));
    UPSWEEP_RULE("linear_recurrence needs a * a, a * h and h + h, so define them for these types.",
                 (is_number<factor> && is_number<state>) || can_recur<factor, state>);
    UPSWEEP_RULE(
        "a floating-point a would be truncated by an integer state, so accumulate as float or "
        "double.",
        !(is_real<a_item> && std::is_integral_v<state>));
    return true;
  }

  /// `as_factor` converts a single `a`, as the place converts an init.
  UPSWEEP_UNCHECKED
  template <class AsFactor>
  UPSWEEP_HOST_DEVICE static auto inputs(const A& a, const B& b,
                                         [[maybe_unused]] AsFactor as_factor) {
    if constexpr (has_one_factor) {
      return upsweep::zip(repeated<factor>{as_factor(a)}, detail::yielding<state>(b));
    } else {
      return upsweep::zip(detail::yielding<factor>(a), detail::yielding<state>(b));
    }
  }
};

}  // namespace upsweep::detail
