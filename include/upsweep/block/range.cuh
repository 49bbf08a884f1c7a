// A block's call on a range: from its layout to the walks that cover it, with the debug checks.
#pragma once

#include <upsweep/block/rounds.cuh>
#include <upsweep/block/segment_walks.cuh>

namespace upsweep::detail {

/// From this width on, each thread scans whole columns alone. Neighbouring lanes then read
/// neighbouring items, where down one column they could all fall in the same bank.
inline constexpr int least_width_for_a_thread_a_column = 16;

/// Turns a layout into walks, and runs the job over them.
template <class Plan, class Team, class Job>
struct layout_walker {
  using lines_type = typename Job::lines_type;
  using heads_type = typename Job::heads_type;
  static constexpr bool reverse = Job::reverse;

  UPSWEEP_DEVICE void walk() const {
    const array_shape& shape = job.lines.shape;
    if (!is_usable()) return;
    if constexpr (shares_heads<lines_type>) {
      for_each_line([&job = job](index_t outer, index_t column, int thread, int threads) {
        return placed_segments(job.lines, outer, column, thread, threads);
      });
    } else if constexpr (is_segmented<lines_type>) {
      scan(team, segments(job.lines, 0, team.index(), team.size()));
    } else if constexpr (Job::kind == form::line) {
      const index_t n = max_of<index_t>(shape.length, 0);
      scan(team, strided_walk<reverse, false>(1, n, {0, 0, 1}, {0, 0, 1}));
    } else if constexpr (Job::kind == form::rows) {
      scan(team, strided_walk<reverse, true>(shape.outer, shape.length, {0, shape.pitch, 1},
                                             {0, shape.out_pitch, 1}));
    } else if (shape.inner < least_width_for_a_thread_a_column) {
      scan_each(team, 0, shape.outer, 1, [&](index_t slab) {
        const strides in{slab * shape.length * shape.pitch, 1, shape.pitch};
        const strides out{in.first, 1, shape.out_pitch};
        return strided_walk<reverse, true>(shape.inner, shape.length, in, out, slab * shape.inner);
      });
    } else {
      const warp_team<1, false> alone(0, 1);
      scan_each(alone, team.index(), shape.outer * shape.inner, team.size(), [&](index_t line) {
        [[maybe_unused]] const index_t first =
            shape.outer == 1 ? line
                             : line / shape.inner * shape.length * shape.pitch + line % shape.inner;
        return strided_walk<reverse, false>(1, shape.length, {first, 0, shape.pitch},
                                            {first, 0, shape.out_pitch}, line);
      });
    }
  }

  /// The segments of one line whose flags or keys begin at index `first_mark`.
  UPSWEEP_DEVICE static auto segments(lines_type& lines, [[maybe_unused]] index_t first_mark,
                                      [[maybe_unused]] int thread, [[maybe_unused]] int threads) {
    const index_t length = lines.shape.length;
    if constexpr (has_offsets<lines_type>) {
      return offset_walk<reverse, decltype(heads_type::offsets)>(lines.heads, length);
    } else if constexpr (has_flags<lines_type>) {
      return flag_walk<reverse, decltype(heads_type::flags)>{
          {first_mark, length}, lines.heads.flags, thread, threads};
    } else {
      return key_walk<reverse, heads_type>{{first_mark, length}, lines.heads, threads};
    }
  }

  UPSWEEP_DEVICE static auto placed_segments(lines_type& lines, index_t outer, index_t column,
                                             int thread, int threads) {
    index_t first_mark = 0;
    if constexpr (!has_offsets<lines_type>) first_mark = outer * lines.heads.outer_stride;
    // The walk counts its items from `first_mark`.
    const auto strides_for = [&](index_t pitch) {
      if (Job::kind == form::rows) return strides{outer * pitch - first_mark, 0, 1};
      return strides{(outer * lines.shape.length - first_mark) * pitch + column, 0, pitch};
    };
    return placed_walk<decltype(segments(lines, 0, 0, 0))>{
        segments(lines, first_mark, thread, threads), strides_for(lines.shape.pitch),
        strides_for(lines.shape.out_pitch), outer * lines.segments() * lines.inner() + column,
        lines.inner()};
  }

  /// Many lines are scanned by a thread each, and a few by the whole block in turn.
  template <class WalkOf>
  UPSWEEP_DEVICE void for_each_line(WalkOf walk_of) const {
    const index_t inner = job.lines.inner();
    const index_t lines = job.lines.outer() * inner;
    const auto walks_by = [&](int thread, int threads) {
      return [=](index_t line) { return walk_of(line / inner, line % inner, thread, threads); };
    };
    if (inner >= least_width_for_a_thread_a_column || job.lines.shape.length < lines) {
      scan_each(warp_team<1, false>(0, 1), team.index(), lines, team.size(), walks_by(0, 1));
    } else {
      scan_each(team, 0, lines, 1, walks_by(team.index(), team.size()));
    }
  }

  template <class Scanners, class WalkOf>
  UPSWEEP_DEVICE void scan_each(const Scanners& scanners, index_t begin, index_t end, int step,
                                WalkOf walk_of) const {
    // In one object, these wait in memory during a stage, and cost it one address.
    struct turn {
      WalkOf walk_of;
      index_t index;
      index_t end;
      int step;
      Scanners scanners;
      unmade<decltype(std::declval<WalkOf>()(0))> walk;
    };
    UPSWEEP_UNROLL(1)
    for (turn now{walk_of, begin, end, step, scanners, {}}; now.end > now.index;
         now.index += now.step) {
      Plan::stage([&] { overwrite(now.walk.value, now.walk_of(now.index)); });
      scan(now.scanners, now.walk.value);
    }
  }

