// The conversions into and out of an accumulator that could change a result unseen.
//
// The accumulator is chosen on the host, which cannot ask a device lambda what it takes or returns.
// So each place makes these checks from the code that calls the caller's functions.
#pragma once

#include <upsweep/core/iterators.hpp>
#include <upsweep/core/operators.hpp>
#include <upsweep/core/options.hpp>

namespace upsweep::detail {

template <class Number>
inline constexpr int digits_of = std::numeric_limits<widened<Number>>::digits;

template <class To, class Integer>
inline constexpr bool holds_every = digits_of<To> >= digits_of<Integer> &&
                                    (std::is_signed_v<widened<To>> || std::is_unsigned_v<Integer>);

/// The low bits of these operators' results depend only on the low bits of their operands.
template <class Op>
inline constexpr bool ignores_high_bits = is_sum_or_product<Op> || is_bitwise<Op>;

/// Whether an operand of type From can become a State at no more cost than the output's own
/// rounding or wrapping.
template <class Op, class State, class From, bool WritesIntegers>
UPSWEEP_HOST_DEVICE constexpr bool enters_harmlessly() {
  if constexpr (!is_number<State> || !is_number<From>) {
    return true;
  } else if constexpr (is_real<From>) {
    return is_real<State>;
  } else if constexpr (is_real<State>) {
    return holds_every<State, From> || !WritesIntegers;
  } else if constexpr (std::is_same_v<State, bool>) {
    return holds_every<bool, From> || is_one_of<Op, bit_or, multiplies>;
  } else if constexpr (is_one_of<Op, minimum, maximum>) {
    return holds_every<State, From>;
  } else {
    return sizeof(From) <= sizeof(State) || ignores_high_bits<Op>;
  }
}

template <class Op, class State, class From, bool WritesIntegers>
UPSWEEP_HOST_DEVICE constexpr void require_harmless_operand() {
  static_assert(enters_harmlessly<Op, State, std::decay_t<From>, WritesIntegers>(),
                "upsweep: an input, a transform's result, a or init_from has values that the "
                "accumulator cannot hold, so choose its type with upsweep::accumulate_as<T>.");
}

/// Converts only to the numbers that are wider than a State, or only to the others. A real is wider
/// than any integer, as it does not wrap.
template <class State, bool Wider>
struct number_probe {
  template <class To>
  static constexpr bool is_wider = is_real<To> == is_real<State> ? sizeof(To) > sizeof(State)
                                                                 : is_real<To>;

  template <class To, class = std::enable_if_t<std::is_arithmetic_v<To> && is_wider<To> == Wider>>
  UPSWEEP_HOST_DEVICE operator To() const;
};

/// The braces keep a generic lambda from deducing the probe, and so from compiling its body.
template <class Output, class Probe, class = void>
inline constexpr bool callback_takes = false;
template <class G, class Probe>
inline constexpr bool
    callback_takes<index_writer<G>, Probe,
                   std::void_t<decltype(std::declval<G&>()(index_t{}, {std::declval<Probe>()}))>> =
        true;

/// What a function returns, or `absent` if it cannot be called so.
template <class Void, class F, class... Arguments>
struct result_impl {
  using type = absent;
};

template <class F, class... Arguments>
struct result_impl<std::void_t<decltype(std::declval<F&>()(std::declval<const Arguments&>()...))>,
                   F, Arguments...> {
  using type = std::decay_t<decltype(std::declval<F&>()(std::declval<const Arguments&>()...))>;
};

template <class F, class... Arguments>
using result_of = typename result_impl<void, F, Arguments...>::type;

/// `MayShowMore` says that an output could show more of a result than a State holds.
template <class Op, class State, bool MayShowMore>
UPSWEEP_HOST_DEVICE constexpr void require_harmless_operator() {
  if constexpr (std::is_integral_v<State>) {
    using result = result_of<Op, State, State>;
    static_assert(!is_real<result> && !(MayShowMore && std::is_integral_v<result> &&
                                        sizeof(result) > sizeof(State)),
                  "upsweep: the operator returns values that the accumulator cannot hold, so "
                  "choose its type with upsweep::accumulate_as<T>.");
  }
}

template <class Op, class State, class Output>
UPSWEEP_HOST_DEVICE constexpr void require_harmless_output() {
  constexpr bool may_show_more =
      takes_accumulators<Output> && !callback_takes<Output, number_probe<State, false>>;
  require_harmless_operator<Op, State, may_show_more>();
  static_assert(!(is_sum_or_product<Op> || std::is_same_v<Op, log_add_exp>) || !may_show_more ||
                    !callback_takes<Output, number_probe<State, true>>,
                "upsweep: to_index takes a wider type than the accumulator, which would wrap or "
                "round first, so choose its type with upsweep::accumulate_as<T>.");
}

/// What reading an input gives. One value, or none, gives `absent`.
template <class Input, class = void>
struct item_impl {
  using type = absent;
};

template <class F>
struct item_impl<index_reader<F>> {
  using type = result_of<F, index_t>;
};

template <class Iterator>
struct item_impl<per_line<Iterator>> : item_impl<Iterator> {};

template <class Iterator>
struct item_impl<Iterator, std::enable_if_t<is_indexable<Iterator>>> {
  using type = value_or<Iterator, std::decay_t<reference_of<Iterator>>>;
};

template <class Input>
using item_of = typename item_impl<Input>::type;

/// Stops the compiler unless `accumulate_as` was given or is not needed.
template <class Job>
UPSWEEP_HOST_DEVICE constexpr void require_harmless_conversions() {
  using state = typename Job::state;
  if constexpr (Job::deduces_accumulator && is_number<state>) {
    using op = bare_operator<typename Job::op_type>;
    using item = item_of<typename Job::in_type>;
    using operand =
        std::conditional_t<Job::has_transform, result_of<decltype(Job::transform), item>, item>;
    constexpr bool writes_integers = std::is_integral_v<value_of<typename Job::out_type>> ||
                                     std::is_integral_v<value_of<typename Job::totals_type>>;
    require_harmless_operand<op, state, operand, writes_integers>();
    require_harmless_operand<op, state, item_of<typename Job::factors_type>, writes_integers>();
    require_harmless_operand<op, state, item_of<decltype(Job::init)>, writes_integers>();
    require_harmless_output<op, state, typename Job::out_type>();
    require_harmless_output<op, state, typename Job::totals_type>();
  } else if constexpr (Job::compacts) {
    static_assert(Job::keeps_by_flags || !std::is_integral_v<state> ||
                      !is_real<item_of<typename Job::in_type>>,
                  "upsweep: the predicate would be given reals truncated to out's type, so return "
                  "that type from from_index, or pass flags as keep.");
  }
}

}  // namespace upsweep::detail
