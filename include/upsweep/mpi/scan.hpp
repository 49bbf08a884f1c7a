// One rank's part in a scan. It totals its piece, trades the totals for carries, and scans.
#pragma once

#include <upsweep/core/checks.hpp>
#include <upsweep/mpi/exchange.hpp>
#include <upsweep/mpi/heads.hpp>
#include <upsweep/mpi/piece.hpp>

namespace upsweep::detail::distributed {

template <class Access, class Job>
struct total_writer {
  UPSWEEP_UNCHECKED
  UPSWEEP_HOST_DEVICE void operator()(index_t line) {
    if (totals[line].has_value) {
      Access::write(out, line, distributed::as_state(*totals[line].value));
    } else if constexpr (Job::totals_empty_lines && !Job::has_init) {
      using total = value_or<typename Job::totals_type, typename Job::state>;
      Access::write(out, line, Access::template identity<total>(typename Job::op_type{}));
    }
  }

  const partial<carried<Job>>* totals;
  typename Job::totals_type out;
};

template <class Local, class Job>
void scan_numbered_lines(group& ranks, Local& here, const Job& job) {
  const index_t lines = job.lines.totals();
  piece own(here, job, ranks.rank() == (Job::reverse ? ranks.size() - 1 : 0));
  const exchange folded(ranks, here, job, own.summarize(), lines);
  if constexpr (Job::has_out) own.scan(folded.carries());
  if constexpr (Job::has_totals) {
    here.for_each(lines, total_writer<typename Local::access, Job>{folded.totals(), job.totals});
  }
}

/// Packed flags cannot be given an address in the middle of a word.
template <class Access, class Lines>
struct bit_reader {
  UPSWEEP_HOST_DEVICE bool operator()(index_t i) {
    return distributed::mark_at<Access>(lines, first + i);
  }

  Lines lines;
  index_t first;
};

/// The segments of the `count` items from index `first` on.
template <class Access, class Lines>
auto segments_from(const Lines& lines, index_t first, index_t count) {
  if constexpr (has_keys<Lines>) {
    return detail::checked_lines(upsweep::by_keys(
        count, distributed::shifted<Access>(lines.heads.keys, first), lines.heads.equal));
  } else if constexpr (is_packed<decltype(lines.heads.flags)>) {
    return detail::checked_lines(
        upsweep::by_flags(count, upsweep::from_index(bit_reader<Access, Lines>{lines, first})));
  } else {
    return detail::checked_lines(
        upsweep::by_flags(count, distributed::shifted<Access>(lines.heads.flags, first)));
  }
}

/// In scan order, a piece is the rest of a segment from earlier ranks, then whole segments, and
/// then a last one that may go on. Any of the three may be empty.
template <class Local, class Job>
void scan_marked_segments(group& ranks, Local& here, const Job& job) {
  using access = typename Local::access;
  const index_t n = job.lines.items();
  const auto lowest_index = [&](index_t begin, index_t end) {
    return Job::reverse ? n - end : begin;
  };
  const auto as_one_line = [&](index_t begin, index_t end) {
    return distributed::job_from<access>(job, lowest_index(begin, end),
                                         line_of_length(end - begin));
  };
  const outer_heads heads = distributed::find_outer_heads<Job::reverse>(ranks, here, job.lines);

  piece rest(here, as_one_line(0, heads.first), false);
  piece last(here, as_one_line(heads.last, n), true);
  const exchange folded(ranks, here, job, (heads.last < n ? last : rest).summarize(), 1);

  const index_t first_whole = lowest_index(heads.first, heads.last);
  const auto whole =
      distributed::segments_from<access>(job.lines, first_whole, heads.last - heads.first);
  rest.scan(folded.carries());
  here.run(distributed::job_from<access>(job, first_whole, whole));
  last.scan(nullptr);
}

template <class Access, class Lines>
struct length_reader {
  UPSWEEP_UNCHECKED
  UPSWEEP_HOST_DEVICE index_t operator()() {
    return detail::clamped_size(Access::read(lines.bound, 0), lines.shape.length);
  }

  Lines lines;
};

template <class Job>
constexpr bool can_span_ranks() {
  using lines = typename Job::lines_type;
  UPSWEEP_RULE(
      "compact does not span ranks, and nor do partition and expand, so run each piece on its own "
      "cpu or gpu, and scan the counts with mpi.",
      !Job::compacts && !Job::expands);
  UPSWEEP_RULE(
      "segments of rows, columns or an axis do not span ranks, so give each rank whole segments, "
      "and scan them on its own cpu or gpu.",
      !shares_heads<lines>);
  UPSWEEP_RULE(
      "sequential would make each rank wait for the one before it, so scan on each rank's own cpu "
      "or gpu, and send on the totals as its init_from.",
      !Job::has_sequential);
  UPSWEEP_RULE(
      "the segments of flags or keys are not numbered across ranks, so for reduce and totals use "
      "upsweep::by_offsets.",
      !Job::numbers_segments);
  UPSWEEP_RULE(
      "a call across ranks waits anyway, so give the layout its count of segments or items in "
      "place of upsweep::up_to.",
      !(is_bounded<lines> && is_segmented<lines>));
  return true;
}

/// Collective. It writes nothing of the caller's before its first roll call.
template <class Local, class Job>
void scan(group& ranks, Local& here, const Job& job) {
  using lines = typename Job::lines_type;
  if constexpr (has_flags<lines> || has_keys<lines>) {
    distributed::scan_marked_segments(ranks, here, job);
  } else if constexpr (is_bounded<lines>) {
    const length_reader<typename Local::access, lines> reader{job.lines};
    const one_line line = line_of_length(distributed::evaluate<index_t>(here, reader));
    distributed::scan_numbered_lines(ranks, here,
                                     distributed::job_with(job, line, job.init, job.totals));
  } else {
    distributed::scan_numbered_lines(ranks, here, job);
  }
}

}  // namespace upsweep::detail::distributed
