// All that the planner and the launcher know of a job: numbers, and no types.
#pragma once

#include <upsweep/core/job.hpp>
#include <upsweep/gpu/tuning.hpp>

namespace upsweep::detail {

inline constexpr int vector_bytes = 16;

/// The most items of this size in a pack. Those that do not divide a vector go singly.
UPSWEEP_HOST_DEVICE constexpr int most_pack_items(int item_bytes) {
  return vector_bytes % item_bytes == 0 ? vector_bytes / item_bytes : 1;
}

/// The least that the L2 cache reads or writes at once.
inline constexpr int sector_bytes = 32;

/// Each array of a tile may start this much late, to be aligned as the caller's is.
inline constexpr int array_slack_bytes = 128;

/// The distance between rows in a tile that gives each the alignment it has in memory, and room for
/// the vectors that cover it. Rows a `granule` apart are aligned alike.
UPSWEEP_HOST_DEVICE constexpr index_t with_gap(index_t columns, index_t pitch, int granule) {
  return columns + granule - 1 + ((pitch - columns + 1) & (granule - 1));
}

/// What `scratch_bytes` learns from the one type that it is given.
struct state_sizes {
  /// No caller's scratch has to hold a job that has `item_places`. It may have twice the bands, so
  /// that its many arrays keep strips of whole cache lines.
  constexpr state_sizes with_places(bool has_places) const {
    return {bytes, most_stretch_bytes * (has_places ? 2 : 1)};
  }

  /// Of the state, or of a recurrence's `a` if that is larger.
  int bytes;
  /// The most that a tile passes on in any job with that type.
  int most_stretch_bytes;
};

template <class Accumulator>
constexpr state_sizes state_sizes_of() {
  using state = state_of<Accumulator>;
  constexpr std::size_t bytes =
      max_of(max_of(sizeof(widened<state>), sizeof(factor_of<Accumulator>)),
             divide_up<std::size_t>(sizeof(Accumulator), 2));
  return {int{bytes}, int{max_of(most_stretch_bytes<state>, 2 * bytes)}};
}

constexpr int block_threads(int accumulator_bytes) { return accumulator_bytes <= 128 ? 128 : 32; }

/// The most shared memory that one item takes in any job with this state.
constexpr int most_item_bytes(state_sizes state) {
  return vector_bytes + 2 * max_of(vector_bytes, state.bytes);
}

/// The items in the largest tile that fits in `tile_bytes` with an odd number of packs a thread.
constexpr index_t tile_capacity(int tile_bytes, int threads, int pack_items, int item_bytes) {
  const int packs = tile_bytes / (threads * pack_items * item_bytes);
  return index_t{threads} * pack_items * odd_count(packs);
}

/// The items in the smallest such tile that holds `items`.
constexpr index_t capacity_to_hold(index_t items, int threads, int pack_items) {
  const index_t sweep_items = index_t{threads} * pack_items;
  return sweep_items * (divide_up(items, sweep_items) | 1);
}

/// The items that fit in `tile_bytes` in any job with this state, a recurrence included.
constexpr index_t guaranteed_capacity(state_sizes state, int tile_bytes) {
  return min_of(
      tile_capacity(tile_bytes, block_threads(state.bytes), 1, most_item_bytes(state)),
      tile_capacity(tile_bytes, block_threads(2 * state.bytes), 1, most_item_bytes(state)));
}

struct job_sizes {
  /// A tile's arrays, for a multiple of 16 items.
  constexpr int array_bytes(int items) const {
    return items * item_bytes + arrays * array_slack_bytes + counting_bytes;
  }

  /// The part of a tile of `bytes` that is left for items, in lines of this length.
  constexpr int without_line_states(int bytes, index_t length) const {
    const index_t row_bytes = clamped<index_t>(length, 1, bytes) * item_bytes;
    return min_of(bytes, static_cast<int>((bytes + spare_state_bytes) * row_bytes /
                                          (row_bytes + line_bytes)));
  }

  state_sizes state;
  int accumulator_bytes;
  /// What a tile passes on, and the same where it goes back to the start of a line.
  int total_bytes;
  int running_bytes;
  int threads;

  /// The arrays in a tile, and what one item takes in all of them.
  int arrays;
  int item_bytes;
  /// How many consecutive items a thread reads from those at once.
  int pack_items;
  /// Rows that are aligned in items of this size are aligned in every array.
  int narrowest_bytes;
  /// The same of the results alone.
  int narrowest_result_bytes;
  /// Rows this many items apart have the same alignment in every input.
  int granule;
  /// An item's traffic, its flag or key included.
  int read_bytes;
  int written_bytes;

  /// What each of a tile's lines takes after its arrays. See gpu/line_states.cuh.
  int line_bytes;

  /// The size of the tile's `counting_memory`, if it has any.
  int counting_bytes;

  /// A plain reduce does not.
  bool waits_to_write;
  bool numbers_segments;
  /// See `scan_job`.
  bool is_exact;
  bool in_order;
  bool keeps_range;
  /// See `item_places`.
  bool has_places;
  /// Every input in the tile comes from a pointer.
  bool copies_inputs;
  bool prefetches;
  /// A sum of reals must agree with the same scan without totals, so those cannot shrink its tiles.
  bool cuts_as_without_totals;
  /// Its one input is copied, and its one result is at least four times as wide.
  bool widens;
  /// Two tiles may scan the same columns, unless the kernel finds that the job is in place.
  bool may_overlap;
  /// The tile is followed by a `bit_map`.
  bool has_map;
};

struct layout_sizes {
  index_t items() const { return shape.outer * shape.length * shape.inner; }
  bool checks_offsets() const { return heads == heads_kind::offsets && segments > 0; }
  bool is_segmented() const { return heads != heads_kind::none; }

  form kind;
  heads_kind heads;
  array_shape shape;
  /// How many values `totals` holds.
  index_t totals;
  index_t segments;
  /// An output is known to begin within a sector. This sets only the pace.
  bool output_splits_sector = false;
};

template <class Lines>
layout_sizes sizes_of(const Lines& lines) {
  return {Lines::kind, heads_kind_of<Lines>, lines.shape, lines.totals(), lines.segments()};
}

}  // namespace upsweep::detail
