// The public calls: verb(where, in, out, layout [, operator] [, options...]).
#pragma once

#include <upsweep/core/compaction.hpp>
#include <upsweep/core/expansion.hpp>
#include <upsweep/core/recurrence.hpp>
#include <upsweep/core/regions.hpp>
#include <upsweep/core/runs.hpp>

namespace upsweep {
namespace detail {

/// Each place specialises this with `static void run(Where&, Job&, const job_regions&)` and
/// `static void validate(Where&, Lines&, const job_regions&)`.
template <class Where>
struct backend {
  static_assert(
      sizeof(Where) == 0,
      "upsweep: the first argument says where to run, so pass upsweep::cpu{}, an "
      "upsweep::gpu, or for a scan, reduce or recurrence inside a kernel an upsweep::block.");

  /// So that no second error follows.
  template <class... Arguments>
  static void run(Arguments&&... arguments);
};

/// Surrounds a whole call, its argument checks included. A place that spans processes specialises
/// this, so that none of them fails alone.
template <class Where>
struct call_scope {
  template <class Call>
  static void run(Where& /*where*/, Call call) {
    call();
  }
};

template <class Layout>
as_rows<Layout> last_axis_as_rows(const Layout& layout) {
  const axis shape = detail::given_shape(layout);
  return {{shape.outer, shape.length}, detail::given_heads(layout), detail::given_bound(layout)};
}

template <verb Verb, class Where, class In, class Out, class Totals, class Layout,
          class... Arguments>
void check_and_run(Where& where, In in, Out out, Totals totals, Layout layout,
                   Arguments... arguments) {
  if constexpr (std::is_same_v<shape_type_of<Layout>, axis>) {
    if (checked_shape(detail::given_shape(layout)).inner == 1) {
      return detail::check_and_run<Verb>(where, in, out, totals, detail::last_axis_as_rows(layout),
                                         arguments...);
    }
  }
  auto job = detail::with_numbering(
      detail::make_job<Verb>(detail::unwrap_all<true>(in), detail::unwrap_all<false>(out),
                             detail::unwrap_all<false>(totals), layout, arguments...),
      arguments...);
  // One dense column is a slab of such an axis, and must give the same bits.
  if constexpr (std::is_same_v<Layout, columns> && !decltype(job)::is_exact &&
                !decltype(job)::in_order) {
    if (const array_shape& shape = job.lines.shape;
        max_of(shape.pitch, shape.out_pitch) == 1 && shape.inner == 1) {
      return detail::check_and_run<Verb>(where, in, out, totals,
                                         as_rows<Layout>{{1, shape.length}, {}, {}}, arguments...);
    }
  }
  backend<Where>::run(where, job, detail::checked_regions(job));
}

template <verb Verb, class In, class Out, class Totals, class Layout, class... Arguments>
constexpr bool is_host_call() {
  UPSWEEP_RULE(
      "identity is for scans inside a kernel, so here start each line with upsweep::init(value).",
      !has<role::identity, Arguments...>);
  if constexpr (range_call<Verb, In, unwrapped_outputs<Out>, unwrapped_outputs<Totals>, Layout,
                           Arguments...>::obeys_rules()) {
    return can_describe_segments<Layout, Arguments...>();
  } else {
    return false;
  }
}

template <verb Verb, class Where, class... Arguments>
void run_if_valid(Where& where, Arguments... arguments) {
  if constexpr (is_host_call<Verb, Arguments...>()) {
    detail::check_and_run<Verb>(where, arguments...);
  }
}

template <verb Verb, class Where, class... Arguments>
void submit(Where& where, Arguments... arguments) {
  call_scope<Where>::run(where, [&] { detail::run_if_valid<Verb>(where, arguments...); });
}

template <class Where, class... Arguments>
void compact_if_valid(Where& where, Arguments... arguments) {
  if constexpr (is_compaction<Arguments...>()) {
    auto job = detail::make_compact_job(arguments...);
    backend<Where>::run(where, job, detail::checked_compact_regions(job));
  }
}

template <class Where, class Values, class Out, class Layout>
void expand_if_valid(Where& where, Values values, Out out, Layout layout) {
  if constexpr (is_expansion<Values, Out, Layout>()) {
    if constexpr (std::is_same_v<shape_type_of<Layout>, axis>) {
      if (checked_shape(layout.shape).inner == 1) {
        return detail::expand_if_valid(where, values, out, detail::last_axis_as_rows(layout));
      }
    }
    const auto lines = detail::checked_lines(layout);
    auto job = detail::make_expand_job(values, out, lines);
    backend<Where>::run(where, job, detail::checked_expand_regions(values, out, lines));
  }
}

}  // namespace detail

/// Writes to each item of `out` the combination of its line's inputs up to and including its own.
/// `out` may be `in`. A bad argument throws `error` before anything is written.
template <class Where, class In, class Out, class Layout, class... Arguments>
void inclusive_scan(Where&& where, In in, Out out, Layout layout, Arguments... arguments) {
  detail::submit<detail::verb::inclusive_scan>(
      where, in, out, detail::pick<detail::role::totals>(detail::absent{}, arguments...), layout,
      arguments...);
}

/// As `inclusive_scan`, leaving out each item's own input. A line's first output is its init, or
/// without one the built-in operator's identity.
template <class Where, class In, class Out, class Layout, class... Arguments>
void exclusive_scan(Where&& where, In in, Out out, Layout layout, Arguments... arguments) {
  detail::submit<detail::verb::exclusive_scan>(
      where, in, out, detail::pick<detail::role::totals>(detail::absent{}, arguments...), layout,
      arguments...);
}

/// Writes each line's total to `out[line]`, as the `totals` option does, and nothing else. With
/// flags or keys, `out` needs room only for the segments that there are.
template <class Where, class In, class Out, class Layout, class... Arguments>
void reduce(Where&& where, In in, Out out, Layout layout, Arguments... arguments) {
  detail::submit<detail::verb::reduce>(where, in, detail::absent{}, out, layout, arguments...);
}

/// `h[t] = a[t] * h[t - 1] + b[t]` along each line. `a` is laid out as `b` is, or is one value.
/// Init is the state before a line, whose first state is otherwise its first `b`. Totals are the
/// last states. `h` may be `a` or `b`. Among numbers, the type of `a` counts towards the state's.
/// Other types need only `a * a`, `a * h` and `h + h`.
template <class Where, class A, class B, class H, class Layout, class... Options>
void linear_recurrence(Where&& where, A a, B b, H h, Layout layout, Options... options) {
  using call = detail::recurrence<A, B, H, Options...>;
  if constexpr (call::obeys_rules()) {
    detail::call_scope<std::remove_reference_t<Where>>::run(where, [&] {
      const auto as_factor = [](const auto& value) {
        return detail::checked_value<typename call::factor>("a", value);
      };
      detail::run_if_valid<detail::verb::inclusive_scan>(
          where, call::inputs(a, b, as_factor), h,
          detail::pick<detail::role::totals>(detail::absent{}, options...), layout,
          detail::compose_affine{}, typename call::accumulator_option{},
          detail::unless_accumulator(options)...);
    });
  }
}

/// Copies the items to keep to the front of `out`, in order, and writes their number to `*count`.
/// `n` is a count or `up_to`. `keep` is a pure predicate on one item of each input, or flags as for
/// `by_flags`. Items from `from_index` have `out`'s type, if it has one. `out` may be `in`, and
/// nothing past the kept items is written.
template <class Where, class In, class Out, class Size, class Keep, class Count>
void compact(Where&& where, In in, Out out, Size n, Keep keep, Count count) {
  detail::compact_if_valid(where, detail::unwrap_moved<true, In, Out>(in),
                           detail::unwrap_moved<false, In, Out>(out), detail::absent{}, n,
                           detail::unwrap_flags(keep), detail::unwrap(count));
}

/// As `compact` into `kept`, and also copies the other items to the front of `rejected`, in order.
/// Either of the two may be `in`.
template <class Where, class In, class Kept, class Rejected, class Size, class Keep, class Count>
void partition(Where&& where, In in, Kept kept, Rejected rejected, Size n, Keep keep, Count count) {
  detail::compact_if_valid(where, detail::unwrap_moved<true, In, Kept, Rejected>(in),
                           detail::unwrap_moved<false, In, Kept, Rejected>(kept),
                           detail::unwrap_moved<false, In, Kept, Rejected>(rejected), n,
                           detail::unwrap_flags(keep), detail::unwrap(count));
}

/// Writes `values[s]` to every item of segment `s` of a `by_offsets` layout. The values lie as the
/// totals of that layout would, and those of empty segments are not read.
template <class Where, class Values, class Out, class Layout>
void expand(Where&& where, Values values, Out out, Layout layout) {
  detail::expand_if_valid(where, detail::unwrap_moved<true, Values, Out>(values),
                          detail::unwrap_moved<false, Values, Out>(out), layout);
}

/// Throws `error` if the layout is invalid, and for offsets names the first bad index. On a `gpu`
/// it waits for the stream, which a scan never does.
template <class Where, class Layout>
void validate(Where&& where, Layout layout) {
  using place = std::remove_reference_t<Where>;
  detail::call_scope<place>::run(where, [&] {
    auto lines = detail::checked_lines(layout);
    detail::job_regions regions;
    regions.add_layout(lines);
    detail::backend<place>::validate(where, lines, regions);
  });
}

}  // namespace upsweep
