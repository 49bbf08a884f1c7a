// Where segments begin among the rows of a tile of columns. All its columns share them.
#pragma once

#include <upsweep/block/segment_walks.cuh>
#include <upsweep/gpu/columns/tile.cuh>
#include <upsweep/gpu/heads/offset_watch.cuh>
#include <upsweep/gpu/heads/run_heads.cuh>
#include <upsweep/gpu/heads/shared_heads.cuh>
#include <upsweep/gpu/schedule.cuh>

namespace upsweep::detail {

/// For columns without offsets.
template <class Job, bool HasOffsets = has_offsets<typename Job::lines_type>>
class column_marker {
  using tile_type = column_tile<Job::reverse>;
  static constexpr bool segmented = is_segmented<typename Job::lines_type>;

 public:
  using heads = std::conditional_t<segmented, mapped_run_heads<Job::reverse>, single_line_heads>;

  UPSWEEP_DEVICE column_marker(Job& job, const column_plan& plan, const tile_arrays<Job>& arrays)
      : job_(job), plan_(plan), edges_(arrays.end) {}

  UPSWEEP_DEVICE covered_rows covered() const {
    return {{0, job_.lines.shape.length}, plan_.bands};
  }

  /// For the whole block, while the tile loads.
  UPSWEEP_DEVICE void mark([[maybe_unused]] const tile_type& tile) {
    if constexpr (segmented) {
      detail::fill_from_shared_marks<tile_traits<Job>::threads>(edges_, job_.lines, tile.first_row,
                                                                tile.rows());
    }
  }

  UPSWEEP_DEVICE heads heads_of([[maybe_unused]] const tile_type& tile,
                                const column_chunk& chunk) const {
    if constexpr (segmented) {
      return {edges_, chunk.rows, heads::is_marked(edges_, chunk.rows)};
    } else {
      return {chunk.line, tile.starts_column(chunk), tile.ends_column(chunk)};
    }
  }

  /// For the whole launch.
  UPSWEEP_DEVICE void do_what_no_tile_does() {
    if (plan_.tiles == 0) detail::total_lines_as_empty(job_, job_.lines.totals());
  }

 private:
  Job& job_;
  const column_plan& plan_;
  bit_map edges_;
};

/// A tile has one slab, and bands cover only the rows from the first offset to the last.
template <class Job>
class column_marker<Job, true> {
  using tile_type = column_tile<Job::reverse>;
  using offsets_type = decltype(Job::heads_type::offsets);
  using walk_type = offset_walk<Job::reverse, offsets_type>;
  using traits = tile_traits<Job>;

 public:
  using heads = numbered_across<offset_run_heads<Job::reverse, walk_type>>;

  UPSWEEP_DEVICE column_marker(Job& job, const column_plan& plan, const tile_arrays<Job>& arrays)
      : job_(job),
        plan_(plan),
        edges_(arrays.end),
        walk_(job.lines.heads, job.lines.shape.length),
        bands_(walk_.items == 0 || plan.tiles == 0
                   ? 0
                   : quotient(walk_.items - 1, index_t{plan.rows}) + 1) {}

  UPSWEEP_DEVICE covered_rows covered() const { return {{walk_.first, walk_.items}, bands_}; }

  UPSWEEP_DEVICE void mark(const tile_type& tile) {
    const offset_window window = detail::fill_from_shared_offsets<traits::threads>(
        edges_, job_.lines.heads, first_step(tile), tile.rows());
    lowest_ordinal_ = window.lowest_ordinal(Job::reverse, walk_.lines);
  }

  UPSWEEP_DEVICE heads heads_of(const tile_type& tile, const column_chunk& chunk) const {
    using mapped = mapped_run_heads<Job::reverse>;
    // Bad offsets may leave a column's first item unmarked.
    const bool is_head = tile.starts_column(chunk) || mapped::is_marked(edges_, chunk.rows);
    const index_t below = first_step(tile) - walk_.first;
    const index_t position =
        Job::reverse ? walk_.items - below - chunk.rows.end : below + chunk.rows.begin;
    const index_t inner = job_.lines.shape.inner;
    return {{mapped(edges_, chunk.rows, is_head), walk_, lowest_ordinal_, position},
            chunk.line + tile.first_slab * (walk_.lines - 1) * inner,
            inner};
  }

  UPSWEEP_DEVICE void do_what_no_tile_does() {
    if constexpr (Job::totals_empty_lines) detail::total_empty_segments(job_);
    offset_watch<typename Job::lines_type, traits::warps>(job_.lines).check_all(plan_.bad_offsets);
  }

 private:
  UPSWEEP_DEVICE index_t first_step(const tile_type& tile) const {
    return tile.first_row - tile.first_slab * job_.lines.shape.length;
  }

  Job& job_;
  const column_plan& plan_;
  bit_map edges_;
  walk_type walk_;
  unsigned bands_;
  index_t lowest_ordinal_ = 0;
};

}  // namespace upsweep::detail
