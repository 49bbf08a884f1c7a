// The one kernel behind every verb and layout. `scan_tile` is the algorithm.
#pragma once

#include <upsweep/gpu/thread_run.cuh>
#include <upsweep/gpu/tile_mover.cuh>
#include <upsweep/grid/look_back.cuh>

namespace upsweep::detail {

/// The start of a block's shared memory. The tile follows.
template <class Shape>
struct alignas(cache_line_bytes) block_state {
  span_slots<typename Shape::accumulator, Shape::warps> warps;
  found_parts<typename Shape::accumulator> found;
  simt::arrival arrivals[Shape::warps];
  claimed_tile claimed;
};

template <class Shape>
int shared_bytes(const tile_plan& plan) {
  return int{sizeof(block_state<Shape>)} + Shape::threads * plan.run_items * Shape::item_bytes;
}

template <class Job>
class block_worker {
 public:
  using shape = tile_shape<Job>;
  using accumulator = typename Job::accumulator;
  using input = typename shape::input;
  using result = typename shape::result;
  using lines_type = typename Job::resolved_lines;

  UPSWEEP_DEVICE block_worker(Job& job, const lines_type& lines, const tile_plan& plan,
                              const tree& scratch)
      : job_(job),
        lines_(lines),
        plan_(plan),
        scratch_(scratch),
        shared_(*reinterpret_cast<block_state<shape>*>(simt::shared_memory())),
        inputs_(reinterpret_cast<input*>(&shared_ + 1)),
        results_(reinterpret_cast<result*>(
            inputs_ + (shape::in_place ? 0 : shape::threads * plan.run_items))),
        mover_(job, lines, plan, shared_.arrivals[warp_index()]),
        tiles_(tile_at_index(lines.items() - 1) + 1) {}

  UPSWEEP_DEVICE void run() {
    // `up_to` launches for its capacity, and may find fewer tiles.
    if (simt::block_index() >= tiles_) return;
    const bool takes_several = simt::block_count() < tiles_;
    // A block that takes several tiles ends on a ticket beyond the last.
    const unsigned claims = tiles_ + (takes_several ? simt::block_count() : 0);

    if (plan_.small && !plan_.independent) prefetch_for_any_block();
    claimed_tile tile = plan_.independent ? claimed_tile{simt::block_index(), 0} : claim(claims);
    // Started together, the first tiles would all load, all wait and all store in step.
    if (takes_several && tile.number < simt::block_count()) {
      simt::pause(tile.number * plan_.stagger_cycles);
    }

    while (tile.number < tiles_) {
      scan_tile(tile);
      mover_.await_store();
      if (!takes_several) break;
      // Only once the tile is free, since later tiles wait for this one from the moment it is
      // claimed.
      simt::sync_block();
      tile = claim(claims);
    }
  }

 private:
  using tile_type = tile_view<Job::reverse>;

  UPSWEEP_DEVICE void scan_tile(claimed_tile claimed) {
    const unsigned number = claimed.number;
    const tile_type tile(plan_, lines_.items(), tiles_, number);
    const item_range part = tile.warp_items();

    // Each warp loads its part, and while that arrives each thread finds the heads in its run.
    if (!plan_.independent && warp_index() == shape::warps - 1)
      prefetch_slots(scratch_, number, lane_index());
    mover_.start_load(inputs_ + part.begin, tile.first_index + part.begin, part.size());
    thread_run<Job> run(job_, lines_, tile);
    const unsigned line_start = plan_.independent ? number : line_start_of(tile);
    mover_.await_load();

    // Each thread sums its run, and the block scans those sums.
    const int thread = simt::thread_index();
    const typename thread_run<Job>::team_type team(shared_.warps, thread, shape::threads);
    const active_ranks active = team.lowest(tile.runs, thread < tile.runs);
    typename thread_run<Job>::carry_type before;
    const auto scanned =
        team.template scan<true>(run.summarize(inputs_), active, absent{}, before, job_.op);

    // The tile publishes its total and collects those before it.
    if (!plan_.independent) {
      const summary<accumulator> own{team.total(scanned, active, absent{}, job_.op),
                                     team.has_head_before(divide_up(tile.runs, warp_lanes))};
      const look_back<accumulator, accumulator> earlier(scratch_, claimed, shared_.found, thread,
                                                        shape::threads);
      earlier.publish_tile(own.total);
      if (!Job::has_out && !holds_line_edge(tile, own) && !closes(1, number)) return;
      const int delay = number < simt::block_count() ? 0 : plan_.group_delay_cycles;
      earlier.gather(line_start, own, delay, job_.op);
      if (scanned.enters && !team.has_head_before(warp_index()))
        earlier.prepend_to(before, job_.op);
    }

    // Each thread scans its run from its carry, and each warp stores its part.
    run.scan(inputs_, results_, before);
    if constexpr (Job::has_out) {
      mover_.start_store(results_ + part.begin, tile.first_index + part.begin, part.size());
    } else if constexpr (shape::collects_totals) {
      collect_totals(tile, part);
    }
  }

