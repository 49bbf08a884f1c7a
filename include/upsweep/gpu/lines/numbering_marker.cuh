// Where lines begin by flags or keys, and their numbers. See `equal_marker` for the members.
//
// A tile counts its heads as soon as it has its map, and a look-back over those counts numbers its
// segments. Counts go through words of their own in the tree's slots, apart from the totals, since
// they need every earlier tile where a total needs only those back to a head.
//
// Numbers ascend in memory. So in reverse they come from tiles that are scanned later, which no
// tile may wait for. There the launch has two tickets for each tile: a first round only counts,
// from the low end, and a second scans.
#pragma once

#include <upsweep/gpu/heads/map_filler.cuh>
#include <upsweep/gpu/heads/run_heads.cuh>
#include <upsweep/gpu/heads/selection.cuh>
#include <upsweep/gpu/lines/key_edges.cuh>

namespace upsweep::detail {

template <class Job>
class numbering_marker {
  using tile_type = tile_view<Job::reverse>;
  using traits = tile_traits<Job>;
  static constexpr bool by_keys = has_keys<typename Job::lines_type>;
  static constexpr bool writes_staged_keys = Job::writes_keys && map_filler<Job>::comes_before_load;

 public:
  using heads = counted_run_heads<Job::reverse>;

  UPSWEEP_DEVICE numbering_marker(Job& job, const tile_plan& plan, const tree& scratch,
                                  const tile_arrays<Job>& arrays, tile_barriers<traits>& barriers)
      : job_(job),
        plan_(plan),
        scratch_(scratch),
        shared_(arrays.counting()),
        filler_(arrays, barriers, plan.streaming) {
    if (job.lines.items() == 0 && simt::block_index() == 0 && simt::thread_index() == 0) {
      device::write_segment_count(job, 0);
    }
  }

  UPSWEEP_DEVICE step_range covered() const { return {0, job_.lines.items()}; }

  UPSWEEP_DEVICE void prefetch(const memory_range& range) const {
    detail::prefetch_marks(job_.lines.heads, range);
  }

  /// For the whole block, in the first round of a reverse scan.
  UPSWEEP_DEVICE void count_ahead(const tile_type& tile, claimed_tile claimed) {
    fill(tile,
         [&] { return outer_edges{key_edges<Job>{job_.lines, scratch_}.far_edge(tile), true}; });
    look_back_request request{claimed, simt::thread_index(), traits::threads};
    request.wants_prefix = false;
    count_before(counts(), shared_.found, request, counts_.all);
  }

  UPSWEEP_DEVICE void start(const tile_type& tile, claimed_tile claimed) {
    if constexpr (map_filler<Job>::comes_before_load) {
      number(tile, claimed);
      // The items take the place of the keys.
      if constexpr (writes_staged_keys) simt::sync_block();
    }
  }

  UPSWEEP_DEVICE heads mark(const tile_type& tile, claimed_tile claimed) {
    if constexpr (!map_filler<Job>::comes_before_load) number(tile, claimed);
    return {filler_.map, tile.thread_items(), below_run()};
  }

  UPSWEEP_DEVICE unsigned line_start(const tile_type& /*tile*/, unsigned /*tiles*/) const {
    return 0;
  }

  UPSWEEP_DEVICE bool ends_line(const tile_type& tile) const {
    return (filler_.map.from(Job::reverse ? 0 : tile.items) & 1) != 0;
  }

  template <class Result>
  UPSWEEP_DEVICE void collect_totals(const tile_type& tile, Result* results) {
    const item_range part = tile.warp_items();
    // Forwards, an item has a total if there is an edge above it.
    bit_map ends = filler_.map;
    if (!Job::reverse) ++ends.skew;
    const auto open_at = [&](int cell) { return Job::reverse ? 0 : ~filler_.map.from(cell) & 1; };
    if (has_few_heads_) {
      const item_range run = tile.thread_items();
      return detail::write_marked(job_.totals, below_run() - open_at(run.begin), results, run,
                                  ends);
    }
    const index_t first = below_warp() - open_at(part.begin);
    simt::sync_warp();
    if constexpr (Job::has_out) {
      // The results are still being stored.
      detail::pick_marked<false>(
          ends, part, [&](int cell) { return results[cell]; },
          [&](int /*cell*/, bool /*is_end*/, int before, const Result& total) {
            device::write(job_.totals, first + before, total);
          });
    } else {
      const int count = detail::close_up<Job>(results, part, ends);
      detail::write_cells(job_.totals, first, results + part.begin, count);
    }
  }

 private:
  /// Whether there is an edge below the tile's lowest item, and above its highest.
  struct outer_edges {
    bool lower;
    bool upper;
  };

