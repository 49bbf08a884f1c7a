// The marker of one line, or of rows of one length. Their heads are computed from that length.
//
// A marker tells `line_worker` about its layout's heads. Every marker has the public members of
// this one, though those about totals only where lines are numbered.
#pragma once

#include <upsweep/gpu/heads/run_heads.cuh>
#include <upsweep/gpu/line_states.cuh>
#include <upsweep/gpu/lines/tile.cuh>
#include <upsweep/gpu/schedule.cuh>
#include <upsweep/gpu/tile_mover.cuh>

namespace upsweep::detail {

template <class Job>
class equal_marker {
  static constexpr bool many = Job::kind == form::rows;
  using tile_type = tile_view<Job::reverse>;

 public:
  using heads = periodic_run_heads<many, Job::reverse>;

  UPSWEEP_DEVICE equal_marker(Job& job, const tile_plan& plan, const tree& /*scratch*/,
                              const tile_arrays<Job>& /*arrays*/,
                              tile_barriers<tile_traits<Job>>& /*barriers*/)
      : job_(job), plan_(plan), lines_{job.lines.outer(), job.lines.shape.length} {}

  /// The steps of each row that the scan covers.
  UPSWEEP_DEVICE step_range covered() const { return {0, lines_.length}; }

  /// For a whole warp: asks the L2 cache for what marks these items.
  UPSWEEP_DEVICE void prefetch(const memory_range& /*range*/) const {}

  /// For the whole block, before the tile loads.
  UPSWEEP_DEVICE void start(const tile_type& /*tile*/, claimed_tile /*claimed*/) const {}

  /// For the whole block, while the tile loads: gives the tile's lines their states, if they have
  /// any. A marker of segments does that in `mark`.
  UPSWEEP_DEVICE void stage_lines([[maybe_unused]] const tile_type& tile,
                                  [[maybe_unused]] tile_arrays<Job>& arrays) const {
    if constexpr (sizes_of_job<Job>.line_bytes > 0) arrays.lowest_line = lowest_line(tile);
    if constexpr (stages_inits<Job>)
      detail::stage_inits<Job>(job_, arrays, lines_with_edge(tile, Job::reverse));
  }

  /// For the whole block, while the tile loads.
  UPSWEEP_DEVICE heads mark(const tile_type& tile, claimed_tile /*claimed*/) const {
    const item_range run = tile.thread_items();
    return {lines_, tile.position_of(run), run.size()};
  }

  /// The earliest tile that the look-back may need: here, the one with the open line's head.
  UPSWEEP_DEVICE unsigned line_start(const tile_type& tile, unsigned tiles) const {
    if constexpr (!many || tile_traits<Job>::cuts_each_row) return 0;
    const index_t head = lines_.lines_before(tile.first_position) * lines_.length;
    return Job::reverse ? tiles - 1 - tile_at_index(plan_, lines_.count * lines_.length - 1 - head)
                        : tile_at_index(plan_, head);
  }

  /// The number of the line that holds the tile's lowest item.
  UPSWEEP_DEVICE index_t lowest_line(const tile_type& tile) const {
    return lines_.lines_before(tile.first_index);
  }

  UPSWEEP_DEVICE bool ends_line(const tile_type& tile) const {
    const index_t end = tile.first_position + tile.items;
    return lines_.lines_before(end) * lines_.length == end;
  }

  /// For the whole block, as each thread finishes its run: writes the results at the line ends.
  template <class Result>
  UPSWEEP_DEVICE void collect_totals(const tile_type& tile, const Result* results) {
    simt::sync_warp();
    const item_range part = tile.warp_items();
    const index_t begin = tile.position_of(part);
    const index_t end = begin + part.size();
    UPSWEEP_UNROLL(1)
    for (index_t ordinal = lines_.lines_before(begin) + lane_index();
         (ordinal + 1) * lines_.length <= end; ordinal += warp_lanes) {
      device::write(job_.totals, lines_.template number<Job::reverse>(ordinal),
                    results[tile.item_at((ordinal + 1) * lines_.length - 1)]);
    }
  }

  /// The same from the line states.
  UPSWEEP_DEVICE void write_staged_totals(const tile_type& tile, const tile_arrays<Job>& arrays) {
    detail::write_staged_totals<Job>(job_, arrays, lines_with_edge(tile, !Job::reverse));
  }

  /// For the whole launch.
  UPSWEEP_DEVICE void total_empty_lines() {
    if (lines_.length == 0) detail::total_lines_as_empty(job_, lines_.count);
  }

 private:
  /// The lines whose highest item is in the tile, or if `highest` is false, whose lowest is.
  UPSWEEP_DEVICE step_range lines_with_edge(const tile_type& tile, bool highest) const {
    const index_t index = tile.first_index + (highest ? 0 : lines_.length - 1);
    const index_t first = lines_.lines_before(index);
    return {first, lines_.lines_before(index + tile.items) - first};
  }

  Job& job_;
  const tile_plan& plan_;
  equal_lines<many> lines_;
};

}  // namespace upsweep::detail
