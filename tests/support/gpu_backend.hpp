// The GPU back end, on CUDA or on the host stand-in.
#pragma once

#include <list>

#include <upsweep/gpu.cuh>

#include "brief.hpp"

#ifdef __CUDACC__
#include "cuda_stream.hpp"
#else
#include "stand_in_stream.hpp"
#endif

namespace test {

using place = upsweep::gpu;

inline upsweep::detail::launcher& internals(place& gpu) {
  return upsweep::detail::backend<place>::launcher_of(gpu);
}

/// An empty pool in place of the process's, so that other tests leave nothing in it.
class own_pool {
 public:
  place gpu_on(stream& queue) const {
    place gpu{queue.get()};
    internals(gpu).pool = upsweep::detail::pool_handle(pool_);
    return gpu;
  }

  std::size_t bytes() const { return pool_.bytes_held(); }
  upsweep::detail::scratch_pool& get() const { return pool_; }

 private:
  /// A pool is never destroyed.
  static upsweep::detail::scratch_pool& new_pool() {
    static auto* const pools = new std::list<upsweep::detail::scratch_pool>();
    return pools->emplace_back();
  }

  upsweep::detail::scratch_pool& pool_ = new_pool();
};

inline constexpr int site_count = 4;

/// The default tuning; the smallest tiles, which reach every level of the tree soonest; and full
/// tiles at every size, twice, which the stand-in moves as compute capabilities 7.5 and 8.0 do.
class site {
 public:
  explicit site(int variant = 0) : where_(queue.get()), has_small_tiles_(variant == 1) {
    set_up_device(variant);
    upsweep::detail::grouping_table& table = internals(where_).grouping;
    upsweep::detail::tuning& tuned = internals(where_).tuned;
    if (variant == 1) {
      table.tile_bytes = 0;
      table.least_band_rows = 8;
      // Blocks then take several tiles of a short line too.
      if (is_brief()) tuned.resident_blocks = 5;
    }
    // Under `sequential`, blocks then take several lines each.
    if (variant > 0) tuned.sequential_blocks = 2 * variant - 1;
    if (variant == 2) table.supergroup_tiles = 1;
    if (variant == 3) table.supergroup_tiles = 4;
    if (variant >= 2) table.spread_tiles = tuned.spread_tiles = 1;
  }

  place& where() { return where_; }
  void wait() { where_.synchronize(); }

  /// The full tile of a scan from T to T.
  template <class T>
  std::int64_t tile_items() {
    using namespace upsweep::detail;
    using job = scan_job<verb::inclusive_scan, false, T, const T*, T*, one_line, upsweep::plus,
                         absent, absent, absent>;
    return plan_lines(sizes_of_job<job>, sizes_of(line_of_length(1 << 30)),
                      internals(where_).grouping, internals(where_).tuned)
        .tile_items;
  }

  std::int64_t most_tiles() const {
    if (is_brief()) return has_small_tiles_ ? 33 : 2;
    return has_small_tiles_ ? 1025 : 33;
  }

  stream queue;

 private:
  place where_;
  bool has_small_tiles_;
};

}  // namespace test
