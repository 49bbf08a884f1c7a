// The inits and totals of a tile's lines pass through shared memory, a cell for each line.
//
// Where lines are short, a thread has many. It would otherwise wait for each one's init in turn,
// and the lanes of a warp would scatter their totals. These functions serve lines of one length.
// `offset_marker` does the same for segments, where each run has cells of its own.
#pragma once

#include <upsweep/gpu/copy/by_lanes.cuh>
#include <upsweep/gpu/tile_arrays.cuh>

namespace upsweep::detail {

/// For the whole block, while the tile loads. It ends with a barrier.
template <class Job>
UPSWEEP_DEVICE void stage_inits(Job& job, const tile_arrays<Job>& tile, step_range lines) {
  using state = typename Job::state;
  const auto count = static_cast<int>(lines.count);
  const auto share = static_cast<int>(divide_up<unsigned>(count, tile_traits<Job>::warps));
  const int skipped = min_of(warp_index() * share, count);
  const index_t first = lines.first + skipped;
  detail::gather_by_lanes(
      {first, min_of(share, count - skipped)},
      [&](index_t line) { return device::convert<state>(device::init_of(job, line)); },
      [&](int own, const state& init) { tile.set_line_state(first + own, init); });
  simt::sync_block();
}

/// For the whole block, as each thread finishes its run.
template <class Job>
UPSWEEP_DEVICE void write_staged_totals(Job& job, const tile_arrays<Job>& tile, step_range lines) {
  simt::sync_block();
  UPSWEEP_UNROLL(4)
  for (int own = simt::thread_index(); own < static_cast<int>(lines.count);
       own += tile_traits<Job>::threads) {
    device::write_total(job, lines.first + own, tile.line_state(lines.first + own));
  }
}

}  // namespace upsweep::detail
