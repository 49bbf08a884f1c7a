// A block's work on lines of consecutive items. `scan_tile` is the algorithm.
#pragma once

#include <upsweep/gpu/lines/equal_marker.cuh>
#include <upsweep/gpu/lines/flag_marker.cuh>
#include <upsweep/gpu/lines/numbering_marker.cuh>
#include <upsweep/gpu/lines/offset_marker.cuh>
#include <upsweep/gpu/lines/tile_feed.cuh>
#include <upsweep/gpu/thread_run.cuh>

namespace upsweep::detail {

template <class Job>
using flag_or_key_marker = std::conditional_t<
    shares_heads<typename Job::lines_type>, shared_flag_marker<Job>,
    std::conditional_t<Job::numbers_segments, numbering_marker<Job>, flag_marker<Job>>>;

template <class Job, class Lines = typename Job::lines_type>
using marker_for = std::conditional_t<
    has_offsets<Lines>, offset_marker<Job>,
    std::conditional_t<has_marks<Lines>, flag_or_key_marker<Job>, equal_marker<Job>>>;

template <class Job>
class line_worker {
  using traits = tile_traits<Job>;
  using stretch = typename traits::stretch;
  using lines_type = typename Job::lines_type;
  using tile_type = tile_view<Job::reverse>;
  using run_type =
      thread_run<Job, packed_cells<Job, traits::cuts_each_row>, typename marker_for<Job>::heads>;

  /// A run is long, so more shuffles are a small price for fewer parts to add to each of its items.
  static constexpr int lane_radix = traits::nested ? 8 : 2;
  using team_type = block_team<span_slots<stretch, traits::warps>, false, lane_radix>;
  template <int LevelsAbove>
  using carry_within =
      typename traits::template carry_of<team_type::template levels<absent> + LevelsAbove>;
  using carry_type = carry_within<tree_levels>;

 public:
  using plan_type = tile_plan;

  /// The start of the block's shared memory. The tile follows.
  struct alignas(cache_line_bytes) shared_state {
    span_slots<stretch, traits::warps> warps;
    found_parts<stretch> found;
    tile_barriers<traits> barriers;
    claimed_tile claimed;
  };

  UPSWEEP_DEVICE line_worker(Job& job, const tile_plan& plan, const tree& scratch)
      : job_(job),
        plan_(plan),
        scratch_(scratch),
        shared_(*reinterpret_cast<shared_state*>(simt::shared_memory())),
        feed_(job, plan, scratch, shared_) {}

  UPSWEEP_DEVICE void run() {
    // See `numbering_marker` for the round that only counts.
    constexpr bool counts_ahead = Job::numbers_segments && Job::reverse;
    const unsigned counted = counts_ahead && !plan_.independent ? feed_.tiles : 0;
    const tile_queue queue(counted + feed_.tiles, plan_, scratch_, shared_.claimed);
    for (claimed_tile claimed = queue.first(); queue.has(claimed); claimed = queue.next()) {
      if (!counts_ahead || claimed.number >= counted) {
        scan_tile({claimed.number - counted, claimed.epoch});
      } else if constexpr (counts_ahead) {
        feed_.marker.count_ahead(feed_.tile_at(counted - 1 - claimed.number), claimed);
      }
    }
    if constexpr (traits::defers_store_wait) feed_.mover.await_store();
    if constexpr (Job::totals_empty_lines) feed_.marker.total_empty_lines();
    if constexpr (has_offsets<lines_type>) feed_.marker.report_bad_offsets();
  }

 private:
  UPSWEEP_DEVICE void scan_tile(claimed_tile claimed) {
    // 1. The tile loads. Meanwhile each thread finds the heads in its run.
    const tile_type tile = feed_.tile_at(claimed.number);
    tile_arrays<Job> arrays = feed_.start_load(tile, claimed);
    if constexpr (!is_segmented<lines_type>) feed_.marker.stage_lines(tile, arrays);
    if constexpr (traits::cuts_each_row) {
      if (plan_.row_lanes > 0) return scan_rows(tile, arrays);
    }
    run_type run(job_, arrays, {tile.thread_items()}, feed_.marker.mark(tile, claimed));
    const tree_place place = feed_.place_of(claimed.number);
    look_back_request request{{place.tile, claimed.epoch}, simt::thread_index(), traits::threads};
    request.line_start = plan_.independent ? 0 : feed_.marker.line_start(tile, feed_.tiles);
    request.group_delay_cycles = group_delay(plan_, claimed);
    request.has_slots = place.has_slots;
    feed_.mover.await_load();
    if constexpr (Job::expands) feed_.marker.place_values(tile, arrays.template inputs<0>());

    // 2. Each thread totals its run. 3. The block scans those totals.
    const summary<stretch> own = run.summarize();
    tile_prefix prefix = scan_totals(tile, own);
    if constexpr (!Job::has_out) {
      return finish_reduce(tile, arrays, run, own, prefix, place.scratch, request);
    } else {
      // 4. The tile publishes its total, and learns what precedes it.
      if (!plan_.independent && !Job::expands) {
        const auto earlier = detail::look_back<is_segmented<lines_type>>(
            place.scratch, shared_.found, request, prefix.tile, job_.op, [&] {
              if constexpr (traits::defers_store_wait) feed_.mover.await_store();
            });
        if (prefix.is_in_open_line) earlier.prepend_to(prefix.before, job_.op);
      }

      // 5. Each thread scans its run, with what precedes it. 6. Each warp stores its part.
      run.scan(detail::carry_for_run(prefix.before, own));
      feed_.start_store(tile);
      collect_totals(tile, arrays);
      if constexpr (!traits::defers_store_wait) feed_.mover.await_store();
    }
  }

