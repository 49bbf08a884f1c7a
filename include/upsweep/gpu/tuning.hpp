// Every figure that comes from measurement. docs/architecture.md says what each is for.
#pragma once

#include <upsweep/core/config.hpp>

namespace upsweep::detail {

/// Blocks that should fit on a multiprocessor, so that some load while others wait or compute.
inline constexpr int blocks_per_multiprocessor = 5;

/// Bounds on `tuning::tile_bytes`. `scratch_bytes` relies on the lower one, and the upper one keeps
/// a block within the 48 KiB that needs no opt-in.
inline constexpr int least_tile_bytes = 16 << 10;
inline constexpr int most_tile_bytes = 42 << 10;

/// The bound on `tuning::spread_tiles`, for `scratch_bytes`.
inline constexpr int most_spread_tiles = 1024;

struct tuning {
  /// Shared memory for a full tile.
  int tile_bytes;
  /// A job up to this size is one tile, which needs no scratch and no look-back.
  int lone_tile_bytes;
  /// A job too small for this many full tiles is cut into this many smaller ones.
  int spread_tiles;
  /// Blocks in a launch whose tiles depend on each other. Each takes tiles until none is left.
  int resident_blocks;
  /// How far ahead of its loads a block asks the L2 cache for input.
  int prefetch_bytes;
  /// A job that moves more than this cannot stay in the L2 cache, and is marked to leave it first.
  int streaming_bytes;
  int experiment = 0;
  int row_alignment = 32;
};

inline tuning tuning_for(int multiprocessors, int shared_bytes, int l2_bytes) {
  constexpr int block_overhead_bytes = 3 << 10;
  const int share = shared_bytes / blocks_per_multiprocessor - block_overhead_bytes;
  tuning chosen{};
  chosen.tile_bytes = lesser(greater(share, least_tile_bytes), most_tile_bytes);
  chosen.lone_tile_bytes = lesser(chosen.tile_bytes, 42 << 10);
  chosen.spread_tiles = lesser(2 * multiprocessors, most_spread_tiles);
  chosen.resident_blocks = blocks_per_multiprocessor * multiprocessors;
  chosen.prefetch_bytes = l2_bytes / 8;
  chosen.streaming_bytes = l2_bytes;
  return chosen;
}

}  // namespace upsweep::detail
