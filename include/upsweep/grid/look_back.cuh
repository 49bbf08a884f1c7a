// How a tile learns what the tiles before it add up to, within one launch.
//
// Each tile publishes its own total. The last tile of a group also publishes the group's, and the
// last tile of a span the running value. A tile reads the three levels at once. The tree is fixed,
// so the result does not depend on timing, and no tile waits for its neighbour's prefix.
//
// Memory ordering. A slot is a row of 64-bit words, each holding the launch's epoch and 32 bits of
// the value. An aligned 64-bit relaxed access is indivisible, and a word is written at most once a
// launch, so a word that shows this epoch also shows its final payload. The reader checks every
// word, and reads nothing else that the writer wrote. Hence no fence is needed. Words of earlier
// launches carry other epochs, and stream order puts those launches wholly before this one.
//
// Progress. Tile numbers come from a ticket counter, so a number is only ever held by a block that
// is running. A tile waits only for lower numbers, and a block finishes its tiles in order. The
// lowest unfinished tile can therefore always proceed, however blocks are started.
#pragma once

#include <upsweep/block/scan.cuh>
#include <upsweep/grid/tree.hpp>
#include <upsweep/simt/memory.cuh>

namespace upsweep::detail {

template <class T>
UPSWEEP_DEVICE void publish(const tree& state, int level, unsigned index, const box<T>& value) {
  const auto parts = detail::copy_bytes<words_for<T>>(value);
  std::uint64_t* const slot = state.slot(level, index);
  for (int i = 0; i < words_for<T>::count; ++i) {
    simt::store_relaxed(slot + i, std::uint64_t{state.epoch} << 32 | parts.at[i]);
  }
}

template <class T>
UPSWEEP_DEVICE box<T> await_published(const tree& state, int level, unsigned index) {
  const std::uint64_t* const slot = state.slot(level, index);
  words_for<T> parts;
  bool complete = false;
  while (!complete) {
    complete = true;
    for (int i = 0; i < words_for<T>::count; ++i) {
      const std::uint64_t word = simt::load_relaxed(slot + i);
      parts.at[i] = static_cast<std::uint32_t>(word);
      complete &= word >> 32 == state.epoch;
    }
  }
  return detail::copy_bytes<box<T>>(parts);
}

/// Whether `tile` is the last under its node at `level`.
UPSWEEP_DEVICE bool closes(int level, unsigned tile) {
  return ((tile + 1) & ((1U << (level * tree_level_bits)) - 1)) == 0;
}

/// For one warp, as the tile starts. A slot that is not in the L2 cache when it is written cannot
/// be read until the rest of its sector comes from memory, and every later tile would wait for
/// that.
UPSWEEP_DEVICE void prefetch_slots(const tree& state, unsigned tile) {
  const int level = lane_index();
  if (level < tree_levels && closes(level, tile)) {
    simt::prefetch_line(state.slot(level, tile >> (level * tree_level_bits)));
  }
}

/// Lives in shared memory. A block barrier must separate two calls of `gather`.
template <class T, bool Nested, int Warps>
struct look_back {
  /// For the whole block, once `tile` has published its total. `line_start` is the tile holding the
  /// head of the line that is open where this one begins. Nothing before that is waited for.
  /// The upper levels are read after a delay: hundreds of tiles want the same few slots, and
  /// polling those early holds up the stores to them.
  template <class Op>
  UPSWEEP_DEVICE void gather(const tree& state, unsigned tile, unsigned line_start,
                             const summary<T>& own, int group_delay_cycles, Op& op) {
    UPSWEEP_UNROLL(1)
    for (int level = warp_index(); level < tree_levels; level += Warps) {
      gather_level(state, level, tile, line_start, level == 0 ? 0 : group_delay_cycles, op);
      // At once, because a group's total must not wait for the groups before it.
      if (level == 0) publish_closed_node(state, 1, tile, own, op);
    }
    simt::sync_block();
    if (warp_index() == 0) publish_closed_node(state, 2, tile, own, op);
  }

  /// After `gather`, adds what was found to a thread's carry.
  template <class Op>
  UPSWEEP_DEVICE void prepend_to(carry<T, Nested>& before, Op& op) const {
    UPSWEEP_UNROLL(tree_levels)
    for (int level = 0; level < tree_levels; ++level) {
      if (is_found[level]) before.prepend(earlier_tiles + level, *found[level], op);
    }
  }

  template <class Op>
  UPSWEEP_DEVICE void gather_level(const tree& state, int level, unsigned tile, unsigned line_start,
                                   int delay_cycles, Op& op) {
    const unsigned node = tile >> (level * tree_level_bits);
    // A span's slot holds a running value, so the one before is enough.
    const unsigned siblings = level == tree_levels - 1 ? 1 : node % warp_lanes;
    const auto count =
        static_cast<int>(lesser(siblings, node - (line_start >> (level * tree_level_bits))));
    const int lane = lane_index();
    if (lane == 0) is_found[level] = count > 0;
    if (count > 0) {
      simt::pause(delay_cycles);
      box<T> value;
      if (lane < count) value = await_published<T>(state, level, node - count + lane);
      value = lanes[level].scan(value, 0, lane < count, op);
      if (lane == count - 1) found[level] = value;
    }
    simt::sync_warp();
  }

  template <class Op>
  UPSWEEP_DEVICE void publish_closed_node(const tree& state, int level, unsigned tile,
                                          const summary<T>& own, Op& op) {
    if (lane_index() != 0 || !closes(level, tile)) return;
    const int levels_inside = own.has_head ? 0 : level == 1 ? 1 : tree_levels;
    box<T> total = own.total;
    UPSWEEP_UNROLL(1)
    for (int inner = 0; inner < levels_inside; ++inner) {
      if (is_found[inner]) total = device::combine(op, *found[inner], *total);
    }
    detail::publish(state, level, tile >> (level * tree_level_bits), total);
  }

  warp_scanner<T, Nested> lanes[tree_levels];
  box<T> found[tree_levels];
  bool is_found[tree_levels];
};

}  // namespace upsweep::detail
