// Maxima, minima and products of integers share a kernel, which picks among them as it runs. That
// costs a few instructions an item, and saves much of the build. Products of reals need the
// library's own operator, which keeps them in range.
#pragma once

#include <upsweep/core/operators.hpp>

#include "calls.hpp"

namespace upsweep::python {

template <class Lane>
class integer_operator {
 public:
  /// A sum is only of bools, and then it is their maximum.
  integer_operator(operation op, item_type type)
      : multiplies_(op == operation::product ||
                    (op == operation::minimum && type.kind == item_kind::boolean)),
        least_(static_cast<Lane>(op == operation::minimum ? ~type.sign_bit() : type.sign_bit())) {}

  Lane identity() const { return multiplies_ ? 1 : least_; }

  UPSWEEP_HOST_DEVICE Lane operator()(Lane a, Lane b) const {
    return multiplies_ ? multiplies{}(a, b) : (a ^ least_) < (b ^ least_) ? b : a;
  }

 private:
  bool multiplies_;
  /// The value that loses to all others. Flipping its bits turns each order into the unsigned one.
  Lane least_;
};

template <class Real>
class real_operator {
 public:
  real_operator(operation op, item_type /*type*/) : op_(op) {}

  Real identity() const {
    constexpr Real infinity = std::numeric_limits<Real>::infinity();
    return op_ == operation::minimum ? infinity : -infinity;
  }

  UPSWEEP_HOST_DEVICE Real operator()(Real a, Real b) const {
    return op_ == operation::minimum ? minimum{}(a, b) : maximum{}(a, b);
  }

 private:
  operation op_;
};

template <class State>
using chosen_operator =
    std::conditional_t<std::is_integral_v<State>, integer_operator<State>, real_operator<State>>;

}  // namespace upsweep::python
