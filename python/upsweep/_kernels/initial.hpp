// The states before and after each line or segment, where that is more than the library's `init`
// and `totals` can say.
#pragma once

#include "items.hpp"
#include "places.hpp"

namespace upsweep::detail::python {

/// A function from an offset to what Lift makes of the item there in each array of a zip.
template <class Lift, class Arrays>
struct lifted {
  UPSWEEP_HOST_DEVICE auto operator()(index_t offset) const {
    return at(offset, indices_of<Arrays>{});
  }

  template <int... Indices>
  UPSWEEP_HOST_DEVICE auto at(index_t offset, index_list<Indices...> /*arrays*/) const {
    return Lift{}(side::read(array_at<Indices>(arrays), offset)...);
  }

  Arrays arrays;
};

template <class Lift, class Arrays>
UPSWEEP_HOST_DEVICE lifted<Lift, Arrays> read_through(Lift /*lift*/, Arrays arrays) {
  return {arrays};
}

template <class Start>
UPSWEEP_HOST_DEVICE per_line<index_reader<Start>> for_each_line(Start start) {
  return {{start}};
}

// With offsets. The two segments that `enclosed_offsets` adds have no state of their own.

/// From the library's number of a line, which counts those two, to that of a state.
struct state_numbers {
  /// With `Nearest` the two take the states of their neighbours, and otherwise `no_state`.
  template <bool Nearest = false>
  UPSWEEP_HOST_DEVICE index_t of(index_t line) const {
    const index_t row = inner.quotient(line);
    const index_t outer = segments.quotient(row);
    const index_t segment = row - outer * segments.value - 1;
    const index_t given = segments.value - 2;
    if (!Nearest && (segment < 0 || segment == given)) return no_state;
    const index_t nearest = clamped<index_t>(segment, 0, max_of<index_t>(given - 1, 0));
    return (outer * given + nearest - row) * inner.value + line;
  }

  divisor<index_t> segments;
  divisor<index_t> inner;
};

/// A function from the number of a line to its first state.
template <class Start, class State>
struct start_or_else {
  UPSWEEP_HOST_DEVICE State operator()(index_t line) const {
    const index_t number = numbers.of(line);
    return number == no_state ? outside : State{start(number)};
  }

  Start start;
  state_numbers numbers;
  State outside;
};

template <class Start, class State>
UPSWEEP_HOST_DEVICE start_or_else<Start, State> or_else(Start start, state_numbers numbers,
                                                        State outside) {
  return {start, numbers, outside};
}

/// The same for an exclusive scan, which has to write something first.
template <class Start>
struct nearest_start {
  UPSWEEP_HOST_DEVICE auto operator()(index_t line) const { return start(numbers.of<true>(line)); }

  Start start;
  state_numbers numbers;
};

template <class Start>
UPSWEEP_HOST_DEVICE nearest_start<Start> or_nearest(Start start, state_numbers numbers) {
  return {start, numbers};
}

/// A state, or the nothing that those two start from. The operator may have no identity.
template <class State>
struct maybe {
  State state;
  bool is_nothing = false;
};

/// Nothing only ever comes first.
template <class Op>
struct after_nothing {
  template <class State>
  UPSWEEP_HOST_DEVICE maybe<State> operator()(const maybe<State>& earlier,
                                              const maybe<State>& later) const {
    return {earlier.is_nothing ? later.state : op(earlier.state, later.state)};
  }

  Op op;
};

struct state_alone {
  template <class State, class... Items>
  UPSWEEP_HOST_DEVICE State operator()(const maybe<State>& result,
                                       const Items&... /*items*/) const {
    return result.state;
  }
};

/// A function that writes a line's state to an array of the caller's. Numbers is `state_numbers`,
/// or `absent` if the array has every line.
template <class Array, class Numbers>
struct state_writer {
  template <class State>
  UPSWEEP_HOST_DEVICE void operator()(index_t line, const State& state) const {
    if constexpr (is_present<Numbers>) line = numbers.of(line);
    if (line != no_state) array[line] = python::cast<value_of<Array>>(state);
  }

  Array array;
  Numbers numbers;
};

template <class Array, class Numbers = absent>
UPSWEEP_HOST_DEVICE state_writer<Array, Numbers> write_to(Array array, Numbers numbers = {}) {
  return {array, numbers};
}

// With flags or keys. The library does not number their segments, so it cannot look up a state for
// one. The job's first input is then `item_places`, and each head takes in its line's state.

/// A function from an item's offset to the state that its line or segment starts from.
template <class Finder, class Start, class State>
struct start_at_offset {
  UPSWEEP_HOST_DEVICE State operator()(index_t offset) const { return look_up(*this, offset); }

  /// Few items are heads, and every unrolled step would else have a copy of this.
  UPSWEEP_COLD static State look_up(start_at_offset self, index_t offset) {
    const index_t number = self.finder.state_number(offset);
    return number == no_state ? State{} : self.start(number);
  }

  Finder finder;
  Start start;
};

template <class Finder, class Start>
UPSWEEP_HOST_DEVICE auto by_offset(Finder finder, Start start) {
  return start_at_offset<Finder, Start, decltype(start(0))>{finder, start};
}

/// A transform that passes each head through `restart(offset, operand)`.
template <class Lift, class Restart>
struct restarting_lift {
  template <class... Items>
  UPSWEEP_HOST_DEVICE auto operator()(const item_place& place, const Items&... items) const {
    const auto operand = Lift{}(items...);
    return place.starts_line ? restart(place.offset, operand) : operand;
  }

  Restart restart;
};

template <class Lift, class Restart>
UPSWEEP_HOST_DEVICE restarting_lift<Lift, Restart> restarting(Lift /*lift*/, Restart restart) {
  return {restart};
}

template <class StartAt, class Op>
struct start_joiner {
  template <class Operand>
  UPSWEEP_HOST_DEVICE Operand operator()(index_t offset, const Operand& operand) const {
    return op(start_at(offset), operand);
  }

  StartAt start_at;
  Op op;
};

template <class StartAt, class Op>
UPSWEEP_HOST_DEVICE start_joiner<StartAt, Op> after_start(StartAt start_at, Op op) {
  return {start_at, op};
}

/// The projection of an exclusive scan, whose result at a head is the state itself.
template <class StartAt>
struct restarting_projection {
  template <class State, class... Items>
  UPSWEEP_HOST_DEVICE State operator()(const State& result, const item_place& place,
                                       const Items&... /*items*/) const {
    return place.starts_line ? start_at(place.offset) : result;
  }

  StartAt start_at;
};

template <class StartAt>
UPSWEEP_HOST_DEVICE restarting_projection<StartAt> start_at_heads(StartAt start_at) {
  return {start_at};
}

}  // namespace upsweep::detail::python
