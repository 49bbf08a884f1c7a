// How the blocks of a launch share out its work.
#pragma once

#include <upsweep/block/access.cuh>
#include <upsweep/gpu/plan.hpp>
#include <upsweep/grid/look_back.cuh>

namespace upsweep::detail {

/// For a whole block: calls `work(claimed_tile)` for each tile that falls to it. `work` returns
/// once its thread has no more use for the tile's shared memory.
template <class Work>
UPSWEEP_DEVICE void take_tiles(unsigned tiles, const schedule& plan, const tree& scratch,
                               claimed_tile& shared, Work work) {
  // The host may launch more blocks than there turn out to be tiles.
  if (simt::block_index() >= tiles) return;
  const bool takes_several = simt::block_count() < tiles;
  // A block that takes several tiles ends on a ticket beyond the last.
  const unsigned claims = tiles + (takes_several ? simt::block_count() : 0);
  const auto claim = [&] {
    if (simt::thread_index() == 0) shared = claim_tile(scratch, claims);
    simt::sync_block();
    return shared;
  };

  claimed_tile tile = plan.independent ? claimed_tile{simt::block_index(), 0} : claim();
  // Started together, the first tiles would all load, all wait and all store in step.
  if (takes_several && tile.number < simt::block_count()) {
    simt::pause(tile.number * plan.stagger_cycles);
  }

  while (tile.number < tiles) {
    work(tile);
    if (!takes_several) break;
    // Only once the tile is free, since later tiles wait for this one from the moment it is
    // claimed.
    simt::sync_block();
    tile = claim();
  }
}

/// For the whole launch, where no line has items.
template <class Job>
UPSWEEP_DEVICE void total_lines_as_empty([[maybe_unused]] Job& job,
                                         [[maybe_unused]] index_t lines) {
  if constexpr (Job::totals_empty_lines) {
    constexpr index_t threads = tile_shape<Job>::threads;
    UPSWEEP_UNROLL(1)
    for (index_t line = simt::block_index() * threads + simt::thread_index(); line < lines;
         line += simt::block_count() * threads) {
      device::total_empty_line(job, line);
    }
  }
}

/// The first tiles have nobody far ahead of them to wait for.
UPSWEEP_DEVICE int group_delay(const schedule& plan, claimed_tile tile) {
  return tile.number < simt::block_count() ? 0 : plan.group_delay_cycles;
}

}  // namespace upsweep::detail
