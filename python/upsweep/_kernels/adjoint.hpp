// The gradients of `h[t] = a[t] * h[t-1] + b[t]` as one exclusive scan, which runs the other way.
//
// With `dh` for the gradient that arrives for `h`, each step has
//
//   g[t] = dh[t] + p[t+1]     the gradient of b[t]
//   p[t] = a[t] * g[t]        what the step passes back to the state before it
//
// and the gradient of a[t] is `g[t] * h[t-1]`. The scan is that of `p`. So it starts from the
// gradient of the final state, its total is that of the initial one, and it needs no `a` but the
// step's own. A line of this scan ends at the step where the recurrence began.
#pragma once

#include <upsweep/core/wide_complex.hpp>

#include "elementwise.hpp"
#include "initial.hpp"

namespace upsweep::detail::python {

template <class T>
UPSWEEP_HOST_DEVICE bool is_zero(const T& value) {
  return elementwise::equal(value, T{});
}

/// A state that the loss does not use may have overflowed, and then has no say in a gradient.
template <class T>
UPSWEEP_HOST_DEVICE T product_of_nonzeros(const T& x, const T& y) {
  return is_zero(x) || is_zero(y) ? T{} : multiplies{}(x, y);
}

/// One step of the scan, whichever accumulator then holds it.
template <class State>
struct adjoint_step {
  State a;
  State dh;
  /// The state that `a` multiplied.
  State previous;
  /// Whether nothing passes back from it. It serves where the layout lacks the segments.
  bool is_cut;
};

// Three methods. Each has an accumulator and its operator, `of(step)`, `from(p)` for an init, and
// `passed_back(result)`. The last two also add up the gradient of an `a` that is constant along the
// line, so that it needs no array of the line's length.

/// The usual one, which the library keeps in range.
template <class State>
struct plain_adjoint {
  using accumulator = affine_map<State>;
  using op = compose_affine;

  UPSWEEP_HOST_DEVICE static accumulator of(const adjoint_step<State>& step) {
    return {step.a, multiplies{}(step.a, step.dh)};
  }
  UPSWEEP_HOST_DEVICE static State from(const State& p) { return p; }
  UPSWEEP_HOST_DEVICE static State passed_back(const State& result) { return result; }
};

/// For `sequential`, where `p` is rounded as in a loop.
template <class State>
struct adjoint_in_order {
  struct accumulator {
    /// In a running value, `dh` holds `p`.
    adjoint_step<State> step;
    State for_a;
  };

  struct op {
    UPSWEEP_HOST_DEVICE accumulator operator()(const accumulator& running,
                                               const accumulator& item) const {
      const State g = plus{}(running.step.dh, item.step.dh);
      const State p = item.step.is_cut ? State{} : multiplies{}(item.step.a, g);
      return {{{}, p, {}, false},
              plus{}(running.for_a, product_of_nonzeros(g, item.step.previous))};
    }
  };

  UPSWEEP_HOST_DEVICE static accumulator of(const adjoint_step<State>& step) { return {step, {}}; }
  UPSWEEP_HOST_DEVICE static accumulator from(const State& p) { return {{{}, p, {}, false}, {}}; }
  UPSWEEP_HOST_DEVICE static State passed_back(const accumulator& result) { return result.step.dh; }
  UPSWEEP_HOST_DEVICE static State for_a(const accumulator& result) { return result.for_a; }
};

/// A number with the range for any power of a State, wherever a loop stays in its own. The powers
/// of one factor only ever grow or shrink, so for floats a plain double will do.
template <class State,
          class Double = std::conditional_t<is_complex<State>, complex<double>, double>,
          bool IsDouble = std::is_same_v<State, Double>>
struct ranged {
  UPSWEEP_HOST_DEVICE static ranged of(const State& number) {
    return {python::cast<Double>(number)};
  }
  UPSWEEP_HOST_DEVICE static ranged one() { return {python::cast<Double>(1)}; }
  UPSWEEP_HOST_DEVICE Double rounded() const { return value; }
  UPSWEEP_HOST_DEVICE ranged times(const ranged& other) const { return {value * other.value}; }
  UPSWEEP_HOST_DEVICE ranged times_plus(const ranged& other, const ranged& addend) const {
    return {side::multiply_add(value, other.value, addend.value)};
  }

