// One thread's two passes over its run in shared memory: first its total, then its results.
#pragma once

#include <upsweep/block/scan.cuh>
#include <upsweep/gpu/lines/tile.cuh>
#include <upsweep/gpu/tile_arrays.cuh>

namespace upsweep::detail {

/// Covers a range in scan order, by aligned packs and by single items at a ragged end. It calls
/// `prepare(items)` before each batch of packs, and `visit(lowest_item, operands)` for each pack.
template <class Job, class Prepare, class Visit>
UPSWEEP_DEVICE void for_each_pack(const tile_arrays<Job>& tile, item_range range, Prepare prepare,
                                  Visit visit) {
  constexpr int pack_items = tile_shape<Job>::pack_items;
  int done = 0;
  const auto cover_until = [&](int end, auto items_a_pack, auto packs_a_batch) {
    constexpr int count = decltype(items_a_pack)::value;
    constexpr int batch = decltype(packs_a_batch)::value;
    UPSWEEP_UNROLL(1)
    for (; done + batch * count <= end; done += batch * count) {
      prepare(batch * count);
      tile.template visit_batch<count, batch>(
          Job::reverse ? range.end - done - count : range.begin + done,
          Job::reverse ? -count : count, visit);
    }
  };
  constexpr std::integral_constant<int, 1> one;
  if constexpr (pack_items > 1) {
    constexpr std::integral_constant<int, pack_items> whole;
    const int ragged = (Job::reverse ? range.end : -range.begin) & (pack_items - 1);
    cover_until(lesser(ragged, range.size()), one, one);
    cover_until(range.size(), whole, std::integral_constant<int, pack_items <= 4 ? 4 : 2>{});
    cover_until(range.size(), whole, one);
  } else if constexpr (sizeof(typename Job::accumulator) <= vector_bytes) {
    cover_until(range.size(), one, std::integral_constant<int, 4>{});
  }
  cover_until(range.size(), one, one);
}

/// Heads comes from the layout's marker.
template <class Job, class Heads>
class thread_run {
 public:
  using shape = tile_shape<Job>;
  using accumulator = typename Job::accumulator;
  using stretch = typename Job::stretch;
  using result = typename shape::result;
  using team_type = block_team<span_slots<stretch, shape::warps>, false, shape::lane_radix>;
  using carry_type = carry<accumulator, typename Job::op_type,
                           team_type::template levels<absent> + tree_levels, shape::nested>;

  UPSWEEP_DEVICE thread_run(Job& job, const tile_arrays<Job>& tile, item_range range,
                            const Heads& heads)
      : job_(job), tile_(tile), range_(range), heads_(heads) {}

  /// Reads only from the last head on, so over short rows it costs almost nothing.
  UPSWEEP_DEVICE summary<stretch> summarize() {
    if (range_.size() == 0) return {};
    const int step = heads_.any() ? heads_.last() : 0;
    const int first = Job::reverse ? range_.end - 1 - step : range_.begin + step;
    box<accumulator> total = tile_.template load<1>(first).operand(job_, 0);
    if constexpr (Job::has_init) {
      if (heads_.any()) {
        index_t line = 0;
        if constexpr (Job::has_init_per_line) line = heads_.number(heads_.last_rank());
        last_init_ = device::init_of(job_, line);
        total = device::combine(job_.op, *last_init_, *total);
      }
    }
    const item_range rest =
        Job::reverse ? item_range{range_.begin, first} : item_range{first + 1, range_.end};
    const auto for_each_later_item = [&](auto visit) {
      detail::for_each_pack(
          tile_, rest, [](int /*items*/) {},
          [&](int /*lowest*/, const auto& loaded) {
            constexpr int count = std::decay_t<decltype(loaded)>::count;
            UPSWEEP_UNROLL(count)
            for (int i = 0; i < count; ++i) {
              visit(loaded.operand(job_, Job::reverse ? count - 1 - i : i));
            }
          });
    };
    const auto later_item = [&](int i) {
      return tile_.template load<1>(Job::reverse ? first - 1 - i : first + 1 + i).operand(job_, 0);
    };
    return {device::fold(job_.op, *total, rest.size(), for_each_later_item, later_item),
            heads_.any()};
  }

  /// For the whole warp, so that it takes one path: without a head in it, nothing is tested.
  UPSWEEP_DEVICE void scan(const carry_type& before) {
    if (simt::ballot(~0U, heads_.any()) != 0) {
      scan_items<true>(before);
    } else if (Job::has_out || simt::ballot(~0U, heads_.ends_line()) != 0) {
      scan_items<false>(before);
    }
  }

