// A block's copies of a strip of columns.
//
// A thread keeps to one place in the row and goes down the strip, so each unit costs it one sum.
// The general copies work out a row and a column for each, and there that is a third of a scan.
#pragma once

#include <upsweep/gpu/copy/by_lanes.cuh>

namespace upsweep::detail {

/// One place in each of `count` evenly spaced rows, as a byte of the tile and an address.
struct strip_walk {
  UPSWEEP_DEVICE strip_walk moved_by(int bytes) const {
    return {byte + bytes, address + bytes, within_row + bytes, count, byte_step, address_step};
  }

  /// Calls `visit(byte, address)` for each.
  template <int Batch = 4, class Visit>
  UPSWEEP_DEVICE void for_each(Visit visit) const {
    strip_walk rest = *this;
    // Unrolled by hand, since the compiler would leave a test on every turn.
    UPSWEEP_UNROLL(1)
    while (Batch > 1 && rest.count >= Batch) {
      UPSWEEP_UNROLL(Batch)
      for (int i = 0; i < Batch; ++i, rest.advance()) visit(rest.byte, rest.address);
    }
    UPSWEEP_UNROLL(1)
    for (; rest.count > 0; rest.advance()) visit(rest.byte, rest.address);
  }

  UPSWEEP_DEVICE void advance() {
    byte += byte_step;
    address += address_step;
    --count;
  }

  int byte;
  index_t address;
  int within_row;
  int count;
  int byte_step;
  index_t address_step;
};

/// Its rows lie `row_items` apart in the tile, and a pitch apart in an array.
struct strip {
  /// Whether its rows are whole, aligned units in both of these, few enough for a block of
  /// `Threads`.
  template <int Threads, int Unit, class T>
  UPSWEEP_DEVICE bool is_made_of(const T* shared, const T* array) const {
    return has_room_for<Threads, Unit>(
        shared, reinterpret_cast<std::uintptr_t>(array + offset) | (columns | pitch) * sizeof(T));
  }

  /// The same of the tile alone, where a row's last unit need not be full. Any `other_edges` must
  /// be aligned too.
  template <int Threads, int Unit, class T>
  UPSWEEP_DEVICE bool has_room_for(const T* shared, std::uint64_t other_edges = 0) const {
    const auto edges = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(shared) |
                                             row_items * sizeof(T) | other_edges);
    return edges % Unit == 0 && columns <= Threads * Unit / int{sizeof(T)};
  }

  /// Shares every `Unit` among the first `bytes` of each row among the block, and calls
  /// `visit(walk)` with the thread's share. A walk's rows lie alike within `Alignment` bytes, so a
  /// thread may have several.
  template <int Threads, int Unit, int Alignment = 1, class T, class Visit>
  UPSWEEP_DEVICE void for_each_walk(const T* array, int bytes, Visit visit) const {
    constexpr int size = sizeof(T);
    constexpr int period = max_of(Alignment / static_cast<int>(array_alignment(size)), 1);
    const auto units = static_cast<int>(divide_up<unsigned>(bytes, Unit));
    const small_divisor per_row(units);
    // A few idle threads cost less than several walks for each.
    const int most_rows = per_row.quotient(Threads);
    const int rows_a_turn = most_rows >= period ? most_rows & -period : most_rows;
    const int first_row = per_row.quotient(simt::thread_index());
    const int within = (simt::thread_index() - first_row * units) * Unit;
    const int step =
        period == 1 ? rows_a_turn : rows_a_turn * (period >> lowest_bit(rows_a_turn | period));
    const small_divisor per_step(step);
    const auto walk_from = [&](int row) {
      return strip_walk{row * row_items * size + within,
                        simt::global_address(array) + ((offset + row * pitch) * size + within),
                        within,
                        per_step.quotient(row < step ? rows - 1 - row + step : 0),
                        step * row_items * size,
                        step * pitch * size};
    };
    // With no branch here, arrays whose items have one size share all this arithmetic.
    if constexpr (period == 1) {
      visit(walk_from(first_row));
    } else if (first_row < rows_a_turn) {
      UPSWEEP_UNROLL(1)
      for (int row = first_row; row < min_of(step, rows); row += rows_a_turn) {
        visit(walk_from(row));
      }
    }
  }

