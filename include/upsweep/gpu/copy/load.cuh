// A warp's copy from an array of the caller's, at any alignment. Every lane makes each call.
#pragma once

#include <upsweep/gpu/copy/by_lanes.cuh>
#include <upsweep/gpu/copy/realign.cuh>
#include <upsweep/gpu/copy/strip.cuh>

namespace upsweep::detail {

/// Moves `shared` up to the place that `global` has in its cache line, as nearly as steps of
/// `step` bytes allow. A bulk copy is fastest between such places.
template <class T>
UPSWEEP_DEVICE T* aligned_as(T* shared, const T* global, unsigned step) {
  const auto low_bits = [](const T* items) {
    return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(items));
  };
  const unsigned skew = (low_bits(global) - low_bits(shared)) & (cache_line_bytes - step);
  return reinterpret_cast<T*>(reinterpret_cast<unsigned char*>(shared) + skew);
}

/// Loads each row's vectors within its own place in the tile, and splices them there. They have all
/// arrived when it returns.
template <int Unit>
UPSWEEP_DEVICE void load_by_rows(unsigned char* shared, const memory_range& bytes) {
  detail::for_each_row(bytes, [&](int byte_in_tile, const memory_range& row) {
    const vector_cut cut(shared + byte_in_tile, simt::global_at(row.start), row.count);
    detail::load_units<vector_bytes>(shared + byte_in_tile + cut.lead_bytes,
                                     {row.start + cut.lead_bytes - cut.skew, cut.source_bytes()});
  });
  if (simt::has_async_copy()) simt::await_async_copies();
  simt::sync_warp();
  detail::for_each_row(bytes, [&](int byte_in_tile, const memory_range& row) {
    const unsigned char* const from = simt::global_at(row.start);
    const vector_cut cut(shared + byte_in_tile, from, row.count);
    unsigned loose_bytes[2] = {};
    cut.for_each_loose_byte([&](int end, int byte) { loose_bytes[end] = from[byte]; });
    detail::settle_in_place<Unit>(shared + byte_in_tile, cut, loose_bytes);
  });
}

/// Loads one array, again and again. Its mbarrier has been initialised, and is used for nothing
/// else.
class array_loader {
 public:
  template <class T>
  UPSWEEP_DEVICE void start(T* shared, const T* global, const memory_range& range,
                            simt::mbarrier& barrier, bool streaming) {
    const memory_range bytes = range.bytes_of(global);
    forget_last(shared);
    if constexpr (unit_bytes<T> < 4) {
      if (has_long_odd_rows<unit_bytes<T>>(target(), bytes)) {
        return detail::load_by_rows<unit_bytes<T>>(target(), bytes);
      }
    }
    if (bytes.has_rows()) {
      return detail::with_widest_unit<unit_bytes<T>>(target(), bytes, [&](auto unit) {
        detail::load_units<decltype(unit)::value>(target(), bytes);
      });
    }

    const unsigned char* const from = simt::global_at(bytes.start);
    cut_ = {target(), from, bytes.count};
    if (cut_.source_bytes() > 0)
      start_vectors(from + (cut_.lead_bytes - cut_.skew), barrier, streaming);
    cut_.for_each_loose_byte([&](int end, int byte) { loose_bytes_[end] = from[byte]; });
  }

  /// For each of a block's `Warps`: loads `rows` rows as aligned vectors, which reach up to 15
  /// bytes before each row and on to its `row_items`. The tile's rows must have the alignment of
  /// the array's, and gaps wide enough that no vector has items of two. What lies in the margins is
  /// never used, so it does not matter that another tile may be writing it.
  template <int Warps, class T>
  UPSWEEP_DEVICE void start_with_margins(T* shared, const T* global, int rows, int row_items,
                                         index_t pitch) {
    constexpr int size = sizeof(T);
    const auto skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(shared) % vector_bytes);
    const int bytes = (skew + rows * row_items * size) & -vector_bytes;
    const int share =
        round_up<unsigned>(divide_up<unsigned>(bytes, Warps), vector_bytes * warp_lanes);
    const int first = min_of(warp_index() * share, bytes);
    // A vector belongs to the row of its last byte.
    constexpr int last = vector_bytes - 1;
    detail::load_units<vector_bytes>(
        reinterpret_cast<unsigned char*>(shared) + (first - skew),
        range_in_rows(first - skew + last, min_of(share, bytes - first), row_items * size,
                      (pitch - row_items) * size, simt::global_address(global) - last));
    forget_last(shared);
  }

  template <int Threads, bool ByVectors, class T>
  UPSWEEP_DEVICE void start_strip(T* shared, const T* global, const strip& items) {
    if constexpr (ByVectors) {
      detail::start_load_by_units<Threads, vector_bytes>(shared, global, items);
    } else {
      detail::start_load_by_words<Threads>(shared, global, items);
    }
    forget_last(shared);
  }

  /// Once after each start. Every lane can then read every item.
  template <class T>
  UPSWEEP_DEVICE void await(simt::mbarrier& barrier) {
    if (simt::has_async_copy()) simt::await_async_copies();
    simt::sync_warp();
    if (simt::has_bulk_copy() && cut_.source_bytes() > 0) {
      simt::await_bulk_load(barrier, bulk_loads_++);
    }
    if (cut_.target_bytes() == cut_.bytes) return;
    detail::settle_in_place<unit_bytes<T>>(target(), cut_, loose_bytes_);
    simt::sync_warp();
  }

 private:
  UPSWEEP_DEVICE unsigned char* target() const { return simt::shared_memory() + target_byte_; }

  /// Whatever is left from the last load would hold a register through the whole scan.
  UPSWEEP_DEVICE void forget_last(void* shared) {
    target_byte_ = static_cast<int>(static_cast<unsigned char*>(shared) - simt::shared_memory());
    cut_ = {};
    loose_bytes_[0] = loose_bytes_[1] = 0;
  }

  UPSWEEP_DEVICE void start_vectors(const unsigned char* from, simt::mbarrier& barrier,
                                    bool streaming) {
    if (!simt::has_bulk_copy()) {
      detail::load_units<vector_bytes>(target() + cut_.lead_bytes,
                                       {simt::global_address(from), cut_.source_bytes()});
    } else if (lane_index() == 0) {
      simt::fence_before_bulk();
      simt::start_bulk_load(target() + cut_.lead_bytes, from, cut_.source_bytes(), barrier,
                            streaming);
    }
  }

  unsigned bulk_loads_ = 0;
  /// Not a pointer, since the compiler would lose track of which memory that is in.
  int target_byte_ = 0;
  vector_cut cut_;
  unsigned loose_bytes_[2] = {};
};

}  // namespace upsweep::detail
