// The types that a call's arguments imply, and the rules on them that hold in every place.
#pragma once

#include <upsweep/core/accumulator.hpp>
#include <upsweep/core/box.hpp>
#include <upsweep/core/narrowing.hpp>
#include <upsweep/core/options.hpp>
#include <upsweep/core/stretch.hpp>
#include <upsweep/core/zip.hpp>

namespace upsweep::detail {

enum class verb { inclusive_scan, exclusive_scan, reduce, compact };

template <class Init>
struct init_values {
  using type = Init;
};

template <class Iterator>
struct init_values<per_line<Iterator>> {
  static_assert(array_list<Iterator>::are_readable,
                "upsweep: init_from takes a pointer or iterator; for one value use upsweep::init.");
  using type = value_of<Iterator>;
};

/// In, Out and Total are item types, or `absent`. `ShowsAccumulator` says that some results reach
/// the caller in the accumulator's own type. Arguments are the operator and the options.
template <verb Verb, class In, class Out, class Total, bool ShowsAccumulator, class... Arguments>
struct call_types {
  using given_op = picked<role::op, plus, Arguments...>;
  using common = deduced_accumulator<In, Out, Total>;
  /// With no output's type to go by, a sum of bytes or bools is rarely wanted as one.
  using deduced =
      std::conditional_t<ShowsAccumulator && is_sum_or_product<given_op>, promoted<common>, common>;
  using chosen = picked<role::accumulator, type_tag<deduced, true>, Arguments...>;
  static constexpr bool deduces_accumulator = chosen::is_deduced;
  using accumulator = typename chosen::type;
  using state = state_of<accumulator>;
  using op = std::conditional_t<has<role::identity, Arguments...>, with_identity<given_op, state>,
                                given_op>;
  using init = typename init_values<picked<role::init, absent, Arguments...>>::type;

  UPSWEEP_HOST_DEVICE static constexpr bool obeys_rules() {
    UPSWEEP_RULE(
        "only one argument can be the operator, so wrap a start value in "
        "upsweep::init and a unary function in upsweep::transform.",
        count_of<role::op, Arguments...> <= 1);
    UPSWEEP_RULE("give one upsweep::init or upsweep::init_from, not several.",
                 count_of<role::init, Arguments...> <= 1);
    UPSWEEP_RULE("an option appears twice, so remove one.",
                 ((count_of<role_of<Arguments>, Arguments...> == 1 ||
                   role_of<Arguments> == role::op || role_of<Arguments> == role::init) &&
                  ...));

    UPSWEEP_RULE(
        "no input or output has a type to accumulate in, so add "
        "upsweep::accumulate_as<T>.",
        is_present<state>);
    UPSWEEP_RULE("the accumulator must be safe to copy by bytes, so use a plain struct.",
                 is_byte_copyable<accumulator>);
    UPSWEEP_RULE("the accumulator is over 1 KiB, so scan its parts as separate rows.",
                 sizeof(state) <= largest_item_bytes);
    UPSWEEP_RULE(
        "a bare value among the options is taken for the operator, so write "
        "upsweep::init(value).",
        std::is_class_v<given_op> || is_host_function<given_op>);
    UPSWEEP_RULE(
        "this type lacks the operation that the scan applies, so define it or pass an operator "
        "that takes two items.",
        has_operation<given_op, state>);
    UPSWEEP_RULE("log_add_exp needs floating point, so add upsweep::accumulate_as<float>.",
                 !std::is_same_v<op, log_add_exp> || is_real<accumulator>);
    UPSWEEP_RULE("bitwise operators need integers, so scan an integer type.",
                 !is_bitwise<op> || !is_real<accumulator>);
    UPSWEEP_RULE(
        "minimum and maximum order signed and unsigned integers differently, so "
        "choose one with upsweep::accumulate_as<T>.",
        !is_one_of<op, minimum, maximum> || is_real<accumulator> ||
            has<role::accumulator, Arguments...> || !mixes_signedness<In, Out, Total>);
    UPSWEEP_RULE(
        "an exclusive scan with this operator has no first output, so add "
        "upsweep::init(value), or inside a kernel upsweep::identity(value).",
        Verb != verb::exclusive_scan || has<role::init, Arguments...> ||
            has_identity<op, std::conditional_t<is_present<Out>, Out, accumulator>>);
    UPSWEEP_RULE(
        "identity is for an operator that has none, so remove it.",
        !has<role::identity, Arguments...> ||
            !(is_affine<accumulator> || (is_number<state> && has_identity<given_op, state>)));
    UPSWEEP_RULE(
        "a floating-point init or identity would be truncated by an integer scan, "
        "so pass an integer or add upsweep::accumulate_as<double>.",
        !(is_real<init> || is_real<picked<role::identity, absent, Arguments...>>) ||
            !std::is_integral_v<state>);
    return true;
  }
};

template <class... Arguments>
UPSWEEP_HOST_DEVICE constexpr bool suits_a_kernel() {
  UPSWEEP_RULE(
      "sequential is for a cpu or a gpu, so inside a kernel let each thread loop over its own "
      "line.",
      !has<role::sequential, Arguments...>);
  UPSWEEP_RULE(
      "count_to, keys_to and starts_to are for a cpu or a gpu, so inside a kernel number the "
      "segments with a scan of their flags.",
      !describes_segments<Arguments...>);
  return true;
}

}  // namespace upsweep::detail