  /// For the whole block: scans as if a line began with the tile, and only then has `gather` fill
  /// in a carry. Of the results that take it, only one at the end of a line is put right.
  template <class Gather>
  UPSWEEP_DEVICE void scan_then_join(const carry_type& within_tile, bool takes_carry,
                                     Gather gather) {
    const int lead = takes_carry ? heads_.first() : 0;
    const bool ends_open_line = lead > 0 && (heads_.any() || heads_.ends_line());
    if (simt::thread_index() == 0) heads_.add_first();
    scan(within_tile);
    carry_type before_tile;
    gather(before_tile);
    if (!ends_open_line) return;
    result& total = tile_.results[Job::reverse ? range_.end - lead : range_.begin + lead - 1];
    detail::overwrite(total, before_tile.join_if(1, total, job_.op));
  }

 private:
  static constexpr bool writes_totals = Job::has_totals && !shape::collects_totals;
  static constexpr bool needs_ranks = writes_totals || Job::has_init_per_line;

  /// The scan's state between two items.
  struct progress {
    box<accumulator> running;
    /// `running` with whatever of the carry applies: the inclusive result.
    box<accumulator> through;
    index_t rank = 0;
    bool has_begun = false;
  };

  template <bool MeetsHeads>
  UPSWEEP_DEVICE void scan_items(const carry_type& before) {
    const box<accumulator> start = before.start();
    progress state{start, before.finish(*start, job_.op)};
    if constexpr (needs_ranks) state.rank = heads_.first_rank();
    // A batch's heads, and its items before the run's first head. Testing constant bits of these
    // costs almost nothing, since one instruction turns several into predicates.
    unsigned heads = 0;
    unsigned carried = ~0U;
    unsigned bit = 0;
    const auto prepare = [&](int items) {
      bit = 1;
      if (!MeetsHeads) return;
      if (heads != 0) carried = 0;
      heads = heads_.take(items);
      carried &= ~heads & (heads - 1);
    };
    detail::for_each_pack(
        tile_, range_, prepare, [&]([[maybe_unused]] int lowest, const auto& loaded) {
          constexpr int count = std::decay_t<decltype(loaded)>::count;
          pack<result, count> scanned;
          UPSWEEP_UNROLL(count)
          for (int i = 0; i < count; ++i) {
            const int item = Job::reverse ? count - 1 - i : i;
            scanned.items[item] = advance(state, loaded.operand(job_, item), (heads & bit) != 0,
                                          (carried & bit) != 0, before);
            bit <<= 1;
          }
          if constexpr (shape::holds_results) scanned.store(tile_.results + lowest);
        });
    if (writes_totals && heads_.ends_line()) write_total(state);
  }

  /// Takes in one item and returns its result. Lanes meet heads at different steps, so this is
  /// written as selections rather than as two branches.
  UPSWEEP_DEVICE result advance(progress& state, const accumulator& value, bool is_head,
                                bool has_carry, const carry_type& before) {
    if (is_head) start_line(state);
    state.has_begun = true;
    const accumulator previous = *state.through;
    const bool stands_alone = is_head && !Job::has_init;
    state.running = stands_alone ? value : device::combine(job_.op, *state.running, value);
    const accumulator with_carry = before.finish(*state.running, job_.op);
    state.through = has_carry ? with_carry : *state.running;

    if constexpr (Job::exclusive && !Job::has_init) {
      if (is_head && job_.writes_exclusive()) return detail::first_result(job_);
    }
    return device::convert<result>(job_.writes_exclusive() ? previous : *state.through);
  }

  UPSWEEP_DEVICE void start_line(progress& state) {
    if constexpr (needs_ranks) {
      if (state.has_begun) {
        write_total(state);
        state.rank = heads_.next_rank(state.rank);
      }
    }
    if constexpr (Job::has_init) state.through = state.running = init_at(state.rank);
  }

  /// `totals` may be `init_from`, and the run's last line may end in a thread that has written its
  /// total by now. That init was read before the run's summary went out, so it is still the old
  /// one.
  UPSWEEP_DEVICE accumulator init_at([[maybe_unused]] index_t rank) {
    if constexpr (Job::has_init_per_line) {
      return rank == heads_.last_rank() ? *last_init_ : device::init_of(job_, heads_.number(rank));
    } else {
      return device::init_of(job_, 0);
    }
  }

  UPSWEEP_DEVICE void write_total([[maybe_unused]] const progress& state) {
    if constexpr (writes_totals)
      device::write(job_.totals, heads_.number(state.rank), *state.through);
  }

  Job& job_;
  tile_arrays<Job> tile_;
  item_range range_;
  Heads heads_;
  box<accumulator> last_init_;
};

}  // namespace upsweep::detail
