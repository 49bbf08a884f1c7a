// An operator that is chosen as the loop runs. That costs a few instructions an item, and saves
// much of the build.
#pragma once

#include <upsweep/core/operators.hpp>

#include "on_cpu.hpp"

namespace upsweep::detail::python {

template <class Lane>
class integer_operator {
 public:
  /// Bools have been read as 0 or 1.
  integer_operator(operation op, item_type type)
      : op_(type.kind != item_kind::boolean                    ? op
            : op == operation::sum || op == operation::maximum ? operation::maximum
                                                               : operation::product),
        least_(static_cast<Lane>(op == operation::minimum ? ~type.sign_bit() : type.sign_bit())) {}

  Lane identity() const {
    return op_ == operation::sum ? 0 : op_ == operation::product ? 1 : least_;
  }

  Lane operator()(Lane a, Lane b) const {
    if (op_ == operation::sum) return plus{}(a, b);
    if (op_ == operation::product) return multiplies{}(a, b);
    return (a ^ least_) < (b ^ least_) ? b : a;
  }

 private:
  operation op_;
  /// The value that loses to all others. Flipping its bits turns each order into the unsigned one.
  Lane least_;
};

/// Its products do not keep range, so it has them only under `sequential`.
template <class State>
class float_operator {
 public:
  float_operator(operation op, item_type /*type*/) : op_(op) {}

  State identity() const {
    constexpr float infinity = extremes<float>::top;
    const bool is_arithmetic = op_ == operation::sum || op_ == operation::product;
    return cast<State>(is_arithmetic               ? (op_ == operation::product ? 1.F : 0.F)
                       : op_ == operation::minimum ? infinity
                                                   : -infinity);
  }

  State operator()(State a, State b) const {
    if (op_ == operation::sum) return plus{}(a, b);
    if constexpr (is_real<State>) {
      if (op_ == operation::maximum) return maximum{}(a, b);
      if (op_ == operation::minimum) return minimum{}(a, b);
      if (op_ == operation::log_sum_exp) return log_add_exp{}(a, b);
    }
    return multiplies{}(a, b);
  }

 private:
  operation op_;
};

template <class State>
auto chosen_operator(const scan_call& call) {
  using chosen =
      std::conditional_t<std::is_integral_v<State>, integer_operator<State>, float_operator<State>>;
  const chosen op(call.op, call.out_type);
  return with_identity<chosen, State>{op, op.identity()};
}

}  // namespace upsweep::detail::python
