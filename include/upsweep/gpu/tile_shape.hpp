// What a job's types decide about its tiles.
//
// A block parks a tile of items in shared memory. Each thread owns a run of them. A run of
// consecutive items is read in packs of up to 16 bytes, and has an odd number of packs so that the
// lanes of a warp fall in different banks.
#pragma once

#include <upsweep/core/job.hpp>

namespace upsweep::detail {

inline constexpr int vector_bytes = 16;
/// The least that the L2 cache reads or writes at once.
inline constexpr int sector_bytes = 32;
/// A row this long is worth a copy of its own.
inline constexpr int long_row_bytes = 3072;

template <class Accumulator>
inline constexpr int block_threads = sizeof(Accumulator) <= 128 ? 128 : 32;

/// Small items wait in the tile in their own type, so that a plain copy can move them. Others wait
/// converted, which bounds the tile's size.
template <class Item, class State>
inline constexpr bool waits_unconverted =
    std::is_same_v<Item, State> ||
    (is_present<Item> && is_byte_copyable<Item> && sizeof(Item) <= vector_bytes);

template <class Item, class State>
using waiting_type = std::conditional_t<waits_unconverted<Item, State>, Item, State>;

/// The most shared memory that one item takes in any job with this state.
template <class State>
inline constexpr int most_item_bytes = vector_bytes + 2 * greater(vector_bytes, int{sizeof(State)});

template <class... Bytes>
constexpr int pack_items_for(Bytes... bytes) {
  int widest = 1;
  ((widest = greater(widest, bytes)), ...);
  return ((vector_bytes % bytes == 0) && ...) ? vector_bytes / widest : 1;
}

/// The flags or keys that a job turns into a `bit_map`, or `absent`.
template <class Job>
auto marks_of(const Job& job) {
  if constexpr (has_flags<typename Job::lines_type>) {
    return job.lines.flags;
  } else if constexpr (has_keys<typename Job::lines_type>) {
    return job.lines.keys;
  } else if constexpr (Job::compacts) {
    if constexpr (Job::keeps_by_flags) {
      return job.keep;
    } else {
      return absent{};
    }
  } else {
    return absent{};
  }
}

template <class Job>
struct tile_shape {
  using accumulator = typename Job::accumulator;
  using state = typename Job::state;
  using stretch = typename Job::stretch;
  using lines_type = typename Job::lines_type;
  using in_item = value_of<typename Job::in_type>;
  using out_item =
      value_of<std::conditional_t<Job::has_out, typename Job::out_type, typename Job::totals_type>>;

  static constexpr bool has_out = Job::has_out;
  static constexpr bool keeps_range = Job::keeps_range;
  static constexpr bool holds_raw_input = waits_unconverted<in_item, state>;
  using input = waiting_type<in_item, state>;
  using factor = waiting_type<value_of<typename Job::factors_type>, state>;
  using result = std::conditional_t<Job::compacts, input, waiting_type<out_item, state>>;

  /// Whether moving the tile in, or out, is a plain copy of bytes.
  static constexpr bool copies_input =
      holds_raw_input && std::is_same_v<typename Job::in_type, const input*>;
  static constexpr bool copies_results = std::is_same_v<typename Job::out_type, result*>;

  /// Threads would scatter the totals of short lines. They are collected from the tile instead
  /// where it holds them anyway, or for a reduce where scanning in it needs no extra room.
  static constexpr bool collects_totals =
      Job::has_totals && (std::is_same_v<lines_type, many_lines> || has_offsets<lines_type>) &&
      (Job::has_out ? !Job::exclusive && std::is_same_v<result, state>
                    : sizeof(input) == sizeof(result));
  static constexpr bool holds_results = Job::has_out || collects_totals;
  static constexpr int result_bytes = holds_results ? sizeof(result) : sizeof(input);
  static constexpr int input_bytes = sizeof(input);
  static constexpr int factor_bytes = Job::has_factor_array ? sizeof(factor) : 0;

  /// Rows that are aligned in items of this size are aligned in every array.
  static constexpr int narrowest_bytes =
      lesser(lesser(input_bytes, result_bytes), factor_bytes > 0 ? factor_bytes : input_bytes);

  /// Results replace the inputs when they are the same size, and otherwise follow them.
  static constexpr bool in_place = input_bytes == result_bytes;
  static constexpr int item_bytes = input_bytes + (in_place ? 0 : result_bytes) + factor_bytes;

  /// Each array may start this much late, to be aligned as the caller's is.
  static constexpr int spare_bytes = 128;
  static constexpr int array_bytes(int items) {
    return items * item_bytes + (1 + (in_place ? 0 : 1) + (factor_bytes > 0 ? 1 : 0)) * spare_bytes;
  }

  /// Whether the tile is followed by a `bit_map`.
  using marks_type = decltype(detail::marks_of(std::declval<Job>()));
  static constexpr bool has_map = is_present<marks_type> || has_offsets<lines_type>;
  using mark = value_of<marks_type>;
  static constexpr int mark_bytes = std::is_same_v<marks_type, const mark*> ? sizeof(mark) : 0;
  /// See `map_filler`. Flags of one byte are few enough to go through registers.
  static constexpr bool stages_marks = mark_bytes > (has_keys<lines_type> ? 0 : 1) &&
                                       is_byte_copyable<mark>&& mark_bytes <= item_bytes;
  static constexpr int read_bytes = input_bytes + factor_bytes + mark_bytes;
  /// A tile takes so long over wide marks that a prefetch far ahead would come too soon or too
  /// late.
  static constexpr bool prefetches = copies_input && mark_bytes <= 1;

  static constexpr int pack_items =
      pack_items_for(input_bytes, result_bytes, greater(factor_bytes, 1));

  static constexpr int threads = block_threads<accumulator>;
  static constexpr int warps = threads / 32;

  /// See `carry`. A reduce has no outputs to keep in order.
  static constexpr bool nested = Job::has_out && is_real_sum<typename Job::op_type, accumulator>;
  /// A run is long, so more shuffles are a small price for fewer parts to add to each of its items.
  static constexpr int lane_radix = nested ? 8 : 2;
};

}  // namespace upsweep::detail
