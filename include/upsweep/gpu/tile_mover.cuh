// Moves a warp's part of a tile between the caller's memory and shared memory.
//
// Aligned memory goes by bulk copy where the GPU has it and by 16-byte vectors where not, and the
// rest goes item by item. All three fill the same tile, so the choice never changes a result.
#pragma once

#include <upsweep/gpu/access.cuh>
#include <upsweep/gpu/tile.cuh>
#include <upsweep/simt/memory.cuh>

namespace upsweep::detail {

using vector = words<vector_bytes, vector_bytes>;

/// Consecutive items of a matrix whose rows are followed by `gap` items of padding.
struct padded_range {
  index_t first;
  int count;
  index_t width;
  index_t gap;

  /// The same memory counted in vectors.
  UPSWEEP_DEVICE padded_range as_vectors(int item_bytes) const {
    const auto scale = [&](index_t items) { return items * item_bytes >> 4; };
    return {scale(first), static_cast<int>(scale(count)), scale(width), scale(gap)};
  }

  UPSWEEP_DEVICE padded_range without_first(int items) const {
    return {first + items, count - items, width, gap};
  }
};

/// The offsets in memory of a lane's share of a range: every 32nd item.
class lane_cursor {
 public:
  UPSWEEP_DEVICE explicit lane_cursor(const padded_range& range)
      : offset_(range.first + lane_index()), width_(range.width), gap_(range.gap) {
    if (gap_ == 0) return;
    const index_t row = offset_ / width_;
    const int rows_a_step = width_ > warp_lanes ? 0 : warp_lanes / static_cast<int>(width_);
    column_ = offset_ - row * width_;
    column_step_ = warp_lanes - rows_a_step * static_cast<int>(width_);
    offset_ += row * gap_;
    offset_step_ += rows_a_step * gap_;
  }

  UPSWEEP_DEVICE index_t take() {
    const index_t offset = offset_;
    offset_ += offset_step_;
    column_ += column_step_;
    if (gap_ != 0 && column_ >= width_) {
      column_ -= width_;
      offset_ += gap_;
    }
    return offset;
  }