  Double value;
};

template <class State>
struct ranged<State, State, true> {
  UPSWEEP_HOST_DEVICE static ranged of(const State& number) {
    if constexpr (is_complex<State>) {
      return {wide::of(parts_of(number))};
    } else {
      return {wide::of(number)};
    }
  }
  UPSWEEP_HOST_DEVICE static ranged one() { return of(python::cast<State>(1)); }
  UPSWEEP_HOST_DEVICE State rounded() const { return copy_bytes<State>(value.rounded()); }
  UPSWEEP_HOST_DEVICE ranged times(const ranged& other) const { return {value.times(other.value)}; }
  UPSWEEP_HOST_DEVICE ranged times_plus(const ranged& other, const ranged& addend) const {
    return {value.times_plus(other.value, addend.value)};
  }

  using wide = std::conditional_t<is_complex<State>, wide_complex<double>, wide_real<double>>;
  wide value;
};

/// A stretch of steps passes back `scale * p + shift`, and adds `weight * p + sum` to the gradient
/// of `a`.
template <class Number>
struct summing_map {
  UPSWEEP_HOST_DEVICE summing_map then(const summing_map& later) const {
    const bool has_p = !is_zero(shift.rounded());
    const Number both = sum.times_plus(Number::one(), later.sum);
    return {scale.times(later.scale),
            has_p ? shift.times_plus(later.scale, later.shift) : later.shift,
            scale.times_plus(later.weight, weight),
            has_p ? shift.times_plus(later.weight, both) : both};
  }

  Number scale;
  Number shift;
  Number weight;
  Number sum;
};

/// The same where a step may be cut. A scale of 0 would let infinities and NaN through.
template <class Number>
struct cut_summing_map : summing_map<Number> {
  UPSWEEP_HOST_DEVICE cut_summing_map then(const cut_summing_map& later) const {
    cut_summing_map both{summing_map<Number>::then(later), is_cut || later.is_cut};
    if (later.is_cut) both.shift = later.shift;
    if (is_cut) both.weight = this->weight;
    return both;
  }

  bool is_cut;
};

template <class State, bool Cuts = false>
struct summing_adjoint {
  using number = ranged<State>;
  using accumulator = std::conditional_t<Cuts, cut_summing_map<number>, summing_map<number>>;

  struct op {
    UPSWEEP_HOST_DEVICE accumulator operator()(const accumulator& earlier,
                                               const accumulator& later) const {
      return earlier.then(later);
    }
  };

  UPSWEEP_HOST_DEVICE static accumulator of(const adjoint_step<State>& step) {
    const summing_map<number> map{
        number::of(step.a), number::of(step.is_cut ? State{} : multiplies{}(step.a, step.dh)),
        number::of(step.previous), number::of(product_of_nonzeros(step.dh, step.previous))};
    if constexpr (Cuts) {
      return {map, step.is_cut};
    } else {
      return map;
    }
  }
  UPSWEEP_HOST_DEVICE static accumulator from(const State& p) {
    return of({python::cast<State>(1), p, {}, false});
  }
  UPSWEEP_HOST_DEVICE static State passed_back(const accumulator& result) {
    return python::cast<State>(result.shift.rounded());
  }
  UPSWEEP_HOST_DEVICE static State for_a(const accumulator& result) {
    return python::cast<State>(result.sum.rounded());
  }
};

/// What the job's types decide.
struct adjoint_options {
  /// PyTorch's gradients are the conjugates of JAX's.
  static constexpr int conjugates = 1;
  /// The layout lacks the segments.
  static constexpr int cuts = 2;
  /// It is for an exclusive product, whose `h[t]` is the state before step `t`.
  static constexpr int exclusive = 4;
};

template <class State>
struct step_gradients {
  State for_a;
  State for_b;
  /// It is 0 unless a segment of the recurrence begins here.
  State for_initial;
};

/// The job's inputs are `item_places`, `a`, `dh`, and `h` displaced by a step.
/// `first_state(offset)` is what the recurrence began with at that offset. `arriving(offset)` is
/// the gradient of the final state, where the library's init cannot give it.
template <class State, class Method, class FactorCasts, int Options, class FirstState,
          class Arriving>
struct adjoint_rule {
  /// The transform.
  template <class... Items>
  UPSWEEP_HOST_DEVICE auto operator()(const item_place& place, const Items&... items) const {
    const adjoint_step<State> step = step_at(place, items...);
    if constexpr (has(adjoint_options::exclusive)) {
      // Here `p[t] = dh[t] + a[t] * p[t+1]`, and the last `a` has no effect, whatever it is.
      return affine_map<State>{place.starts_line ? State{} : step.a, step.dh};
    } else {
      return Method::of(step);
    }
  }

