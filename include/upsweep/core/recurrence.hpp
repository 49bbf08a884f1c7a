// A linear recurrence as a scan. Each item is a step, h -> scale * h + shift, and steps compose.
//
// A step that begins at the start of a line has the state itself as its shift. Its scale is then
// never used, so whatever that has grown to stays out of the results.
#pragma once

#include <upsweep/core/numbers.hpp>

namespace upsweep::detail {

template <class State>
struct step {
  State scale;
  State shift;
};

/// What a caller sees of an accumulator.
template <class Accumulator>
struct state_of {
  using type = Accumulator;
};

template <class State>
struct state_of<step<State>> {
  using type = State;
};

template <class T>
inline constexpr bool is_step = !std::is_same_v<T, typename state_of<T>::type>;

/// The operator on steps. Each back end spells it out in its `combine`.
struct compose_steps {};

/// An `a` that is the same for every item.
template <class State>
struct constant_factor {
  State value;
};

template <class Factors>
inline constexpr bool is_constant_factor = false;
template <class State>
inline constexpr bool is_constant_factor<constant_factor<State>> = true;

}  // namespace upsweep::detail
