// The arguments of one call on a range of items, sorted by role.
#pragma once

#include <upsweep/core/call.hpp>
#include <upsweep/core/lines.hpp>
#include <upsweep/core/repeated.hpp>

namespace upsweep::detail {

template <class Iterator>
inline constexpr bool is_host_function<per_line<Iterator>> = is_host_function<Iterator>;

template <class Init>
struct init_arrays_impl {
  using type = absent;
};
template <class Arrays>
struct init_arrays_impl<per_line<Arrays>> {
  using type = Arrays;
};

/// What `init_from` was given, or `absent`.
template <class Init>
using init_arrays = typename init_arrays_impl<Init>::type;

/// Everything a back end needs. In and Out are each an array or a zip of them. The inputs are
/// lifted to an accumulator, scanned with the operator, and projected to the outputs. A reduce is a
/// scan that has totals and no `out`.
template <verb Verb, bool Reverse, class Accumulator, class In, class Out, class Lines, class Op,
          class Transform, class Init, class Totals, class Projection = absent,
          bool Deduces = false, bool Sequential = false>
struct scan_job {
  /// Whether the grouping of the operands cannot show in the results.
  static constexpr bool is_exact = Verb == verb::compact || regroups_exactly<Op, Accumulator>;
  static constexpr bool has_sequential = Sequential;
  /// Whether lines must really be folded in order. An exact job gets the same bits in parallel.
  static constexpr bool in_order = Sequential && !is_exact;

  using accumulator = Accumulator;
  using state = state_of<Accumulator>;
  using stretch = std::conditional_t<in_order, Accumulator, stretch_for<Op, Accumulator>>;
  using in_type = In;
  using out_type = Out;
  using op_type = Op;
  using totals_type = Totals;
  using lines_type = Lines;
  using heads_type = typename Lines::heads_type;
  /// What goes to `write_result`: out's own item where that is all there is to do.
  using result = std::conditional_t<is_present<Projection>, state, value_or<Out, state>>;

  static constexpr form kind = Lines::kind;
  static constexpr bool exclusive = Verb == verb::exclusive_scan;
  static constexpr bool reverse = Reverse;
  static constexpr bool has_out = is_present<Out>;
  static constexpr bool has_transform = is_present<Transform>;
  static constexpr bool has_projection = is_present<Projection>;
  static constexpr bool has_init = is_present<Init>;
  static constexpr bool has_init_per_line = is_per_line<Init>;
  static constexpr bool has_totals = is_present<Totals>;
  /// Whether the caller left the accumulator to the library's rule.
  static constexpr bool deduces_accumulator = Deduces;
  static constexpr bool keeps_range = !in_order && has_wide_stretches<Op, Accumulator>;
  static constexpr bool compacts = Verb == verb::compact;
  /// See core/compaction.hpp, core/runs.hpp and core/expansion.hpp.
  static constexpr bool picks_items = false;
  static constexpr bool numbers_segments = false;
  static constexpr bool expands = false;
  static constexpr bool has_host_function = is_host_function<In> || is_host_function<Out> ||
                                            is_host_function<Op> || is_host_function<Transform> ||
                                            is_host_function<Init> || is_host_function<Totals> ||
                                            is_host_function<Projection> || is_host_function<Lines>;
  static constexpr bool totals_empty_lines =
      has_totals && (has_init || has_identity<Op, value_or<Totals, state>>);

