// The public calls: verb(where, in, out, layout [, operator] [, options...]).
#pragma once

#include <upsweep/core/compaction.hpp>
#include <upsweep/core/recurrence.hpp>
#include <upsweep/core/regions.hpp>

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

template <verb Verb, class Where, class In, class Out, class Totals, class Layout,
          class... Arguments>
void check_and_run(Where& where, In in, Out out, Totals totals, Layout layout,
                   Arguments... arguments) {
  if constexpr (std::is_same_v<shape_type_of<Layout>, axis>) {
    if (const axis shape = checked_shape(detail::given_shape(layout)); shape.inner == 1) {
      const as_rows<Layout> matrix{{shape.outer, shape.length}, detail::given_heads(layout)};
      return detail::check_and_run<Verb>(where, in, out, totals, matrix, arguments...);
    }
  }
  auto job = detail::make_job<Verb>(detail::unwrap_all<true>(in), detail::unwrap_all<false>(out),
                                    detail::unwrap_all<false>(totals), layout, arguments...);
  // One dense column is a slab of such an axis, and must give the same bits.
  if constexpr (std::is_same_v<Layout, columns> && !decltype(job)::is_exact &&
                !decltype(job)::in_order) {
    if (const array_shape& shape = job.lines.shape;
        max_of(shape.pitch, shape.out_pitch) == 1 && shape.inner == 1) {
      return detail::check_and_run<Verb>(where, in, out, totals,
                                         as_rows<Layout>{{1, shape.length}, {}}, arguments...);
    }
  }
  backend<Where>::run(where, job, detail::checked_regions(job));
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

/// Writes each line's total to `out[line]`, as the `totals` option does, and nothing else.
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
/// `n` is a count or `up_to`. `keep` is a pure predicate on items, or flags as for `by_flags`.
/// Items from `from_index` have `out`'s type. `out` may be `in`, and nothing past the kept items is
/// written.
template <class Where, class In, class Out, class Size, class Keep, class Count>
void compact(Where&& where, In in, Out out, Size n, Keep keep, Count count) {
  if constexpr (detail::is_compaction<In, Out, Size, Keep, Count>()) {
    auto job = detail::make_compact_job(detail::unwrap_input(in), detail::unwrap(out), n,
                                        detail::unwrap_flags(keep), detail::unwrap(count));
    detail::backend<std::remove_reference_t<Where>>::run(where, job,
                                                         detail::checked_compact_regions(job));
  }
}

/// Throws `error` if the layout is invalid, and for offsets names the first bad index. On a `gpu`
/// it waits for the stream, which a scan never does.
template <class Where, class Layout>
void validate(Where&& where, Layout layout) {
  using place = std::remove_reference_t<Where>;
  detail::call_scope<place>::run(where, [&] {
    auto lines = detail::checked_lines(layout);
    detail::job_regions regions;
    regions.layout.add(detail::layout_region(lines));
    detail::backend<place>::validate(where, lines, regions);
  });
}

}  // namespace upsweep
