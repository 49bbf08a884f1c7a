// A block's work under `sequential`. `scan_bundle` and `scan_tile` are the algorithm.
//
// A block owns its lines from start to end, so there is no look-back and only one pass. A line's
// time is the chain of its operations, so the warp that scans does nothing else. Meanwhile the
// other warp stores the last tile, and loads the next in its place.
#pragma once

#include <upsweep/gpu/sequential/marker.cuh>
#include <upsweep/gpu/sequential/numbering_marker.cuh>
#include <upsweep/gpu/thread_run.cuh>
#include <upsweep/gpu/tile_mover.cuh>

namespace upsweep::detail {

template <class Job, class Lines = typename Job::lines_type>
using track_marker = std::conditional_t<
    has_offsets<Lines>, offset_track_marker<Job>,
    std::conditional_t<
        Job::numbers_segments, numbering_track_marker<Job>,
        std::conditional_t<has_marks<Lines>, flag_track_marker<Job>, equal_track_marker<Job>>>>;

template <class Job>
class sequential_worker {
  using accumulator = typename Job::accumulator;
  using tile_type = sequential_tile<Job>;
  using run_type =
      thread_run<Job, typename tile_type::cells_type, typename track_marker<Job>::heads>;

 public:
  using plan_type = sequential_plan;

  /// The start of the block's shared memory. Two tiles follow.
  struct alignas(cache_line_bytes) shared_state {
    tile_barriers<tile_traits<Job>> barriers;
    claimed_tile claimed;
    step_range lines;
    index_t lowest_ordinals[2];
  };

  UPSWEEP_DEVICE sequential_worker(Job& job, const sequential_plan& plan, const tree& scratch)
      : job_(job),
        plan_(plan),
        scratch_(scratch),
        shared_(*reinterpret_cast<shared_state*>(simt::shared_memory())),
        mover_(job, buffer_for(0), shared_.barriers, plan.streaming),
        marker_(job, plan, scratch) {}

  UPSWEEP_DEVICE void run() {
    const auto bundles = static_cast<unsigned>(plan_.tiles);
    const unsigned counted = Job::numbers_segments && !plan_.independent ? bundles : 0;
    const tile_queue queue(counted + bundles, plan_, scratch_, shared_.claimed);
    for (claimed_tile claimed = queue.first(); queue.has(claimed); claimed = queue.next()) {
      if (!Job::numbers_segments || claimed.number >= counted) {
        scan_bundle({claimed.number - counted, claimed.epoch});
      } else if constexpr (Job::numbers_segments) {
        marker_.count_ahead(claimed, buffer_for(0).counting());
      }
    }
    marker_.finish();
  }

 private:
  UPSWEEP_DEVICE void scan_bundle(claimed_tile claimed) {
    const bundle own(plan_, claimed.number);
    if constexpr (Job::numbers_segments) marker_.number(own, claimed, buffer_for(0).counting());
    const bool moves = warp_index() == 0;
    if (moves) {
      const step_range found = marker_.lines_of(own, claimed);
      if (lane_index() == 0) shared_.lines = found;
    }
    simt::sync_block();
    const step_range all = shared_.lines;

    // Tiles are cut at multiples of their size, so that they stay aligned.
    const index_t end = all.first + all.count;
    const index_t lowest = quotient(all.first, index_t{plan_.steps});
    const index_t tiles = all.count == 0 ? 0 : quotient(end - 1, index_t{plan_.steps}) + 1 - lowest;
    const auto tile_at = [&](index_t turn) {
      const index_t edge = (lowest + (Job::reverse ? tiles - 1 - turn : turn)) * plan_.steps;
      const index_t first = max_of(edge, all.first);
      return tile_type(plan_, job_.lines.shape, marker_.covered(), own,
                       {first, min_of(edge + plan_.steps, end) - first});
    };

    // A tile is loaded in one turn, scanned in the next, and stored in the one after.
    box<accumulator> state;
    UPSWEEP_UNROLL(1)
    for (index_t turn = 0; turn < tiles + 2; ++turn) {
      if (moves) {
        if (turn >= 2) store_tile(tile_at(turn - 2), turn - 2);
        if (turn < tiles) start_load(tile_at(turn), all, turn);
        if (plan_.prefetches && turn + 1 < tiles) {
          mover_.prefetch(tile_at(turn + 1).items(job_.lines.shape.pitch));
        }
        if (turn < tiles) mover_.await_load();
      } else if (turn >= 1 && turn <= tiles) {
        state = scan_tile(tile_at(turn - 1), turn - 1, state);
      }
      simt::sync_block();
    }
  }