 private:
  index_t offset_;
  index_t width_;
  index_t gap_;
  index_t column_ = 0;
  int column_step_ = 0;
  index_t offset_step_ = warp_lanes;
};

/// Has `Batch` reads in flight before it stores any, to hide their latency.
template <int Batch, class T, class Read>
UPSWEEP_DEVICE void gather_by_lanes(T* shared, const padded_range& range, Read read) {
  if (range.count == 0) return;
  lane_cursor cursor(range);
  UPSWEEP_UNROLL(1)
  for (int first = lane_index(); first < range.count; first += Batch * warp_lanes) {
    box<T> held[Batch];
    UPSWEEP_UNROLL(Batch)
    for (int i = 0; i < Batch; ++i) {
      const index_t offset = cursor.take();
      if (first + i * warp_lanes < range.count) held[i] = read(offset);
    }
    UPSWEEP_UNROLL(Batch)
    for (int i = 0; i < Batch; ++i) {
      const int item = first + i * warp_lanes;
      if (item < range.count) detail::overwrite(shared[item], *held[i]);
    }
  }
}

template <class T, class Write>
UPSWEEP_DEVICE void scatter_by_lanes(const T* shared, const padded_range& range, Write write) {
  if (range.count == 0) return;
  lane_cursor cursor(range);
  UPSWEEP_UNROLL(sizeof(T) <= vector_bytes ? 4 : 1)
  for (int item = lane_index(); item < range.count; item += warp_lanes) {
    write(cursor.take(), shared[item]);
  }
}

/// The leading part of the range that can move as whole, aligned vectors.
template <class T>
UPSWEEP_DEVICE padded_range vector_part(const T* global, const T* shared, padded_range range) {
  constexpr int granule = vector_bytes / array_alignment(sizeof(T));
  const auto address = [](const T* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  const index_t counts = range.first | (range.gap == 0 ? 0 : range.width | range.gap);
  const bool aligned =
      (address(global) | address(shared)) % vector_bytes == 0 && (counts & (granule - 1)) == 0;
  range.count = aligned ? range.count & -granule : 0;
  return range;
}

/// One for each warp, and every lane makes each call.
template <class Job>
class tile_mover {
 public:
  using shape = tile_shape<Job>;
  using input = typename shape::input;
  using result = typename shape::result;
  using lines_type = typename Job::resolved_lines;

  UPSWEEP_DEVICE tile_mover(Job& job, const lines_type& lines, const tile_plan& plan,
                            simt::arrival& arrival)
      : job_(job), lines_(lines), plan_(plan), arrival_(arrival) {
    if (simt::has_bulk_copy() && lane_index() == 0) simt::init_arrival(arrival_);
  }

  UPSWEEP_DEVICE void start_load(input* shared, index_t first, int count) {
    padded_range range{first, count, lines_.width, gap(lines_.pitch)};
    if constexpr (copies_input) {
      range = range.without_first(load_vectors(shared, range));
      shared += count - range.count;
    }
    if constexpr (std::is_pointer_v<typename Job::in_type>) {
      if (range.gap == 0) prefetch_ahead_of(first, count);
    }
    constexpr int batch = sizeof(input) <= 4 && copies_input ? 16 : sizeof(input) <= 16 ? 8 : 1;
    detail::gather_by_lanes<batch>(shared, range, [&](index_t offset) -> input {
      if constexpr (shape::holds_raw_input) {
        return device::read(job_.in, offset);
      } else {
        return device::lift(job_, device::read(job_.in, offset));
      }
    });
  }

  UPSWEEP_DEVICE void await_load() {
    simt::sync_warp();
    if (is_bulk_loading_) simt::await_bulk_load(arrival_, bulk_loads_++);
    is_bulk_loading_ = false;
  }

  UPSWEEP_DEVICE void start_store(const result* shared, index_t first, int count) {
    if (simt::has_bulk_copy()) simt::fence_before_bulk();
    simt::sync_warp();
    padded_range range{first, count, lines_.width, gap(lines_.out_pitch)};
    if constexpr (copies_results) {
      range = range.without_first(store_vectors(shared, range));
      shared += count - range.count;
    }
    detail::scatter_by_lanes(shared, range, [&](index_t offset, const result& value) {
      device::write(job_.out, offset, value);
    });
  }

  /// After this and a barrier, the tile may be overwritten or the block may end.
  UPSWEEP_DEVICE void await_store() {
    if (copies_results && simt::has_bulk_copy() && lane_index() == 0) simt::await_bulk_stores();
  }

 private:
  static constexpr bool copies_input =
      shape::holds_raw_input && std::is_pointer_v<typename Job::in_type>;
  static constexpr bool copies_results = std::is_same_v<typename Job::out_type, result*>;

  UPSWEEP_DEVICE index_t gap(index_t pitch) const {
    return lines_type::many ? pitch - lines_.width : 0;
  }

  /// Returns how many items it took.
  UPSWEEP_DEVICE int load_vectors(input* shared, const padded_range& range) {
    const padded_range part = detail::vector_part(job_.in, shared, range);
    if (simt::has_bulk_copy() && part.gap == 0) {
      is_bulk_loading_ = part.count > 0;
      if (is_bulk_loading_ && lane_index() == 0) {
        simt::fence_before_bulk();
        simt::start_bulk_load(shared, job_.in + part.first, part.count * int{sizeof(input)},
                              arrival_, plan_.streaming);
      }
    } else {
      const auto* const global = reinterpret_cast<const vector*>(job_.in);
      detail::gather_by_lanes<7>(reinterpret_cast<vector*>(shared), part.as_vectors(sizeof(input)),
                                 [&](index_t offset) { return global[offset]; });
    }
    return part.count;
  }

  UPSWEEP_DEVICE int store_vectors(const result* shared, const padded_range& range) {
    const padded_range part = detail::vector_part<result>(job_.out, shared, range);
    if (simt::has_bulk_copy() && part.gap == 0) {
      if (part.count > 0 && lane_index() == 0) {
        simt::start_bulk_store(job_.out + part.first, shared, part.count * int{sizeof(result)},
                               plan_.streaming);
      }
    } else {
      auto* const global = reinterpret_cast<vector*>(job_.out);
      detail::scatter_by_lanes(
          reinterpret_cast<const vector*>(shared), part.as_vectors(sizeof(result)),
          [&](index_t offset, const vector& value) { global[offset] = value; });
    }
    return part.count;
  }

  UPSWEEP_DEVICE void prefetch_ahead_of(index_t first, int count) {
    const index_t ahead = first + (Job::reverse ? -plan_.prefetch_items : plan_.prefetch_items);
    if (plan_.prefetch_items > 0 && ahead >= 0 && ahead + count <= lines_.items()) {
      simt::prefetch(job_.in + ahead, count * int{sizeof(*job_.in)});
    }
  }

  Job& job_;
  const lines_type& lines_;
  const tile_plan& plan_;
  simt::arrival& arrival_;
  unsigned bulk_loads_ = 0;
  bool is_bulk_loading_ = false;
};

}  // namespace upsweep::detail
