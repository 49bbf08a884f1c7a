// A block's copies of a strip of columns.
//
// A thread keeps to one place in the row and goes down the strip, so each unit costs it one sum.
// The general copies work out a row and a column for each, and there that is a third of a scan.
#pragma once

#include <upsweep/gpu/copy/by_lanes.cuh>

namespace upsweep::detail {

/// Its rows lie `row_items` apart in the tile, and a pitch apart in an array.
struct strip {
  /// Whether its rows are whole, aligned units in both of these, few enough for a block of
  /// `Threads`.
  template <int Threads, int Unit, class T>
  UPSWEEP_DEVICE bool is_made_of(const T* shared, const T* array) const {
    const auto edges = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(array + offset) |
                                             (columns | pitch) * sizeof(T));
    return edges % Unit == 0 && has_room_for<Threads, Unit>(shared);
  }

  /// The same of the tile alone, where a row's last unit need not be full.
  template <int Threads, int Unit, class T>
  UPSWEEP_DEVICE bool has_room_for(const T* shared) const {
    const auto edges =
        static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(shared) | row_items * sizeof(T));
    return edges % Unit == 0 && columns * sizeof(T) <= Threads * Unit;
  }

  /// A unit of a row: where it lies in the tile, in the array, and among the rows.
  struct place {
    int byte;
    index_t address;
    int row;
    int within_row;
  };

  /// Calls `visit(batch)` for the thread's share of every `Unit` among the first `bytes` of each
  /// row. `batch(use)` calls `use(number, place)` for up to `Batch` of them.
  template <int Threads, int Unit, int Batch, class T, class Visit>
  UPSWEEP_DEVICE void for_each_batch(const T* array, int bytes, Visit visit) const {
    constexpr int size = sizeof(T);
    const auto units = static_cast<int>(divide_up<unsigned>(bytes, Unit));
    const small_divisor per_row(units);
    const int rows_a_turn = per_row.quotient(Threads);
    const int row = per_row.quotient(simt::thread_index());
    const int within = (simt::thread_index() - row * units) * Unit;
    const int end = row < rows_a_turn ? rows : 0;
    const auto move_on = [&](place& own, int turns) {
      own.byte += turns * rows_a_turn * row_items * size;
      own.address += turns * rows_a_turn * pitch * size;
      own.row += turns * rows_a_turn;
    };
    place next{row * row_items * size + within,
               simt::global_address(array) + (offset + row * pitch) * size + within, row, within};
    // Unrolled by hand, since the compiler would divide to count the turns.
    UPSWEEP_UNROLL(1)
    for (; next.row < end; move_on(next, Batch)) {
      visit([&](auto use) {
        place own = next;
        UPSWEEP_UNROLL(Batch)
        for (int i = 0; i < Batch; ++i, move_on(own, 1)) {
          if (own.row < end) use(i, own);
        }
      });
    }
  }

  /// The same, with `visit(place)` for each.
  template <int Threads, int Unit, int Batch = 4, class T, class Visit>
  UPSWEEP_DEVICE void for_each_unit(const T* array, int bytes, Visit visit) const {
    for_each_batch<Threads, Unit, Batch>(array, bytes, [&](auto batch) {
      batch([&](int /*number*/, const place& own) { visit(own); });
    });
  }

  index_t offset;
  index_t pitch;
  int rows;
  int columns;
  int row_items;
};

inline constexpr int word_bytes = 4;

/// `has_margins` says whether a few bytes may be read on either side of each row.
template <int Threads, class T>
UPSWEEP_DEVICE bool can_load_strip(const T* shared, const T* array, const strip& items,
                                   bool has_margins) {
  return items.is_made_of<Threads, vector_bytes>(shared, array) ||
         (items.has_room_for<Threads, word_bytes>(shared) &&
          (has_margins || items.is_made_of<Threads, word_bytes>(shared, array)));
}

/// It has arrived after `simt::await_async_copies` and a barrier.
template <int Threads, class T>
UPSWEEP_DEVICE void start_strip_load(T* shared, const T* array, const strip& items) {
  auto* const to = reinterpret_cast<unsigned char*>(shared);
  const int width = items.columns * sizeof(T);
  const auto copy_in = [&](auto unit) {
    constexpr int bytes = decltype(unit)::value;
    items.for_each_unit<Threads, bytes>(array, width, [&](const strip::place& own) {
      simt::start_async_copy<bytes>(to + own.byte, simt::global_at(own.address));
    });
  };
  if (unit_bytes<T> == vector_bytes || items.is_made_of<Threads, vector_bytes>(shared, array)) {
    copy_in(std::integral_constant<int, vector_bytes>{});
  } else if constexpr (unit_bytes<T> >= word_bytes) {
    copy_in(std::integral_constant<int, unit_bytes<T>>{});
  } else {
    // Each word is spliced from the two that it lies across.
    items.for_each_batch<Threads, word_bytes, spliced_words_at_once>(array, width, [&](auto batch) {
      unsigned held[spliced_words_at_once][2] = {};
      batch([&](int i, const strip::place& own) {
        held[i][0] = unit_at<word_bytes>(simt::global_at(own.address & -word_bytes)).at[0];
        held[i][1] =
            unit_at<word_bytes>(simt::global_at((own.address + word_bytes - 1) & -word_bytes))
                .at[0];
      });
      batch([&](int i, const strip::place& own) {
        unit_at<word_bytes>(to + own.byte).at[0] = simt::shift_pair(
            held[i][0], held[i][1], 8 * static_cast<int>(own.address % word_bytes));
      });
    });
  }
}

template <int Threads, class T>
UPSWEEP_DEVICE void prefetch_strip(const T* array, const strip& items) {
  items.for_each_unit<Threads, cache_line_bytes, 1>(
      array, items.columns * sizeof(T),
      [](const strip::place& own) { simt::prefetch_line(simt::global_at(own.address)); });
}

}  // namespace upsweep::detail
