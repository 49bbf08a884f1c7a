// One thread's two passes over its run in shared memory: first its total, then its results.
#pragma once

#include <upsweep/block/access.cuh>
#include <upsweep/block/scan.cuh>
#include <upsweep/gpu/tile.cuh>

namespace upsweep::detail {

/// Consecutive items of a tile, moved with one instruction where they fit in one.
template <class T, int Count>
struct pack {
  using storage = words<sizeof(T) * Count, array_alignment(sizeof(T) * Count)>;

  UPSWEEP_DEVICE static pack load(const T* shared) {
    const storage bytes = *reinterpret_cast<const storage*>(shared);
    return detail::copy_bytes<pack>(bytes);
  }

  UPSWEEP_DEVICE void store(T* shared) const {
    *reinterpret_cast<storage*>(shared) = detail::copy_bytes<storage>(*this);
  }

  box<T> items[Count];
};

template <int Count, int Unroll, bool Reverse, class Visit>
UPSWEEP_DEVICE void for_each_step(item_range range, Visit& visit) {
  UPSWEEP_UNROLL(Unroll)
  for (int step = 0; step < range.size(); step += Count) {
    visit(Reverse ? range.end - Count - step : range.begin + step,
          std::integral_constant<int, Count>{});
  }
}

/// Covers the range in scan order with `visit(lowest_item, count)`: by aligned packs, and by single
/// items at a ragged end.
template <int PackItems, bool Reverse, class Visit>
UPSWEEP_DEVICE void for_each_pack(item_range range, Visit visit) {
  if constexpr (PackItems == 1) {
    detail::for_each_step<1, 1, Reverse>(range, visit);
  } else {
    const int low = lesser((range.begin + PackItems - 1) & -PackItems, range.end);
    const int high = greater(range.end & -PackItems, low);
    const item_range below{range.begin, low};
    const item_range above{high, range.end};
    detail::for_each_step<1, 1, Reverse>(Reverse ? above : below, visit);
    detail::for_each_step<PackItems, PackItems <= 4 ? 4 : 2, Reverse>({low, high}, visit);
    detail::for_each_step<1, 1, Reverse>(Reverse ? below : above, visit);
  }
}

template <class Job>
class thread_run {
 public:
  using shape = tile_shape<Job>;
  using accumulator = typename Job::accumulator;
  using input = typename shape::input;
  using result = typename shape::result;
  using lines_type = typename Job::resolved_lines;
  using team_type = block_team<span_slots<accumulator, shape::warps>, false, shape::lane_radix>;
  using carry_type = carry<accumulator, typename Job::op_type,
                           team_type::template levels<absent> + tree_levels, shape::nested>;

  UPSWEEP_DEVICE thread_run(Job& job, const lines_type& lines, const tile_view<Job::reverse>& tile)
      : job_(job),
        lines_(lines),
        range_(tile.thread_items()),
        heads_(lines, tile.position_of(range_), range_.size()) {}

  /// Reads only from the last head on, so over short rows it costs almost nothing.
  UPSWEEP_DEVICE summary<accumulator> summarize(const input* inputs) {
    if (range_.size() == 0) return {};
    const int step = heads_.any() ? heads_.last() : 0;
    const int first = Job::reverse ? range_.end - 1 - step : range_.begin + step;
    box<accumulator> total = operand(*pack<input, 1>::load(inputs + first).items[0]);
    if constexpr (Job::has_init) {
      if (heads_.any()) {
        last_init_ = device::init_of(job_, line_number(heads_.last_rank()));
        total = device::combine(job_.op, *last_init_, *total);
      }
    }
    const item_range rest =
        Job::reverse ? item_range{range_.begin, first} : item_range{first + 1, range_.end};
    detail::for_each_pack<shape::pack_items, Job::reverse>(rest, [&](int lowest, auto size) {
      constexpr int count = decltype(size)::value;
      const auto loaded = pack<input, count>::load(inputs + lowest);
      UPSWEEP_UNROLL(count)
      for (int i = 0; i < count; ++i) {
        const input& item = *loaded.items[Job::reverse ? count - 1 - i : i];
        total = device::combine(job_.op, *total, operand(item));
      }
    });
    return {total, heads_.any()};
  }

