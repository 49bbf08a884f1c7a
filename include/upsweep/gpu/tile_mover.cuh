// Moves a warp's part of a tile between the caller's memory and shared memory.
//
// Arrays are copied as bytes, and iterators item by item. Every way fills the same tile, so the
// choice never changes a result.
#pragma once

#include <upsweep/gpu/copy/load.cuh>
#include <upsweep/gpu/copy/store.cuh>
#include <upsweep/gpu/tile_arrays.cuh>

namespace upsweep::detail {

/// In shared memory.
template <class Shape>
struct tile_arrivals {
  simt::arrival inputs[Shape::warps];
  simt::arrival factors[Shape::warps];
  simt::arrival marks[Shape::warps];
};

/// Takes the place of a loader that a job has no use for.
struct no_loader {
  UPSWEEP_DEVICE explicit no_loader(simt::arrival& /*arrival*/) {}
  UPSWEEP_DEVICE void await() { simt::sync_warp(); }
};

template <bool Wanted, class T>
using loader_if = std::conditional_t<Wanted, array_loader<T>, no_loader>;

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
        unmoved_(tile),
        tile_(tile),
        inputs_(arrivals.inputs[warp_index()]),
        factors_(arrivals.factors[warp_index()]),
        streaming_(streaming) {}

  /// Comes first for each tile, given the offsets of its lowest item. Returns where its arrays lie.
  /// `Packed` arrays stay aligned to a vector, and others to an item.
  template <bool Packed>
  UPSWEEP_DEVICE tile_arrays<Job> place([[maybe_unused]] index_t in_offset,
                                        [[maybe_unused]] index_t out_offset) {
    const auto align = [](auto*& shared, const auto* global) {
      shared = detail::aligned_as<Packed ? vector_bytes : array_alignment(sizeof *shared)>(shared,
                                                                                           global);
    };
    tile_ = unmoved_;
    if constexpr (shape::copies_input) align(tile_.inputs, job_.in + in_offset);
    if constexpr (copies_factors) align(tile_.factors, job_.factors + in_offset);
    if constexpr (shape::in_place) {
      tile_.results = reinterpret_cast<result*>(tile_.inputs);
    } else if constexpr (shape::copies_results) {
      align(tile_.results, job_.out + out_offset);
    }
    return tile_;
  }

  /// For the whole block. Returns false, having done nothing, unless every input is an array with
  /// the tile's alignment. See `array_loader::start_with_margins`.
  UPSWEEP_DEVICE bool start_load_with_margins([[maybe_unused]] index_t offset,
                                              [[maybe_unused]] int rows,
                                              [[maybe_unused]] int row_items,
                                              [[maybe_unused]] index_t pitch) {
    if constexpr (shape::copies_input && copies_factors == Job::has_factor_array) {
      const auto agree = [](const void* shared, const void* global) {
        return (reinterpret_cast<std::uintptr_t>(shared) ^
                reinterpret_cast<std::uintptr_t>(global)) %
                   vector_bytes ==
               0;
      };
      if (!agree(tile_.inputs, job_.in + offset)) return false;
      if constexpr (copies_factors) {
        if (!agree(tile_.factors, job_.factors + offset)) return false;
        factors_.template start_with_margins<shape::warps>(tile_.factors, job_.factors + offset,
                                                           rows, row_items, pitch);
      }
      inputs_.template start_with_margins<shape::warps>(tile_.inputs, job_.in + offset, rows,
                                                        row_items, pitch);
      return true;
    } else {
      return false;
    }
  }

  UPSWEEP_DEVICE void start_load(int place, const memory_range& range) {
    if constexpr (copies_factors) {
      factors_.start(tile_.factors + place, job_.factors, range, streaming_);
    }
    if constexpr (shape::copies_input) {
      inputs_.start(tile_.inputs + place, job_.in, range, streaming_);
    } else {
      gather(tile_.inputs + place, range, [&](index_t offset) -> input {
        if constexpr (shape::holds_raw_input) {
          return device::read(job_.in, offset);
        } else {
          return device::lift(job_, device::read(job_.in, offset));
        }
      });
    }
    if constexpr (Job::has_factor_array && !copies_factors) {
      gather(tile_.factors + place, range, [&](index_t offset) {
        return device::convert<factor>(device::read(job_.factors, offset));
      });
    }
  }

  UPSWEEP_DEVICE void prefetch([[maybe_unused]] const memory_range& range) {
    if constexpr (shape::copies_input) detail::prefetch_items(job_.in, range);
    if constexpr (copies_factors) detail::prefetch_items(job_.factors, range);
  }

  UPSWEEP_DEVICE void await_load() {
    if constexpr (copies_factors) factors_.await();
    inputs_.await();
  }

  /// Comes between writing results and the barrier after which another warp stores them.
  UPSWEEP_DEVICE static void release_results() {
    if (simt::has_bulk_copy()) simt::fence_before_bulk();
  }

  UPSWEEP_DEVICE void start_store(int place, const memory_range& range) {
    if (range.count == 0) return;
    release_results();
    simt::sync_warp();
    const result* const shared = tile_.results + place;
    if constexpr (shape::copies_results) {
      detail::start_array_store(job_.out, shared, range, streaming_);
    } else {
      constexpr int unroll = sizeof(result) <= vector_bytes ? 4 : 1;
      detail::for_each_by_lanes<unroll>(
          range, [&](located item) { device::write(job_.out, item.offset, shared[item.place]); });
    }
  }

  /// After this and a barrier, the tile may be overwritten or the block may end.
  UPSWEEP_DEVICE void await_store() {
    if (shape::copies_results && simt::has_bulk_copy() && lane_index() == 0)
      simt::await_bulk_stores();
  }

 private:
  static constexpr bool copies_factors = std::is_same_v<typename Job::factors_type, const factor*>;

  template <class T, class Read>
  UPSWEEP_DEVICE static void gather(T* shared, const memory_range& range, Read read) {
    detail::gather_by_lanes(
        range, read, [&](int place, const T& item) { detail::overwrite(shared[place], item); });
  }

  Job& job_;
  tile_arrays<Job> unmoved_;
  tile_arrays<Job> tile_;
  loader_if<shape::copies_input, input> inputs_;
  loader_if<copies_factors, factor> factors_;
  bool streaming_;
};

}  // namespace upsweep::detail
