// One call's arguments, sorted by role and checked at compile time.
#pragma once

#include <upsweep/core/accumulator.hpp>
#include <upsweep/core/box.hpp>
#include <upsweep/core/iterators.hpp>
#include <upsweep/core/lines.hpp>
#include <upsweep/core/operators.hpp>
#include <upsweep/core/options.hpp>

namespace upsweep::detail {

template <class Iterator>
inline constexpr bool is_plain_function<per_line<Iterator>> = is_plain_function<Iterator>;

enum class verb { inclusive_scan, exclusive_scan, reduce };

/// Everything a back end needs. A reduce is a scan that has totals and no `out`.
template <verb Verb, bool Reverse, class Accumulator, class In, class Out, class Lines, class Op,
          class Transform, class Init, class Totals>
struct scan_job {
  using accumulator = Accumulator;
  using in_type = In;
  using out_type = Out;
  using op_type = Op;
  using totals_type = Totals;
  using resolved_lines = decltype(detail::extent(std::declval<Lines>()));

  static constexpr bool exclusive = Verb == verb::exclusive_scan;
  static constexpr bool reverse = Reverse;
  static constexpr bool has_out = is_present<Out>;
  static constexpr bool has_transform = is_present<Transform>;
  static constexpr bool has_init = is_present<Init>;
  static constexpr bool has_init_per_line = is_per_line<Init>;
  static constexpr bool has_totals = is_present<Totals>;
  static constexpr bool has_bounded_line = is_bounded<Lines>;
  static constexpr bool has_plain_function =
      is_plain_function<In> || is_plain_function<Out> || is_plain_function<Op> ||
      is_plain_function<Transform> || is_plain_function<Init> || is_plain_function<Totals>;
  static constexpr bool totals_empty_lines =
      has_totals && (has_init || has_identity<Op, value_or<Totals, Accumulator>>);

  In in;
  Out out;
  Lines lines;
  Op op;
  Transform transform;
  Init init;
  Totals totals;
};

template <class Accumulator>
absent prepared_init(absent) {
  return {};
}

template <class Accumulator, class Value>
Accumulator prepared_init(Value value) {
  return detail::checked_init<Accumulator>(value);
}

template <class Accumulator, class Iterator>
auto prepared_init(per_line<Iterator> init) {
  static_assert(is_readable<Iterator>,
                "upsweep: init_from takes a pointer or iterator; for one value use upsweep::init.");
  require_init_type<Accumulator, value_of<Iterator>>();
  return per_line<decltype(detail::unwrap_input(init.iterator))>{
      detail::unwrap_input(init.iterator)};
}

template <class... Arguments>
constexpr void require_each_role_once() {
  static_assert(count_of<role::op, Arguments...> <= 1,
                "upsweep: only one argument after the layout can be the operator, so wrap a start "
                "value in upsweep::init and a unary function in upsweep::transform.");
  static_assert(count_of<role::init, Arguments...> <= 1,
                "upsweep: give one upsweep::init or upsweep::init_from, not several.");
  static_assert(count_of<role::totals, Arguments...> <= 1 &&
                    count_of<role::reverse, Arguments...> <= 1 &&
                    count_of<role::transform, Arguments...> <= 1 &&
                    count_of<role::accumulator, Arguments...> <= 1,
                "upsweep: an option appears twice, so remove one.");
}

template <class Accumulator, class Op>
constexpr void require_accumulator_and_operator() {
  static_assert(is_present<Accumulator>,
                "upsweep: no input or output has a type to accumulate in, so add "
                "upsweep::accumulate_as<T>.");
  static_assert(is_byte_copyable<Accumulator>,
                "upsweep: the accumulator must be safe to copy by bytes, so use a plain struct.");
  static_assert(sizeof(Accumulator) <= largest_item_bytes,
                "upsweep: the accumulator is over 1 KiB, so scan its parts as separate rows.");
  static_assert(std::is_class_v<Op> || is_plain_function<Op>,
                "upsweep: a bare value after the layout is taken for the operator, so write "
                "upsweep::init(value).");
  static_assert(!std::is_same_v<Op, log_add_exp> || is_real<Accumulator>,
                "upsweep: log_add_exp needs floating point, so add upsweep::accumulate_as<float>.");
  static_assert(!is_bitwise<Op> || !is_real<Accumulator>,
                "upsweep: bitwise operators need integers, so scan an integer type.");
}

template <verb Verb, class In, class Out, class Totals, class Layout, class... Arguments>
auto make_job(In in, Out out, Totals totals, Layout layout, Arguments... arguments) {
  require_each_role_once<Arguments...>();
  static_assert(is_readable<In>,
                "upsweep: the input must be a pointer, a random-access iterator or "
                "upsweep::from_index(f); for a container, pass its begin().");
  static_assert(
      (is_writable<Out> || Verb == verb::reduce) && (is_writable<Totals> || !is_present<Totals>),
      "upsweep: an output must be a non-const pointer, a random-access iterator or "
      "upsweep::to_index(g); for a container, pass its begin().");

  auto op = detail::pick<role::op>(plus{}, arguments...);
  auto transform = detail::pick<role::transform>(absent{}, arguments...);
  using op_type = decltype(op);
  using in_value = std::conditional_t<is_present<decltype(transform)>, absent, value_of<In>>;
  using deduced = deduced_accumulator<in_value, value_of<Out>, value_of<Totals>>;
  using accumulator =
      typename decltype(detail::pick<role::accumulator>(type_tag<deduced>{}, arguments...))::type;

  require_accumulator_and_operator<accumulator, op_type>();
  static_assert(!is_one_of<op_type, minimum, maximum> || is_real<accumulator> ||
                    count_of<role::accumulator, Arguments...> == 1 ||
                    !mixes_signedness<in_value, value_of<Out>, value_of<Totals>>,
                "upsweep: minimum and maximum order signed and unsigned integers differently, so "
                "choose one with upsweep::accumulate_as<T>.");
  static_assert(Verb != verb::exclusive_scan || count_of<role::init, Arguments...> == 1 ||
                    has_identity<op_type, value_or<Out, accumulator>>,
                "upsweep: an exclusive scan with this operator has no first output, so add "
                "upsweep::init(value).");

  auto lines = detail::checked_lines(layout);
  auto init = detail::prepared_init<accumulator>(detail::pick<role::init>(absent{}, arguments...));
  return scan_job<Verb, count_of<role::reverse, Arguments...> == 1, accumulator, In, Out,
                  decltype(lines), op_type, decltype(transform), decltype(init), Totals>{
      in, out, lines, op, transform, init, totals};
}

}  // namespace upsweep::detail
