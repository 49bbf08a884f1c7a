// A block's work on columns. `scan_chunks` is the algorithm.
#pragma once

#include <upsweep/gpu/columns/chunk_run.cuh>
#include <upsweep/gpu/columns/look_back.cuh>
#include <upsweep/gpu/schedule.cuh>
#include <upsweep/gpu/tile_mover.cuh>

namespace upsweep::detail {

template <class Job>
class column_worker {
  using shape = tile_shape<Job>;
  using accumulator = typename Job::accumulator;
  using stretch = typename Job::stretch;
  using limits = column_limits<shape>;
  using tile_type = column_tile<Job::reverse>;
  using look_back_type = column_look_back<stretch, limits, shape::warps>;
  static constexpr int warps = shape::warps;

 public:
  using plan_type = column_plan;

  struct alignas(cache_line_bytes) shared_state {
    column_parts<stretch, limits> parts;
    tile_arrivals<shape> arrivals;
    claimed_tile claimed;
  };

  static column_plan plan(const column_lines& lines, const tuning& tuned) {
    return plan_columns<shape>(lines, tuned);
  }

  UPSWEEP_DEVICE column_worker(Job& job, const column_plan& plan, const tree& scratch)
      : job_(job),
        plan_(plan),
        scratch_(scratch),
        shared_(*reinterpret_cast<shared_state*>(simt::shared_memory())),
        mover_(job, {&shared_ + 1, plan.room_items}, shared_.arrivals, plan.streaming) {}

  UPSWEEP_DEVICE void run() {
    if (plan_.tiles == 0) detail::total_lines_as_empty(job_, line_count(job_.lines));
    detail::take_tiles(static_cast<unsigned>(plan_.tiles), plan_, scratch_, shared_.claimed,
                       [&](claimed_tile tile) {
                         scan_tile(tile);
                         mover_.await_store();
                       });
  }

 private:
  UPSWEEP_DEVICE void scan_tile(claimed_tile claimed) {
    const tile_arrays<Job> arrays = load(claimed);
    if (const tile_type tile = tile_at(claimed.number);
        plan_.independent && tile.chunks_a_column == 1) {
      scan_whole_columns(tile, arrays);
    } else {
      scan_chunks(tile, arrays, claimed);
    }
    if constexpr (Job::has_out) {
      mover_.release_results();
      simt::sync_block();
      // Worked out again, since holding it through the look-back would spill registers.
      const tile_type tile = tile_at(simt::pinned(static_cast<int>(claimed.number)));
      mover_.start_store(tile.template warp_place<warps>(),
                         tile.template warp_range<warps>(job_.lines.out_pitch));
    }
  }

  UPSWEEP_DEVICE tile_type tile_at(unsigned number) const { return {plan_, job_.lines, number}; }

  UPSWEEP_DEVICE tile_arrays<Job> load(claimed_tile claimed) {
    const tile_type tile = tile_at(claimed.number);
    const index_t pitch = job_.lines.pitch;
    const tile_arrays<Job> arrays =
        mover_.template place<false>(tile.offset(pitch), tile.offset(job_.lines.out_pitch));
    if (warp_index() == warps - 1) {
      look_back_type(scratch_, plan_, tile, claimed.epoch, shared_.parts).prefetch_own_slots();
    }
    const bool has_margins =
        plan_.row_items != plan_.columns && tile.has_margins(job_.lines, limits::granule);
    if (!has_margins ||
        !mover_.start_load_with_margins(tile.offset(pitch), tile.rows(), plan_.row_items, pitch)) {
      mover_.start_load(tile.template warp_place<warps>(), tile.template warp_range<warps>(pitch));
    }
    const unsigned ahead = claimed.number + plan_.prefetch_tiles;
    if (plan_.prefetch_tiles > 0 && ahead < plan_.tiles) {
      mover_.prefetch(tile_at(ahead).template warp_range<warps>(pitch));
    }
    mover_.await_load();
    simt::sync_block();
    return arrays;
  }

