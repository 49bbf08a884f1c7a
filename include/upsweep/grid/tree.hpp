// The scratch memory through which tiles pass totals, laid out once for both sizing and use.
#pragma once

#include <upsweep/core/config.hpp>

namespace upsweep::detail {

/// Level 0 has a slot for each tile's total, level 1 for each group of 32 tiles, and level 2 for
/// the running value after each supergroup of 32 groups.
inline constexpr int tree_levels = 3;
inline constexpr int tree_level_bits = 5;

inline constexpr std::size_t cache_line_bytes = 128;

/// Where a tile stands in a tree whose nodes have 2^level_bits children.
struct tree_position {
  UPSWEEP_HOST_DEVICE unsigned node(int level) const { return tile >> (level * level_bits); }

  /// How many nodes before the tile's own it reads at a level. A slot of the top level holds a
  /// running value, so there one is enough.
  UPSWEEP_HOST_DEVICE unsigned siblings(int level) const {
    return level == tree_levels - 1 ? min_of(node(level), 1U)
                                    : node(level) & ((1U << level_bits) - 1);
  }

  /// Whether the tile is the last under its node at `level`.
  UPSWEEP_HOST_DEVICE bool closes(int level) const {
    return ((tile + 1) & ((1U << (level * level_bits)) - 1)) == 0;
  }

  unsigned tile;
  int level_bits = tree_level_bits;
};

/// A view of the scratch, which starts out cleared.
struct tree {
  std::uint64_t* ticket = nullptr;
  std::uint64_t* slots = nullptr;
  /// Words like those of the slots, which a kernel lays out for itself.
  std::uint64_t* notes = nullptr;
  unsigned slot_words = 0;
  unsigned first_group_slot = 0;
  unsigned first_supergroup_slot = 0;
  /// A tile may write what an earlier one has read, so the slots must order the caller's arrays
  /// too.
  bool orders_arrays = false;
  /// From one line's slots to the next, where each has a tree of its own.
  unsigned line_slots = 0;

  UPSWEEP_HOST_DEVICE tree of_line(unsigned line) const {
    tree own = *this;
    own.slots += std::size_t{line} * line_slots * slot_words;
    return own;
  }

  UPSWEEP_HOST_DEVICE std::uint64_t* slot(int level, unsigned index) const {
    // A choice between two members would be one of addresses, and put the tree in local memory.
    const unsigned first =
        (level == 1 ? first_group_slot : 0) + (level == 2 ? first_supergroup_slot : 0);
    return slots + std::size_t{first + index} * slot_words;
  }
};

/// The ticket on a line of its own, then the slots, level by level, then the notes.
struct tree_layout {
  std::size_t tiles;
  std::size_t slot_bytes;
  std::size_t note_bytes = 0;
  /// Each has this many tiles, and a tree of its own.
  std::size_t lines = 1;

  /// Each 32 bits of a value travel in a 64-bit word.
  UPSWEEP_HOST_DEVICE static tree_layout packed(index_t tiles, std::size_t value_bytes) {
    return {static_cast<std::size_t>(tiles), 8 * divide_up(value_bytes, std::size_t{4})};
  }

  /// Faster, since a store to one slot does not compete with the polling of its neighbours.
  UPSWEEP_HOST_DEVICE static tree_layout padded(index_t tiles, std::size_t value_bytes) {
    const tree_layout tight = packed(tiles, value_bytes);
    return {tight.tiles, round_up(tight.slot_bytes, cache_line_bytes)};
  }

  UPSWEEP_HOST_DEVICE static tree_layout only_notes(std::size_t bytes) { return {0, 0, bytes}; }

  UPSWEEP_HOST_DEVICE std::size_t groups() const { return tiles >> tree_level_bits; }
  UPSWEEP_HOST_DEVICE std::size_t supergroups() const { return groups() >> tree_level_bits; }
  UPSWEEP_HOST_DEVICE std::size_t line_slots() const { return tiles + groups() + supergroups(); }
  UPSWEEP_HOST_DEVICE std::size_t bytes() const {
    return cache_line_bytes + lines * line_slots() * slot_bytes + note_bytes;
  }

  UPSWEEP_HOST_DEVICE tree view(void* memory, bool orders_arrays = false) const {
    return {static_cast<std::uint64_t*>(memory),
            static_cast<std::uint64_t*>(memory) + cache_line_bytes / 8,
            static_cast<std::uint64_t*>(memory) + (bytes() - note_bytes) / 8,
            static_cast<unsigned>(slot_bytes / 8),
            static_cast<unsigned>(tiles),
            static_cast<unsigned>(tiles + groups()),
            orders_arrays,
            static_cast<unsigned>(line_slots())};
  }
};

}  // namespace upsweep::detail
