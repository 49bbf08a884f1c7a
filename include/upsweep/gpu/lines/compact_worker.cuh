// A block's work on a compaction.
//
// A tile learns where its items go only from the counts of all earlier tiles, and each of those was
// published after its tile had arrived in shared memory. So the output may be the input, given the
// fences that grid/look_back.cuh describes.
#pragma once

#include <upsweep/gpu/heads/map_filler.cuh>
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
      : job_(job),
        flags_(arrays, barriers, plan.streaming),
        items_(device::covered_steps(job.lines.heads, job.lines.items()).count) {}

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

  template <class Item>
  UPSWEEP_DEVICE bool keeps([[maybe_unused]] const Item& value, [[maybe_unused]] int cell) {
    if constexpr (Job::keeps_by_flags) {
      const int bit = cell + flags_.map.skew;
      return (flags_.map.words[bit >> 5] >> (bit & 31) & 1) != 0;
    } else if constexpr (is_predicate<decltype(job_.keep), Item>()) {
      return static_cast<bool>(job_.keep(value));
    } else {
      return false;
    }
  }

 private:
  Job& job_;
  map_filler<Job> flags_;
  index_t items_;
};

template <class Job>
class compact_worker {
  using traits = tile_traits<Job>;
  using item = typename Job::state;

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
      compact_tile(claimed);
      feed_.mover.await_store();
    }
  }

 private:
  UPSWEEP_DEVICE void compact_tile(claimed_tile claimed) {
    const tile_view<false> tile = feed_.tile_at(claimed.number);
    tile_arrays<Job> arrays = feed_.start_load(tile, claimed);
    feed_.marker.mark(tile);
    feed_.mover.await_load();

    const item_range part = tile.warp_items();
    const int kept = close_up(arrays.template inputs<0>(), part);
    if (lane_index() == 0) shared_.kept[warp_index()] = kept;
    simt::sync_block();
    int kept_by_earlier_warps = 0;
    index_t kept_in_tile = 0;
    for (int warp = 0; warp < traits::warps; ++warp) {
      if (warp < warp_index()) kept_by_earlier_warps += shared_.kept[warp];
      kept_in_tile += shared_.kept[warp];
    }

    const index_t kept_before = plan_.independent ? 0 : count_before(claimed, kept_in_tile);
    feed_.mover.start_store(part.begin, {kept_before + kept_by_earlier_warps, kept});
    if (claimed.number == feed_.tiles - 1 && simt::thread_index() == 0) {
      device::write(job_.totals, 0, kept_before + kept_in_tile);
    }
  }

  /// For a whole warp: moves the items to keep to the front of its part, and returns their number.
  UPSWEEP_DEVICE int close_up(item* items, item_range part) {
    constexpr int batch = compacted_at_once(sizeof(item));
    const unsigned earlier_lanes = bits_below(lane_index());
    int end = part.begin;
    UPSWEEP_UNROLL(1)
    for (int first = part.begin; first < part.end; first += batch * warp_lanes) {
      const int own = first + lane_index();
      box<item> held[batch];
      bool keeps[batch];
      UPSWEEP_UNROLL(batch)
      for (int i = 0; i < batch; ++i) {
        const int cell = min_of(own + i * warp_lanes, part.end - 1);
        held[i] = pack<item, 1>::load(items + cell).items[0];
        keeps[i] = feed_.marker.keeps(*held[i], cell) && own + i * warp_lanes < part.end;
      }
      simt::sync_warp();
      UPSWEEP_UNROLL(batch)
      for (int i = 0; i < batch; ++i) {
        const unsigned votes = simt::ballot(~0U, keeps[i]);
        if (keeps[i])
          pack<item, 1>{{held[i]}}.store(items + end + simt::count_bits(votes & earlier_lanes));
        end += simt::count_bits(votes);
      }
    }
    return end - part.begin;
  }

  /// For the whole block.
  UPSWEEP_DEVICE index_t count_before(claimed_tile claimed, index_t kept_in_tile) {
    plus add;
    const auto earlier = detail::look_back<false>(
        scratch_, shared_.found,
        {claimed, simt::thread_index(), traits::threads, 0, group_delay(plan_, claimed)},
        summary<index_t>{kept_in_tile}, add);
    merged_carry<index_t, plus> before;
    earlier.prepend_to(before, add);
    return before.join_if(1, 0, add);
  }

  Job& job_;
  const tile_plan& plan_;
  const tree& scratch_;
  shared_state& shared_;
  tile_feed<Job, keep_marker<Job>> feed_;
};

}  // namespace upsweep::detail