  /// Between them the blocks ask for every tile, whichever of them is then given it.
  UPSWEEP_DEVICE void prefetch_for_any_block() {
    if (warp_index() != shape::warps - 1) return;
    const tile_type tile(plan_, lines_.items(), tiles_, simt::block_index());
    mover_.prefetch(tile.first_index, tile.items);
    prefetch_slots(scratch_, simt::block_index(), lane_index());
  }

  /// For the whole warp: writes the results at the line ends in its part.
  UPSWEEP_DEVICE void collect_totals(const tile_type& tile, item_range part) {
    simt::sync_warp();
    const index_t begin = tile.position_of(part);
    const index_t end = begin + part.size();
    UPSWEEP_UNROLL(1)
    for (index_t rank = lines_.lines_before(begin) + lane_index(); (rank + 1) * lines_.width <= end;
         rank += warp_lanes) {
      device::write(job_.totals, lines_.template number<Job::reverse>(rank),
                    results_[tile.item_at((rank + 1) * lines_.width - 1)]);
    }
  }

  /// A reduce needs nothing more from a tile in the middle of a line than its total.
  UPSWEEP_DEVICE bool holds_line_edge(const tile_type& tile,
                                      const summary<accumulator>& own) const {
    const index_t end = tile.first_position + tile.items;
    return own.has_head || lines_.lines_before(end) * lines_.width == end;
  }

  /// The tile that holds the head of the line in which `tile` begins.
  UPSWEEP_DEVICE unsigned line_start_of(const tile_type& tile) const {
    if constexpr (!lines_type::many) return 0;
    const index_t head = lines_.lines_before(tile.first_position) * lines_.width;
    return Job::reverse ? tiles_ - 1 - tile_at_index(lines_.items() - 1 - head)
                        : tile_at_index(head);
  }

  UPSWEEP_DEVICE unsigned tile_at_index(index_t index) const {
    return static_cast<unsigned>(static_cast<std::uint64_t>(index) /
                                 static_cast<unsigned>(plan_.tile_items));
  }

  /// For the whole block.
  UPSWEEP_DEVICE claimed_tile claim(unsigned claims) {
    if (simt::thread_index() == 0) shared_.claimed = claim_tile(scratch_, claims);
    simt::sync_block();
    return shared_.claimed;
  }

  Job& job_;
  const lines_type& lines_;
  const tile_plan& plan_;
  const tree& scratch_;
  block_state<shape>& shared_;
  input* inputs_;
  result* results_;
  tile_mover<Job> mover_;
  unsigned tiles_;
};

template <class Job>
UPSWEEP_DEVICE void total_empty_lines([[maybe_unused]] Job& job, [[maybe_unused]] index_t lines) {
  if constexpr (Job::totals_empty_lines) {
    constexpr index_t threads = tile_shape<Job>::threads;
    UPSWEEP_UNROLL(1)
    for (index_t line = simt::block_index() * threads + simt::thread_index(); line < lines;
         line += simt::block_count() * threads) {
      device::total_empty_line(job, line);
    }
  }
}

template <class Job>
UPSWEEP_KERNEL(tile_shape<Job>::threads, blocks_per_multiprocessor)
void scan_kernel(Job job, tile_plan plan, tree scratch) {
  simt::await_previous_kernel();
  const auto lines = device::resolve_lines(job);
  if (lines.items() == 0) {
    detail::total_empty_lines(job, lines.height);
  } else {
    block_worker<Job>(job, lines, plan, scratch).run();
  }
}

}  // namespace upsweep::detail