  index_t offset;
  index_t pitch;
  int rows;
  int columns;
  int row_items;
};

inline constexpr int word_bytes = 4;

/// For a strip whose rows are made of `Unit`s. It has arrived after `simt::await_async_copies` and
/// a barrier.
template <int Threads, int Unit, class T>
UPSWEEP_DEVICE void start_load_by_units(T* shared, const T* array, const strip& items) {
  auto* const to = reinterpret_cast<unsigned char*>(shared);
  items.for_each_walk<Threads, Unit>(array, items.columns * sizeof(T), [&](const strip_walk& walk) {
    walk.for_each([&](int byte, index_t address) {
      simt::start_async_copy<Unit>(to + byte, simt::global_at(address));
    });
  });
}

/// `has_margins` says whether a few bytes may be read on either side of each row.
template <int Threads, class T>
UPSWEEP_DEVICE bool can_load_by_words(const T* shared, const T* array, const strip& items,
                                      bool has_margins) {
  return items.has_room_for<Threads, word_bytes>(shared) &&
         (has_margins || items.is_made_of<Threads, word_bytes>(shared, array));
}

/// Loads a word of each row, spliced from the two aligned ones that it lies across.
UPSWEEP_DEVICE void load_spliced_words(unsigned char* shared, strip_walk walk) {
  constexpr int batch = spliced_words_at_once;
  const auto skew = static_cast<int>(walk.address % word_bytes);
  walk.address -= skew;
  UPSWEEP_UNROLL(1)
  while (walk.count > 0) {
    const strip_walk first = walk;
    unsigned held[batch][2] = {};
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i, walk.advance()) {
      const auto* const pair = reinterpret_cast<const unsigned*>(simt::global_at(walk.address));
      if (i < first.count) held[i][0] = pair[0], held[i][1] = pair[1];
    }
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      const unsigned word = simt::shift_pair(held[i][0], held[i][1], 8 * skew);
      if (i < first.count)
        unit_at<word_bytes>(shared + first.byte + i * first.byte_step).at[0] = word;
    }
  }
}

template <int Threads, class T>
UPSWEEP_DEVICE void start_load_by_words(T* shared, const T* array, const strip& items) {
  if (unit_bytes<T> >= word_bytes || items.is_made_of<Threads, word_bytes>(shared, array)) {
    detail::start_load_by_units<Threads, max_of(unit_bytes<T>, word_bytes)>(shared, array, items);
  } else if constexpr (unit_bytes<T> < word_bytes) {
    items.for_each_walk<Threads, word_bytes, word_bytes>(
        array, items.columns * sizeof(T), [&](const strip_walk& walk) {
          load_spliced_words(reinterpret_cast<unsigned char*>(shared), walk);
        });
  }
}

/// Within the tile: fills a strip, a word at a time, from rows that lie `from_items` apart.
template <int Threads, class T>
UPSWEEP_DEVICE void unpack_rows(T* shared, const T* from, int from_items, const strip& items) {
  constexpr int size = sizeof(T);
  const auto row_words = static_cast<int>(divide_up<unsigned>(items.columns * size, word_bytes));
  const small_divisor per_row(row_words);
  UPSWEEP_UNROLL(3)
  for (int word = simt::thread_index(); word < items.rows * row_words; word += Threads) {
    const int row = per_row.quotient(word);
    const int byte = (word - row * row_words) * word_bytes;
    const auto* const source =
        reinterpret_cast<const unsigned char*>(from + row * from_items) + byte;
    const auto skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(source) % word_bytes);
    const auto* const pair = reinterpret_cast<const unsigned*>(source - skew);
    unit_at<word_bytes>(reinterpret_cast<unsigned char*>(shared + row * items.row_items) + byte)
        .at[0] = simt::shift_pair(pair[0], pair[1], 8 * skew);
  }
}

template <int Threads, class T>
UPSWEEP_DEVICE void prefetch_strip(const T* array, const strip& items) {
  items.for_each_walk<Threads, cache_line_bytes>(
      array, items.columns * sizeof(T), [](const strip_walk& walk) {
        walk.for_each<1>(
            [](int /*byte*/, index_t address) { simt::prefetch_line(simt::global_at(address)); });
      });
}

}  // namespace upsweep::detail
