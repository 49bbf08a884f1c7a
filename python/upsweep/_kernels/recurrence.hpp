// What a recurrence with segments does at their ends. See initial.hpp.
#pragma once

#include <upsweep/core/affine.hpp>

#include "initial.hpp"

namespace upsweep::detail::python {

/// Takes a head's step from a state. It rounds as `sequential` does.
struct first_step {
  template <class State>
  UPSWEEP_HOST_DEVICE affine_map<State> operator()(const State& start,
                                                   const affine_map<State>& step) const {
    return {step.scale, plus{}(multiplies{}(step.scale, start), step.shift)};
  }
};

/// What the segments outside the offsets start from. With a scale of 0 it leaves any `b` as it is.
template <class State>
UPSWEEP_HOST_DEVICE State negative_zero() {
  return python::cast<State>(-0.0);
}

/// Gives the heads of those segments that scale, since their `a` may be anything.
template <class Finder>
struct outer_heads {
  template <class State>
  UPSWEEP_HOST_DEVICE affine_map<State> operator()(index_t offset,
                                                   const affine_map<State>& step) const {
    return {is_outside(finder, offset) ? State{} : step.scale, step.shift};
  }

  UPSWEEP_COLD static bool is_outside(Finder finder, index_t offset) {
    return finder.state_number(offset) == no_state;
  }

  Finder finder;
};

template <class Finder>
UPSWEEP_HOST_DEVICE outer_heads<Finder> from_nothing_outside(Finder finder) {
  return {finder};
}

/// For a job whose first input is `item_places`, and whose heads are as any other item.
struct no_restart {
  template <class Operand>
  UPSWEEP_HOST_DEVICE Operand operator()(index_t /*offset*/, const Operand& operand) const {
    return operand;
  }
};

/// A projection that also writes each whole line's last state, for flags and keys.
template <class Finder, class Write>
struct final_state_writer {
  template <class State, class... Items>
  UPSWEEP_HOST_DEVICE State operator()(const State& state, const item_place& place,
                                       const Items&... /*items*/) const {
    if (place.ends_line) write_if_last(*this, place.offset, state);
    return state;
  }

  template <class State>
  UPSWEEP_COLD static void write_if_last(final_state_writer self, index_t offset, State state) {
    if (self.finder.steps_after(offset) == 0) self.write(self.finder.state_number(offset), state);
  }

  Finder finder;
  Write write;
};

template <class Finder, class Write>
UPSWEEP_HOST_DEVICE final_state_writer<Finder, Write> keeping_final(Finder finder, Write write) {
  return {finder, write};
}

}  // namespace upsweep::detail::python
