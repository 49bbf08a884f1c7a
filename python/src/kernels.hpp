// Every instantiation of the library that the package holds. Each takes about two seconds of nvcc,
// so whatever can be a value is not a type: signs, most operators, exclusion and the kind of marks.
#pragma once

#include "exclusive_if.hpp"
#include "operators.hpp"

namespace upsweep::python {

/// Calls `next(options...)`, with `option` among them if it is wanted.
template <class Option, class Next, class... Options>
void with_optional(bool is_wanted, Option option, Next next, Options... options) {
  is_wanted ? next(options..., option) : next(options...);
}

/// The same for `sequential`, where the operator rounds. Integers are exact in any order.
template <class Lane, class Next, class... Options>
void with_order([[maybe_unused]] bool is_sequential, Next next, Options... options) {
  if constexpr (std::is_integral_v<Lane>) {
    next(options...);
  } else {
    with_optional(is_sequential, sequential, next, options...);
  }
}

template <class In, class Out, class Place, class... Options>
void scan_with(Place& where, const scan_call& call, Options... options) {
  const auto scan_over = [&](auto layout) {
    const auto scan = [&](auto... chosen) {
      exclusive_scan(exclusive_if<Place>{where, call.exclusive}, static_cast<const In*>(call.in),
                     static_cast<Out*>(call.out), layout, chosen...);
    };
    with_optional(call.reverse, reverse, scan, accumulate_as<state_for<Out>>, options...);
  };
  if (call.marks) return scan_over(by_flags(call.row_items(), bits(call.heads)));
  std::visit(scan_over, call.layout);
}

template <class Place, class Lane>
void kernels<Place, Lane>::run(Place& where, const scan_call& call) {
  using state = state_for<Lane>;
  const auto scan_as_asked = [&](auto... options) {
    with_order<Lane>(
        call.sequential, [&](auto... all) { scan_with<Lane, Lane>(where, call, all...); },
        options...);
  };
  if constexpr (!std::is_integral_v<Lane>) {
    if (call.op == operation::log_sum_exp) {
      // The library knows no identity in the CPU's halves.
      const auto lowest = init(-std::numeric_limits<state>::infinity());
      return scan_as_asked(log_add_exp{}, lowest);
    }
    if (call.op == operation::product) {
      return scan_as_asked(multiplies{}, init(state{1}));
    }
  } else if constexpr (sizeof(Lane) < 8) {
    if (call.out_type.bytes == 8) {
      const extend_to<std::uint64_t> widen(call.in_type);
      return scan_with<Lane, std::uint64_t>(where, call, transform(widen));
    }
  }
  if (call.op == operation::sum && call.out_type.kind != item_kind::boolean) {
    return scan_as_asked();
  }
  const chosen_operator<state> op(call.op, call.out_type);
  if constexpr (sizeof(Lane) == 1) {
    const extend_to<Lane> read_bools(call.in_type);
    scan_with<Lane, Lane>(where, call, op, init(op.identity()), transform(read_bools));
  } else {
    scan_with<Lane, Lane>(where, call, op, init(op.identity()));
  }
}

template <class Place, class Lane>
void kernels<Place, Lane>::run([[maybe_unused]] Place& where,
                               [[maybe_unused]] const recurrence_call& call) {
  using state = state_for<Lane>;
  if constexpr (sizeof(state) < 4) {
    detail::fail("a recurrence of integers needs 32 or 64 bits");
  } else {
    const auto recur_over = [&](auto layout) {
      const auto recur = [&](auto a, auto... options) {
        linear_recurrence(where, a, static_cast<const Lane*>(call.b), static_cast<Lane*>(call.h),
                          layout, accumulate_as<state>, options...);
      };
      const auto in_order = [&](auto... chosen) {
        with_order<Lane>(call.sequential, recur, chosen...);
      };
      const auto with_initial = [&](auto... chosen) {
        with_optional(call.initial != nullptr, init_from(static_cast<const state*>(call.initial)),
                      in_order, chosen...);
      };
      if (call.a != nullptr) {
        with_optional(call.reverse, reverse, with_initial, static_cast<const Lane*>(call.a));
      } else {
        const auto to_state = [](auto number) { return static_cast<state>(number); };
        with_optional(call.reverse, reverse, with_initial, std::visit(to_state, call.factor));
      }
    };
    std::visit(recur_over, call.layout);
  }
}

}  // namespace upsweep::python
