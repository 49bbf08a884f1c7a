// Where lines begin along a track under `sequential`. An edge lies below a step that is the lowest
// of its line, and at the end of the track.
//
// Every marker has the public members of the first. The moving warp calls `lines_of` and `mark`,
// and the scanning warp `edge_in` and `heads_of`.
#pragma once

#include <upsweep/gpu/heads/flat_offsets.cuh>
#include <upsweep/gpu/heads/offset_watch.cuh>
#include <upsweep/gpu/heads/run_heads.cuh>
#include <upsweep/gpu/heads/shared_heads.cuh>
#include <upsweep/gpu/schedule.cuh>
#include <upsweep/gpu/sequential/tile.cuh>

namespace upsweep::detail {

/// What the moving warp leaves beside a tile, in shared memory.
struct tile_marks {
  bit_map edges;
  /// For offsets: no line of the tile comes before this one in scan order. For numbered flags or
  /// keys: how many heads lie below the tile.
  index_t& lowest_ordinal;
};

/// For lines of one length.
template <class Job>
class equal_track_marker {
  static constexpr bool many = Job::kind != form::line;
  using tile_type = sequential_tile<Job>;

 public:
  using heads = numbered_across<periodic_run_heads<many, Job::reverse>>;

  UPSWEEP_DEVICE equal_track_marker(Job& job, const sequential_plan& plan, const tree& /*scratch*/)
      : job_(job),
        plan_(plan),
        lines_{plan.row_cells > 0 ? 1 : job.lines.outer(), job.lines.shape.length} {}

  /// The steps of each line that the scan covers.
  UPSWEEP_DEVICE step_range covered() const { return {0, lines_.length}; }

  /// The steps of the lines that begin in a bundle's span.
  UPSWEEP_DEVICE step_range lines_of(const bundle& own, claimed_tile /*claimed*/) const {
    const index_t first = own.span * plan_.span_steps;
    return {first, min_of(plan_.span_steps, track_steps() - first)};
  }

  /// `all` is what `lines_of` gave.
  UPSWEEP_DEVICE void mark(const tile_type& /*tile*/, step_range /*all*/, tile_marks /*marks*/) {}

  /// The first of these steps of a tile that has an edge below it. If none has, it is not under
  /// `steps.end`.
  UPSWEEP_DEVICE int edge_in(const tile_type& tile, tile_marks /*marks*/, item_range steps) const {
    const index_t lines_below = lines_.lines_before(tile.first_step + steps.begin - 1) + 1;
    return static_cast<int>(
        min_of<index_t>(lines_below * lines_.length - tile.first_step, steps.end));
  }

  UPSWEEP_DEVICE heads heads_of(const tile_type& tile, tile_marks /*marks*/, int track,
                                item_range run) const {
    return {{lines_, tile.position_of(run, track_steps()), run.size()},
            tile.first_track + track,
            job_.lines.inner()};
  }

  /// For the whole launch, after its bundles.
  UPSWEEP_DEVICE void finish() {
    if (lines_.length == 0) detail::total_lines_as_empty(job_, job_.lines.totals());
  }

 private:
  UPSWEEP_DEVICE index_t track_steps() const { return lines_.count * lines_.length; }

  Job& job_;
  const sequential_plan& plan_;
  equal_lines<many> lines_;
};

/// What the markers of segments share.
template <class Job>
struct mapped_track_marker {
  UPSWEEP_DEVICE static int edge_in(const sequential_tile<Job>& /*tile*/, tile_marks marks,
                                    item_range steps) {
    UPSWEEP_UNROLL(1)
    for (int step = steps.begin; step < steps.end; step += 32) {
      if (const unsigned found = marks.edges.from(step); found != 0)
        return step + lowest_bit(found);
    }
    return steps.end;
  }

