// The conversions into and out of an accumulator that could change a result unseen.
//
// The accumulator is chosen on the host, which cannot ask a device lambda what it takes or returns.
// So each place makes these checks from the code that calls the caller's functions.
#pragma once

#include <upsweep/core/operators.hpp>
#include <upsweep/core/options.hpp>
#include <upsweep/core/zip.hpp>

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
    // In a product, a factor that the State cannot hold may still give a result that it can.
    return is_real<State> &&
           (sizeof(From) <= sizeof(widened<State>) || !std::is_same_v<Op, multiplies>);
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

/// Converts to a Number and to nothing else.
template <class Number>
struct exactly {
  template <class To, class = std::enable_if_t<std::is_same_v<To, Number>>>
  UPSWEEP_HOST_DEVICE operator To() const;
};

/// The braces keep a generic lambda from deducing the argument, and so from compiling its body.
template <class Output, class Argument, class = void>
inline constexpr bool callback_takes = false;
template <class G, class Argument>
inline constexpr bool callback_takes<
    index_writer<G>, Argument,
    std::void_t<decltype(std::declval<G&>()(index_t{}, {std::declval<Argument>()}))>> = true;

/// A real is wider than any integer, as it does not wrap.
template <class Number, class State>
inline constexpr bool is_wider = is_real<Number> == is_real<State> ? sizeof(Number) > sizeof(State)
                                                                   : is_real<Number>;

/// What the function of a `to_index` takes. One that is generic, or takes a class, takes no number.
template <class Output, class State, class... Numbers>
struct callback_among {
  static constexpr bool takes_wider =
      ((callback_takes<Output, exactly<Numbers>> && is_wider<Numbers, State>) || ...);
  static constexpr bool takes_no_wider =
      ((callback_takes<Output, exactly<Numbers>> && !is_wider<Numbers, State>) || ...);
  static constexpr bool takes_integer =
      ((callback_takes<Output, exactly<Numbers>> && std::is_integral_v<Numbers>) || ...);
  static constexpr bool takes_real =
      ((callback_takes<Output, exactly<Numbers>> && is_real<Numbers>) || ...);
};

template <class Output, class State>
using callback_of = callback_among<Output, State, bool, char, signed char, unsigned char, short,
                                   unsigned short, int, unsigned, long, unsigned long, long long,
                                   unsigned long long, float, double>;

/// Whether an output keeps only whole numbers.
template <class Output, class State>
inline constexpr bool writes_integers =
    std::is_integral_v<value_of<Output>> ||
    (callback_of<Output, State>::takes_integer && !callback_of<Output, State>::takes_real);

template <class Op, class State, class = void>
inline constexpr bool names_operand_type = false;
template <class Op, class State>
inline constexpr bool
    names_operand_type<Op, State,
                       std::void_t<decltype(std::declval<Op&>()(
                           {std::declval<exactly<State>>()}, {std::declval<exactly<State>>()}))>> =
        true;

/// Whether an operator would give more bits if it were given more. One that is declared on States
/// would not, whatever C++ promotes its result to.
template <class Op, class State>
UPSWEEP_HOST_DEVICE constexpr bool outgrows() {
  if constexpr (std::is_integral_v<State>) {
    using result = result_of<Op, State, State>;
    return std::is_integral_v<result> && sizeof(result) > sizeof(State) &&
           !names_operand_type<Op, State>;
  } else {
    return false;
  }
}

/// `MayShowMore` says that an output could show more of a result than a State holds.
template <class Op, class State, bool MayShowMore>
UPSWEEP_HOST_DEVICE constexpr void require_harmless_operator() {
  if constexpr (std::is_integral_v<State>) {
    static_assert(!is_real<result_of<Op, State, State>> && !(MayShowMore && outgrows<Op, State>()),
                  "upsweep: the operator returns values that the accumulator cannot hold, so "
                  "choose its type with upsweep::accumulate_as<T>.");
  }
}

template <class Op, class State, class Output>
UPSWEEP_HOST_DEVICE constexpr void require_harmless_output() {
  using callback = callback_of<Output, State>;
  constexpr bool may_show_more = takes_accumulators<Output> && !callback::takes_no_wider;
  require_harmless_operator<Op, State, may_show_more>();
  static_assert(!(is_sum_or_product<Op> || std::is_same_v<Op, log_add_exp>) || !may_show_more ||
                    !callback::takes_wider,
                "upsweep: to_index takes a wider type than the accumulator, which would wrap or "
                "round first, so choose its type with upsweep::accumulate_as<T>.");
}

/// What reading an input gives. One value, or none, gives `absent`.
template <class Input, class = void>
struct item_impl {
  using type = absent;
};

template <class Tuple, class... Arrays>
struct item_impl<zipped<Tuple, Arrays...>> {
  using type = Tuple;
};
template <class F, class Item>
struct item_impl<index_reader<F, Item>> {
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

template <class Op, class State, bool WritesIntegers, class Arrays, int... Indices>
UPSWEEP_HOST_DEVICE constexpr void require_harmless_inputs(index_list<Indices...> /*indices*/) {
  (require_harmless_operand<Op, State, item_of<array_type<Indices, Arrays>>, WritesIntegers>(),
   ...);
}

template <class In, class Out, int... Indices>
UPSWEEP_HOST_DEVICE constexpr bool truncates_moved_items(index_list<Indices...> /*indices*/) {
  return ((is_real<std::decay_t<item_of<array_type<Indices, In>>>> &&
           std::is_integral_v<moved_as<Indices, In, Out, absent>>) ||
          ...);
}

/// Stops the compiler unless `accumulate_as` was given or is not needed.
template <class Job>
UPSWEEP_HOST_DEVICE constexpr void require_harmless_conversions() {
  using state = typename Job::state;
  if constexpr (Job::deduces_accumulator && is_number<state>) {
    using op = bare_operator<typename Job::op_type>;
    using in = typename Job::in_type;
    constexpr bool to_integers = writes_integers<typename Job::out_type, state> ||
                                 writes_integers<typename Job::totals_type, state>;
    if constexpr (Job::has_transform) {
      using operand = result_of<decltype(Job::transform), item_of<in>>;
      require_harmless_operand<op, state, operand, to_integers>();
    } else {
      require_harmless_inputs<op, state, to_integers, in>(indices_of<in>{});
    }
    require_harmless_operand<op, state, item_of<decltype(Job::init)>, to_integers>();
    require_harmless_output<op, state, typename Job::out_type>();
    require_harmless_output<op, state, typename Job::totals_type>();
  } else if constexpr (Job::compacts) {
    using in = typename Job::in_type;
    static_assert(
        Job::keeps_by_flags || !truncates_moved_items<in, typename Job::typed_by>(indices_of<in>{}),
        "upsweep: the predicate would be given reals truncated to out's type, so return "
        "that type from from_index, or pass flags as keep.");
  }
}

}  // namespace upsweep::detail
