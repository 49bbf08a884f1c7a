// A block's store of a strip of columns, at any alignment.
//
// The L2 cache takes as long over part of a sector as over four whole ones. So rows are stored as
// whole sectors where they can be. A tile may scan the first few columns of the next strip too, and
// can then store all of the sector in which a row crosses from one to the other.
#pragma once

#include <upsweep/gpu/copy/realign.cuh>
#include <upsweep/gpu/copy/strip.cuh>

namespace upsweep::detail {

struct strip_overlap {
  UPSWEEP_DEVICE bool any() const { return has_left || right_columns > 0; }

  /// Whether the strip before stores the sector in which each row begins.
  bool has_left;
  /// How many of the last columns belong to the next strip.
  int right_columns;
};

/// Stores a vector of each row, from a place in the tile that is aligned only to `Unit`.
template <int Unit>
UPSWEEP_DEVICE void store_vectors(const unsigned char* shared, strip_walk walk) {
  const int skew =
      Unit < word_bytes
          ? static_cast<int>(reinterpret_cast<std::uintptr_t>(shared + walk.byte) % word_bytes)
          : 0;
  walk.byte -= skew;
  walk.for_each([&](int byte, index_t address) {
    const auto parts =
        *reinterpret_cast<const words<vector_bytes, max_of(Unit, word_bytes)>*>(shared + byte);
    auto spliced = detail::copy_bytes<byte_vector>(parts);
    if constexpr (Unit < word_bytes) {
      const unsigned last = skew != 0 ? unit_at<word_bytes>(shared + byte + vector_bytes).at[0] : 0;
      UPSWEEP_UNROLL(4)
      for (int i = 0; i < 4; ++i)
        spliced.at[i] = simt::shift_pair(parts.at[i], i < 3 ? parts.at[i + 1] : last, 8 * skew);
    }
    unit_at<vector_bytes>(simt::global_at(address)) = spliced;
  });
}

/// For a strip whose rows are made of vectors, and that overlaps no other.
template <int Threads, class T>
UPSWEEP_DEVICE void store_by_vectors(T* array, const T* shared, const strip& items) {
  items.for_each_walk<Threads, vector_bytes>(
      array, items.columns * sizeof(T), [&](const strip_walk& walk) {
        detail::store_vectors<vector_bytes>(reinterpret_cast<const unsigned char*>(shared), walk);
      });
}

/// Short rows have too few whole sectors for this to pay. Strips that overlap have no other way,
/// and the planner has seen to their width.
template <int Threads, class T>
UPSWEEP_DEVICE bool can_store_by_sectors(const strip& items, strip_overlap overlap) {
  const int width = items.columns * sizeof(T);
  return overlap.any() || (Threads >= 2 * sector_bytes && width >= 2 * sector_bytes &&
                           width <= Threads * vector_bytes);
}

template <int Threads, class T>
UPSWEEP_DEVICE void store_by_sectors(T* array, const T* shared, const strip& items,
                                     strip_overlap overlap) {
  constexpr int unit = unit_bytes<T>;
  const auto* const from = reinterpret_cast<const unsigned char*>(shared);
  const int width = items.columns * sizeof(T);
  const int spare = overlap.right_columns * sizeof(T);

  // These count bytes from the start of each of a walk's rows. A row is:
  //   | lead, up to a sector's edge | whole sectors | loose end | the next strip's |
  // The strip on the left stores the lead, if there is one. With an overlap on the right, the whole
  // sectors reach into it and leave no loose end.
  const auto sector_from = [](const strip_walk& walk, int byte) {
    return byte + static_cast<int>((walk.within_row - walk.address - byte) & (sector_bytes - 1));
  };
  const auto end_of_row = [&](const strip_walk& walk) {
    return min_of(sector_from(walk, width - spare), width);
  };
  const auto whole_sectors = [&](const strip_walk& walk) {
    const int first = sector_from(walk, 0);
    return item_range{first, first + (max_of(end_of_row(walk) - first, 0) & -sector_bytes)};
  };

  const int most_whole = min_of(round_up(width - spare, sector_bytes), width & -sector_bytes);
  items.for_each_walk<Threads, vector_bytes, sector_bytes>(
      array, max_of(most_whole, vector_bytes), [&](const strip_walk& walk) {
        const item_range whole = whole_sectors(walk);
        if (walk.within_row < whole.size())
          detail::store_vectors<unit>(from, walk.moved_by(whole.begin));
      });

  // The lanes share what is left at a row's two ends.
  if (overlap.has_left && spare >= sector_bytes) return;
  const int most_loose = sector_bytes + (overlap.any() ? 0 : width % sector_bytes);
  items.for_each_walk<Threads, unit, sector_bytes>(array, most_loose, [&](const strip_walk& walk) {
    const item_range whole = whole_sectors(walk);
    const int lead = overlap.has_left ? 0 : whole.begin;
    const strip_walk loose = walk.moved_by(walk.within_row < lead ? 0 : whole.end - lead);
    if (loose.within_row >= end_of_row(walk)) return;
    loose.for_each([&](int byte, index_t address) {
      unit_at<unit>(simt::global_at(address)) = unit_at<unit>(from + byte);
    });
  });
}

}  // namespace upsweep::detail