  UPSWEEP_DEVICE static mapped_run_heads<Job::reverse> mapped(tile_marks marks, item_range run) {
    return {marks.edges, run, mapped_run_heads<Job::reverse>::is_marked(marks.edges, run)};
  }
};

/// For flags and keys.
///
/// Each bundle searches its own span for an edge, and publishes what it finds. Its lines end at the
/// first edge that a higher span has published. So every mark is searched once, however long the
/// lines are. The output may be the keys, but a block writes into a span only after that span's
/// search has ended.
template <class Job>
class flag_track_marker : public mapped_track_marker<Job> {
  using tile_type = sequential_tile<Job>;

 public:
  using heads = mapped_run_heads<Job::reverse>;

  UPSWEEP_DEVICE flag_track_marker(Job& job, const sequential_plan& plan, const tree& scratch)
      : lines_(job.lines), plan_(plan), scratch_(scratch) {}

  UPSWEEP_DEVICE step_range covered() const { return {0, lines_.shape.length}; }

  UPSWEEP_DEVICE step_range lines_of(const bundle& own, claimed_tile claimed) {
    if (plan_.independent) return {0, track_steps()};
    const index_t lowest = own.span * plan_.span_steps;
    const index_t first = search(lowest, min_of(lowest + plan_.span_steps, track_steps()));
    if (lane_index() == 0) {
      order_arrays(scratch_);
      detail::publish(note(claimed.number), claimed.epoch, box<index_t>(first));
    }
    if (first == no_edge) return {0, 0};
    return {first, await_next_edge(claimed) - first};
  }

  UPSWEEP_DEVICE void mark(const tile_type& tile, [[maybe_unused]] step_range all,
                           tile_marks marks) {
    if constexpr (Job::kind == form::line) {
      // The keys beyond either end are another block's.
      detail::fill_by_votes<warp_lanes>(
          marks.edges, 0, tile.steps,
          [&](int step) {
            const index_t index = tile.first_step + step;
            return index == all.first || index == all.first + all.count ||
                   device::starts_segment(lines_.heads, index);
          },
          [](bool is_edge) { return is_edge; });
    } else {
      detail::fill_from_shared_marks<warp_lanes>(marks.edges, lines_, tile.first_step, tile.steps);
    }
  }

  UPSWEEP_DEVICE heads heads_of(const tile_type& /*tile*/, tile_marks marks, int /*track*/,
                                item_range run) const {
    return this->mapped(marks, run);
  }

  UPSWEEP_DEVICE void finish() {}

 private:
  static constexpr index_t no_edge = -1;

  UPSWEEP_DEVICE index_t track_steps() const { return lines_.outer() * lines_.shape.length; }

  UPSWEEP_DEVICE std::uint64_t* note(unsigned bundle_number) const {
    return scratch_.notes + std::size_t{bundle_number} * slot_reading<index_t>::word_count;
  }

  UPSWEEP_DEVICE bool is_edge(index_t step) {
    const index_t outer = Job::kind == form::line ? 0 : quotient(step, lines_.shape.length);
    const index_t within = step - outer * lines_.shape.length;
    return within == 0 ||
           device::starts_segment(lines_.heads, outer * lines_.heads.outer_stride + within);
  }

  UPSWEEP_DEVICE index_t search(index_t step, index_t end) {
    constexpr int batch = shared_marks_at_once;
    UPSWEEP_UNROLL(1)
    for (; step < end; step += batch * warp_lanes) {
      bool are_edges[batch];
      UPSWEEP_UNROLL(batch)
      for (int i = 0; i < batch; ++i) {
        are_edges[i] = is_edge(min_of<index_t>(step + i * warp_lanes + lane_index(), end - 1));
      }
      UPSWEEP_UNROLL(batch)
      for (int i = 0; i < batch; ++i) {
        const unsigned found = simt::ballot(~0U, are_edges[i]);
        if (found != 0) return step + i * warp_lanes + lowest_bit(found);
      }
    }
    return no_edge;
  }

