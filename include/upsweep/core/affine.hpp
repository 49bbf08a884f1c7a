// Affine maps, h -> scale * h + shift, and the operator that composes them.
//
// A map that begins at the start of a line has the state itself as its shift. Its scale is then
// never used, so whatever that has grown to stays out of the results.
#pragma once

#include <upsweep/core/numbers.hpp>

namespace upsweep::detail {

template <class State, class Factor = State>
struct affine_map {
  Factor scale;
  State shift;
};

/// `state` is what a caller sees of an accumulator.
template <class Accumulator>
struct parts_of_accumulator {
  using state = Accumulator;
  using factor = Accumulator;
};
template <class State, class Factor>
struct parts_of_accumulator<affine_map<State, Factor>> {
  using state = State;
  using factor = Factor;
};

template <class Accumulator>
using state_of = typename parts_of_accumulator<Accumulator>::state;

template <class Accumulator>
using factor_of = typename parts_of_accumulator<Accumulator>::factor;

template <class T>
inline constexpr bool is_affine = !std::is_same_v<T, state_of<T>>;

/// It calls the caller's `*` and `+`, so `combine` in core/access.inl spells it out.
struct compose_affine {};

}  // namespace upsweep::detail
