// How tiles of consecutive items reach a block, for a scan and a compaction alike.
#pragma once

#include <upsweep/gpu/lines/tile.cuh>
#include <upsweep/gpu/schedule.cuh>
#include <upsweep/gpu/tile_mover.cuh>

namespace upsweep::detail {

/// A tile's place in the tree through which it looks back.
struct tree_place {
  tree scratch;
  unsigned tile;
  bool has_slots;
};

/// The whole block makes each call. See `equal_marker` for Marker.
template <class Job, class Marker>
class tile_feed {
  using traits = tile_traits<Job>;
  using tile_type = tile_view<Job::reverse>;

 public:
  /// The tile's memory follows `shared`.
  template <class Shared>
  UPSWEEP_DEVICE tile_feed(Job& job, const tile_plan& plan, const tree& scratch, Shared& shared)
      : tile_feed(job, plan, scratch, {&shared + 1, traits::threads * plan.run_items},
                  shared.barriers) {
    if (plan.is_small && !plan.independent) prefetch_for_any_block();
  }

  UPSWEEP_DEVICE tile_type tile_at(unsigned number) const {
    if constexpr (traits::cuts_each_row) {
      const index_t earlier = plan_.tiles_a_span.quotient(number) * plan_.span_items;
      return {plan_,
              plan_.span_items,
              plan_.tiles_a_span.value(),
              plan_.tiles_a_span.remainder(number),
              Job::reverse ? items() - earlier - plan_.span_items : earlier,
              earlier};
    } else {
      return {plan_, items(), tiles, number};
    }
  }

  UPSWEEP_DEVICE tree_place place_of(unsigned number) const {
    if constexpr (traits::cuts_each_row) {
      const unsigned tile = plan_.tiles_a_span.remainder(number);
      return {scratch_.of_line(plan_.tiles_a_span.quotient(number)), tile,
              tile + 1 < plan_.tiles_a_span.value()};
    } else {
      return {scratch_, number, true};
    }
  }

  /// Each warp begins to load its part. Returns where the items will be.
  UPSWEEP_DEVICE tile_arrays<Job> start_load(const tile_type& tile, claimed_tile claimed) {
    const tile_arrays<Job> arrays =
        mover.align_to(in_inputs(tile.first_index, traits::rereads_inputs ? tile.items : 1),
                       in_outputs(tile.first_index, 1).start, true);
    const item_range part = tile.warp_items();
    const index_t first = tile.first_index + part.begin;
    // The items load only after the marks. To number those takes so long that an early request for
    // the items would only delay other tiles' marks.
    if constexpr (traits::stages_marks && !Job::numbers_segments)
      mover.prefetch(in_inputs(first, part.size()));
    marker.start(tile, claimed);
    if (!plan_.independent && warp_index() == traits::warps - 1) prefetch_slots_of(claimed.number);
    mover.start_load(part.begin, in_inputs(first, part.size()));
    if (plan_.prefetch_items > 0) {
      prefetch(first + (Job::reverse ? -plan_.prefetch_items : plan_.prefetch_items), part.size());
    }
    return arrays;
  }

  /// Each warp begins to store its part.
  UPSWEEP_DEVICE void start_store(const tile_type& tile) {
    const item_range part = tile.warp_items();
    mover.start_store(part.begin, in_outputs(tile.first_index + part.begin, part.size()));
  }

  Marker marker;
  tile_mover<Job> mover;

 private:
  const typename Job::lines_type& lines_;

 public:
  const unsigned tiles;

 private:
  UPSWEEP_DEVICE tile_feed(Job& job, const tile_plan& plan, const tree& scratch,
                           const tile_arrays<Job>& arrays, tile_barriers<traits>& barriers)
      : marker(job, plan, scratch, arrays, barriers),
        mover(job, arrays, barriers, plan.streaming),
        lines_(job.lines),
        tiles(traits::cuts_each_row ? static_cast<unsigned>(plan.tiles)
                                    : tiles_to_hold(plan, items())),
        plan_(plan),
        scratch_(scratch) {}

  UPSWEEP_DEVICE index_t items() const { return lines_.outer() * marker.covered().count; }

  /// Where `count` items lie in arrays of this pitch, given the index of the first.
  UPSWEEP_DEVICE memory_range locate(index_t first, int count, index_t pitch) const {
    const step_range covered = marker.covered();
    const index_t gap = Job::kind == form::rows ? pitch - covered.count : 0;
    return range_in_rows(first, count, covered.count, gap, covered.first);
  }

  UPSWEEP_DEVICE memory_range in_inputs(index_t first, int count) const {
    return locate(first, count, lines_.shape.pitch);
  }

  UPSWEEP_DEVICE memory_range in_outputs(index_t first, int count) const {
    return locate(first, count, lines_.shape.out_pitch);
  }

  /// For a whole warp: asks the L2 cache for these items, if they exist.
  UPSWEEP_DEVICE void prefetch(index_t first, int count) {
    if (first < 0 || first + count > items()) return;
    const memory_range range = in_inputs(first, count);
    mover.prefetch(range);
    marker.prefetch(range);
  }

  /// Between them the blocks ask for every tile, whichever of them is then given it.
  UPSWEEP_DEVICE void prefetch_for_any_block() {
    if (warp_index() != traits::warps - 1 || simt::block_index() >= tiles) return;
    const tile_type tile = tile_at(simt::block_index());
    prefetch(tile.first_index, tile.items);
    prefetch_slots_of(simt::block_index());
  }

  UPSWEEP_DEVICE void prefetch_slots_of(unsigned number) const {
    const tree_place place = place_of(number);
    if (place.has_slots) prefetch_slots(place.scratch, place.tile, lane_index());
  }

  const tile_plan& plan_;
  const tree& scratch_;
};

}  // namespace upsweep::detail