  /// Those bundles have lower numbers, and publish before they wait for anything.
  UPSWEEP_DEVICE index_t await_next_edge(claimed_tile claimed) const {
    const unsigned higher_spans = claimed.number / plan_.strips;
    UPSWEEP_UNROLL(1)
    for (unsigned done = 0; done < higher_spans; done += warp_lanes) {
      box<index_t> edge = index_t{no_edge};
      if (const unsigned up = done + lane_index() + 1; up <= higher_spans) {
        edge = await_published<index_t>(note(claimed.number - up * plan_.strips), claimed.epoch);
        order_arrays(scratch_);
      }
      const unsigned found = simt::ballot(~0U, *edge != no_edge);
      if (found != 0) return *lane_group<>(lane_index()).shuffle(edge, lowest_bit(found));
    }
    return track_steps();
  }

  typename Job::lines_type& lines_;
  const sequential_plan& plan_;
  const tree& scratch_;
};

/// For offsets. Bad ones are reported, and every access still stays in bounds.
template <class Job>
class offset_track_marker : public mapped_track_marker<Job> {
  using tile_type = sequential_tile<Job>;
  using flattened = flattened_heads<typename Job::lines_type>;
  using offsets_type = decltype(std::decay_t<flattened>::offsets);
  using walk_type = offset_walk<Job::reverse, offsets_type>;

 public:
  using heads = numbered_across<offset_run_heads<Job::reverse, walk_type>>;

  UPSWEEP_DEVICE offset_track_marker(Job& job, const sequential_plan& plan, const tree& /*scratch*/)
      : job_(job), plan_(plan), heads_(detail::flatten(job.lines)), walk_(heads_, most_steps()) {}

  UPSWEEP_DEVICE step_range covered() const {
    if constexpr (Job::kind == form::rows) {
      return heads_.offsets.function.covered;
    } else {
      return {walk_.first, walk_.items};
    }
  }

  /// Even lanes search for the lower end while odd ones search for the upper.
  UPSWEEP_DEVICE step_range lines_of(const bundle& own, claimed_tile /*claimed*/) {
    const box<index_t> edge = edge_from((own.span + lane_index() % 2) * plan_.span_steps);
    const lane_group<> lanes(lane_index());
    const index_t first = *lanes.shuffle(edge, 0);
    return {first, max_of<index_t>(*lanes.shuffle(edge, 1) - first, 0)};
  }

  UPSWEEP_DEVICE void mark(const tile_type& tile, step_range all, tile_marks marks) {
    const offset_window window = detail::fill_from_shared_offsets<warp_lanes>(
        marks.edges, heads_, walk_.first + tile.first_step, tile.steps);
    if (lane_index() != 0) return;
    marks.lowest_ordinal = window.lowest_ordinal(Job::reverse, walk_.lines);
    // Bad offsets may leave these unmarked.
    if (tile.first_step == all.first) marks.edges.set(0);
    if (tile.first_step + tile.steps == all.first + all.count) marks.edges.set(tile.steps);
  }

  UPSWEEP_DEVICE heads heads_of(const tile_type& tile, tile_marks marks, int track,
                                item_range run) const {
    const index_t inner = job_.lines.inner();
    return {
        {this->mapped(marks, run), walk_, marks.lowest_ordinal, tile.position_of(run, walk_.items)},
        tile.slab * walk_.lines * inner + tile.first_track + track,
        inner};
  }

  UPSWEEP_DEVICE void finish() {
    if constexpr (Job::totals_empty_lines) detail::total_empty_segments(job_);
    offset_watch<typename Job::lines_type, tile_traits<Job>::warps>(job_.lines)
        .check_all(plan_.bad_offsets);
  }

 private:
  UPSWEEP_DEVICE index_t most_steps() const {
    return Job::kind == form::rows ? job_.lines.items() : job_.lines.shape.length;
  }

  /// The lowest edge that is not below `step`.
  UPSWEEP_DEVICE index_t edge_from(index_t step) {
    if (step == 0 || step >= walk_.items) return min_of(step, walk_.items);
    offset_walk<false, offsets_type> upwards(heads_, most_steps());
    const index_t low = detail::last_stride_up_to(heads_, walk_.first + step - 1);
    return upwards.start(upwards.search(min_of(low, walk_.lines - 1), step - 1) + 1);
  }

  Job& job_;
  const sequential_plan& plan_;
  flattened heads_;
  walk_type walk_;
};

}  // namespace upsweep::detail
