// A warp's copy to an array of the caller's, at any alignment. Every lane makes each call.
#pragma once

#include <upsweep/gpu/copy/by_lanes.cuh>
#include <upsweep/gpu/copy/realign.cuh>

namespace upsweep::detail {

/// Begins with the bytes up to a cache line, so that no later store of the warp splits a sector.
template <int Bytes>
UPSWEEP_DEVICE void store_by_cache_lines(index_t address, const unsigned char* shared, int bytes) {
  const int lead = min_of(static_cast<int>(-address & (cache_line_bytes - 1)), bytes);
  const int own = lane_index() * Bytes;
  if (own < lead) unit_at<Bytes>(simt::global_at(address + own)) = unit_at<Bytes>(shared + own);
  detail::store_units<Bytes>({address + lead, bytes - lead}, shared + lead);
}

/// `Unit` divides both addresses and the length.
template <int Unit>
UPSWEEP_DEVICE void start_consecutive_store(const memory_range& bytes, const unsigned char* from,
                                            bool streaming) {
  unsigned char* const to = simt::global_at(bytes.start);
  const vector_cut cut(to, from, bytes.count);
  const index_t address = bytes.start + cut.lead_bytes;
  // A bulk store is slow unless both sides split into sectors alike.
  const bool sectors_agree =
      (bytes.start - reinterpret_cast<std::uintptr_t>(from)) % sector_bytes == 0;
  if (simt::has_bulk_copy() && sectors_agree) {
    if (cut.target_bytes() > 0 && lane_index() == 0) {
      simt::start_bulk_store(to + cut.lead_bytes, from + cut.lead_bytes, cut.target_bytes(),
                             streaming);
    }
  } else if (Unit == vector_bytes || cut.skew == 0) {
    detail::store_by_cache_lines<vector_bytes>(address, from + cut.lead_bytes, cut.target_bytes());
  } else if constexpr (Unit >= 4) {
    return detail::store_by_cache_lines<Unit>(bytes.start, from, bytes.count);
  } else {
    const auto first = -static_cast<int>(address & (cache_line_bytes - 1));
    detail::splice_vectors<Unit>(from + (cut.lead_bytes - cut.skew), cut.target_bytes(), cut.skew,
                                 first, [&](int byte, const byte_vector& spliced) {
                                   unit_at<vector_bytes>(to + cut.lead_bytes + byte) = spliced;
                                 });
  }
  cut.for_each_loose_byte([&](int /*end*/, int byte) { to[byte] = from[byte]; });
}

/// Shared memory is free again after `simt::await_bulk_stores` in lane 0.
template <class T>
UPSWEEP_DEVICE void start_array_store(T* global, const T* shared, const memory_range& range,
                                      bool streaming) {
  const memory_range bytes = range.bytes_of(global);
  const auto* const from = reinterpret_cast<const unsigned char*>(shared);
  if (bytes.has_rows() && bytes.width < long_row_bytes &&
      !has_long_odd_rows<unit_bytes<T>>(from, bytes)) {
    return detail::with_widest_unit<unit_bytes<T>>(
        from, bytes, [&](auto unit) { detail::store_units<decltype(unit)::value>(bytes, from); });
  }
  detail::for_each_row(bytes, [&](int cell, const memory_range& row) {
    detail::start_consecutive_store<unit_bytes<T>>(row, from + cell, streaming);
  });
}

}  // namespace upsweep::detail
