// A team's scan of a walk, in rounds. Each round every thread takes a run of consecutive items into
// registers, the team scans them, and their running value goes on to the next round.
#pragma once

#include <upsweep/block/access.cuh>
#include <upsweep/block/walks.cuh>
#include <upsweep/warp/team.cuh>

namespace upsweep::detail {

/// How many items a thread takes each round, in a block of `Threads`, or 0 for any. The count is
/// odd, so that the lanes of a warp fall in different banks. A long run spreads the cost of the
/// team's scan, and with 49 items 256 threads take 48 KiB in one round. But a block that may have
/// 1024 threads has only 64 registers for each.
template <class Accumulator, int Threads>
UPSWEEP_HOST_DEVICE constexpr int run_items() {
  constexpr int registers = Threads > 0 && Threads <= 256 ? 49 : 25;
  return (clamped(4 * registers / int{sizeof(Accumulator)}, 1, registers) - 1) | 1;
}

template <int Run, class Team, class Job, class Walk>
class round_scanner {
  using accumulator = typename Job::accumulator;
  using stretch = typename Job::stretch;
  using op_type = typename Job::op_type;
  using mask = step_mask<Run>;
  using items_type = thread_items<accumulator, Run, true>;
  static constexpr bool needs_ranks = Job::has_totals || Job::has_init_per_line;

 public:
  UPSWEEP_DEVICE round_scanner(const Team& team, Job& job, Walk& walk)
      : team_(team), job_(job), walk_(walk) {}

  UPSWEEP_DEVICE void scan() {
    if constexpr (Job::totals_empty_lines) {
      UPSWEEP_UNROLL(1)
      for (index_t rank = team_.index(); rank < walk_.lines; rank += team_.size()) {
        if (walk_.is_empty(rank)) device::total_empty_line(job_, walk_.number(rank));
      }
    }
    if (walk_.items <= 0) return;

    const int round_items = team_.size() * Run;
    index_t position = team_.index() * Run;
    run_marks<Run> marks;
    UPSWEEP_UNROLL(1)
    for (index_t left = walk_.items; left > 0; left -= round_items, position += round_items) {
      marks = walk_.mark(position, marks);
      const auto items = static_cast<int>(lesser<index_t>(left, round_items));
      scan_round(position, marks, items, left <= round_items);
    }
  }

 private:
  using carry_type = carry<accumulator, op_type, Team::template levels<accumulator>>;

  UPSWEEP_DEVICE void scan_round(index_t position, const run_marks<Run>& marks, int items,
                                 bool is_last) {
    const int left = items - team_.index() * Run;
    const int count = clamped(left, 0, Run);
    const mask held = steps_below<mask>(count);
    // Steps past the end count as heads, so that the operator never meets them.
    items_type own;
    own.heads = (marks.edges | ~held) & steps_below<mask>(Run);
    // Compiled apart, a warp of whole runs needs no test of which steps it holds.
    const bool is_whole =
        lesser((team_.index() | (warp_lanes - 1)) + 1, team_.size()) * Run <= items;
    if (is_whole) {
      load(own, steps_below<mask>(Run), position, marks.rank);
    } else {
      load(own, held, position, marks.rank);
    }
    const summary<stretch> sum = own.summarize(job_.op);

    // The walk begins with a head, so the first round makes no use of `carried_`.
    const active_ranks active = team_.lowest(divide_up<unsigned>(items, Run), count > 0);
    carry_type before;
    const auto scanned = team_.template scan<true>(sum, active, *carried_, before, job_.op);
    carried_ = team_.total(scanned, active, *carried_, job_.op);

    const mask ends = marks.edges >> 1 | (is_last && left == count ? mask{1} << count >> 1 : 0);
    if (Job::has_out || ends != 0) {
      own.join(before, job_.op);
      store(own, held, position, marks.rank, ends);
    }
  }

  /// Init joins the first item of each line.
  UPSWEEP_DEVICE void load(items_type& own, mask held, index_t position, index_t rank) {
    cursor from = walk_.input(position, rank);
    UPSWEEP_UNROLL(Run)
    for (int step = 0; step < Run; ++step) {
      if (step > 0) from.advance(own.is_head(step));
      if (bit_of(held, step) == 0) continue;
      own.values[step] = device::input_at(job_, from.offset);
    }
    if constexpr (Job::has_init) {
      UPSWEEP_UNROLL(Run)
      for (int step = 0; step < Run; ++step) {
        if (bit_of(own.heads & held, step) == 0) continue;
        if (Job::has_init_per_line && step > 0) enter_line(rank, position + step);
        last_init_ = device::init_of(job_, number(rank));
        own.values[step] = device::combine(job_.op, *last_init_, *own.values[step]);
      }
    }
  }

  UPSWEEP_DEVICE void store(const items_type& own, mask held, index_t position, index_t rank,
                            [[maybe_unused]] mask ends) {
    cursor to = walk_.output(position, rank);
    UPSWEEP_UNROLL(Run)
    for (int step = 0; step < Run; ++step) {
      const bool is_head = own.is_head(step);
      if (step > 0) to.advance(is_head);
      if (bit_of(held, step) == 0) continue;
      if (step > 0 && is_head) enter_line(rank, position + step);
      if constexpr (Job::exclusive) {
        const bool is_last_head = (own.heads & held) >> step == 1;
        device::write(job_.out, to.offset,
                      is_head ? first_output(rank, is_last_head)
                              : device::convert<written>(own.previous(step)));
      } else if constexpr (Job::has_out) {
        device::write(job_.out, to.offset, *own.values[step]);
      }
      if constexpr (Job::has_totals) {
        if (bit_of(ends, step) != 0) device::write(job_.totals, number(rank), *own.values[step]);
      }
    }
  }

  using written = value_or<typename Job::out_type, typename Job::state>;

  /// `totals` may be `init_from`, and the run's last line may end in a thread that has written its
  /// total by now. So that init is the one read before the team's scan.
  UPSWEEP_DEVICE written first_output([[maybe_unused]] index_t rank,
                                      [[maybe_unused]] bool is_last_head) {
    if constexpr (Job::has_init) {
      const bool is_kept = Job::has_init_per_line && is_last_head;
      return device::convert<written>(is_kept ? *last_init_ : device::init_of(job_, number(rank)));
    } else {
      return device::identity<written>(job_.op);
    }
  }

  UPSWEEP_DEVICE void enter_line([[maybe_unused]] index_t& rank,
                                 [[maybe_unused]] index_t position) {
    if constexpr (needs_ranks) rank = walk_.next_rank(rank, position);
  }

  UPSWEEP_DEVICE index_t number([[maybe_unused]] index_t rank) const {
    if constexpr (needs_ranks) return walk_.number(rank);
    return 0;
  }

  Team team_;
  Job& job_;
  Walk& walk_;
  box<stretch> carried_;
  box<accumulator> last_init_;
};

}  // namespace upsweep::detail