  In in;
  Out out;
  Lines lines;
  Op op;
  Transform transform;
  Init init;
  Totals totals;
  Projection projection;
};

template <class In, class Out, class Totals>
UPSWEEP_HOST_DEVICE constexpr bool are_ranges() {
  UPSWEEP_RULE(
      "the input must be a pointer, a random-access iterator or "
      "upsweep::from_index(f); for a container, pass its begin().",
      array_list<In>::are_readable);
  UPSWEEP_RULE(
      "an output must be a non-const pointer, a random-access iterator or "
      "upsweep::to_index(g); for a container, pass its begin().",
      array_list<Out>::are_writable && array_list<Totals>::are_writable);
  UPSWEEP_RULE(
      "a zip has one to eight arrays, so put the rest in a struct.",
      array_count<In> > 0 && (array_count<Out> > 0 || !is_present<Out>) &&
          max_of(array_count<In>, max_of(array_count<Out>, array_count<Totals>)) <= most_zipped);
  return true;
}

/// Whether one item of each array can initialise a T, or a T give each array a member.
template <class T, class Arrays>
UPSWEEP_HOST_DEVICE constexpr bool matches_members() {
  if constexpr (!is_zip_of_members<Arrays>) {
    return true;
  } else if constexpr (is_affine<T> || is_complex<T>) {
    return array_count<Arrays> == 2;
  } else {
    return may_have_members<T, array_count<Arrays>>();
  }
}

// The host cannot ask what a device lambda takes or returns, so these four are checked where the
// functions are called.

template <class In, class F, class... Items>
UPSWEEP_HOST_DEVICE constexpr bool is_transform() {
  if constexpr (is_zip_of_members<In>) {
    UPSWEEP_RULE("in is a zip, so the transform must take one item of each of its arrays.",
                 is_present<result_of<F, Items...>>);
  } else if constexpr (is_zip<In>) {
    UPSWEEP_RULE("in is a zip_iterator, so the transform must take its items as one tuple.",
                 is_present<result_of<F, const value_of<In>&>>);
  }
  return true;
}

template <class Returned, class Item>
UPSWEEP_HOST_DEVICE constexpr bool yields_state() {
  UPSWEEP_RULE(
      "in a recurrence, from_index must return what converts to the state, so give an a of another "
      "type by a pointer or iterator.",
      std::is_constructible_v<Item, Returned> ||
          (is_number<Returned> && (is_number<Item> || is_complex<Item>)) ||
          (is_complex<Returned> && is_complex<Item>));
  return true;
}

template <class G, class State>
UPSWEEP_HOST_DEVICE constexpr bool is_projection() {
  UPSWEEP_RULE(
      "project's function must take a result, alone or followed by one item of each input.",
      is_present<result_of<G, State>>);
  return true;
}

template <class Projected, int Arrays>
UPSWEEP_HOST_DEVICE constexpr bool fills_zip() {
  UPSWEEP_RULE("out is a zip, so project's function must return a member for each of its arrays.",
               may_have_members<Projected, Arrays>());
  return true;
}

/// What the scan is handed for an item of this array.
template <class Array>
using given_item = value_or<Array, std::decay_t<item_of<Array>>>;

template <class Array>
UPSWEEP_HOST_DEVICE constexpr bool is_input() {
  if constexpr (is_index_reader<Array> && is_present<value_of<Array>>) {
    return yields_state<std::decay_t<item_of<Array>>, value_of<Array>>();
  } else {
    return true;
  }
}

template <class Job, int... Indices>
UPSWEEP_HOST_DEVICE constexpr bool functions_take_inputs(index_list<Indices...> /*indices*/) {
  using in = typename Job::in_type;
  using projection = decltype(Job::projection);
  using state = typename Job::state;
  bool fit = (is_input<array_type<Indices, in>>() && ...);
  if constexpr (Job::has_transform) {
    fit &= is_transform<in, decltype(Job::transform), given_item<array_type<Indices, in>>...>();
  }
  if constexpr (Job::has_projection && is_zip_of_members<in>) {
    using result = result_of<projection, state, given_item<array_type<Indices, in>>...>;
    if constexpr (!is_present<result>) fit &= is_projection<projection, state>();
  }
  return fit;
}

/// Each place starts with this, so that an error comes without the trail of the calls within it.
template <class Job>
UPSWEEP_HOST_DEVICE constexpr void require_sound_functions() {
  if constexpr (!Job::compacts) {
    [[maybe_unused]] constexpr bool fit =
        functions_take_inputs<Job>(indices_of<typename Job::in_type>{});
  }
  require_harmless_conversions<Job>();
}

/// What a call with a layout needs of its types, in every place.
template <verb Verb, class In, class Out, class Totals, class Layout, class... Arguments>
struct range_call
    : call_types<Verb, std::conditional_t<has<role::transform, Arguments...>, absent, value_of<In>>,
                 std::conditional_t<has<role::projection, Arguments...>, absent, value_of<Out>>,
                 value_of<Totals>, takes_accumulators<Out> || takes_accumulators<Totals>,
                 Arguments...> {
  static constexpr bool has_accumulator =
      has<role::accumulator, Arguments...> ||
      !(has<role::projection, Arguments...> || is_zip_of_members<In> || is_zip_of_members<Out> ||
        is_zip_of_members<Totals>);

  UPSWEEP_HOST_DEVICE static constexpr bool obeys_rules() {
    UPSWEEP_RULE("reduce writes its totals to out, so remove upsweep::totals.",
                 Verb != verb::reduce || !has<role::totals, Arguments...>);
    UPSWEEP_RULE(
        "total(variable) is for the members of warp and block, so with a layout "
        "write upsweep::totals(pointer).",
        !has<role::total, Arguments...>);
    UPSWEEP_RULE(
        "head, heads and valid are for the members of warp and block, so give "
        "the flags or the length in the layout.",
        !has<role::heads, Arguments...> && !has<role::valid, Arguments...>);
    UPSWEEP_RULE(
        "init_from needs segments that are numbered beforehand, so use upsweep::by_offsets in "
        "place of flags or keys.",
        !has_marks<Layout> || !is_per_line<picked<role::init, absent, Arguments...>>);
    UPSWEEP_RULE(
        "flags and keys number the segments of one line only, so for the totals of rows, columns "
        "or an axis use upsweep::by_offsets.",
        !has_marks<Layout> || !is_present<Totals> || !is_shape<shape_type_of<Layout>>);
    UPSWEEP_RULE("totals are not projected, so give reduce upsweep::to_index(g) as its out.",
                 Verb != verb::reduce || !has<role::projection, Arguments...>);
    UPSWEEP_RULE(
        "with zip or project, nothing shows the type to accumulate in, so add "
        "upsweep::accumulate_as<T>.",
        has_accumulator);
    if constexpr (!layout_rules<Layout>::hold() || !are_ranges<In, Out, Totals>() ||
                  !has_accumulator) {
      return false;
    } else {
      return suits_accumulator();
    }
  }

  template <class Lines, class Init>
  using job =
      scan_job<Verb, has<role::reverse, Arguments...>, typename range_call::accumulator, In, Out,
               Lines, typename range_call::op, picked<role::transform, absent, Arguments...>, Init,
               Totals, picked<role::projection, absent, Arguments...>,
               range_call::deduces_accumulator, has<role::sequential, Arguments...>>;

 private:
  UPSWEEP_HOST_DEVICE static constexpr bool suits_accumulator() {
    if constexpr (range_call::call_types::obeys_rules()) {
      return zips_match();
    } else {
      return false;
    }
  }

  UPSWEEP_HOST_DEVICE static constexpr bool zips_match() {
    using seen = typename range_call::state;
    UPSWEEP_RULE(
        "in is a zip, so give it an array for each of the accumulator's members, or add "
        "upsweep::transform(f).",
        has<role::transform, Arguments...> ||
            matches_members<typename range_call::accumulator, In>());
    UPSWEEP_RULE(
        "out is a zip, so give it an array for each of the accumulator's members, or to a scan add "
        "upsweep::project(g).",
        has<role::projection, Arguments...> ||
            matches_members<seen, std::conditional_t<Verb == verb::reduce, Totals, Out>>());
    UPSWEEP_RULE("totals is a zip, so give it an array for each of the accumulator's members.",
                 Verb == verb::reduce || matches_members<seen, Totals>());
    UPSWEEP_RULE("init_from is a zip, so give it an array for each of the accumulator's members.",
                 matches_members<seen, init_arrays<picked<role::init, absent, Arguments...>>>());
    return true;
  }
};

}  // namespace upsweep::detail