  template <class Result, class... Items>
  UPSWEEP_HOST_DEVICE step_gradients<State> gradients(const Result& result, const item_place& place,
                                                      const Items&... items) const {
    const adjoint_step<State> step = step_at(place, items...);
    const State p = Method::passed_back(result);
    const State g = has(adjoint_options::exclusive) ? p : plus{}(p, step.dh);
    return {product_of_nonzeros(g, step.previous), g,
            place.ends_line ? multiplies{}(step.a, g) : State{}};
  }

  UPSWEEP_HOST_DEVICE static constexpr bool has(int option) { return (Options & option) != 0; }

  UPSWEEP_HOST_DEVICE static State conjugated(const State& value) {
    if constexpr (is_complex<State> && has(adjoint_options::conjugates)) {
      return conj(value);
    } else {
      return value;
    }
  }

  template <class A, class Gradient, class H>
  UPSWEEP_HOST_DEVICE adjoint_step<State> step_at(const item_place& place, const A& a,
                                                  const Gradient& dh, const H& h) const {
    State own = python::cast<State>(dh);
    if constexpr (is_present<Arriving>) {
      if (place.starts_line) own = plus{}(own, arriving(place.offset));
    }
    const bool is_first = place.ends_line && !has(adjoint_options::exclusive);
    return {conjugated(FactorCasts::of(a)), own,
            conjugated(is_first ? first_state(place.offset) : python::cast<State>(h)),
            place.ends_line && has(adjoint_options::cuts)};
  }

  FirstState first_state;
  Arriving arriving;
};

template <class State, class Method, class FactorCasts, int Options, class FirstState,
          class Arriving>
UPSWEEP_HOST_DEVICE adjoint_rule<State, Method, FactorCasts, Options, FirstState, Arriving>
adjoint_of(FirstState first_state, Arriving arriving) {
  return {first_state, arriving};
}

/// A function of an offset or a line.
template <class State>
struct always {
  UPSWEEP_HOST_DEVICE State operator()(index_t /*where*/) const { return value; }

  State value;
};

/// For flags and keys, whose segments have no final state but for the last of each line.
template <class Finder, class Final>
struct arriving_at_line_starts {
  UPSWEEP_HOST_DEVICE auto operator()(index_t offset) const { return look_up(*this, offset); }

  using state = decltype(std::declval<Final>()(0));
  UPSWEEP_COLD static state look_up(arriving_at_line_starts self, index_t offset) {
    const bool is_first = self.finder.steps_before(offset) == 0;
    return is_first ? self.final(self.finder.state_number(offset)) : state{};
  }

  Finder finder;
  Final final;
};

template <class Finder, class Final>
UPSWEEP_HOST_DEVICE arriving_at_line_starts<Finder, Final> at_line_starts(Finder finder,
                                                                          Final final) {
  return {finder, final};
}

/// A function from the number of a line to its init.
template <class Method, class Final>
struct adjoint_start {
  UPSWEEP_HOST_DEVICE auto operator()(index_t line) const { return Method::from(final(line)); }

  Final final;
};

template <class Method, class Final>
UPSWEEP_HOST_DEVICE adjoint_start<Method, Final> starting_from(Final final) {
  return {final};
}

/// Each of the two is a `state_writer`, or `absent`.
template <class Method, class ForInitial, class ForA>
struct adjoint_totals {
  template <class Result>
  UPSWEEP_HOST_DEVICE void operator()(index_t line, const Result& total) const {
    if constexpr (is_present<ForInitial>) for_initial(line, Method::passed_back(total));
    if constexpr (is_present<ForA>) for_a(line, Method::for_a(total));
  }

  ForInitial for_initial;
  ForA for_a;
};

template <class Method, class ForInitial, class ForA>
UPSWEEP_HOST_DEVICE auto totals_to(ForInitial for_initial, ForA for_a) {
  return upsweep::to_index(adjoint_totals<Method, ForInitial, ForA>{for_initial, for_a});
}

/// The output of a job that has only totals to write. A reduce would not see where lines end.
struct nowhere {
  using value_type = char;

  UPSWEEP_HOST_DEVICE char& operator[](index_t /*offset*/) { return last; }

  char last;
};

/// Its projection.
struct nothing {
  template <class... Items>
  UPSWEEP_HOST_DEVICE char operator()(const Items&... /*items*/) const {
    return 0;
  }
};

}  // namespace upsweep::detail::python
