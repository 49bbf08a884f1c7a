// Where a bundle lies under `sequential`, and each tile of it. gpu/sequential/plan.hpp has the
// terms. Steps count in memory order, whichever way the scan runs.
#pragma once

#include <upsweep/gpu/columns/tile.cuh>
#include <upsweep/gpu/lines/tile.cuh>
#include <upsweep/gpu/sequential/plan.hpp>

namespace upsweep::detail {

/// Higher spans have lower numbers, so that a bundle may wait to hear where the next one begins.
struct bundle {
  UPSWEEP_DEVICE bundle(const sequential_plan& plan, unsigned number)
      : slab(number / plan.strips / plan.spans),
        span(plan.spans - 1 - number / plan.strips % plan.spans),
        first_track(index_t{number % plan.strips} * plan.tracks) {}

  /// It is 0 unless each slab has tracks of its own.
  index_t slab;
  index_t span;
  index_t first_track;
};

template <class Job>
class sequential_tile {
 public:
  using cells_type =
      std::conditional_t<Job::kind == form::columns, strided_cells<Job>, packed_cells<Job, true>>;

  /// `covered` is the part of each line that the scan covers.
  UPSWEEP_DEVICE sequential_tile(const sequential_plan& plan, const array_shape& shape,
                                 step_range covered, const bundle& from, step_range own)
      : slab(from.slab),
        first_track(from.first_track),
        first_step(own.first),
        steps(static_cast<int>(own.count)),
        tracks(static_cast<int>(min_of<index_t>(
            plan.tracks, (plan.row_cells > 0 ? shape.outer : shape.inner) - first_track))),
        row_cells_(Job::kind == form::rows ? plan.row_cells : 0),
        slab_rows_(shape.length),
        covered_(covered) {}

  /// Where its items lie in an array of this pitch.
  UPSWEEP_DEVICE memory_range items(index_t pitch) const {
    if constexpr (Job::kind == form::columns) {
      const index_t row = slab * slab_rows_ + covered_.first + first_step;
      return range_in_rows(0, steps * tracks, tracks, pitch - tracks, row * pitch + first_track);
    } else if (row_cells_ > 0) {
      return range_in_rows(0, steps * tracks, steps, pitch - steps,
                           first_track * pitch + first_step, row_cells_ - steps);
    } else {
      const index_t gap = Job::kind == form::rows ? pitch - covered_.count : 0;
      return range_in_rows(first_step, steps, covered_.count, gap, covered_.first);
    }
  }

  /// The same for all its cells, counting those in the gaps between rows.
  UPSWEEP_DEVICE memory_range cells(index_t pitch) const {
    if (row_cells_ == 0) return items(pitch);
    return {first_track * pitch + first_step, tracks * row_cells_, row_cells_, 0,
            pitch - row_cells_};
  }

  /// Some steps of one track, as the run of a `thread_run`.
  UPSWEEP_DEVICE cells_type cells_of(int track, item_range run) const {
    if constexpr (Job::kind == form::columns) {
      return {(Job::reverse ? run.end - 1 : run.begin) * tracks + track,
              Job::reverse ? -tracks : tracks, run.size()};
    } else {
      return {{track * row_cells_ + run.begin, track * row_cells_ + run.end}};
    }
  }

  /// The position in scan order of a run's first step, on a track of this many.
  UPSWEEP_DEVICE index_t position_of(item_range run, index_t track_steps) const {
    return Job::reverse ? track_steps - first_step - run.end : first_step + run.begin;
  }

  const index_t slab;
  const index_t first_track;
  const index_t first_step;
  const int steps;
  const int tracks;

 private:
  int row_cells_;
  index_t slab_rows_;
  step_range covered_;
};

}  // namespace upsweep::detail
