// A team's scan of a walk, in rounds. Each round every thread totals a run of consecutive items,
// the team scans those totals, and each thread scans its run on from what precedes it. The running
// value goes on to the next round.
#pragma once

#include <upsweep/block/register_plan.cuh>
#include <upsweep/block/walks.cuh>
#include <upsweep/warp/access.cuh>
#include <upsweep/warp/team.cuh>

namespace upsweep::detail {

template <class Plan, class Team, class Job, class Walk>
class round_scanner {
  static constexpr int run = Plan::run;
  static constexpr int batch = Plan::batch;
  using accumulator = typename Job::accumulator;
  using stretch = typename Job::stretch;
  using op_type = typename Job::op_type;
  using mask = step_mask<run>;
  using items_type = thread_items<accumulator, batch, true>;
  using carry_type = carry<accumulator, op_type, Team::template levels<accumulator>>;
  using written = typename Job::result;
  static constexpr bool keeps_run = batch == run;
  static constexpr bool needs_ordinals = Job::has_totals || Job::has_init_per_line;

 public:
  UPSWEEP_DEVICE round_scanner(const Team& team, Job& job, Walk& walk)
      : team_(team), job_(job), walk_(walk) {}

  UPSWEEP_DEVICE void scan() {
    if constexpr (Job::totals_empty_lines) Plan::stage([&] { total_empty_lines(); });
    position_ = team_.index() * run;
    UPSWEEP_UNROLL(1)
    for (left_ = walk_.items; left_ > 0; left_ -= round_items(), position_ += round_items()) {
      Plan::stage([&] { marks_ = walk_.mark(position_, marks_); });
      if constexpr (Plan::calls_stages) {
        Plan::stage([&] { total_run(*::new (&between_calls_.value) round); });
        Plan::stage([&] { scan_team(between_calls_.value); });
        Plan::stage([&] { scan_run(between_calls_.value); });
      } else {
        round now;
        total_run(now);
        scan_team(now);
        scan_run(now);
      }
    }
  }

 private:
  /// What passes between the stages of a round.
  struct round {
    items_type own;
    summary<stretch> sum;
    carry_type before;
  };

  UPSWEEP_DEVICE int round_items() const { return team_.size() * run; }

  /// The items that this round has.
  UPSWEEP_DEVICE int items() const { return count_below(left_, 0, round_items()); }

  /// The items that this thread's run has.
  UPSWEEP_DEVICE int count() const { return clamped(items() - team_.index() * run, 0, run); }

  UPSWEEP_DEVICE mask held() const { return steps_below<mask>(count()); }

  /// Steps past the end count as heads, so that the operator never meets them.
  UPSWEEP_DEVICE mask heads() const { return (marks_.edges | ~held()) & steps_below<mask>(run); }

  UPSWEEP_DEVICE void total_empty_lines() {
    UPSWEEP_UNROLL(1)
    for (index_t ordinal = team_.index(); ordinal < walk_.lines; ordinal += team_.size()) {
      if (walk_.is_empty(ordinal)) device::total_empty_line(job_, walk_.number(ordinal));
    }
  }

  /// `visit(first)` is given the step at which the batch begins.
  template <class Visit>
  UPSWEEP_DEVICE void for_each_batch(Visit visit) const {
    if constexpr (keeps_run) {
      visit(0);
    } else {
      UPSWEEP_UNROLL(1)
      for (int first = 0; first < count(); first += batch) visit(first);
    }
  }

  UPSWEEP_DEVICE void load(items_type& own, cursor& from, int first) {
    own.heads = static_cast<typename items_type::mask>(heads() >> first & steps_below<mask>(batch));
    const auto read = [&](mask wanted) {
      UPSWEEP_UNROLL(batch)
      for (int step = 0; step < batch; ++step) {
        if (bit_of(wanted, step) != 0) own.values[step] = device::input_at(job_, from.offset);
        from.advance(bit_of(heads() >> first, step + 1) != 0);
      }
    };
    // Compiled apart, a warp of whole runs needs no test of which steps it holds.
    const int warp_end = min_of((team_.index() | (warp_lanes - 1)) + 1, team_.size());
    keeps_run && warp_end * run <= items() ? read(~mask{0}) : read(held() >> first);
  }

  UPSWEEP_DEVICE void total_run(round& now) {
    items_type& own = now.own;
    cursor from = walk_.input(position_, marks_.ordinal);
    index_t ordinal = marks_.ordinal;
    for_each_batch([&](int first) {
      load(own, from, first);
      if constexpr (Job::has_init) join_inits(own, first, ordinal);
      if constexpr (keeps_run) {
        now.sum = own.summarize(job_.op);
      } else {
        add_batch(now.sum.total, own, first);
      }
    });
    now.sum.has_head = heads() != 0 ? 1U : 0U;
  }

  /// Makes `total` that of the run up to the end of the batch, from its last head on.
  UPSWEEP_DEVICE void add_batch(box<stretch>& total, const items_type& own, int first) {
    UPSWEEP_UNROLL(batch)
    for (int step = 0; step < batch; ++step) {
      total = device::combine_unless(bit_of((heads() | 1) >> first, step), job_.op, *total,
                                     device::convert<stretch>(*own.values[step]));
    }
  }