  /// For the whole warp, so that it takes one path: without a head in it, nothing is tested.
  UPSWEEP_DEVICE void scan(const input* inputs, result* results, const carry_type& before) {
    if (simt::ballot(~0U, heads_.any()) != 0) {
      scan_items<true>(inputs, results, before);
    } else if (Job::has_out || simt::ballot(~0U, heads_.ends_line()) != 0) {
      scan_items<false>(inputs, results, before);
    }
  }

 private:
  static constexpr bool writes_totals = Job::has_totals && !shape::collects_totals;

  /// The scan's state between two items.
  struct progress {
    box<accumulator> running;
    /// `running` with whatever of the carry applies: the inclusive result.
    box<accumulator> through;
    index_t rank;
    bool has_carry = true;
    bool has_begun = false;
  };

  template <bool MeetsHeads>
  UPSWEEP_DEVICE void scan_items(const input* inputs, [[maybe_unused]] result* results,
                                 const carry_type& before) {
    progress state{before.start(), before.finish(*before.start(), job_.op), heads_.first_rank()};
    detail::for_each_pack<shape::pack_items, Job::reverse>(range_, [&](int lowest, auto size) {
      constexpr int count = decltype(size)::value;
      const auto loaded = pack<input, count>::load(inputs + lowest);
      pack<result, count> scanned;
      UPSWEEP_UNROLL(count)
      for (int i = 0; i < count; ++i) {
        const int item = Job::reverse ? count - 1 - i : i;
        const bool is_head = MeetsHeads && heads_.take();
        scanned.items[item] = advance(state, operand(*loaded.items[item]), is_head, before);
      }
      if constexpr (shape::holds_results) scanned.store(results + lowest);
    });
    if (heads_.ends_line()) write_total(state);
  }

  /// Takes in one item and returns its result. Lanes meet heads at different steps, so this is
  /// written as selections rather than as two branches.
  UPSWEEP_DEVICE result advance(progress& state, const accumulator& value, bool is_head,
                                const carry_type& before) {
    if (is_head) start_line(state);
    state.has_begun = true;
    const accumulator previous = *state.through;
    const bool stands_alone = is_head && !Job::has_init;
    state.running = stands_alone ? value : device::combine(job_.op, *state.running, value);
    const accumulator with_carry = before.finish(*state.running, job_.op);
    state.through = state.has_carry ? with_carry : *state.running;

    if constexpr (Job::exclusive && !Job::has_init) {
      using written = value_or<typename Job::out_type, accumulator>;
      if (is_head)
        return device::convert<result>(device::identity<typename Job::op_type, written>());
    }
    return device::convert<result>(Job::exclusive ? previous : *state.through);
  }

  UPSWEEP_DEVICE void start_line(progress& state) {
    if (state.has_begun) {
      write_total(state);
      ++state.rank;
    }
    state.has_carry = false;
    if constexpr (Job::has_init) state.through = state.running = init_at(state.rank);
  }

  /// `totals` may be `init_from`, and the run's last line may end in a thread that has written its
  /// total by now. That init was read before the run's summary went out, so it is still the old
  /// one.
  UPSWEEP_DEVICE accumulator init_at(index_t rank) {
    if (Job::has_init_per_line && rank == heads_.last_rank()) return *last_init_;
    return device::init_of(job_, line_number(rank));
  }

  UPSWEEP_DEVICE void write_total([[maybe_unused]] const progress& state) {
    if constexpr (writes_totals)
      device::write(job_.totals, line_number(state.rank), *state.through);
  }

  UPSWEEP_DEVICE accumulator operand(const input& item) {
    if constexpr (shape::holds_raw_input) {
      return device::lift(job_, item);
    } else {
      return item;
    }
  }

  UPSWEEP_DEVICE index_t line_number(index_t rank) const {
    return lines_.template number<Job::reverse>(rank);
  }

  Job& job_;
  const lines_type& lines_;
  item_range range_;
  run_heads<lines_type::many> heads_;
  box<accumulator> last_init_;
};

}  // namespace upsweep::detail
