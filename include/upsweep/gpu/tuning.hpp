// The figures that come from measurement, on an H100 and an H200. Each GPU scales them by its size.
#pragma once

#include <upsweep/core/config.hpp>

namespace upsweep::detail {

/// Blocks that should fit on a multiprocessor, so that some load while others wait or compute.
inline constexpr int blocks_per_multiprocessor = 5;

/// Under `sequential`, one warp moves tiles and one scans them.
inline constexpr int sequential_threads = 64;

/// The lower bound keeps small jobs from being all look-back. The upper bound keeps a block within
/// the 48 KiB that needs no opt-in.
inline constexpr int least_tile_bytes = 16 << 10;
inline constexpr int most_tile_bytes = 42 << 10;

/// The share of those for a backward pass along lines. Its items are wide, so a usual tile has too
/// few to outweigh its own upkeep. Only the Python package has such jobs, and it opts in.
inline constexpr int backward_tile_thirds = 4;

/// Columns have at most two bands for this many rows, unless a tile cannot hold them. That keeps
/// their scratch under 5% of the items.
inline constexpr int least_band_rows = 162;

/// The share of a full tile for rows that take several lanes each. The warps of such a tile wait
/// for each other, so it takes more blocks to keep memory busy. A reduce has only its loads, and
/// keeps full tiles.
inline constexpr int shared_rows_tile_eighths = 5;

/// The share of the usual stagger where segments are numbered. Such a tile starts with its marks
/// alone.
inline constexpr int numbering_stagger_tenths = 7;

/// The share of the group delay for a job that writes at most half of what it reads.
inline constexpr int few_stores_delay_tenths = 7;

/// A row this long is worth a copy of its own.
inline constexpr int long_row_bytes = 3072;

// How many reads a lane has in flight at once, to hide their latency without spilling registers.

/// Items of an iterator.
UPSWEEP_HOST_DEVICE constexpr int gathered_at_once(int bytes) {
  return bytes <= 4 ? 21 : bytes <= 8 ? 14 : bytes <= 16 ? 11 : 1;
}

/// Single bytes or pairs of an array whose rows are out of line.
inline constexpr int small_units_at_once = 32;

/// Words of a strip whose rows are out of line.
inline constexpr int spliced_words_at_once = 11;

/// Flags, or pairs of keys, of this size in all.
UPSWEEP_HOST_DEVICE constexpr int marks_at_once(int bytes) { return clamped(168 / bytes, 1, 21); }

/// Flags or keys that lines share, which come from the cache.
inline constexpr int shared_marks_at_once = 11;

/// Vectors of one-byte flags, and 32-bit words of packed ones.
inline constexpr int flag_vectors_at_once = 6;
inline constexpr int flag_words_at_once = 3;

/// Segments, each with offsets of this size in all.
UPSWEEP_HOST_DEVICE constexpr int segments_at_once(int bytes) { return min_of(160 / bytes, 20); }

/// Values that an expansion places in its tile.
UPSWEEP_HOST_DEVICE constexpr int values_at_once(int bytes) { return clamped(56 / bytes, 1, 7); }

/// Flags that are in shared memory already.
inline constexpr int staged_flags_at_once = 7;

/// Packs of a `lane_batch`. An odd number keeps lanes in different banks.
inline constexpr int packs_a_lane = 7;

/// A thread with no more segments than this in its run writes their totals and keys itself.
inline constexpr int few_segments_a_run = 10;

/// Items that are picked out of a tile.
UPSWEEP_HOST_DEVICE constexpr int picked_at_once(int bytes) {
  return bytes <= 8 ? 8 : bytes <= 16 ? 4 : 1;
}

/// The bytes of cells that a thread reads at once under `sequential`, where it has no other warp to
/// hide their latency.
inline constexpr int sequential_batch_bytes = 256;

/// Under `sequential`, the least of each row that a tile of several should hold.
inline constexpr int least_piece_bytes = 512;

/// The usual shared memory for the totals of a tile's chunks of columns, and the most for a row of
/// a strip that looks back.
inline constexpr int chunk_totals_bytes = 2048;
inline constexpr int most_strip_bytes = 512;

/// The same for the totals of a backward pass, which are wide and cost much to work out. It is
/// worth a smaller tile to give every thread a chunk.
inline constexpr int most_chunk_totals_bytes = 6144;

/// The shared memory that a block needs beside a tile of up to `usual_arrays`, CUDA's own included.
inline constexpr int block_overhead_bytes = 3 << 10;
inline constexpr int usual_arrays = 3;

/// The inits and totals of a tile's lines may take this much before they displace any items.
inline constexpr int spare_state_bytes = 512;

/// Where they may displace none, a tile and its states still need no opt-in.
inline constexpr int most_bytes_with_states = 47 << 10;

/// With offsets, a run has states for this many times the mean number of segments, and these more.
inline constexpr int segment_crowding = 3;
inline constexpr int spare_states_a_run = 4;

/// These set the pace of a scan, and cannot change its results.
struct tuning {
  /// Shared memory for a full tile, where the grouping leaves a choice.
  int tile_bytes;
  /// In the same way, a job too small for this many full tiles is cut into smaller ones.
  int spread_tiles;
  /// Blocks in a launch whose tiles depend on each other. Each takes tiles until none is left.
  int resident_blocks;
  /// How far ahead of its loads a scan asks the L2 cache for input.
  int prefetch_bytes;
  /// The same for columns, which wait in the cache for longer.
  int strip_prefetch_bytes;
  /// Up to this much input, all of it is prefetched while blocks wait for their tickets.
  int small_job_bytes;
  /// A job that moves more than this cannot stay in the L2 cache, and is marked to leave it first.
  int streaming_bytes;
  /// One that reads more than this, or moves twice as much, is long enough for the prefetch and the
  /// group delay.
  int steady_job_bytes;
  /// The rate at which the first blocks begin to load, a little under that of memory.
  int start_bytes_a_cycle;
  /// How long a busy GPU takes to publish the groups before a tile. The tile sleeps through it.
  int group_delay_cycles;
  /// Under `sequential`, the blocks to spread rows over before any takes more of them.
  int sequential_blocks;
  /// Strips overlap only where they are at least this many times as wide as their overlap.
  int least_overlap_ratio;
};

inline tuning tuning_for(int multiprocessors, int shared_bytes, int l2_bytes) {
  const int share = shared_bytes / blocks_per_multiprocessor - block_overhead_bytes;
  tuning chosen{};
  chosen.tile_bytes = min_of(max_of(share, least_tile_bytes), most_tile_bytes);
  chosen.spread_tiles = 2 * multiprocessors;
  chosen.resident_blocks = blocks_per_multiprocessor * multiprocessors;
  chosen.prefetch_bytes = l2_bytes / 7;
  chosen.small_job_bytes = l2_bytes / 12;
  chosen.streaming_bytes = l2_bytes;
  chosen.steady_job_bytes = l2_bytes / 2 * 3;
  chosen.start_bytes_a_cycle = 27 * multiprocessors / 2;
  chosen.group_delay_cycles = 7500;
  chosen.strip_prefetch_bytes = l2_bytes / 12;
  chosen.sequential_blocks = 4 * multiprocessors;
  chosen.least_overlap_ratio = 4;
  return chosen;
}

}  // namespace upsweep::detail
