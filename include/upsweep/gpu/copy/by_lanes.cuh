// Copies in which the lanes of a warp take turns, so that neighbouring lanes touch neighbouring
// bytes. They serve iterators, and whatever cannot move as vectors.
#pragma once

#include <upsweep/gpu/copy/range.cuh>

namespace upsweep::detail {

/// Calls `visit(located)` for a lane's share of every `Step`th item of the range.
template <int Unroll, int Step = 1, class Visit>
UPSWEEP_DEVICE void for_each_by_lanes(const memory_range& range, Visit visit) {
  constexpr int stride = warp_lanes * Step;
  int item = lane_index() * Step;
  range_cursor cursor(range, item, stride);
  UPSWEEP_UNROLL(1)
  for (; Unroll > 1 && item + (Unroll - 1) * stride < range.count; item += Unroll * stride) {
    UPSWEEP_UNROLL(Unroll)
    for (int i = 0; i < Unroll; ++i) visit(cursor.take());
  }
  UPSWEEP_UNROLL(1)
  for (; item < range.count; item += stride) visit(cursor.take());
}

/// Calls `put(cell, read(offset))` for the same share. A batch of reads is in flight before any is
/// put, to hide their latency. Long batches come first, and need no bound on each item.
template <int Step = 1, int LongBatch = 0, class Read, class Put>
UPSWEEP_DEVICE void gather_by_lanes(const memory_range& range, Read read, Put put) {
  using T = decltype(read(index_t{0}));
  constexpr int stride = warp_lanes * Step;
  range_cursor cursor(range, lane_index() * Step, stride);
  int done = 0;
  const auto gather = [&](auto size, int left) {
    constexpr int batch = decltype(size)::value;
    box<T> held[batch];
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      const index_t offset = cursor.take().offset;
      if (i * stride < left) held[i] = read(offset);
    }
    // Without this the assembler moves each store up beside its read.
    simt::sync_warp();
    // Worked out again, since holding each cell would spill registers.
    range_cursor again(range, simt::optimizer_barrier(done + lane_index() * Step), stride);
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      const int cell = again.take().cell;
      if (i * stride < left) put(cell, *held[i]);
    }
    done += batch * stride;
  };
  if constexpr (LongBatch > 0) {
    UPSWEEP_UNROLL(1)
    while (done + LongBatch * stride <= range.count) {
      gather(std::integral_constant<int, LongBatch>{}, LongBatch * stride);
    }
  }
  constexpr int batch = gathered_at_once(sizeof(T));
  UPSWEEP_UNROLL(1)
  while (done < range.count) {
    gather(std::integral_constant<int, batch>{}, range.count - done - lane_index() * Step);
  }
}

/// The widest unit that any array of T can be copied in.
template <class T>
inline constexpr int unit_bytes = array_alignment(alignof(T));

template <int Bytes, class Byte>
UPSWEEP_DEVICE auto& unit_at(Byte* bytes) {
  using unit = words<Bytes, Bytes>;
  return *reinterpret_cast<std::conditional_t<std::is_const_v<Byte>, const unit, unit>*>(bytes);
}

/// Moves a range of bytes, `Bytes` at a time. They have arrived after `simt::await_async_copies`.
template <int Bytes>
UPSWEEP_DEVICE void load_units(unsigned char* shared, const memory_range& bytes) {
  if constexpr (Bytes >= 4) {
    if (simt::has_async_copy()) {
      return detail::for_each_by_lanes<5, Bytes>(bytes, [&](located unit) {
        simt::start_async_copy<Bytes>(shared + unit.cell, simt::global_at(unit.offset));
      });
    }
  }
  detail::gather_by_lanes<Bytes, (Bytes < 4 ? small_units_at_once : 0)>(
      bytes, [](index_t address) { return unit_at<Bytes>(simt::global_at(address)); },
      [&](int cell, auto unit) { unit_at<Bytes>(shared + cell) = unit; });
}

template <int Bytes>
UPSWEEP_DEVICE void store_units(const memory_range& bytes, const unsigned char* shared) {
  detail::for_each_by_lanes<(Bytes < 8 ? 10 : 5), Bytes>(bytes, [&](located unit) {
    unit_at<Bytes>(simt::global_at(unit.offset)) = unit_at<Bytes>(shared + unit.cell);
  });
}

/// Has every low bit that is set in the address of either end of some row, on either side.
UPSWEEP_DEVICE unsigned row_edges(const void* shared, const memory_range& bytes) {
  return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(shared) | bytes.start |
                               bytes.count | bytes.width | bytes.column | bytes.gap |
                               bytes.tile_gap);
}

/// Whether the rows would move in units of under a word, and so many that each row is better
/// moved by itself, as vectors.
template <int Least>
UPSWEEP_DEVICE bool has_long_odd_rows(const void* shared, const memory_range& bytes) {
  return Least < 4 && bytes.width >= long_row_bytes / 4 * Least &&
         row_edges(shared, bytes) % 4 != 0;
}

/// Calls `move(unit)` with the size of a wide unit that every row is aligned to. `Least` always is.
template <int Least, class Move>
UPSWEEP_DEVICE void with_widest_unit(const void* shared, const memory_range& bytes, Move move) {
  const unsigned edges = row_edges(shared, bytes);
  if (Least == 16 || edges % 16 == 0) return move(std::integral_constant<int, 16>{});
  if constexpr (Least < 4) {
    if (edges % 4 == 0) return move(std::integral_constant<int, 4>{});
  }
  if constexpr (Least < 16) move(std::integral_constant<int, Least>{});
}

}  // namespace upsweep::detail
