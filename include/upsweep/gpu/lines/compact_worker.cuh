// A block's work on a compaction.
//
// A tile learns where its items go only from the counts of all earlier tiles, and each of those was
// published after its tile had arrived in shared memory. So the output may be the input.
#pragma once

#include <upsweep/gpu/lines/map_filler.cuh>
#include <upsweep/gpu/lines/tile.cuh>
#include <upsweep/gpu/schedule.cuh>

namespace upsweep::detail {

template <class Job>
class compact_worker {
  using shape = tile_shape<Job>;
  using item = typename shape::input;
  using tile_type = tile_view<false>;
  static constexpr bool flags_come_first = map_filler<Job>::comes_before_load;

 public:
  using plan_type = tile_plan;

  struct alignas(cache_line_bytes) shared_state {
    int kept[shape::warps];
    found_parts<index_t> found;
    tile_arrivals<shape> arrivals;
    claimed_tile claimed;
  };

  static tile_plan plan(const typename Job::lines_type& lines, const tuning& tuned) {
    return plan_tiles<shape, index_t>(lines, tuned);
  }

  UPSWEEP_DEVICE compact_worker(Job& job, const tile_plan& plan, const tree& scratch)
      : job_(job),
        plan_(plan),
        scratch_(scratch),
        shared_(*reinterpret_cast<shared_state*>(simt::shared_memory())),
        arrays_(&shared_ + 1, shape::threads * plan.run_items),
        mover_(job, arrays_, shared_.arrivals, plan.streaming),
        flags_(arrays_, shared_.arrivals, plan.streaming),
        items_(device::resolve_lines(job.lines).width),
        tiles_(tiles_to_hold(plan, items_)) {}

  UPSWEEP_DEVICE void run() {
    if (items_ == 0 && simt::block_index() == 0 && simt::thread_index() == 0) {
      device::write(job_.totals, 0, index_t{0});
    }
    detail::take_tiles(tiles_, plan_, scratch_, shared_.claimed, [&](claimed_tile tile) {
      compact_tile(tile);
      mover_.await_store();
    });
  }

 private:
  UPSWEEP_DEVICE void compact_tile(claimed_tile claimed) {
    const tile_type tile(plan_, items_, tiles_, claimed.number);
    const item_range part = tile.warp_items();

    if (!plan_.independent && warp_index() == shape::warps - 1)
      prefetch_slots(scratch_, claimed.number, lane_index());
    if constexpr (flags_come_first) flags_.from_flags(job_.keep, items_, tile);
    mover_.start_load(part.begin, dense_range(tile.first_index + part.begin, part.size()));
    prefetch_after(tile.first_index + part.begin, part.size());
    if constexpr (Job::keeps_by_flags && !flags_come_first)
      flags_.from_flags(job_.keep, items_, tile);
    mover_.await_load();

    const int kept = close_up(part);
    if (lane_index() == 0) shared_.kept[warp_index()] = kept;
    simt::sync_block();
    int kept_by_earlier_warps = 0;
    index_t kept_in_tile = 0;
    for (int warp = 0; warp < shape::warps; ++warp) {
      if (warp < warp_index()) kept_by_earlier_warps += shared_.kept[warp];
      kept_in_tile += shared_.kept[warp];
    }

    const index_t kept_before = plan_.independent ? 0 : count_before(claimed, kept_in_tile);
    mover_.start_store(part.begin, dense_range(kept_before + kept_by_earlier_warps, kept));
    if (claimed.number == tiles_ - 1 && simt::thread_index() == 0) {
      device::write(job_.totals, 0, kept_before + kept_in_tile);
    }
  }

  /// For a whole warp: moves the items to keep to the front of its part, and returns their number.
  UPSWEEP_DEVICE int close_up(item_range part) {
    constexpr int batch = sizeof(item) <= 8 ? 7 : sizeof(item) <= vector_bytes ? 3 : 1;
    item* const items = arrays_.inputs;
    const unsigned earlier_lanes = bits_below(lane_index());
    int end = part.begin;
    UPSWEEP_UNROLL(1)
    for (int first = part.begin; first < part.end; first += batch * warp_lanes) {
      const int own = first + lane_index();
      box<item> held[batch];
      bool keeps[batch];
      UPSWEEP_UNROLL(batch)
      for (int i = 0; i < batch; ++i) {
        const int place = lesser(own + i * warp_lanes, part.end - 1);
        held[i] = pack<item, 1>::load(items + place).items[0];
        keeps[i] = is_kept(*held[i], place) && own + i * warp_lanes < part.end;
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

  UPSWEEP_DEVICE bool is_kept([[maybe_unused]] const item& value, [[maybe_unused]] int place) {
    if constexpr (Job::keeps_by_flags) {
      const int bit = place + flags_.map.skew;
      return (flags_.map.words[bit >> 5] >> (bit & 31) & 1) != 0;
    } else {
      return static_cast<bool>(job_.keep(value));
    }
  }

  /// For the whole block.
  UPSWEEP_DEVICE index_t count_before(claimed_tile claimed, index_t kept_in_tile) {
    const look_back<index_t, index_t> earlier(scratch_, claimed, shared_.found,
                                              simt::thread_index(), shape::threads);
    plus add;
    earlier.publish_tile({kept_in_tile});
    earlier.gather(0, {kept_in_tile}, group_delay(plan_, claimed), add);
    merged_carry<index_t, plus> before;
    earlier.prepend_to(before, add);
    return before.join_if(1, 0, add);
  }

  UPSWEEP_DEVICE void prefetch_after(index_t first, int count) {
    const padded_range ahead = dense_range(first + plan_.prefetch_items, count);
    if (plan_.prefetch_items == 0 || ahead.first + count > items_) return;
    mover_.prefetch(ahead);
    if constexpr (Job::keeps_by_flags) detail::prefetch_flags(job_.keep, ahead);
  }

  Job& job_;
  const tile_plan& plan_;
  const tree& scratch_;
  shared_state& shared_;
  tile_arrays<Job> arrays_;
  tile_mover<Job> mover_;
  map_filler<Job> flags_;
  index_t items_;
  unsigned tiles_;
};

}  // namespace upsweep::detail