  /// Init joins the first item of each line.
  UPSWEEP_DEVICE void join_inits(items_type& own, int first, index_t& ordinal) {
    UPSWEEP_UNROLL(batch)
    for (int step = 0; step < batch; ++step) {
      if (bit_of((heads() & held()) >> first, step) == 0) continue;
      if (Job::has_init_per_line) enter_line(ordinal, first + step);
      last_init_ = device::init_of(job_, number(ordinal));
      own.values[step] = device::combine(job_.op, *last_init_, *own.values[step]);
    }
  }

  UPSWEEP_DEVICE void scan_team(round& now) {
    // The walk begins with a head, so the first round makes no use of `carried_`.
    const Team team = Plan::must_fit ? team_.afresh() : team_;
    const active_ranks active = team.lowest(divide_up<unsigned>(items(), run), count() > 0);
    const auto scanned = team.template scan<true, carry_type>(now.sum, active, *carried_, job_.op);
    now.before = scanned.before;
    carried_ = scanned.total;
  }

  UPSWEEP_DEVICE void scan_run(round& now) {
    items_type& own = now.own;
    const carry_type& before = now.before;
    const bool ends_walk = left_ <= round_items() && items() - team_.index() * run == count();
    const mask ends = marks_.edges >> 1 | (ends_walk ? mask{1} << count() >> 1 : 0);
    if (!Job::has_out && ends == 0) return;

    [[maybe_unused]] const mask before_first_head = ~heads() & (heads() - 1);
    cursor from = walk_.input(position_, marks_.ordinal);
    cursor in = from;
    cursor to = walk_.output(position_, marks_.ordinal);
    index_t ordinal = marks_.ordinal;
    box<accumulator> running = before.start();
    box<accumulator> result = before.finish(*running, job_.op);
    for_each_batch([&](int first) {
      keeps_run ? own.join(before, job_.op) : load(own, from, first);
      UPSWEEP_UNROLL(batch)
      for (int step = 0; step < batch; ++step) {
        const bool is_held = bit_of(held() >> first, step) != 0;
        const unsigned is_head = bit_of(heads() >> first, step);
        if (is_held && is_head != 0) {
          enter_line(ordinal, first + step);
          if constexpr (Job::has_init) {
            result = init_of_line(ordinal, first + step);
            if (!keeps_run) own.values[step] = device::combine(job_.op, *result, *own.values[step]);
          }
        }
        if constexpr (Job::exclusive) {
          if (is_held)
            device::write_result(job_, in.offset, to.offset, exclusive_output(is_head, *result));
        }
        if constexpr (keeps_run) {
          result = own.values[step];
        } else {
          running = device::combine_unless(is_head, job_.op, *running, *own.values[step]);
          result = bit_of(before_first_head >> first, step) != 0 ? before.finish(*running, job_.op)
                                                                 : *running;
        }
        if constexpr (Job::has_out && !Job::exclusive) {
          if (is_held) device::write_result(job_, in.offset, to.offset, *result);
        }
        if constexpr (Job::has_totals) {
          if (bit_of((ends & held()) >> first, step) != 0) {
            device::write(job_.totals, number(ordinal), *result);
          }
        }
        in.advance(bit_of(heads() >> first, step + 1) != 0);
        to.advance(bit_of(heads() >> first, step + 1) != 0);
      }
    });
  }

  /// `totals` may be `init_from`, and the run's last line may end in a thread that has written its
  /// total by now. So that init is the one read before the team's scan.
  UPSWEEP_DEVICE accumulator init_of_line(index_t ordinal, int step) {
    const bool is_kept = Job::has_init_per_line && (heads() & held()) >> step == 1;
    return is_kept ? *last_init_ : device::init_of(job_, number(ordinal));
  }

  UPSWEEP_DEVICE written exclusive_output([[maybe_unused]] unsigned is_head,
                                          const accumulator& previous) {
    if constexpr (!Job::has_init) {
      if (is_head != 0) return device::first_result(job_);
    }
    return device::convert<written>(previous);
  }

  UPSWEEP_DEVICE void enter_line([[maybe_unused]] index_t& ordinal, [[maybe_unused]] int step) {
    if constexpr (needs_ordinals) {
      if (step > 0) ordinal = walk_.next_ordinal(ordinal, position_ + step);
    }
  }

  UPSWEEP_DEVICE index_t number([[maybe_unused]] index_t ordinal) const {
    if constexpr (needs_ordinals) return walk_.number(ordinal);
    return 0;
  }

  Team team_;
  Job& job_;
  Walk& walk_;
  /// Of this thread's run.
  index_t position_ = 0;
  run_marks<run> marks_;
  /// The items from this round on.
  index_t left_ = 0;
  box<stretch> carried_;
  box<accumulator> last_init_;
  /// Here it costs a call no second address. Inlined stages would then leave it in local memory.
  unmade<std::conditional_t<Plan::calls_stages, round, absent>> between_calls_;
};

}  // namespace upsweep::detail
