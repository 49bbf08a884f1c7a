// One thread's two passes over its run of items in a tile: first its total, then its results.
// These are the GPU's rules for heads, init, exclusive scans and totals, for lines and columns.
#pragma once

#include <upsweep/gpu/tile_arrays.cuh>

namespace upsweep::detail {

/// Cells says where the run lies in the tile: `packed_cells` or `strided_cells`. Heads is one of
/// the types in gpu/heads/run_heads.cuh. Steps count the run's items in scan order.
template <class Job, class Cells, class Heads>
class thread_run {
  using traits = tile_traits<Job>;
  using accumulator = typename Job::accumulator;
  using stretch = typename traits::stretch;
  using scanned = typename traits::scanned;
  // `flag_marker` leaves out the far edge of a tile.
  static_assert(!traits::has_places || (Job::has_out && !is_present<typename traits::marks_type>));

 public:
  /// `totals` may be `init_from`, and the run's last line may end in a thread that writes its total
  /// before this one scans. So that line's init is read now.
  UPSWEEP_DEVICE thread_run(Job& job, const tile_arrays<Job>& tile, Cells cells, const Heads& heads)
      : job_(job), tile_(tile), cells_(cells), heads_(heads) {
    if constexpr (Job::has_init_per_line) {
      if (!heads_.any()) return;
      last_init_ = is_overfull() ? last_init_of<false>() : last_init_of<has_states>();
    }
  }

  /// The first pass. It reads only from the last head on, so over short rows it costs little.
  UPSWEEP_DEVICE summary<stretch> summarize() {
    if (cells_.size() == 0) return {};
    // No run goes on from one that is all whole rows, so its last item will do for its total.
    const bool has_whole_rows =
        traits::cuts_each_row && Job::kind == form::rows && heads_.any() && heads_.ends_line();
    const int first = has_whole_rows ? cells_.size() - 1 : heads_.any() ? heads_.last() : 0;
    box<accumulator> total = operand_at(first, heads_.any());
    tile_.set_place(false, false);
    if constexpr (Job::has_init) {
      if (heads_.any()) {
        total = device::combine(
            job_.op, Job::has_init_per_line ? *last_init_ : device::init_of(job_, 0), *total);
      }
    }
    const auto for_each_later_item = [&](auto visit) {
      cells_.for_each_pack(
          tile_, first + 1, [](int /*items*/) {},
          [&](const auto& loaded) {
            constexpr int count = std::decay_t<decltype(loaded)>::count;
            UPSWEEP_UNROLL_ALL
            for (int i = 0; i < count; ++i) {
              tile_.advance(job_);
              visit(tile_.operand(job_, loaded, Job::reverse ? count - 1 - i : i));
            }
          });
    };
    if constexpr (std::is_same_v<stretch, exponential_sum>) {
      quick_exponential_sum quick(*total);
      for_each_later_item([&](float item) { quick.append(item); });
      return {quick.stretch(), heads_.any()};
    } else {
      const auto later_item = [&](int i) { return operand_at(first + 1 + i, false); };
      return {
          device::fold(job_.op, *total, cells_.size() - first - 1, for_each_later_item, later_item),
          heads_.any()};
    }
  }

  /// The second pass, which goes on from `before`. It is for the whole warp, so that the lanes take
  /// one path: where none has a head, nothing is tested.
  template <class Carry>
  UPSWEEP_DEVICE void scan(const Carry& before) {
    if (Heads::only_first || simt::ballot(~0U, heads_.any() || is_overfull()) != 0) {
      scan_alone(before);
    } else if (Job::has_out || simt::ballot(~0U, heads_.ends_line()) != 0) {
      if constexpr (!Heads::only_first) scan_items<false>(before);
    }
  }

  /// The same for one thread.
  template <class Carry>
  UPSWEEP_DEVICE void scan_alone(const Carry& before) {
    if constexpr (may_be_overfull) {
      if (is_overfull()) return void(scan_items<true, false>(before));
    }
    scan_items<true>(before);
  }

  /// For one thread of a reduce whose runs each lie within a line, or are whole lines. A run that
  /// has no head needs no second pass, given its own total.
  template <class Carry>
  UPSWEEP_DEVICE void finish_reduce(const Carry& before, const stretch& own) {
    if (heads_.any()) {
      if (heads_.ends_line()) scan_alone(before);
    } else if (heads_.ends_line()) {
      progress<has_states> state{{}, device::convert<accumulator>(before.join_if(1, own, job_.op))};
      if constexpr (traits::collects_totals) {
        detail::overwrite(tile_.template results<0>()[cells_.at(cells_.size() - 1)],
                          device::convert<scanned>(*state.through));
      } else {
        state.ordinal = heads_.first_ordinal();
        write_total(state);
      }
    }
  }

