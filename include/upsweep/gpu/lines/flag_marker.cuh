// Where lines begin, by flags or by keys. See `equal_marker` for the members.
#pragma once

#include <upsweep/gpu/heads/run_heads.cuh>
#include <upsweep/gpu/heads/shared_heads.cuh>
#include <upsweep/gpu/lines/key_edges.cuh>

namespace upsweep::detail {

template <class Job>
class flag_marker {
  using tile_type = tile_view<Job::reverse>;
  static constexpr bool by_keys = has_keys<typename Job::lines_type>;
  using traits = tile_traits<Job>;

 public:
  using heads = mapped_run_heads<Job::reverse>;

  UPSWEEP_DEVICE flag_marker(Job& job, const tile_plan& plan, const tree& scratch,
                             const tile_arrays<Job>& arrays, tile_barriers<traits>& barriers)
      : lines_(job.lines), scratch_(scratch), filler_(arrays, barriers, plan.streaming) {}

  UPSWEEP_DEVICE step_range covered() const { return {0, lines_.items()}; }

  UPSWEEP_DEVICE void prefetch(const memory_range& range) const {
    detail::prefetch_marks(lines_.heads, range);
  }

  UPSWEEP_DEVICE void start(const tile_type& tile, claimed_tile claimed) {
    if constexpr (Job::reverse && !by_keys) {
      // Early, so that the read is ahead of the tile's own.
      const index_t above = tile.first_index + tile.items;
      if (simt::thread_index() == 0)
        flag_above_ = detail::read_flags<1>(lines_.heads.flags, lines_.items(), above);
    }
    if constexpr (map_filler<Job>::comes_before_load) fill(tile, claimed);
  }

  UPSWEEP_DEVICE heads mark(const tile_type& tile, claimed_tile claimed) {
    if constexpr (!map_filler<Job>::comes_before_load) fill(tile, claimed);
    const item_range run = tile.thread_items();
    bool starts_line = heads::is_marked(filler_.map, run);
    if (simt::thread_index() == 0)
      starts_line = claimed.number == 0 || opens_line(claimed, starts_line);
    return {filler_.map, run, starts_line};
  }

  UPSWEEP_DEVICE unsigned line_start(const tile_type& /*tile*/, unsigned /*tiles*/) const {
    return 0;
  }

 private:
  UPSWEEP_DEVICE void fill(const tile_type& tile, [[maybe_unused]] claimed_tile claimed) {
    if constexpr (by_keys) {
      filler_.from_keys(lines_.heads.keys, lines_.heads.equal, tile, [&] {
        if (simt::thread_index() == traits::threads - 1) edges().pass_far_edge(tile, claimed);
      });
    } else {
      filler_.from_flags(lines_.heads.flags, lines_.items(), tile);
    }
  }

  /// Whether the tile's first item is a head. The map says only for flags, forwards.
  UPSWEEP_DEVICE bool opens_line([[maybe_unused]] claimed_tile claimed,
                                 [[maybe_unused]] bool is_marked) {
    if constexpr (by_keys) {
      return edges().await_near_edge(claimed);
    } else if constexpr (Job::reverse) {
      return (flag_above_ & 1) != 0;
    } else {
      return is_marked;
    }
  }

  UPSWEEP_DEVICE key_edges<Job> edges() const { return {lines_, scratch_}; }

  typename Job::lines_type& lines_;
  const tree& scratch_;
  map_filler<Job> filler_;
  unsigned flag_above_ = 0;
};

/// For rows that share their flags or keys.
template <class Job>
class shared_flag_marker {
  using tile_type = tile_view<Job::reverse>;
  using traits = tile_traits<Job>;

 public:
  using heads = mapped_run_heads<Job::reverse>;

  UPSWEEP_DEVICE shared_flag_marker(Job& job, const tile_plan& /*plan*/, const tree& /*scratch*/,
                                    const tile_arrays<Job>& arrays,
                                    tile_barriers<traits>& /*barriers*/)
      : lines_(job.lines), edges_(arrays.end) {}

  UPSWEEP_DEVICE step_range covered() const { return {0, lines_.shape.length}; }
  UPSWEEP_DEVICE void prefetch(const memory_range& /*range*/) const {}
  UPSWEEP_DEVICE void start(const tile_type& /*tile*/, claimed_tile /*claimed*/) const {}

  UPSWEEP_DEVICE heads mark(const tile_type& tile, claimed_tile /*claimed*/) {
    detail::fill_from_shared_marks<traits::threads>(edges_, lines_, tile.first_index, tile.items);
    const item_range run = tile.thread_items();
    return {edges_, run, heads::is_marked(edges_, run)};
  }

  UPSWEEP_DEVICE unsigned line_start(const tile_type& /*tile*/, unsigned /*tiles*/) const {
    return 0;
  }

 private:
  typename Job::lines_type& lines_;
  bit_map edges_;
};

}  // namespace upsweep::detail
