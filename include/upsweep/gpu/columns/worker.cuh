// A block's work on columns. `scan_tile` and `scan_chunks` are the algorithm.
#pragma once

#include <upsweep/gpu/columns/look_back.cuh>
#include <upsweep/gpu/columns/marker.cuh>
#include <upsweep/gpu/line_states.cuh>
#include <upsweep/gpu/thread_run.cuh>
#include <upsweep/gpu/tile_mover.cuh>

namespace upsweep::detail {

template <class Job>
class column_worker {
  using traits = tile_traits<Job>;
  using accumulator = typename Job::accumulator;
  using op_type = typename Job::op_type;
  using tile_type = column_tile<Job::reverse>;
  using run_type = thread_run<Job, strided_cells<Job>, typename column_marker<Job>::heads>;
  using totals = column_totals<Job>;
  using total = typename totals::type;
  static constexpr int warps = traits::warps;

 public:
  using plan_type = column_plan;

  struct alignas(cache_line_bytes) shared_state {
    column_parts<Job> parts;
    tile_barriers<traits> barriers;
    claimed_tile claimed;
  };

  UPSWEEP_DEVICE column_worker(Job& job, const column_plan& plan, const tree& scratch)
      : job_(job),
        plan_(plan),
        scratch_(scratch),
        shared_(*reinterpret_cast<shared_state*>(simt::shared_memory())),
        mover_(job, {&shared_ + 1, plan.room_items}, shared_.barriers, plan.streaming),
        marker_(job, plan, {&shared_ + 1, plan.room_items}) {}

  UPSWEEP_DEVICE void run() {
    // A block that starts late only takes fewer tiles, but one that ends late holds up the launch.
    marker_.do_what_no_tile_does();
    const tile_queue queue(tiles(), plan_, scratch_, shared_.claimed);
    for (claimed_tile claimed = queue.first(); queue.has(claimed); claimed = queue.next()) {
      scan_tile(claimed);
    }
  }

 private:
  UPSWEEP_DEVICE void scan_tile(claimed_tile claimed) {
    // The tile loads. Meanwhile the block finds the heads among its rows.
    tile_arrays<Job> arrays = start_load(claimed);
    const tile_type tile = tile_at(claimed.number);
    marker_.mark(tile);
    if constexpr (stages_inits<Job>) {
      arrays.lowest_line = tile.first_line;
      if (tile.band == 0) detail::stage_inits<Job>(job_, arrays, tile.lines());
    }
    await_load(tile);

    if (plan_.independent && tile.chunks_a_column == 1) {
      scan_whole_columns(tile, arrays);
    } else {
      scan_chunks(tile, arrays, claimed);
    }

    // Worked out again, since holding it through the look-back would spill registers.
    if constexpr (Job::has_out)
      store(tile_at(simt::optimizer_barrier(static_cast<int>(claimed.number))));
  }

  /// A thread has at most one chunk.
  UPSWEEP_DEVICE void scan_chunks(const tile_type& tile, const tile_arrays<Job>& arrays,
                                  claimed_tile claimed) {
    const int index = simt::thread_index();
    const bool is_active = index < tile.chunks();
    const column_chunk chunk = tile.chunk(index, is_active);
    run_type run(job_, arrays, {chunk.first, chunk.stride, chunk.rows.size()},
                 marker_.heads_of(tile, chunk));

    // Each thread totals its chunk, and takes in the chunks before it.
    const auto summarized = run.summarize();
    const total own = totals::of(summarized);
    const box<total> above = scan_chunk_totals(own, chunk.order, is_active, tile);
    typename traits::template carry_of<1 + tree_levels> before;
    before.prepend_if(chunk.order, 0, totals::stretch_of(*above), job_.op);

    // The tile publishes each column's total, and learns what precedes it.
    if (!plan_.independent) {
      const bool is_last = is_active && chunk.order == tile.chunks_a_column - 1;
      const column_look_back<Job> earlier(scratch_, plan_, tile, claimed.epoch, shared_.parts);
      const total through = is_last && chunk.order > 0 ? totals::join(job_.op, *above, own) : own;
      // A reduce needs nothing more from the middle of whole columns than their totals.
      const bool wants_prefix = Job::has_out || totals::segmented;
      if (!earlier.look_back(is_last, chunk.column, through, wants_prefix, job_.op)) return;
      if (is_active && !(chunk.order > 0 && totals::has_head(*above))) {
        earlier.prepend_to(before, chunk.column, job_.op);
      }
    }

    // Each thread scans its chunk on from there.
    if constexpr (Job::has_out || totals::segmented) {
      run.scan(detail::carry_for_run(before, summarized));
    } else if (tile.ends_column(chunk)) {
      device::write_total(job_, chunk.line, before.join_if(chunk.order | tile.band, own, job_.op));
    }
  }

  /// The tile may have many more than there are threads, and they need nothing from each other.
  UPSWEEP_DEVICE void scan_whole_columns(const tile_type& tile, const tile_arrays<Job>& arrays) {
    UPSWEEP_UNROLL(1)
    for (int index = simt::thread_index(); index < tile.chunks(); index += traits::threads) {
      const column_chunk chunk = tile.whole_column(index);
      run_type(job_, arrays, {chunk.first, chunk.stride, chunk.rows.size()},
               marker_.heads_of(tile, chunk))
          .scan_alone(merged_carry<accumulator, op_type>{});
    }
  }