  /// For the whole warp, in place of both passes: scans on from `state`, and returns the next.
  UPSWEEP_DEVICE box<accumulator> scan_on(const box<accumulator>& state) {
    const state_carry before{state};
    return simt::ballot(~0U, heads_.any()) != 0 ? scan_items<true>(before)
                                                : scan_items<false>(before);
  }

  /// For the whole block: scans as if a line began with the tile. A reduce keeps only each line's
  /// last result, so only the line that was open needs what came before. Returns the cell of that
  /// result if it is in this run, and otherwise -1.
  template <class Carry>
  UPSWEEP_DEVICE int scan_from_tile_start(const Carry& within_tile, bool is_in_open_line) {
    const int lead = is_in_open_line ? heads_.first() : 0;
    const bool ends_open_line = lead > 0 && (heads_.any() || heads_.ends_line());
    if (simt::thread_index() == 0) heads_.add_first();
    scan(within_tile);
    return ends_open_line ? cells_.at(lead - 1) : -1;
  }

 private:
  static constexpr bool writes_totals = Job::has_totals && !traits::collects_totals;
  /// A reduce collects only each row's last result. Runs of whole rows share banks of shared
  /// memory, so storing the others would take most of its time.
  static constexpr bool stores_only_ends =
      !Job::has_out && traits::collects_totals && traits::cuts_each_row;
  static constexpr bool needs_ordinals = writes_totals || Job::has_init_per_line;
  /// See gpu/line_states.cuh. With offsets, a run that has too many lines goes without.
  static constexpr bool has_states = sizes_of_job<Job>.line_bytes > 0;
  static constexpr bool may_be_overfull = has_states && is_segmented<typename Job::lines_type>;

  /// The scan's state between two items. `Staged` says whether it uses the line states.
  template <bool Staged>
  struct progress {
    box<accumulator> running;
    /// `running` with whatever of the carry applies: the inclusive result.
    box<accumulator> through;
    std::conditional_t<(Staged && may_be_overfull), int, index_t> ordinal = 0;
    bool has_begun = false;
  };

  struct state_carry {
    UPSWEEP_DEVICE box<accumulator> start() const { return state; }
    UPSWEEP_DEVICE static accumulator finish(const accumulator& running,
                                             typename Job::op_type& /*op*/) {
      return running;
    }

    box<accumulator> state;
  };

  UPSWEEP_DEVICE bool is_overfull() const {
    if constexpr (may_be_overfull) {
      return heads_.states.lines == 0;
    } else {
      return false;
    }
  }

  /// What gives the run's lines their ordinals and numbers.
  template <bool Staged>
  UPSWEEP_DEVICE auto& lines() {
    if constexpr (Staged && may_be_overfull) {
      return heads_.states;
    } else {
      return heads_;
    }
  }

  UPSWEEP_DEVICE accumulator operand_at(int step, bool is_head) {
    tile_.seek(job_, cells_.at(step));
    tile_.set_place(is_head, false);
    return tile_.operand_at(job_, cells_.at(step));
  }

