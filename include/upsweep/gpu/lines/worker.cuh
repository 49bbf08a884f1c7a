// A block's work on lines of consecutive items. `scan_tile` is the algorithm.
#pragma once

#include <upsweep/gpu/lines/equal_marker.cuh>
#include <upsweep/gpu/lines/flag_marker.cuh>
#include <upsweep/gpu/lines/offset_marker.cuh>
#include <upsweep/gpu/lines/thread_run.cuh>
#include <upsweep/gpu/lines/tile_feed.cuh>

namespace upsweep::detail {

template <class Job>
class line_worker {
  using shape = tile_shape<Job>;
  using stretch = typename Job::stretch;
  using lines_type = typename Job::lines_type;
  using marker_type = std::conditional_t<
      has_offsets<lines_type>, offset_marker<Job>,
      std::conditional_t<is_segmented<lines_type>, flag_marker<Job>, equal_marker<Job>>>;
  using run_type = thread_run<Job, typename marker_type::heads>;
  using tile_type = tile_view<Job::reverse>;

  /// Only one of a tile's totals needs the look-back, and where the tile holds it exactly, that can
  /// be joined afterwards. Offsets make the wait long enough for this to pay.
  static constexpr bool scans_while_waiting = !Job::has_out && has_offsets<lines_type> &&
                                              shape::collects_totals && !Job::has_init &&
                                              std::is_same_v<typename shape::result, stretch>;

 public:
  using plan_type = tile_plan;

  /// The start of the block's shared memory. The tile follows.
  struct alignas(cache_line_bytes) shared_state {
    span_slots<stretch, shape::warps> warps;
    found_parts<stretch> found;
    tile_arrivals<shape> arrivals;
    claimed_tile claimed;
  };

  static tile_plan plan(const lines_type& lines, const tuning& tuned) {
    return plan_tiles<shape>(lines, tuned);
  }

  UPSWEEP_DEVICE line_worker(Job& job, const tile_plan& plan, const tree& scratch)
      : job_(job),
        plan_(plan),
        scratch_(scratch),
        shared_(*reinterpret_cast<shared_state*>(simt::shared_memory())),
        feed_(job, plan, scratch, shared_) {}

  UPSWEEP_DEVICE void run() {
    feed_.for_each_tile(shared_.claimed, [&](const auto&... loading) { scan_tile(loading...); });
    if constexpr (Job::totals_empty_lines) feed_.marker.total_empty_lines();
    if constexpr (has_offsets<lines_type>) feed_.marker.report_bad_offsets();
  }

 private:
  UPSWEEP_DEVICE void scan_tile(const tile_type& tile, claimed_tile claimed,
                                const tile_arrays<Job>& arrays) {
    marker_type& marker = feed_.marker;

    // While the items arrive, each thread finds the heads in its run.
    run_type run(job_, arrays, tile.thread_items(), marker.mark(tile, claimed));
    const unsigned line_start = plan_.independent ? 0 : marker.line_start(tile, feed_.tiles);
    feed_.mover.await_load();

    // Each thread sums its run, and the block scans those sums.
    const int thread = simt::thread_index();
    const typename run_type::team_type team(shared_.warps, thread, shape::threads);
    const active_ranks active = team.lowest(tile.runs, thread < tile.runs);
    typename run_type::carry_type before;
    const auto scanned =
        team.template scan<true>(run.summarize(), active, absent{}, before, job_.op);

    // The tile publishes its total and collects those before it.
    if (!plan_.independent) {
      const summary<stretch> own{team.total(scanned, active, absent{}, job_.op),
                                 team.has_head_before(divide_up(tile.runs, warp_lanes))};
      const look_back<stretch, stretch, is_segmented<lines_type>> earlier(
          scratch_, claimed, shared_.found, thread, shape::threads);
      earlier.publish_tile(own);
      const bool takes_carry = scanned.enters && !team.has_head_before(warp_index());
      const auto gather = [&](auto& carry) {
        earlier.gather(line_start, own, group_delay(plan_, claimed), job_.op);
        if (takes_carry) earlier.prepend_to(carry, job_.op);
      };
      // A reduce needs nothing more from a tile in the middle of a line than its total.
      bool has_results = true;
      if constexpr (!Job::has_out) has_results = own.has_head || marker.ends_line(tile);
      if (!has_results && !closes(1, claimed.number)) return;
      if constexpr (scans_while_waiting) {
        if (has_results) {
          run.scan_then_join(before, takes_carry, gather);
          return marker.collect_totals(tile, arrays.results);
        }
      }
      gather(before);
      if (!has_results) return;
    }

    // Each thread scans its run from its carry, and each warp stores its part.
    run.scan(before);
    if constexpr (Job::has_out) {
      const item_range part = tile.warp_items();
      feed_.mover.start_store(part.begin,
                              marker.locate(tile.first_index + part.begin, part.size(), true));
    }
    if constexpr (shape::collects_totals) marker.collect_totals(tile, arrays.results);
  }

  Job& job_;
  const tile_plan& plan_;
  const tree& scratch_;
  shared_state& shared_;
  tile_feed<Job, marker_type> feed_;
};

}  // namespace upsweep::detail
