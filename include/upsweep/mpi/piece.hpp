// A rank's two passes over its piece of numbered lines: first their totals, then their results.
#pragma once

#include <upsweep/mpi/jobs.hpp>
#include <upsweep/mpi/joiner.hpp>
#include <upsweep/mpi/local.hpp>

namespace upsweep::detail::distributed {

/// Whether the identity can be a missing carry, with no way for the caller to tell. An exclusive
/// scan starts from the identity of the output's type, which may be another.
template <class Job, class State = typename Job::state, class Op = typename Job::op_type>
inline constexpr bool identity_is_unseen =
    std::is_integral_v<typename Job::accumulator> && has_identity<Op, State> &&
    (!Job::exclusive || std::is_same_v<Op, plus> || std::is_same_v<typename Job::result, State>);

/// Turns the total of each line's piece into its entry for the exchange.
template <class Access, class Job>
struct entry_writer {
  using entry = partial<carried<Job>>;

  UPSWEEP_UNCHECKED
  UPSWEEP_HOST_DEVICE void operator()(index_t line) {
    entry own;
    if (has_items(line)) own = {totals[line], true};
    if (starts != nullptr) {
      entry start;
      if constexpr (Job::has_init) {
        start = {distributed::as_carried<Job>(Access::init_of(job, line)), true};
      }
      starts[line] = start;
      own = distributed::join<Access>(job.op, start, own);
      own.starts_line = true;
    }
    entries[line] = own;
  }

  UPSWEEP_HOST_DEVICE bool has_items([[maybe_unused]] index_t line) {
    if constexpr (has_offsets<typename Job::lines_type>) {
      return distributed::offset_at<Access>(job.lines, line) <
             distributed::offset_at<Access>(job.lines, line + 1);
    } else {
      return job.lines.items() > 0;
    }
  }

  Job job;
  const carried<Job>* totals;
  entry* starts;
  entry* entries;
};

/// Turns carries into an array for `init_from`.
template <class Job>
struct init_writer {
  using state = typename Job::state;

  UPSWEEP_UNCHECKED
  UPSWEEP_HOST_DEVICE void operator()(index_t line) {
    if (carries[line].has_value) {
      detail::overwrite(inits[line], distributed::as_state(*carries[line].value));
    } else if constexpr (identity_is_unseen<Job>) {
      inits[line] = number_identity<typename Job::op_type, state>();
    }
  }

  const partial<carried<Job>>* carries;
  state* inits;
};

template <class Local, class Job>
class piece {
 public:
  using entry = partial<carried<Job>>;

  /// If the lines start in this piece, their carries are the job's init.
  piece(Local& here, const Job& job, bool starts_lines)
      : here_(here),
        job_(job),
        lines_(job.lines.totals()),
        totals_(here.template allocate<carried<Job>>(lines_)),
        starts_(starts_lines ? here.template allocate<entry>(lines_) : nullptr) {}

  /// Returns an entry for each line. It writes nothing of the caller's.
  entry* summarize() {
    if constexpr (joins_last) {
      scan_and_join(nullptr);
    } else {
      here_.run(distributed::job_within_piece<access>(job_, absent{}, totals_));
    }
    auto* const entries = here_.template allocate<entry>(lines_);
    here_.for_each(lines_, entry_writer<access, Job>{job_, totals_, starts_, entries});
    return entries;
  }

  /// Where the lines start in this piece, it comes after `summarize` and ignores `earlier`.
  void scan(const entry* earlier) {
    if (lines_ == 0 || job_.lines.items() == 0) return;
    const entry* const carries = starts_ != nullptr ? starts_ : earlier;
    if constexpr (joins_last) {
      scan_and_join(carries);
    } else {
      scan_on_from(carries);
    }
  }

 private:
  using access = typename Local::access;

  static constexpr bool may_lack_carries = !Job::has_init && !identity_is_unseen<Job>;

  /// As an init, a carry is joined to the first item, which is the fast way. But a float sum must
  /// add it to finished results to stay consistent, and `init_from` cannot leave out some lines.
  static constexpr bool joins_last =
      Job::has_out && (is_real_sum<typename Job::op_type, typename Job::accumulator> ||
                       (may_lack_carries && has_offsets<typename Job::lines_type>));

  /// Both passes are this one job, so they group alike, and a total is exactly the last result.
  void scan_and_join(const entry* carries) {
    joiner<access, Job> output{job_, carries, {}};
    if constexpr (joiner<access, Job>::holds_carry) {
      if (carries != nullptr) output.only_carry = first_of(carries);
    }
    here_.run(distributed::job_within_piece<access>(job_, upsweep::to_index(output), totals_));
  }

  void scan_on_from(const entry* carries) {
    if constexpr (may_lack_carries) {
      // A rank's lines are of one length, so they all have a carry or none has.
      if (!first_of(carries).has_value) {
        return here_.run(distributed::job_with(job_, job_.lines, absent{}, absent{}));
      }
    }
    using state = typename Job::state;
    auto* const inits = here_.template allocate<state>(lines_);
    here_.for_each(lines_, init_writer<Job>{carries, inits});
    here_.run(distributed::job_with(job_, job_.lines, per_line<const state*>{inits}, absent{}));
  }

  entry first_of(const entry* carries) { return distributed::download(here_, carries, 1).front(); }

  Local& here_;
  Job job_;
  index_t lines_;
  carried<Job>* totals_;
  entry* starts_;
};

}  // namespace upsweep::detail::distributed