  /// Returns the last running value.
  template <bool MeetsHeads, bool Staged = has_states, class Carry>
  UPSWEEP_DEVICE box<accumulator> scan_items(const Carry& before) {
    const box<accumulator> start = before.start();
    // A bound applies only to the items of the line that goes on after the run.
    constexpr bool is_bounded = std::is_same_v<Carry, bounded_carry>;
    progress<Staged> state{start, is_bounded ? *start : before.finish(*start, job_.op)};
    if constexpr (needs_ordinals) state.ordinal = lines<Staged>().first_ordinal();
    // A batch's heads, and its items before the run's first head. Testing constant bits of these
    // costs almost nothing, since one instruction turns several into predicates.
    unsigned heads = 0;
    unsigned carried = ~0U;
    unsigned bit = 0;
    // The batch's items that end a line, and the items that follow it.
    unsigned ends = 0;
    int left = cells_.size();
    [[maybe_unused]] int until_bounded = 0;
    if constexpr (is_bounded) {
      // `summarize` gives no true total for whole rows, and they need no bound.
      const bool ends_row = !is_segmented<typename Job::lines_type> && heads_.ends_line();
      until_bounded = ends_row ? cells_.size() : heads_.any() ? heads_.last() : 0;
    }
    const auto prepare = [&](int items) {
      bit = 1;
      if (MeetsHeads) {
        if (heads != 0) carried = 0;
        heads = heads_.take(items);
        carried &= ~heads & (heads - 1);
      }
      if constexpr (traits::has_places || stores_only_ends) {
        left -= items;
        const bool ends_batch =
            left == 0 ? heads_.ends_line() : MeetsHeads && Heads(heads_).take(1) != 0;
        ends = heads >> 1 | (ends_batch ? 1U : 0U) << (items - 1);
      }
    };
    if (traits::has_cursors && cells_.size() > 0) tile_.seek(job_, cells_.at(0));
    const auto scan_pack = [&](const auto& loaded) {
      constexpr int count = std::decay_t<decltype(loaded)>::count;
      typename tile_arrays<Job>::template result_packs<count> results;
      const bool is_wanted = !stores_only_ends || (ends & ((bit << count) - bit)) != 0;
      UPSWEEP_UNROLL_ALL
      for (int i = 0; i < count; ++i) {
        const int item = Job::reverse ? count - 1 - i : i;
        // Nothing precedes a run that starts a whole line, so its carry is harmless.
        const bool has_carry =
            is_bounded ? --until_bounded < 0 : Heads::only_first || (carried & bit) != 0;
        const bool is_head = (heads & bit) != 0;
        if (!Heads::only_first && is_head) tile_.seek(job_, loaded.lowest + item);
        tile_.set_place(is_head, (ends & bit) != 0);
        tile_.set(job_, results, loaded, item,
                  advance(state, tile_.operand(job_, loaded, item), is_head, has_carry, before));
        tile_.advance(job_);
        bit <<= 1;
      }
      if (is_wanted) tile_.template store<count>(results, loaded.lowest);
    };
    // With the first item apart, the compiler sees that no other is a head.
    if constexpr (Heads::only_first) {
      if (cells_.size() == 0) return start;
      prepare(1);
      scan_pack(tile_.template load<1>(cells_.at(0)));
    }
    if constexpr (Staged == has_states) {
      cells_.for_each_pack(tile_, Heads::only_first ? 1 : 0, prepare, scan_pack);
    } else {
      // This is rare, and each step has the code of a search.
      UPSWEEP_UNROLL(1)
      for (int step = 0; step < cells_.size(); ++step) {
        prepare(1);
        scan_pack(tile_.template load<1>(cells_.at(step)));
      }
    }
    if (writes_totals && heads_.ends_line()) write_total(state);
    return state.running;
  }

  /// Takes in one item and returns its result. Lanes meet heads at different steps, so this is
  /// written as selections rather than as two branches.
  template <bool Staged, class Carry>
  UPSWEEP_DEVICE scanned advance(progress<Staged>& state, const accumulator& value, bool is_head,
                                 bool has_carry, const Carry& before) {
    if (is_head) start_line(state);
    state.has_begun = true;
    const accumulator previous = *state.through;
    const bool stands_alone = is_head && !Job::has_init;
    state.running = stands_alone ? value : device::fold_in(job_, *state.running, value);
    const accumulator with_carry = before.finish(*state.running, job_.op);
    state.through = has_carry ? with_carry : *state.running;
    if constexpr (Job::exclusive && !Job::has_init) {
      if (is_head) return device::convert<scanned>(device::first_result(job_));
    }
    return device::convert<scanned>(Job::exclusive ? previous : *state.through);
  }

  template <bool Staged>
  UPSWEEP_DEVICE void start_line(progress<Staged>& state) {
    if constexpr (needs_ordinals) {
      if (state.has_begun) {
        write_total(state);
        state.ordinal = lines<Staged>().next_ordinal(state.ordinal);
      }
    }
    if constexpr (Job::has_init_per_line && Staged && may_be_overfull) {
      // No other thread writes to these states.
      state.through = state.running = init_of<Staged>(state.ordinal);
    } else if constexpr (Job::has_init_per_line) {
      // Given `==`, nvcc 13.0 can put the last ordinal in place of the current one too early.
      const bool is_last = state.ordinal >= heads_.last_ordinal();
      state.through = state.running = is_last ? *last_init_ : init_of<Staged>(state.ordinal);
    } else if constexpr (Job::has_init) {
      state.through = state.running = device::init_of(job_, 0);
    }
  }

  template <bool Staged, class Ordinal>
  UPSWEEP_DEVICE accumulator init_of(Ordinal ordinal) {
    if constexpr (Staged) {
      return device::convert<accumulator>(tile_.line_state(lines<Staged>().number(ordinal)));
    } else {
      return device::init_of(job_, heads_.number(ordinal));
    }
  }

  template <bool Staged>
  UPSWEEP_DEVICE accumulator last_init_of() {
    return init_of<Staged>(lines<Staged>().last_ordinal());
  }

  template <bool Staged>
  UPSWEEP_DEVICE void write_total([[maybe_unused]] const progress<Staged>& state) {
    if constexpr (Staged && stages_totals<Job>) {
      tile_.set_line_state(lines<Staged>().number(state.ordinal),
                           device::convert<typename Job::state>(*state.through));
    } else if constexpr (writes_totals) {
      device::write_total(job_, heads_.number(state.ordinal), *state.through);
    }
  }

  Job& job_;
  tile_arrays<Job> tile_;
  Cells cells_;
  Heads heads_;
  box<accumulator> last_init_;
};

}  // namespace upsweep::detail
