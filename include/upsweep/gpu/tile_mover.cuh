// Moves a warp's part of a tile between the caller's memory and shared memory.
//
// Aligned memory goes by bulk copy where the GPU has it, and by 16-byte vectors where not. Other
// memory goes in units of its type's alignment, and iterators item by item. All of them fill the
// same tile, so the choice never changes a result.
#pragma once

#include <upsweep/block/access.cuh>
#include <upsweep/gpu/lane_copy.cuh>
#include <upsweep/gpu/plan.hpp>

namespace upsweep::detail {

/// The leading part of the range that can move as whole, aligned vectors.
template <class T>
UPSWEEP_DEVICE padded_range vector_part(const T* global, const T* shared, padded_range range) {
  constexpr int granule = vector_bytes / array_alignment(sizeof(T));
  const auto address = [](const T* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  const bool rows_agree = range.gap == 0 || (range.first | range.width | range.gap) % granule == 0;
  const bool aligned = (address(global + range.first) | address(shared)) % vector_bytes == 0;
  range.count = aligned && rows_agree ? range.count & -granule : 0;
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
    if (count == 0) return;
    const padded_range range = locate(first, count, lines_.pitch);
    if constexpr (shape::copies_input) {
      const int taken = load_vectors(shared, range);
      detail::load_units<unit_bytes<input>>(shared + taken, job_.in, range.without_first(taken));
      if (plan_.prefetch_items > 0) {
        prefetch(first + (Job::reverse ? -plan_.prefetch_items : plan_.prefetch_items), count);
      }
    } else {
      detail::gather_by_lanes(shared, range, [&](index_t offset) -> input {
        if constexpr (shape::holds_raw_input) {
          return device::read(job_.in, offset);
        } else {
          return device::lift(job_, device::read(job_.in, offset));
        }
      });
    }
  }

  /// Asks the L2 cache for these items, if they exist and have no padding among them.
  UPSWEEP_DEVICE void prefetch([[maybe_unused]] index_t first, [[maybe_unused]] int count) {
    if constexpr (shape::copies_input) {
      if (first < 0 || first + count > lines_.items()) return;
      const padded_range range = locate(first, count, lines_.pitch);
      if (range.gap == 0) simt::prefetch(job_.in + range.first, count * int{sizeof(input)});
    }
  }

  UPSWEEP_DEVICE void await_load() {
    if (shape::copies_input && simt::has_async_copy()) simt::await_async_copies();
    simt::sync_warp();
    if (is_bulk_loading_) simt::await_bulk_load(arrival_, bulk_loads_++);
    is_bulk_loading_ = false;
  }

  UPSWEEP_DEVICE void start_store(const result* shared, index_t first, int count) {
    if (count == 0) return;
    if (simt::has_bulk_copy()) simt::fence_before_bulk();
    simt::sync_warp();
    const padded_range range = locate(first, count, lines_.out_pitch);
    if constexpr (shape::copies_results) {
      const int taken = store_vectors(shared, range);
      detail::store_units<unit_bytes<result>>(job_.out, shared + taken, range.without_first(taken));
    } else {
      constexpr int unroll = sizeof(result) <= vector_bytes ? 4 : 1;
      detail::for_each_by_lanes<unroll>(
          range, [&](int item, index_t offset) { device::write(job_.out, offset, shared[item]); });
    }
  }

  /// After this and a barrier, the tile may be overwritten or the block may end.
  UPSWEEP_DEVICE void await_store() {
    if (shape::copies_results && simt::has_bulk_copy() && lane_index() == 0)
      simt::await_bulk_stores();
  }

 private:
  template <class T>
  static constexpr int unit_bytes = array_alignment(alignof(T));

  UPSWEEP_DEVICE padded_range locate(index_t first, int count, index_t pitch) const {
    const index_t gap = lines_type::many ? pitch - lines_.width : 0;
    return padded_range{first, count, lines_.width, gap}.simplified();
  }

  /// Returns how many items it took.
  UPSWEEP_DEVICE int load_vectors(input* shared, const padded_range& range) {
    const padded_range part = detail::vector_part(job_.in, shared, range);
    if (!simt::has_bulk_copy() || part.gap != 0) {
      detail::load_units<vector_bytes>(shared, job_.in, part);
    } else if (part.count > 0) {
      is_bulk_loading_ = true;
      if (lane_index() == 0) {
        simt::fence_before_bulk();
        simt::start_bulk_load(shared, job_.in + part.first, part.count * int{sizeof(input)},
                              arrival_, plan_.streaming);
      }
    }
    return part.count;
  }

  UPSWEEP_DEVICE int store_vectors(const result* shared, const padded_range& range) {
    const padded_range part = detail::vector_part<result>(job_.out, shared, range);
    if (!simt::has_bulk_copy() || part.gap != 0) {
      detail::store_units<vector_bytes>(job_.out, shared, part);
    } else if (part.count > 0 && lane_index() == 0) {
      simt::start_bulk_store(job_.out + part.first, shared, part.count * int{sizeof(result)},
                             plan_.streaming);
    }
    return part.count;
  }

  Job& job_;
  const lines_type& lines_;
  const tile_plan& plan_;
  simt::arrival& arrival_;
  unsigned bulk_loads_ = 0;
  bool is_bulk_loading_ = false;
};

}  // namespace upsweep::detail