  /// The tile may have many more than there are threads, and they need nothing from each other.
  UPSWEEP_DEVICE void scan_whole_columns(const tile_type& tile, const tile_arrays<Job>& arrays) {
    UPSWEEP_UNROLL(1)
    for (int index = simt::thread_index(); index < tile.chunks(); index += shape::threads) {
      const column_chunk chunk = tile.whole_column(index);
      chunk_run<Job> run(job_, arrays, chunk, true);
      if constexpr (Job::has_out) {
        write_total(chunk, run.scan(merged_carry<accumulator, typename Job::op_type>{}));
      } else {
        write_total(chunk, run.summarize());
      }
    }
  }

  /// A thread has at most one.
  UPSWEEP_DEVICE void scan_chunks(const tile_type& tile, const tile_arrays<Job>& arrays,
                                  claimed_tile claimed) {
    const int index = simt::thread_index();
    const bool is_active = index < tile.chunks();
    const column_chunk chunk = tile.chunk(index);
    const bool is_last = is_active && chunk.rank == tile.chunks_a_column - 1;
    chunk_run<Job> run(job_, arrays, chunk, is_active && tile.band == 0 && chunk.rank == 0);

    // Each thread sums its chunk, and takes in the chunks before it.
    box<stretch> total;
    if (is_active) shared_.parts.chunk_totals[index].store(total = run.summarize());
    simt::sync_block();
    carry<accumulator, typename Job::op_type, 1 + tree_levels, shape::nested> before;
    if constexpr (Job::keeps_range) scan_chunk_totals(total, is_active ? chunk.rank : 0, tile);
    if (is_active && chunk.rank > 0) {
      const int count = Job::keeps_range ? 1 : chunk.rank;
      before.prepend_if(1, 0, fold_chunks(index, count, tile.columns), job_.op);
    }

    // The tile offers each column's total and collects those before it.
    if (!plan_.independent) {
      const look_back_type earlier(scratch_, plan_, tile, claimed.epoch, shared_.parts);
      if (is_last) earlier.offer(chunk.column, before.join_if(chunk.rank, *total, job_.op));
      if (!Job::has_out && earlier.own_level() == 0) return;
      earlier.gather(job_.op);
      if (is_active) earlier.prepend_to(before, chunk.column, job_.op);
    }

    // Each thread scans its chunk from its carry.
    const bool ends_line = is_last && tile.band == plan_.bands - 1;
    if constexpr (Job::has_out) {
      if (!is_active) return;
      const accumulator last = run.scan(before);
      if (ends_line) write_total(chunk, last);
    } else if (ends_line) {
      write_total(chunk, before.join_if(chunk.rank | tile.band, *total, job_.op));
    }
  }

  template <class Total>
  UPSWEEP_DEVICE void write_total([[maybe_unused]] const column_chunk& chunk,
                                  [[maybe_unused]] const Total& total) {
    if constexpr (Job::has_totals) {
      device::write(job_.totals, chunk.line, device::convert<accumulator>(total));
    }
  }

  /// For the whole block: replaces each chunk's total with that of its column up to there. Wide
  /// stretches cost too much for every thread to fold all those before its own.
  UPSWEEP_DEVICE void scan_chunk_totals(box<stretch> through, int rank, const tile_type& tile) {
    slot<stretch>* const own = shared_.parts.chunk_totals + simt::thread_index();
    UPSWEEP_UNROLL(1)
    for (int back = 1; back < tile.chunks_a_column - 1; back *= 2) {
      if (rank >= back)
        through = (*own[-back * tile.columns].template load<stretch>()).then(*through);
      simt::sync_block();
      if (rank >= back) own->store(through);
      simt::sync_block();
    }
  }

  /// The `count` chunks before chunk `index` in its column, left to right.
  UPSWEEP_DEVICE stretch fold_chunks(int index, int count, int stride) {
    const auto total_of = [&](int back) {
      return shared_.parts.chunk_totals[index - back * stride].template load<stretch>();
    };
    box<stretch> total = total_of(count);
    UPSWEEP_UNROLL(sizeof(accumulator) <= 8 ? 4 : 1)
    for (int back = count - 1; back > 0; --back) {
      total = device::combine(job_.op, *total, *total_of(back));
    }
    return *total;
  }

  Job& job_;
  const column_plan& plan_;
  const tree& scratch_;
  shared_state& shared_;
  tile_mover<Job> mover_;
};

}  // namespace upsweep::detail
