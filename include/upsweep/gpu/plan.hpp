// What the plans for lines and for columns share.
//
// A plan cuts a job into tiles. The cut depends on the layout, the types and the GPU, and never on
// an address. That is what makes results repeat whatever the pointers' alignment.
#pragma once

#include <upsweep/gpu/offset_reports.cuh>
#include <upsweep/gpu/sizes.hpp>
#include <upsweep/gpu/tuning.hpp>
#include <upsweep/grid/tree.hpp>

namespace upsweep::detail {

/// How the blocks of a launch go through its tiles.
struct schedule {
  /// The time between the starts of two of the first tiles.
  int stagger_cycles;
  int group_delay_cycles;
  /// No line crosses from one tile into another.
  bool independent;
  bool streaming;
  /// The job is so small that latency is all of its cost.
  bool is_small;

  /// The launcher sets it.
  report_address bad_offsets;

  // The rest is for the launcher.
  index_t tiles;
  int tile_bytes;
  tree_layout scratch;
};

inline bool is_small_job(const job_sizes& job, index_t items, const tuning& tuned) {
  return items * job.read_bytes <= tuned.small_job_bytes;
}

/// Sets the pace of a plan, and returns how many tiles ahead to prefetch.
inline int set_pace(schedule& plan, const job_sizes& job, index_t items, int tile_items,
                    int prefetch_bytes, const tuning& tuned) {
  plan.streaming = items * (job.read_bytes + job.written_bytes) > tuned.streaming_bytes;
  plan.is_small = is_small_job(job, items, tuned);
  // A reduce keeps memory busy with its loads alone, and the rest would only slow it.
  if (!job.has_out) return 0;
  const int tile_read_bytes = tile_items * job.read_bytes;
  plan.stagger_cycles = tile_read_bytes / tuned.start_bytes_a_cycle;
  // These two pay once a job reaches a steady state. Reads through an iterator never fill memory.
  if (!job.copies_inputs || items * job.read_bytes <= tuned.streaming_bytes) return 0;
  // Where results take room from the inputs, fewer bytes are in flight and stores arrive sooner.
  const int delay = tuned.group_delay_cycles;
  plan.group_delay_cycles =
      clamped(delay * 8 / 5 * job.read_bytes / job.item_bytes, delay / 2, delay);
  return job.prefetches ? prefetch_bytes / tile_read_bytes : 0;
}

/// A `bit_map` has a bit to spare for the tile's far edge, its skew, and a word on either side.
constexpr int map_bytes(int items) { return items / 8 + 16; }

/// What is left for items in a tile of `bytes`, once each array has its slack.
constexpr int bytes_for_items(const job_sizes& job, int bytes) {
  return bytes - max_of(job.arrays - usual_arrays, 0) * array_slack_bytes;
}

/// The fewest whole rows that are a multiple of `alignment` bytes, in items.
inline index_t aligned_rows(index_t width, int item_bytes, int alignment) {
  while (width * item_bytes % alignment != 0) width *= 2;
  return width;
}

}  // namespace upsweep::detail
