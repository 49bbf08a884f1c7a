// What a job's types decide about its tiles.
//
// A block parks a tile of consecutive items in shared memory. Each thread owns a run of them, and
// each warp moves its 32 runs in and out. A run is read in packs of up to 16 bytes, and has an odd
// number of packs so that the lanes of a warp fall in different banks.
#pragma once

#include <upsweep/core/job.hpp>

namespace upsweep::detail {

inline constexpr int vector_bytes = 16;

template <class Accumulator>
inline constexpr int block_threads = sizeof(Accumulator) <= 128 ? 128 : 32;

/// Small items wait in the tile in their own type, so that a plain copy can move them. Others wait
/// as accumulators, which bounds the tile's size.
template <class Item, class Accumulator>
inline constexpr bool waits_unconverted =
    std::is_same_v<Item, Accumulator> ||
    (is_present<Item> && is_byte_copyable<Item> && sizeof(Item) <= vector_bytes);

/// The most shared memory that one item takes in any job with this accumulator.
template <class Accumulator>
inline constexpr int most_item_bytes =
    vector_bytes + greater(vector_bytes, int{sizeof(Accumulator)});

constexpr int pack_items_for(int input_bytes, int result_bytes) {
  const bool both_divide = vector_bytes % input_bytes == 0 && vector_bytes % result_bytes == 0;
  return both_divide ? vector_bytes / greater(input_bytes, result_bytes) : 1;
}

template <class Job>
struct tile_shape {
  using accumulator = typename Job::accumulator;
  using in_item = value_of<typename Job::in_type>;
  using out_item =
      value_of<std::conditional_t<Job::has_out, typename Job::out_type, typename Job::totals_type>>;

  static constexpr bool has_out = Job::has_out;
  static constexpr bool holds_raw_input = waits_unconverted<in_item, accumulator>;
  using input = std::conditional_t<holds_raw_input, in_item, accumulator>;
  using result =
      std::conditional_t<waits_unconverted<out_item, accumulator>, out_item, accumulator>;

  /// Whether moving the tile in, or out, is a plain copy of bytes.
  static constexpr bool copies_input =
      holds_raw_input && std::is_same_v<typename Job::in_type, const input*>;
  static constexpr bool copies_results = std::is_same_v<typename Job::out_type, result*>;

  /// A reduce over short rows would scatter its writes. Where that needs no extra room, it scans in
  /// the tile and each warp collects the line ends from there.
  static constexpr bool collects_totals =
      !Job::has_out && Job::resolved_lines::many && sizeof(input) == sizeof(result);
  static constexpr bool holds_results = Job::has_out || collects_totals;
  static constexpr int result_bytes = holds_results ? sizeof(result) : sizeof(input);
  static constexpr int input_bytes = sizeof(input);

  /// Results replace the inputs when they are the same size, and otherwise follow them.
  static constexpr bool in_place = input_bytes == result_bytes;
  static constexpr int item_bytes = in_place ? input_bytes : input_bytes + result_bytes;

  static constexpr int pack_items = pack_items_for(input_bytes, result_bytes);

  static constexpr int threads = block_threads<accumulator>;
  static constexpr int warps = threads / 32;

  /// See `carry`. A reduce has no outputs to keep in order.
  static constexpr bool nested = Job::has_out && is_real_sum<typename Job::op_type, accumulator>;
  /// A run is long, so more shuffles are a small price for fewer parts to add to each of its items.
  static constexpr int lane_radix = nested ? 8 : 2;
};

}  // namespace upsweep::detail