  /// For the whole block. Returns what the chunks before the caller's in its column come to, if
  /// there are any.
  UPSWEEP_DEVICE box<total> scan_chunk_totals(box<total> through, int order, bool is_active,
                                              const tile_type& tile) {
    slot<total>* const own = shared_.parts.chunk_totals + simt::thread_index();
    const auto total_of = [&](int back) {
      return own[-back * tile.columns].template load<total>();
    };
    if (is_active) own->store(through);
    simt::sync_block();
    if constexpr (Job::keeps_range) {
      // Wide stretches cost too much for every thread to fold all those before its own.
      UPSWEEP_UNROLL(1)
      for (int back = 1; back < tile.chunks_a_column - 1; back *= 2) {
        if (order >= back) through = totals::join(job_.op, *total_of(back), *through);
        simt::sync_block();
        if (order >= back) own->store(through);
        simt::sync_block();
      }
    }
    if (order == 0) return {};
    // Left to right, so that a sum of reals can serve as one part of a carry.
    const int count = Job::keeps_range ? 1 : order;
    box<total> above = total_of(count);
    UPSWEEP_UNROLL(sizeof(accumulator) <= 8 ? 4 : 1)
    for (int back = count - 1; back > 0; --back) {
      above = totals::join(job_.op, *above, *total_of(back));
    }
    return above;
  }

  UPSWEEP_DEVICE unsigned tiles() const { return plan_.chains.value() * marker_.covered().bands; }

  UPSWEEP_DEVICE tile_type tile_at(unsigned number) const {
    return {plan_, job_.lines.shape, marker_.covered(), number, overlaps_};
  }

  /// Each warp begins to load its part. Returns where the items will be.
  UPSWEEP_DEVICE tile_arrays<Job> start_load(claimed_tile claimed) {
    const tile_type tile = tile_at(claimed.number);
    const array_shape& shape = job_.lines.shape;
    const bool has_gaps = plan_.row_items != plan_.columns;
    const bool is_plain_strip = tile.is_strip(shape.pitch) && !has_gaps;
    const tile_arrays<Job> arrays =
        mover_.align_to(tile.cells(shape.pitch), tile.offset(shape.out_pitch), is_plain_strip);
    if (warp_index() == warps - 1) {
      column_look_back<Job>(scratch_, plan_, tile, claimed.epoch, shared_.parts)
          .prefetch_own_slots();
    }

    const unsigned ahead = claimed.number + plan_.prefetch_tiles;
    const bool prefetches = plan_.prefetch_tiles > 0 && ahead < tiles();
    if (is_plain_strip && start_strip_load(tile)) {
      if (prefetches) mover_.prefetch(tile_at(ahead).as_strip(shape.pitch));
      return arrays;
    }
    if (!has_gaps || !start_load_with_gaps(tile)) {
      mover_.start_load(tile.template warp_cell<warps>(),
                        tile.template warp_range<warps>(shape.pitch));
    }
    if (prefetches) mover_.prefetch(tile_at(ahead).template warp_range<warps>(shape.pitch));
    return arrays;
  }

  /// These two return false, having done nothing, if the tile needs the general load.
  UPSWEEP_DEVICE bool start_load_with_gaps(const tile_type& tile) {
    const index_t pitch = job_.lines.shape.pitch;
    return has_margins(tile, 1) &&
           mover_.start_load_with_margins(tile.offset(pitch), tile.rows(), plan_.row_items, pitch);
  }

  UPSWEEP_DEVICE bool start_strip_load(const tile_type& tile) {
    const strip items = tile.as_strip(job_.lines.shape.pitch);
    must_unpack_ = false;
    if (mover_.template start_strip_load<true>(items)) return true;
    if constexpr (sizes_of_job<Job>.widens) {
      must_unpack_ = has_margins(tile, 2) && mover_.start_covering_load(items);
      if (must_unpack_) return true;
    }
    return mover_.template start_strip_load<false>(items, has_margins(tile, 1));
  }

  UPSWEEP_DEVICE bool has_margins(const tile_type& tile, int vectors) const {
    const array_shape& shape = job_.lines.shape;
    return tile.has_margins(shape, vectors * sizes_of_job<Job>.granule,
                            marker_.covered().count == shape.length);
  }

  /// Ends with a barrier.
  UPSWEEP_DEVICE void await_load([[maybe_unused]] const tile_type& tile) {
    mover_.await_load();
    simt::sync_block();
    if constexpr (sizes_of_job<Job>.widens) {
      if (!must_unpack_) return;
      mover_.unpack_strip(tile.as_strip(job_.lines.shape.pitch));
      simt::sync_block();
    }
  }

  UPSWEEP_DEVICE void store(const tile_type& tile) {
    mover_.release_results();
    simt::sync_block();
    const index_t pitch = job_.lines.shape.out_pitch;
    if (tile.is_strip(pitch) && mover_.store_strip(tile.as_strip(pitch), tile.overlap)) return;
    mover_.start_store(tile.template warp_cell<warps>(), tile.template warp_range<warps>(pitch));
    mover_.await_store();
  }

  Job& job_;
  const column_plan& plan_;
  const tree& scratch_;
  shared_state& shared_;
  tile_mover<Job> mover_;
  column_marker<Job> marker_;
  /// In place, a tile could not read columns that its neighbour may have stored.
  bool overlaps_ = sizes_of_job<Job>.may_overlap && plan_.overlap > 0 && !mover_.is_in_place();
  bool must_unpack_ = false;
};

}  // namespace upsweep::detail
