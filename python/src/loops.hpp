// Every instantiation of the CPU's scan that the package holds. Each adds to the time of an
// install, so whatever can be a value is not a type: signs, the kind of marks, and most operators.
#pragma once

#include <upsweep/cpu.hpp>

#include "jobs.hpp"
#include "operators.hpp"

namespace upsweep::detail::python {

/// Calls `next(std::bool_constant<choice>)`.
template <class Next>
void with_constant(bool choice, Next next) {
  choice ? next(std::true_type{}) : next(std::false_type{});
}

template <class Job>
void run_job(Job job) {
  static const job_regions unchecked;
  backend<cpu>::run(cpu{}, job, unchecked);
}

template <class In, class Out, bool Sequential = false, class Op, class Transform = absent>
void scan_with(const scan_call& call, const head_bits* heads, Op op, Transform transform = {}) {
  const auto scan_over = [&](auto lines) {
    with_constant(call.exclusive, [&](auto exclusive) {
      with_constant(call.reverse, [&](auto reverse) {
        run_job(
            job_of<decltype(exclusive)::value, decltype(reverse)::value, Sequential, widened<Out>>(
                static_cast<const In*>(call.in), static_cast<Out*>(call.out), lines, op, transform,
                absent{}));
      });
    });
  };
  if (!call.is_by_columns()) {
    return heads != nullptr ? scan_over(lines_of<form::rows>(call.shape, *heads))
                            : scan_over(lines_of<form::rows>(call.shape));
  }
  if (heads != nullptr) return scan_over(lines_of<form::columns>(call.shape, *heads));
  constexpr bool may_use_vectors =
      is_number<Out> && !is_half<Out> && !has_given_identity<Op> && !Sequential;
  if constexpr (may_use_vectors) {
    scan_over(lines_of<form::columns>(call.shape));
  } else {
    // The generic loops lose nothing to a flag for each row.
    const std::vector<std::uint32_t> none(divide_up<index_t>(call.shape.length, word_bits));
    scan_over(lines_of<form::columns>(call.shape, head_bits{{none.data()}, 0}));
  }
}

template <class Lane>
void scan_integers(const scan_call& call, const head_bits* heads) {
  if constexpr (sizeof(Lane) < 8) {
    if (call.out_type.bytes == 8) {
      return scan_with<Lane, std::uint64_t>(call, heads, plus{},
                                            extend_to<std::uint64_t>(call.in_type));
    }
  }
  if constexpr (sizeof(Lane) >= 4) {
    if (call.op == operation::sum) return scan_with<Lane, Lane>(call, heads, plus{});
  }
  scan_with<Lane, Lane>(call, heads, chosen_operator<Lane>(call), extend_to<Lane>(call.in_type));
}

template <class Lane>
void scan_floats(const scan_call& call, const head_bits* heads) {
  const auto chosen = chosen_operator<widened<Lane>>(call);
  if (call.sequential) return scan_with<Lane, Lane, true>(call, heads, chosen);
  if (call.op == operation::product) return scan_with<Lane, Lane>(call, heads, multiplies{});
  if constexpr (is_real<Lane>) {
    if (call.op == operation::sum) return scan_with<Lane, Lane>(call, heads, plus{});
  }
  if constexpr (std::is_same_v<Lane, float>) {
    if (call.op == operation::log_sum_exp) return scan_with<Lane, Lane>(call, heads, log_add_exp{});
  }
  scan_with<Lane, Lane>(call, heads, chosen);
}

template <class Lane>
void loops<Lane>::scan(const scan_call& call, const head_bits* heads) {
  if constexpr (std::is_integral_v<Lane>) {
    scan_integers<Lane>(call, heads);
  } else {
    scan_floats<Lane>(call, heads);
  }
}

template <class State>
struct write_unless_null {
  void operator()(index_t line, const State& state) const {
    if (states != nullptr) states[line] = state;
  }

  State* states;
};

template <class Lane, class Factors, class Init>
void recur_with(const recurrence_call& call, Factors a, Init init) {
  using state = widened<Lane>;
  const write_unless_null<state> final{static_cast<state*>(call.final)};
  const auto recur_over = [&](auto lines) {
    with_constant(call.reverse, [&](auto reverse) {
      with_constant(call.sequential, [&](auto sequential) {
        constexpr bool in_order = decltype(sequential)::value && !std::is_integral_v<Lane>;
        run_job(job_of<false, decltype(reverse)::value, in_order, affine_map<state>>(
            upsweep::zip(a, static_cast<const Lane*>(call.b)), static_cast<Lane*>(call.h), lines,
            compose_affine{}, absent{}, init, upsweep::to_index(final)));
      });
    });
  };
  call.is_by_columns() ? recur_over(lines_of<form::columns>(call.shape))
                       : recur_over(lines_of<form::rows>(call.shape));
}

template <class Lane>
void loops<Lane>::recur([[maybe_unused]] const recurrence_call& call) {
  using state = widened<Lane>;
  if constexpr (sizeof(state) < 4) {
    fail("a recurrence of integers needs 32 or 64 bits");
  } else {
    const auto recur_by = [&](auto a) {
      const auto* const states = static_cast<const state*>(call.initial);
      states != nullptr ? recur_with<Lane>(call, a, per_line<const state*>{states})
                        : recur_with<Lane>(call, a, absent{});
    };
    if (call.a != nullptr) return recur_by(static_cast<const Lane*>(call.a));
    if constexpr (!is_complex<state>) {
      const auto to_state = [](auto number) { return static_cast<state>(number); };
      recur_by(repeated<state>{std::visit(to_state, call.factor)});
    }
  }
}

}  // namespace upsweep::detail::python