  /// For the scanning warp, which has a lane for each track. Where tracks are few, it has several
  /// sets of lanes, and those share out the lines that begin in the tile. Each lane is given the
  /// state of its track before the tile, and returns that after it.
  UPSWEEP_DEVICE box<accumulator> scan_tile(const tile_type& tile, index_t turn,
                                            box<accumulator> state) {
    const tile_arrays<Job> arrays = arrays_of(tile, turn);
    const tile_marks marks = marks_of(turn);
    const lane_group<> lanes(lane_index());
    const int set_lanes = min_of(plan_.tracks, warp_lanes);
    const int set = quotient(lane_index(), set_lanes);
    const int own_track = lane_index() - set * set_lanes;

    // A set goes from the first edge in its share of the steps to the first of the next set.
    const int share = quotient(tile.steps - 1, quotient(warp_lanes, set_lanes)) + 1;
    const item_range steps{min_of(set * share, tile.steps), min_of((set + 1) * share, tile.steps)};
    const int begin = set == 0 ? 0 : marker_.edge_in(tile, marks, steps);
    const bool has_steps = begin < steps.end;
    const unsigned starters = lanes.ballot(has_steps && own_track == 0);
    const unsigned later = starters & ~1U << lane_index();
    const int next_begin = *lanes.shuffle(box<int>(begin), lowest_bit(later));
    const item_range run{begin, later != 0 ? next_begin : tile.steps};

    UPSWEEP_UNROLL(1)
    for (int done = 0; done < tile.tracks; done += warp_lanes) {
      const int track = done + own_track;
      const item_range own = has_steps && track < tile.tracks ? run : item_range{};
      state = run_type(job_, arrays, tile.cells_of(track, own),
                       marker_.heads_of(tile, marks, track, own))
                  .scan_on(state);
    }
    mover_.release_results();
    return lanes.shuffle(state, (Job::reverse ? 0 : simt::highest_bit(starters)) + own_track);
  }

  UPSWEEP_DEVICE void start_load(const tile_type& tile, step_range all, index_t turn) {
    arrays_of(tile, turn);
    mover_.start_load(0, tile.items(job_.lines.shape.pitch));
    marker_.mark(tile, all, marks_of(turn));
  }

  UPSWEEP_DEVICE void store_tile([[maybe_unused]] const tile_type& tile,
                                 [[maybe_unused]] index_t turn) {
    if constexpr (Job::has_out) {
      arrays_of(tile, turn);
      mover_.start_store(0, tile.items(job_.lines.shape.out_pitch));
      mover_.await_store();
      simt::sync_warp();
    }
  }

  UPSWEEP_DEVICE tile_arrays<Job> buffer_for(index_t turn) const {
    auto* const memory = reinterpret_cast<unsigned char*>(&shared_ + 1);
    return {memory + static_cast<int>(turn & 1) * plan_.buffer_bytes, plan_.room_items};
  }

  /// Also turns the mover to them.
  UPSWEEP_DEVICE tile_arrays<Job> arrays_of(const tile_type& tile, index_t turn) {
    const array_shape& shape = job_.lines.shape;
    mover_.switch_to(buffer_for(turn));
    return mover_.align_to(tile.cells(shape.pitch), tile.items(shape.out_pitch).start,
                           Job::kind != form::columns);
  }

  UPSWEEP_DEVICE tile_marks marks_of(index_t turn) const {
    return {bit_map(buffer_for(turn).end), shared_.lowest_ordinals[turn & 1]};
  }

  Job& job_;
  const sequential_plan& plan_;
  const tree& scratch_;
  shared_state& shared_;
  tile_mover<Job> mover_;
  track_marker<Job> marker_;
};

}  // namespace upsweep::detail