  template <class Scanners, class Walk>
  UPSWEEP_DEVICE void scan(const Scanners& scanners, Walk&& walk) const {
    round_scanner<Plan, Scanners, Job, std::remove_reference_t<Walk>>(scanners, job, walk).scan();
  }

  UPSWEEP_DEVICE bool is_usable() const {
    const array_shape& shape = job.lines.shape;
    if constexpr (Job::kind == form::line) {
      UPSWEEP_ASSERT(shape.length >= 0, "n or capacity is negative");
    } else {
      UPSWEEP_ASSERT((shape.outer | shape.length | shape.inner) >= 0,
                     "height, width, outer, length or inner is negative");
      [[maybe_unused]] const index_t width = Job::kind == form::rows ? shape.length : shape.inner;
      UPSWEEP_ASSERT(shape.pitch >= width && shape.out_pitch >= width,
                     "a pitch is less than the width");
      if ((shape.outer | shape.length | shape.inner) < 0) return false;
    }
    if constexpr (has_offsets<lines_type>) {
      UPSWEEP_ASSERT(job.lines.segments() >= 0, "segments is negative");
      UPSWEEP_ASSERT(offsets_ascend(), "offsets must ascend within [0, n]");
    }
    return true;
  }

  /// This thread's share of the offsets.
  UPSWEEP_DEVICE bool offsets_ascend() const {
    UPSWEEP_UNROLL(1)
    for (index_t i = team.index(); i < job.lines.segments(); i += team.size()) {
      const index_t begin = device::offset_at(job.lines.heads, i);
      const index_t end = device::offset_at(job.lines.heads, i + 1);
      if (begin < 0 || end < begin || end > job.lines.shape.length) return false;
    }
    return true;
  }

  Team team;
  Job& job;
};

/// Whether it points into one thread's own variables, where the other threads' writes cannot go.
template <class Array>
UPSWEEP_DEVICE bool is_private([[maybe_unused]] const Array& array) {
  if constexpr (std::is_pointer_v<Array>) {
    return simt::is_local(const_cast<const value_of<Array>*>(array));
  } else {
    return false;
  }
}

template <class Arrays, int... Indices>
UPSWEEP_DEVICE bool has_private([[maybe_unused]] const Arrays& arrays,
                                index_list<Indices...> /*indices*/) {
  return (detail::is_private(detail::array_at<Indices>(arrays)) || ...);
}

template <class Layout, class Totals>
UPSWEEP_HOST_DEVICE constexpr bool can_number_in_block() {
  UPSWEEP_RULE(
      "a block does not number the segments of flags or keys, so for reduce and totals use "
      "upsweep::by_offsets.",
      !has_marks<Layout> || !is_present<Totals>);
  return true;
}

/// Takes references, since under -G each copy would need registers of its own.
template <verb Verb, class View, class In, class Out, class Totals, class Layout,
          class... Arguments>
UPSWEEP_DEVICE void scan_range(const View& block, const In& in, const Out& out,
                               const Totals& totals, const Layout& layout,
                               const Arguments&... arguments) {
  using call = range_call<Verb, In, Out, Totals, Layout, Arguments...>;
  if constexpr (suits_a_kernel<Arguments...>() && can_number_in_block<Layout, Totals>() &&
                call::obeys_rules()) {
    const auto shape = detail::given_shape(layout);
    if constexpr (std::is_same_v<shape_type_of<Layout>, axis>) {
      if (shape.inner == 1) {
        const as_rows<Layout> matrix{
            {shape.outer, shape.length}, detail::given_heads(layout), detail::given_bound(layout)};
        return detail::scan_range<Verb>(block, in, out, totals, matrix, arguments...);
      }
    }
    using accumulator = typename call::accumulator;
    using lines =
        line_layout<form_of<shape_type_of<Layout>>, heads_type_of<Layout>, bound_type_of<Layout>>;
    auto init = device::start_value<typename call::state>(pick<role::init>(absent{}, arguments...));
    using job_type = typename call::template job<lines, decltype(init)>;
    job_type job{
        in,
        out,
        {detail::shape_of(shape), detail::given_heads(layout), detail::given_bound(layout)},
        device::operator_of<call>(arguments...),
        detail::pick<role::transform>(absent{}, arguments...),
        init,
        totals,
        detail::pick<role::projection>(absent{}, arguments...)};
    require_sound_functions<job_type>();
    // Runs follow the scan, so the threads' order is the same in both directions.
    auto team = block.template team<accumulator, typename job_type::stretch, false>();
    UPSWEEP_ASSERT(team.size() == 1 || !(detail::has_private(out, indices_of<Out>{}) ||
                                         detail::has_private(totals, indices_of<Totals>{})),
                   "the whole block writes out and totals, so they cannot be local variables");
    simt::sync_block();
    device::apply_bound(job.lines);
    constexpr bool has_many_arrays = (is_zip<In> && !is_affine<accumulator>) || is_zip<Out> ||
                                     is_zip<Totals> || job_type::has_projection;
    using plan = register_plan<accumulator, typename call::op, lines, View::named_threads,
                               is_per_line<decltype(init)>, has_many_arrays>;
    layout_walker<plan, decltype(team), job_type>{team, job}.walk();
    simt::sync_block();
  }
}

}  // namespace upsweep::detail
