// A block's work on a compaction or a partition.
//
// A tile learns where its items go only from the counts of all earlier tiles, and each of those was
// published after its tile had arrived in shared memory. So the output may be the input, given the
// fences that grid/look_back.cuh describes.
#pragma once

#include <upsweep/gpu/heads/map_filler.cuh>
#include <upsweep/gpu/heads/selection.cuh>
#include <upsweep/gpu/lines/tile_feed.cuh>

namespace upsweep::detail {

/// The marker of a compaction, whose marks are the flags of the items to keep, if it has any.
template <class Job>
class keep_marker {
  using tile_type = tile_view<false>;
  static constexpr bool flags_come_first = map_filler<Job>::comes_before_load;

 public:
  UPSWEEP_DEVICE keep_marker(Job& job, const tile_plan& plan, const tree& /*scratch*/,
                             const tile_arrays<Job>& arrays,
                             tile_barriers<tile_traits<Job>>& barriers)
      : job_(job), flags_(arrays, barriers, plan.streaming), items_(job.lines.items()) {}

  UPSWEEP_DEVICE step_range covered() const { return {0, items_}; }

  UPSWEEP_DEVICE void prefetch([[maybe_unused]] const memory_range& range) const {
    if constexpr (Job::keeps_by_flags) detail::prefetch_flags(job_.keep, range);
  }

  UPSWEEP_DEVICE void start([[maybe_unused]] const tile_type& tile, claimed_tile /*claimed*/) {
    if constexpr (flags_come_first) flags_.from_flags(job_.keep, items_, tile);
  }

  UPSWEEP_DEVICE void mark([[maybe_unused]] const tile_type& tile) {
    if constexpr (Job::keeps_by_flags && !flags_come_first) {
      flags_.from_flags(job_.keep, items_, tile);
    }
  }

  UPSWEEP_DEVICE bit_map map() const { return flags_.map; }

 private:
  Job& job_;
  map_filler<Job> flags_;
  index_t items_;
};

template <class Job>
class compact_worker {
  using traits = tile_traits<Job>;
  using item = typename Job::state;
  using tile_type = tile_view<false>;

 public:
  using plan_type = tile_plan;

  struct alignas(cache_line_bytes) shared_state {
    int kept[traits::warps];
    found_parts<index_t> found;
    tile_barriers<traits> barriers;
    claimed_tile claimed;
  };

  UPSWEEP_DEVICE compact_worker(Job& job, const tile_plan& plan, const tree& scratch)
      : job_(job),
        plan_(plan),
        scratch_(scratch),
        shared_(*reinterpret_cast<shared_state*>(simt::shared_memory())),
        feed_(job, plan, scratch, shared_) {}

  UPSWEEP_DEVICE void run() {
    if (feed_.tiles == 0 && simt::block_index() == 0 && simt::thread_index() == 0) {
      device::write(job_.totals, 0, index_t{0});
    }
    const tile_queue queue(feed_.tiles, plan_, scratch_, shared_.claimed);
    for (claimed_tile claimed = queue.first(); queue.has(claimed); claimed = queue.next()) {
      const tile_type tile = feed_.tile_at(claimed.number);
      tile_arrays<Job> arrays = feed_.start_load(tile, claimed);
      feed_.marker.mark(tile);
      feed_.mover.await_load();
      if constexpr (Job::picks_items) {
        pick_items(tile, arrays, claimed);
      } else {
        close_up_items(tile, arrays, claimed);
      }
    }
  }

 private:
  /// The kept items are made consecutive before the wait, which leaves only a plain copy after it.
  UPSWEEP_DEVICE void close_up_items(const tile_type& tile, tile_arrays<Job>& arrays,
                                     claimed_tile claimed) {
    const item_range part = tile.warp_items();
    const int kept =
        detail::close_up<Job>(arrays.template inputs<0>(), part, [&](int cell, const auto& items) {
          return Job::keeps_by_flags ? feed_.marker.map().from(cell) : test_each(items);
        });
    feed_.mover.start_store(part.begin, {place_of_warp(kept, claimed), kept});
    feed_.mover.await_store();
  }

  template <int Count>
  UPSWEEP_DEVICE unsigned test_each([[maybe_unused]] const box<item> (&items)[Count]) {
    // In two halves, which do not wait for each other.
    unsigned bits[2] = {};
    if constexpr (!Job::keeps_by_flags) {
      UPSWEEP_UNROLL_ALL
      for (int i = 0; i < Count; ++i) {
        const bool passes = device::passes_predicate(job_, list<item>{{*items[i]}});
        bits[i % 2] = simt::add_if(passes, 1U << i, bits[i % 2]);
      }
    }
    return bits[0] | bits[1];
  }

  /// The items stay where they are. The map says which to keep, and they are picked out after the
  /// wait.
  UPSWEEP_DEVICE void pick_items(const tile_type& tile, const tile_arrays<Job>& arrays,
                                 claimed_tile claimed) {
    const bit_map map = feed_.marker.map();
    const auto record_at = [&](int cell) { return arrays.record_at(job_, cell); };
    using record = decltype(record_at(0));
    if constexpr (!Job::keeps_by_flags) {
      simt::sync_block();
      detail::fill_by_votes<traits::threads, marks_at_once(sizeof(record))>(
          map, 0, tile.items - 1,
          [&](int cell) { return device::passes_predicate(job_, record_at(cell)); },
          [](bool is_kept) { return is_kept; });
      simt::sync_block();
    }

    const item_range part = tile.warp_items();
    const index_t place =
        place_of_warp(sum_over_lanes(map.count(tile.thread_items())).all, claimed);
    detail::pick_marked<Job::partitions>(
        map, part, record_at,
        [&]([[maybe_unused]] int cell, bool is_kept, int kept_before, const record& items) {
          if (is_kept) {
            device::write_record(job_.out, place + kept_before, items);
          } else if constexpr (Job::partitions) {
            device::write_record(job_.rejected, tile.first_index - place + (cell - kept_before),
                                 items);
          }
        });
  }

  /// For the whole block, given what each warp keeps: where the first of those goes. The last tile
  /// also writes the count.
  UPSWEEP_DEVICE index_t place_of_warp(int kept, claimed_tile claimed) {
    const warp_counts counts = sum_over_warps<false>(kept, shared_.kept);
    const look_back_request request{claimed, simt::thread_index(), traits::threads, 0,
                                    group_delay(plan_, claimed)};
    const index_t before =
        plan_.independent ? 0 : count_before(scratch_, shared_.found, request, counts.all);
    if (claimed.number == feed_.tiles - 1 && simt::thread_index() == 0) {
      device::write(job_.totals, 0, before + counts.all);
    }
    return before + counts.below_own;
  }

  Job& job_;
  const tile_plan& plan_;
  const tree& scratch_;
  shared_state& shared_;
  tile_feed<Job, keep_marker<Job>> feed_;
};

}  // namespace upsweep::detail
