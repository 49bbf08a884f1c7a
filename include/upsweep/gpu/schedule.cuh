// How the blocks of a launch share out its work.
#pragma once

#include <upsweep/block/segment_walks.cuh>
#include <upsweep/gpu/copy/range.cuh>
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

/// For the whole launch, where there are offsets. The rows of the totals are cut into parts. Each
/// lane looks at the offsets of one part, and the warp then writes those that are empty.
template <class Job>
UPSWEEP_DEVICE void total_empty_segments(Job& job) {
  constexpr index_t part_columns = 1024;
  constexpr int block_warps = tile_traits<Job>::warps;
  offset_walk<false, decltype(job.lines.heads.offsets)> walk(job.lines.heads,
                                                             job.lines.shape.length);
  const index_t inner = job.lines.inner();
  const index_t parts_a_row = divide_up(inner, part_columns);
  const index_t parts = job.lines.outer() * walk.lines * parts_a_row;
  const index_t warps = index_t{simt::block_count()} * block_warps;
  UPSWEEP_UNROLL(1)
  for (index_t first = index_t{simt::block_index()} * block_warps + warp_index(); first < parts;
       first += warp_lanes * warps) {
    const index_t own = first + lane_index() * warps;
    unsigned wanted =
        simt::ballot(~0U, own < parts && walk.is_empty(own / parts_a_row % walk.lines));
    while (wanted != 0) {
      const int lane = simt::highest_bit(wanted);
      wanted ^= 1U << lane;
      const index_t part = first + lane * warps;
      const index_t begin = part % parts_a_row * part_columns;
      UPSWEEP_UNROLL(1)
      for (int i = lane_index(); i < count_below(inner, begin, part_columns); i += warp_lanes) {
        device::total_empty_line(job, part / parts_a_row * inner + begin + i);
      }
    }
  }
}

/// The first tiles have nobody far ahead of them to wait for.
UPSWEEP_DEVICE int group_delay(const schedule& plan, claimed_tile tile) {
  return tile.number < simt::block_count() ? 0 : plan.group_delay_cycles;
}

}  // namespace upsweep::detail
