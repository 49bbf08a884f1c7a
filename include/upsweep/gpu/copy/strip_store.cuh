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
  /// Whether the strip before stores the sector in which each row begins.
  bool has_left;
  /// How many of the last columns belong to the next strip.
  int right_columns;
};

/// The 16 bytes at a place in the tile that is aligned only to `Unit`.
template <int Unit>
UPSWEEP_DEVICE byte_vector unaligned_vector(const unsigned char* shared) {
  if constexpr (Unit >= word_bytes) {
    const auto parts = *reinterpret_cast<const words<vector_bytes, Unit>*>(shared);
    return detail::copy_bytes<byte_vector>(parts);
  } else {
    const auto skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(shared) % word_bytes);
    const auto* const parts = reinterpret_cast<const unsigned*>(shared - skew);
    byte_vector spliced;
    UPSWEEP_UNROLL(4)
    for (int i = 0; i < 4; ++i) {
      spliced.at[i] = simt::shift_pair(parts[i], i < 3 || skew != 0 ? parts[i + 1] : 0, 8 * skew);
    }
    return spliced;
  }
}

/// Short rows have too few whole sectors for this to pay. Strips that overlap have no other way,
/// and the planner has seen to their width.
template <int Threads, class T>
UPSWEEP_DEVICE bool can_store_strip(const T* shared, const T* array, const strip& items,
                                    strip_overlap overlap) {
  const int width = items.columns * sizeof(T);
  return overlap.has_left || overlap.right_columns > 0 ||
         items.is_made_of<Threads, vector_bytes>(shared, array) ||
         (Threads >= 2 * sector_bytes && width >= 2 * sector_bytes &&
          width <= Threads * vector_bytes);
}

template <int Threads, class T>
UPSWEEP_DEVICE void store_strip(T* array, const T* shared, const strip& items,
                                strip_overlap overlap) {
  using place = strip::place;
  constexpr int unit = unit_bytes<T>;
  const auto* const from = reinterpret_cast<const unsigned char*>(shared);
  const int width = items.columns * sizeof(T);
  const int spare = overlap.right_columns * sizeof(T);
  const bool stands_alone = !overlap.has_left && spare == 0;
  if (stands_alone && items.is_made_of<Threads, vector_bytes>(shared, array)) {
    return items.for_each_unit<Threads, vector_bytes>(array, width, [&](const place& own) {
      unit_at<vector_bytes>(simt::global_at(own.address)) = unit_at<vector_bytes>(from + own.byte);
    });
  }

  // These count bytes from the start of a row.
  const auto sector_from = [](const place& own, int byte) {
    return byte + static_cast<int>((own.within_row - own.address - byte) & (sector_bytes - 1));
  };
  const auto end_of_row = [&](const place& own) {
    return min_of(sector_from(own, width - spare), width);
  };
  const auto whole_sectors = [&](const place& own) {
    const int first = sector_from(own, 0);
    return item_range{first, first + (max_of(end_of_row(own) - first, 0) & -sector_bytes)};
  };

  const int most_whole = min_of(round_up(width - spare, sector_bytes), width & -sector_bytes);
  items.for_each_unit<Threads, vector_bytes>(
      array, max_of(most_whole, vector_bytes), [&](const place& own) {
        const item_range whole = whole_sectors(own);
        if (own.within_row >= whole.size()) return;
        unit_at<vector_bytes>(simt::global_at(own.address + whole.begin)) =
            detail::unaligned_vector<unit>(from + (own.byte + whole.begin));
      });

  // The lanes share what is left at a row's two ends.
  if (overlap.has_left && spare >= sector_bytes) return;
  const int most_loose = sector_bytes + (stands_alone ? width % sector_bytes : 0);
  items.for_each_unit<Threads, unit>(array, most_loose, [&](const place& own) {
    const item_range whole = whole_sectors(own);
    const int lead = overlap.has_left ? 0 : whole.begin;
    const int skipped = own.within_row < lead ? 0 : whole.end - lead;
    if (own.within_row + skipped >= end_of_row(own)) return;
    unit_at<unit>(simt::global_at(own.address + skipped)) =
        unit_at<unit>(from + (own.byte + skipped));
  });
}

}  // namespace upsweep::detail
