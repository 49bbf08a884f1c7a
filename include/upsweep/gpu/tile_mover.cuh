// Moves a warp's part of a tile between the caller's memory and shared memory.
//
// Aligned memory goes by bulk copy where the GPU has it, and by 16-byte vectors where not. Other
// memory goes in units of its type's alignment, and iterators item by item. All of them fill the
// same tile, so the choice never changes a result.
#pragma once

#include <upsweep/gpu/lane_copy.cuh>
#include <upsweep/gpu/tile_arrays.cuh>

namespace upsweep::detail {

template <class T>
inline constexpr int unit_bytes = array_alignment(alignof(T));

/// The leading part of the range that can move as whole, aligned vectors.
template <class T>
UPSWEEP_DEVICE padded_range vector_part(const T* global, const T* shared, padded_range range) {
  constexpr int granule = vector_bytes / array_alignment(sizeof(T));
  const auto address = [](const T* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  const bool rows_agree = range.gap == 0 || (range.first | range.width | range.gap) % granule == 0;
  const bool aligned = (address(global + range.start()) | address(shared)) % vector_bytes == 0;
  range.count = aligned && rows_agree ? range.count & -granule : 0;
  return range;
}

/// For a whole warp: asks the L2 cache for these items of a pointer. Iterators are left alone.
template <class Iterator>
UPSWEEP_DEVICE void prefetch_items([[maybe_unused]] const Iterator& array,
                                   [[maybe_unused]] const padded_range& range) {
  if constexpr (std::is_pointer_v<Iterator>) {
    const auto* const items = const_cast<const value_of<Iterator>*>(array);
    constexpr int item_bytes = sizeof(*items);
    constexpr int line_items = greater(128 / item_bytes, 1);
    if (range.gap == 0) {
      simt::prefetch(items + range.start(), range.count * item_bytes);
    } else if (range.first + range.count < index_t{1} << 16 && 2 * range.width >= line_items) {
      const auto width = static_cast<unsigned>(range.width);
      const unsigned spacing = lesser<unsigned>(width, line_items);
      UPSWEEP_UNROLL(1)
      for (unsigned done = lane_index() * spacing; done < static_cast<unsigned>(range.count);
           done += warp_lanes * spacing) {
        const unsigned item = static_cast<unsigned>(range.first) + done;
        simt::prefetch_line(items + (range.origin + item + item / width * range.gap));
      }
    }
  }
}

/// One for each warp and input array, and every lane makes each call.
class array_loader {
 public:
  UPSWEEP_DEVICE explicit array_loader(simt::arrival& arrival) : arrival_(arrival) {
    if (simt::has_bulk_copy() && lane_index() == 0) simt::init_arrival(arrival_);
    simt::sync_warp();
  }

  template <class T>
  UPSWEEP_DEVICE void start(T* shared, const T* global, const padded_range& range, bool streaming) {
    const padded_range part = detail::vector_part(global, shared, range);
    if (!simt::has_bulk_copy() || part.gap != 0) {
      detail::load_units<vector_bytes>(shared, global, part);
    } else if (part.count > 0) {
      is_bulk_loading_ = true;
      if (lane_index() == 0) {
        simt::fence_before_bulk();
        simt::start_bulk_load(shared, global + part.start(), part.count * int{sizeof(T)}, arrival_,
                              streaming);
      }
    }
    detail::load_units<unit_bytes<T>>(shared + part.count, global, range.without_first(part.count));
  }

  /// After `simt::await_async_copies` and a warp barrier.
  UPSWEEP_DEVICE void await() {
    if (is_bulk_loading_) simt::await_bulk_load(arrival_, bulk_loads_++);
    is_bulk_loading_ = false;
  }

 private:
  simt::arrival& arrival_;
  unsigned bulk_loads_ = 0;
  bool is_bulk_loading_ = false;
};

/// In shared memory.
template <class Shape>
struct tile_arrivals {
  simt::arrival inputs[Shape::warps];
  simt::arrival factors[Shape::warps];
  simt::arrival marks[Shape::warps];
};

/// One for each warp, and every lane makes each call. `place` is where the part lies in the tile.
template <class Job>
class tile_mover {
 public:
  using shape = tile_shape<Job>;
  using input = typename shape::input;
  using factor = typename shape::factor;
  using result = typename shape::result;

  UPSWEEP_DEVICE tile_mover(Job& job, const tile_arrays<Job>& tile, tile_arrivals<shape>& arrivals,
                            bool streaming)
      : job_(job),
        tile_(tile),
        inputs_(arrivals.inputs[warp_index()]),
        factors_(factor_loader(arrivals)),
        streaming_(streaming) {}

  UPSWEEP_DEVICE void start_load(int place, const padded_range& range) {
    if (range.count == 0) return;
    if constexpr (copies_factors) {
      factors_.start(tile_.factors + place, job_.factors, range, streaming_);
    }
    if constexpr (shape::copies_input) {
      inputs_.start(tile_.inputs + place, job_.in, range, streaming_);
    } else {
      detail::gather_by_lanes(tile_.inputs + place, range, [&](index_t offset) -> input {
        if constexpr (shape::holds_raw_input) {
          return device::read(job_.in, offset);
        } else {
          return device::lift(job_, device::read(job_.in, offset));
        }
      });
    }
    if constexpr (Job::has_factor_array && !copies_factors) {
      detail::gather_by_lanes(tile_.factors + place, range, [&](index_t offset) {
        return device::convert<factor>(device::read(job_.factors, offset));
      });
    }
  }

  UPSWEEP_DEVICE void prefetch([[maybe_unused]] const padded_range& range) {
    if constexpr (shape::copies_input) detail::prefetch_items(job_.in, range);
    if constexpr (copies_factors) detail::prefetch_items(job_.factors, range);
  }

  UPSWEEP_DEVICE void await_load() {
    if ((shape::copies_input || copies_factors) && simt::has_async_copy())
      simt::await_async_copies();
    simt::sync_warp();
    inputs_.await();
    if constexpr (copies_factors) factors_.await();
  }

  /// Comes between writing results and the barrier after which another warp stores them.
  UPSWEEP_DEVICE static void release_results() {
    if (simt::has_bulk_copy()) simt::fence_before_bulk();
  }

  UPSWEEP_DEVICE void start_store(int place, const padded_range& range) {
    if (range.count == 0) return;
    release_results();
    simt::sync_warp();
    const result* const shared = tile_.results + place;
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
  static constexpr bool copies_factors = std::is_same_v<typename Job::factors_type, const factor*>;

  UPSWEEP_DEVICE static auto factor_loader([[maybe_unused]] tile_arrivals<shape>& arrivals) {
    if constexpr (copies_factors) {
      return array_loader(arrivals.factors[warp_index()]);
    } else {
      return absent{};
    }
  }

  /// Returns how many items it took.
  UPSWEEP_DEVICE int store_vectors(const result* shared, const padded_range& range) {
    const padded_range part = detail::vector_part<result>(job_.out, shared, range);
    if (!simt::has_bulk_copy() || part.gap != 0) {
      detail::store_units<vector_bytes>(job_.out, shared, part);
    } else if (part.count > 0 && lane_index() == 0) {
      simt::start_bulk_store(job_.out + part.start(), shared, part.count * int{sizeof(result)},
                             streaming_);
    }
    return part.count;
  }

  Job& job_;
  tile_arrays<Job> tile_;
  array_loader inputs_;
  std::conditional_t<copies_factors, array_loader, absent> factors_;
  bool streaming_;
};

}  // namespace upsweep::detail
