// Copies in which the lanes of a warp take turns, so that neighbouring lanes touch neighbouring
// bytes.
#pragma once

#include <upsweep/simt/memory.cuh>
#include <upsweep/warp/scan.cuh>

namespace upsweep::detail {

UPSWEEP_DEVICE int lane_index() { return simt::thread_index() & (warp_lanes - 1); }
UPSWEEP_DEVICE int warp_index() { return simt::thread_index() >> 5; }

/// Consecutive items of a matrix whose rows are followed by `gap` items of padding. Its first row
/// starts at offset `origin`.
struct padded_range {
  index_t first;
  int count;
  index_t width;
  index_t gap;
  index_t origin = 0;

  /// The offset of the first item, if there is no gap.
  UPSWEEP_DEVICE index_t start() const { return origin + first; }

  /// The same items with no gap, if they lie within one row.
  UPSWEEP_DEVICE padded_range simplified() const {
    if (gap == 0) return *this;
    const index_t row = first / width;
    if (first + count > (row + 1) * width) return *this;
    return {first + row * gap, count, width, 0, origin};
  }

  UPSWEEP_DEVICE padded_range without_first(int items) const {
    return {first + items, count - items, width, gap, origin};
  }
};

UPSWEEP_DEVICE padded_range dense_range(index_t first, int count) {
  return {first, count, count, 0};
}

/// The offsets in memory of a lane's share of a range: every 32nd item.
class lane_cursor {
 public:
  UPSWEEP_DEVICE explicit lane_cursor(const padded_range& range)
      : offset_(range.start() + lane_index()), gap_(range.gap) {
    if (gap_ == 0) return;
    // Rows longer than any range are all alike, and cutting them keeps the arithmetic in 32 bits.
    const auto cut = [](index_t items) {
      return static_cast<int>(lesser<index_t>(items, beyond_any_range));
    };
    const index_t item = range.first + lane_index();
    const auto row = static_cast<index_t>(static_cast<std::uint64_t>(item) / range.width);
    width_ = cut(range.width);
    left_in_row_ = cut((row + 1) * range.width - item);
    const int rows_a_step = width_ > warp_lanes ? 0 : warp_lanes / width_;
    column_step_ = warp_lanes - rows_a_step * width_;
    offset_ += row * gap_;
    offset_step_ += rows_a_step * gap_;
  }

  UPSWEEP_DEVICE index_t take() {
    const index_t offset = offset_;
    offset_ += offset_step_;
    left_in_row_ -= column_step_;
    if (left_in_row_ <= 0) {
      left_in_row_ += width_;
      offset_ += gap_;
    }
    return offset;
  }

 private:
  static constexpr int beyond_any_range = 1 << 30;

  index_t offset_;
  index_t gap_;
  int width_ = 0;
  int left_in_row_ = 1;
  int column_step_ = 0;
  index_t offset_step_ = warp_lanes;
};

/// Has a batch of reads in flight before it stores any, to hide their latency.
template <class T, class Read>
UPSWEEP_DEVICE void gather_by_lanes(T* shared, const padded_range& range, Read read) {
  constexpr int batch = sizeof(T) <= 4 ? 21 : sizeof(T) <= 8 ? 14 : sizeof(T) <= 16 ? 11 : 1;
  if (range.count == 0) return;
  lane_cursor cursor(range);
  UPSWEEP_UNROLL(1)
  for (int done = 0; done < range.count; done += batch * warp_lanes) {
    const int first = done + lane_index();
    box<T> held[batch];
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      const index_t offset = cursor.take();
      if (first + i * warp_lanes < range.count) held[i] = read(offset);
    }
    // Without this the assembler moves each store up beside its read.
    simt::sync_warp();
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      const int item = first + i * warp_lanes;
      if (item < range.count) detail::overwrite(shared[item], *held[i]);
    }
  }
}

/// Calls `visit(item, offset)` for a lane's share of the range.
template <int Unroll, class Visit>
UPSWEEP_DEVICE void for_each_by_lanes(const padded_range& range, Visit visit) {
  if (range.count == 0) return;
  lane_cursor cursor(range);
  UPSWEEP_UNROLL(Unroll)
  for (int item = lane_index(); item < range.count; item += warp_lanes) visit(item, cursor.take());
}

/// Items in global memory, seen as plain units of `Bytes` bytes.
template <int Bytes, class T>
struct unit_view {
  using unit = words<Bytes, Bytes>;
  using pointer = std::conditional_t<std::is_const_v<T>, const unit*, unit*>;

  /// A range with no gap starts the view, so only its own address has to be aligned.
  UPSWEEP_DEVICE unit_view(T* items, const padded_range& part)
      : units(reinterpret_cast<pointer>(items + (part.gap == 0 ? part.start() : part.origin))),
        range{part.gap == 0 ? 0 : scale(part.first), static_cast<int>(scale(part.count)),
              scale(part.width), scale(part.gap)} {}

  UPSWEEP_DEVICE static index_t scale(index_t items) {
    return static_cast<index_t>(static_cast<std::uint64_t>(items) * sizeof(T) / Bytes);
  }

  pointer units;
  padded_range range;
};

/// The bytes have arrived after `simt::await_async_copies`.
template <int Bytes, class T>
UPSWEEP_DEVICE void load_units(T* shared, const T* global, const padded_range& part) {
  const unit_view<Bytes, const T> from(global, part);
  auto* const to = reinterpret_cast<words<Bytes, Bytes>*>(shared);
  if constexpr (Bytes >= 4) {
    if (simt::has_async_copy()) {
      return detail::for_each_by_lanes<4>(from.range, [&](int item, index_t offset) {
        simt::start_async_copy<Bytes>(to + item, from.units + offset);
      });
    }
  }
  detail::gather_by_lanes(to, from.range, [&](index_t offset) { return from.units[offset]; });
}

template <int Bytes, class T>
UPSWEEP_DEVICE void store_units(T* global, const T* shared, const padded_range& part) {
  const unit_view<Bytes, T> to(global, part);
  const auto* const from = reinterpret_cast<const words<Bytes, Bytes>*>(shared);
  detail::for_each_by_lanes<4>(to.range,
                               [&](int item, index_t offset) { to.units[offset] = from[item]; });
}

}  // namespace upsweep::detail