  UPSWEEP_DEVICE tree counts() const {
    tree own = scratch_;
    if (plan_.independent) return own;
    own.slots += words_for<headed<typename tile_traits<Job>::stretch>>::count + (by_keys ? 1 : 0);
    return own;
  }

  UPSWEEP_DEVICE index_t below_warp() const { return below_tile_ + counts_.below_own; }
  UPSWEEP_DEVICE index_t below_run() const { return below_warp() + below_lane_; }

  UPSWEEP_DEVICE bool is_highest(const tile_type& tile) const {
    return tile.first_index + tile.items == job_.lines.items();
  }

  UPSWEEP_DEVICE void number(const tile_type& tile, claimed_tile claimed) {
    const claimed_tile in_memory{
        Job::reverse ? tile_at_index(plan_, tile.first_index) : claimed.number, claimed.epoch};
    fill(tile, [&] {
      if (Job::reverse && !plan_.independent) {
        // This tile and the next may write their keys only once this one has been counted.
        await_published<index_t>(counts().slot(0, in_memory.number), claimed.epoch);
        order_arrays(scratch_);
      }
      const key_edges<Job> edges{job_.lines, scratch_};
      const bool far_edge = edges.pass_far_edge(tile, claimed);
      const bool near_edge = edges.await_near_edge(claimed);
      return Job::reverse ? outer_edges{far_edge, near_edge} : outer_edges{near_edge, far_edge};
    });
    const item_range part = tile.warp_items();
    [[maybe_unused]] int key_count = 0;
    const auto close_up_keys = [&] {
      if constexpr (writes_staged_keys) {
        if (!has_few_heads_)
          key_count = detail::close_up<Job>(staged_keys(tile), part, filler_.map);
      }
    };
    look_back_request request{in_memory, simt::thread_index(), traits::threads};
    request.has_slots = !Job::reverse && !plan_.independent;
    below_tile_ =
        detail::count_before(counts(), shared_.found, request, counts_.all, close_up_keys);

    if (is_highest(tile) && simt::thread_index() == 0) {
      device::write_segment_count(job_, below_tile_ + counts_.all);
    }
    if constexpr (writes_staged_keys) {
      if (has_few_heads_) {
        detail::write_marked(job_.keys_to, below_run(), staged_keys(tile), tile.thread_items(),
                             filler_.map);
      } else {
        detail::write_cells(job_.keys_to, below_warp(), staged_keys(tile) + part.begin, key_count);
      }
    }
    detail::pick_heads<Job::writes_keys && !writes_staged_keys>(job_, filler_.map, part,
                                                                tile.first_index, below_warp());
  }

  UPSWEEP_DEVICE auto* staged_keys(const tile_type& tile) const {
    return filler_.staged(job_.lines.heads.keys + tile.first_index);
  }

  /// Fills the map up to both its outer edges, and counts its heads. Keys get those edges from
  /// `edges_of_keys`, which one thread calls.
  template <class FindEdges>
  UPSWEEP_DEVICE void fill(const tile_type& tile, [[maybe_unused]] FindEdges edges_of_keys) {
    auto& marks = job_.lines.heads;
    const bool finds_edges = simt::thread_index() == traits::threads - 1;
    outer_edges edges{true, true};
    if constexpr (by_keys) {
      filler_.from_keys(marks.keys, marks.equal, tile, [&] {
        if (finds_edges) edges = edges_of_keys();
      });
    } else {
      if (finds_edges && !is_highest(tile)) {
        edges.upper = device::flag_at(marks.flags, tile.first_index + tile.items);
      }
      filler_.from_flags(marks.flags, job_.lines.items(), tile);
    }
    if (finds_edges) {
      if (by_keys || tile.first_index == 0) filler_.map.assign(0, edges.lower);
      filler_.map.assign(tile.items, edges.upper);
    }
    simt::sync_block();

    const int in_run = filler_.map.count(tile.thread_items());
    has_few_heads_ = simt::ballot(~0U, in_run > few_segments_a_run) == 0;
    const lane_counts lanes = sum_over_lanes(in_run);
    below_lane_ = Job::reverse ? lanes.all - lanes.through_own : lanes.through_own - in_run;
    counts_ = sum_over_warps<Job::reverse>(lanes.all, shared_.counts);
  }

  Job& job_;
  const tile_plan& plan_;
  const tree& scratch_;
  counting_memory<traits::warps>& shared_;
  map_filler<Job> filler_;
  /// Heads: in earlier tiles, in the tile, and in the warp's part below the thread's run.
  index_t below_tile_ = 0;
  warp_counts counts_{};
  int below_lane_ = 0;
  /// In every run of the warp.
  bool has_few_heads_ = false;
};

}  // namespace upsweep::detail
