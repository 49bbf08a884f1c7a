// What each line or segment starts from, where that is more than the library's `init` can say.
#pragma once

#include "arrays.hpp"
#include "place.hpp"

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
  template <class State>
  UPSWEEP_HOST_DEVICE State operator()(const maybe<State>& result) const {
    return result.state;
  }
};

/// A function from the number of a line to its first state. An exclusive scan has to write
/// something first, so there the two outer segments take the states of their neighbours.
template <bool Exclusive, class Start>
struct enclosed_start {
  UPSWEEP_HOST_DEVICE auto operator()(index_t line) const {
    const index_t row = inner.quotient(line);
    const index_t outer = segments.quotient(row);
    const index_t segment = row - outer * segments.value - 1;
    const index_t given = max_of<index_t>(segments.value - 2, 1);
    const index_t nearest = clamped<index_t>(segment, 0, given - 1);
    const index_t number = (outer * given + nearest - row) * inner.value + line;
    if constexpr (Exclusive) {
      return start(number);
    } else {
      using result = maybe<decltype(start(number))>;
      return segment < 0 || segment == segments.value - 2 ? result{{}, true}
                                                          : result{start(number)};
    }
  }

  Start start;
  divisor segments;
  divisor inner;
};

template <bool Exclusive, class Start>
UPSWEEP_HOST_DEVICE enclosed_start<Exclusive, Start> enclose(Start start, divisor segments,
                                                             divisor inner) {
  return {start, segments, inner};
}

// With flags or keys. The library does not number their segments, so it cannot look up a state for
// one. Each head takes in its line's state as it is read instead.

/// For a dense layout.
template <bool Reverse, class Heads, class Start>
struct head_states {
  UPSWEEP_HOST_DEVICE bool is_head(index_t offset) const {
    const index_t row = inner.quotient(offset);
    const index_t outer = length.quotient(row);
    const index_t edge = row - outer * length.value + (Reverse ? 1 : 0);
    Heads marks = heads;
    return edge == 0 || edge == length.value ||
           side::starts_segment(marks, outer * heads.outer_stride + edge);
  }

  UPSWEEP_HOST_DEVICE auto state_at(index_t offset) const {
    const index_t row = inner.quotient(offset);
    return start((length.quotient(row) - row) * inner.value + offset);
  }

  Heads heads;
  Start start;
  divisor length;
  divisor inner;
};

template <bool Reverse, class Heads, class Start>
UPSWEEP_HOST_DEVICE head_states<Reverse, Heads, Start> states_at_heads(Heads heads, Start start,
                                                                       divisor length,
                                                                       divisor inner) {
  return {heads, start, length, inner};
}

template <class States, class Items, class Op>
struct restarting_reader {
  UPSWEEP_HOST_DEVICE auto operator()(index_t offset) const {
    const auto item = items(offset);
    return states.is_head(offset) ? op(states.state_at(offset), item) : item;
  }

  States states;
  Items items;
  Op op;
};

template <class States, class Items, class Op>
UPSWEEP_HOST_DEVICE auto restarting_input(States states, Items items, Op op) {
  return upsweep::from_index(restarting_reader<States, Items, Op>{states, items, op});
}

/// For an exclusive scan, whose result at a head is the state itself.
template <class States, class Out>
struct restarting_writer {
  template <class State>
  UPSWEEP_HOST_DEVICE void operator()(index_t offset, const State& result) {
    side::write(out, offset, states.is_head(offset) ? states.state_at(offset) : result);
  }

  States states;
  Out out;
};

template <class States, class Out>
UPSWEEP_HOST_DEVICE auto restarting_output(States states, Out out) {
  return upsweep::to_index(restarting_writer<States, Out>{states, out});
}

}  // namespace upsweep::detail::python
