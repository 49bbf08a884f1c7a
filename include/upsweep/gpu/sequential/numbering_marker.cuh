// Flags and keys under `sequential`, where the segments are numbered. See `equal_track_marker` for
// the members.
//
// Bundles are scanned from the high end, and numbers come from the low end. So as in
// gpu/lines/numbering_marker.cuh, a first round of tickets only counts the heads in each span.
#pragma once

#include <upsweep/gpu/heads/selection.cuh>
#include <upsweep/gpu/sequential/marker.cuh>

namespace upsweep::detail {

template <class Job>
class numbering_track_marker : public flag_track_marker<Job> {
  using tile_type = sequential_tile<Job>;
  using memory = counting_memory<tile_traits<Job>::warps>;
  static constexpr int threads = tile_traits<Job>::threads;

 public:
  using heads = counted_run_heads<Job::reverse>;

  UPSWEEP_DEVICE numbering_track_marker(Job& job, const sequential_plan& plan, const tree& scratch)
      : flag_track_marker<Job>(job, plan, scratch), job_(job), plan_(plan), scratch_(scratch) {}

  /// For the whole block, in the first round. The ticket's number is that of a span.
  UPSWEEP_DEVICE void count_ahead(claimed_tile claimed, memory& shared) {
    look_back_request request{claimed, simt::thread_index(), threads};
    request.wants_prefix = false;
    count_before(scratch_, shared.found, request, heads_in(claimed.number, shared));
  }

  /// For the whole block, before `lines_of`. So no key is overwritten until it has been counted.
  UPSWEEP_DEVICE void number(const bundle& own, claimed_tile claimed, memory& shared) {
    const claimed_tile span{static_cast<unsigned>(own.span), claimed.epoch};
    index_t below = 0;
    index_t within = 0;
    if (plan_.independent) {
      within = heads_in(0, shared);
    } else {
      within = *await_published<index_t>(scratch_.slot(0, span.number), span.epoch);
      order_arrays(scratch_);
      look_back_request request{span, simt::thread_index(), threads};
      request.has_slots = false;
      below = count_before(scratch_, shared.found, request, within);
    }
    if (claimed.number == 0 && simt::thread_index() == 0) {
      device::write_segment_count(job_, below + within);
    }
    next_ = Job::reverse ? below + within : below;
  }

  UPSWEEP_DEVICE void mark(const tile_type& tile, step_range all, tile_marks marks) {
    flag_track_marker<Job>::mark(tile, all, marks);
    simt::sync_warp();
    const int share = divide_up(tile.steps, warp_lanes);
    const int own = min_of(lane_index() * share, tile.steps);
    const int count = sum_over_lanes(marks.edges.count({own, min_of(own + share, tile.steps)})).all;
    const index_t below = Job::reverse ? next_ - count : next_;
    next_ += Job::reverse ? -count : count;
    if (lane_index() == 0) marks.lowest_ordinal = below;
    detail::pick_heads<Job::writes_keys>(job_, marks.edges, {0, tile.steps}, tile.first_step,
                                         below);
  }

  UPSWEEP_DEVICE heads heads_of(const tile_type& /*tile*/, tile_marks marks, int /*track*/,
                                item_range run) const {
    return {marks.edges, run, marks.lowest_ordinal + marks.edges.count({0, run.begin})};
  }

  UPSWEEP_DEVICE void finish() {
    if (plan_.tiles == 0 && simt::thread_index() == 0) device::write_segment_count(job_, 0);
  }

 private:
  /// For the whole block.
  UPSWEEP_DEVICE index_t heads_in(index_t span, memory& shared) {
    // An `int` holds the count of a piece.
    constexpr index_t piece_steps = 1 << 30;
    const index_t end = min_of((span + 1) * plan_.span_steps, job_.lines.items());
    index_t count = 0;
    UPSWEEP_UNROLL(1)
    for (index_t first = span * plan_.span_steps; first < end; first += piece_steps) {
      const int steps = count_below(end, first, piece_steps);
      int own = 0;
      UPSWEEP_UNROLL(8)
      for (int i = simt::thread_index(); i < steps; i += threads) {
        own += first + i == 0 || device::starts_segment(job_.lines.heads, first + i) ? 1 : 0;
      }
      count += sum_over_warps<false>(sum_over_lanes(own).all, shared.counts).all;
      simt::sync_block();
    }
    return count;
  }

  Job& job_;
  const sequential_plan& plan_;
  const tree& scratch_;
  /// The heads below the next tile, or in reverse below the last.
  index_t next_ = 0;
};

}  // namespace upsweep::detail
