// How the blocks of a launch share out its work.
#pragma once

#include <upsweep/gpu/plan.hpp>
#include <upsweep/gpu/tile_traits.hpp>
#include <upsweep/grid/look_back.cuh>
#include <upsweep/warp/access.cuh>

namespace upsweep::detail {

/// The tiles that fall to a block. The whole block makes each call.
class tile_queue {
 public:
  UPSWEEP_DEVICE tile_queue(unsigned tiles, const schedule& plan, const tree& scratch,
                            claimed_tile& shared)
      : tiles_(tiles), plan_(plan), scratch_(scratch), shared_(shared) {}

  UPSWEEP_DEVICE claimed_tile first() const {
    // The host may launch more blocks than there turn out to be tiles.
    if (plan_.independent || simt::block_index() >= tiles_) return {simt::block_index(), 0};
    const claimed_tile tile = claim();
    // Started together, the first tiles would all load, all wait and all store in step.
    if (takes_several() && tile.number < simt::block_count()) {
      simt::pause(tile.number * plan_.stagger_cycles);
    }
    return tile;
  }

  /// Once the thread has no more use for the last tile's shared memory.
  UPSWEEP_DEVICE claimed_tile next() const {
    if (!takes_several()) return {tiles_, 0};
    // Later tiles wait for this one from the moment it is claimed, so the memory is freed first.
    simt::sync_block();
    return claim();
  }

  UPSWEEP_DEVICE bool has(claimed_tile tile) const { return tile.number < tiles_; }

 private:
  UPSWEEP_DEVICE bool takes_several() const { return simt::block_count() < tiles_; }

  UPSWEEP_DEVICE claimed_tile claim() const {
    // A block that takes several tiles ends on a ticket beyond the last.
    const unsigned claims = tiles_ + (takes_several() ? simt::block_count() : 0);
    if (simt::thread_index() == 0) shared_ = claim_tile(scratch_, claims);
    simt::sync_block();
    return shared_;
  }

  unsigned tiles_;
  const schedule& plan_;
  const tree& scratch_;
  claimed_tile& shared_;
};

/// For the whole launch, where no line has items.
template <class Job>
UPSWEEP_DEVICE void total_lines_as_empty([[maybe_unused]] Job& job,
                                         [[maybe_unused]] index_t lines) {
  if constexpr (Job::totals_empty_lines) {
    constexpr index_t threads = tile_traits<Job>::threads;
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