  struct tile_prefix {
    /// What precedes the thread's run in its line, so far only within the tile.
    carry_type before;
    /// Whether the run begins in the line that is open where the tile begins.
    bool is_in_open_line;
    summary<stretch> tile;
  };

  UPSWEEP_DEVICE tile_prefix scan_totals(const tile_type& tile, const summary<stretch>& own) {
    const int thread = simt::thread_index();
    const team_type team(shared_.warps, thread, traits::threads);
    const auto scanned = team.template scan<true, carry_type>(
        own, team.lowest(tile.runs, thread < tile.runs), absent{}, job_.op);
    return {scanned.before,
            scanned.is_open && !team.has_head_before(warp_index()),
            {scanned.total, team.has_head_before(divide_up(tile.runs, warp_lanes))}};
  }

  /// The rest of `scan_tile` for several whole rows. Each takes a group of lanes, as many as it
  /// would take alone, and the block goes through them in turns.
  UPSWEEP_DEVICE void scan_rows(const tile_type& tile, tile_arrays<Job>& arrays) {
    const int thread = simt::thread_index();
    const int lane_bits = simt::highest_bit(plan_.row_lanes);
    const int lane = thread & (plan_.row_lanes - 1);
    const auto width = static_cast<int>(job_.lines.shape.length);
    const int runs = quotient(width - 1, plan_.row_run_items) + 1;
    const int begin = (Job::reverse ? runs - 1 - lane : lane) * plan_.row_run_items;
    const int end = min_of(begin + plan_.row_run_items, width);
    const index_t lowest_line = feed_.marker.lowest_line(tile);
    const team_type team(shared_.warps, thread, traits::threads);
    feed_.mover.await_load();
    simt::sync_block();

    UPSWEEP_UNROLL(1)
    for (int done = 0; done * width < tile.items; done += traits::threads >> lane_bits) {
      const int row = done + (thread >> lane_bits);
      const bool has_items = lane < runs && row * width < tile.items;
      thread_run<Job, packed_cells<Job>, single_line_heads> run(
          job_, arrays,
          {has_items ? item_range{row * width + begin, row * width + end} : item_range{}},
          {lowest_line + row, has_items && lane == 0, has_items && lane == runs - 1});
      // A lane without items counts as a head, so that the operator never sees its total.
      const summary<stretch> own{run.summarize().total, lane == 0 || !has_items};
      const auto scanned = team.template scan<true, carry_within<0>, false>(
          own, team.lowest(traits::threads, true), absent{}, job_.op);
      if constexpr (Job::has_out) {
        run.scan_alone(
            detail::carry_for_run(own.has_head ? carry_within<0>() : scanned.before, own));
      } else {
        run.finish_reduce(own.has_head ? carry_within<0>() : scanned.before, *own.total);
      }
    }

    if constexpr (Job::has_out) feed_.mover.release_results();
    simt::sync_block();
    if constexpr (Job::has_out) feed_.start_store(tile);
    collect_totals(tile, arrays);
    if constexpr (Job::has_out) feed_.mover.await_store();
  }

  /// The rest of `scan_tile` for a reduce, which needs only the results at the ends of lines.
  UPSWEEP_DEVICE void finish_reduce(const tile_type& tile, tile_arrays<Job>& arrays, run_type& run,
                                    [[maybe_unused]] const summary<stretch>& own,
                                    tile_prefix& prefix, const tree& scratch,
                                    look_back_request request) {
    // Segments make the wait long enough for it to pay to scan meanwhile, where the tile holds its
    // totals exactly enough to join the earlier tiles to one afterwards.
    constexpr bool scans_while_waiting = is_segmented<lines_type> && traits::collects_totals &&
                                         !Job::has_init &&
                                         std::is_same_v<typename traits::scanned, stretch>;
    [[maybe_unused]] int open_cell = -1;
    if (!plan_.independent) {
      request.wants_prefix = prefix.tile.has_head || feed_.marker.ends_line(tile);
      const auto earlier = detail::look_back<is_segmented<lines_type>>(
          scratch, shared_.found, request, prefix.tile, job_.op, [&] {
            if constexpr (scans_while_waiting) {
              if (!request.wants_prefix) return;
              open_cell = run.scan_from_tile_start(prefix.before, prefix.is_in_open_line);
              prefix.before = carry_type();
            }
          });
      if (!request.wants_prefix) return;
      if (prefix.is_in_open_line) earlier.prepend_to(prefix.before, job_.op);
    }
    if constexpr (traits::cuts_each_row || (Job::kind == form::line && !is_segmented<lines_type>)) {
      run.finish_reduce(prefix.before, *own.total);
    } else if (!scans_while_waiting || plan_.independent) {
      run.scan(prefix.before);
    }
    if constexpr (scans_while_waiting) {
      if (open_cell >= 0) {
        stretch& total = arrays.template results<0>()[open_cell];
        detail::overwrite(total, prefix.before.join_if(1, total, job_.op));
      }
    }
    collect_totals(tile, arrays);
  }

  UPSWEEP_DEVICE void collect_totals([[maybe_unused]] const tile_type& tile,
                                     [[maybe_unused]] tile_arrays<Job>& arrays) {
    if constexpr (traits::collects_totals) {
      feed_.marker.collect_totals(tile, arrays.template results<0>());
    } else if constexpr (stages_totals<Job>) {
      feed_.marker.write_staged_totals(tile, arrays);
    }
  }

  Job& job_;
  const tile_plan& plan_;
  const tree& scratch_;
  shared_state& shared_;
  tile_feed<Job, marker_for<Job>> feed_;
};

}  // namespace upsweep::detail
