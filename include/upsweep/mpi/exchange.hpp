// From each rank's totals to each rank's carries.
//
// The totals of a line are folded one rank after another, never as a tree. A carry is then exactly
// the last result of the rank before, and the bits do not depend on MPI's choice of algorithm.
#pragma once

#include <upsweep/mpi/group.hpp>
#include <upsweep/mpi/local.hpp>
#include <upsweep/mpi/partial.hpp>

namespace upsweep::detail::distributed {

/// The table has a row for each rank. Each entry is replaced by what comes before it in its column.
template <class Access, class Job>
struct column_folder {
  using entry = partial<carried<Job>>;

  /// Reads a batch before it writes any, or a GPU would wait for memory once a rank.
  UPSWEEP_HOST_DEVICE void operator()(index_t column) {
    constexpr int batch = sizeof(entry) <= 32 ? 8 : 1;
    entry running;
    for (int first = 0; first < ranks; first += batch) {
      entry held[batch];
      for (int i = 0; i < batch; ++i) held[i] = cell(min_of(first + i, ranks - 1), column);
      for (int i = 0; i < batch && first + i < ranks; ++i) {
        cell(first + i, column) = running;
        running = distributed::join<Access>(op, running, held[i]);
      }
    }
    totals[column] = running;
  }

  /// `turn` counts the ranks in scan order.
  UPSWEEP_HOST_DEVICE entry& cell(int turn, index_t column) const {
    return table[(Job::reverse ? ranks - 1 - turn : turn) * width + column];
  }

  typename Job::op_type op;
  entry* table;
  int ranks;
  index_t width;
  entry* totals;
};

template <class Local, class Job>
class exchange {
 public:
  using entry = partial<carried<Job>>;

  /// Collective. `own` has this rank's entry for each line, and may be overwritten.
  exchange(group& ranks, Local& here, const Job& job, entry* own, index_t lines)
      : ranks_(ranks), here_(here), op_(job.op) {
    if (lines == 0) return;
    if (lines == 1 || lines <= ranks.limited.gathered_bytes / column_bytes()) {
      fold_everywhere(own, lines);
    } else {
      fold_in_shares(own, lines);
    }
  }

  /// For each line, what precedes this rank's piece.
  const entry* carries() const { return carries_; }

  /// For each line, what all the pieces come to. Only where the job has totals.
  const entry* totals() const { return totals_; }

 private:
  void fold_everywhere(const entry* own, index_t lines) {
    entry* const table = allocate(ranks_.size() * lines);
    totals_ = allocate(lines);
    fold(ranks_.all_gather(distributed::download(here_, own, lines)), table, totals_);
    carries_ = table + ranks_.rank() * lines;
  }

  /// Each rank folds a share of the lines, so that its traffic does not grow with the ranks.
  void fold_in_shares(entry* own, index_t lines) {
    const index_t ranks = ranks_.size();
    const index_t largest_share =
        clamped<index_t>(ranks_.limited.round_bytes / column_bytes(), 1, divide_up(lines, ranks));
    entry* const table = allocate(ranks * largest_share);
    entry* const share_totals = allocate(largest_share);
    if (Job::has_totals) totals_ = allocate(lines);
    carries_ = own;

    for (index_t first = 0; first < lines; first += ranks * largest_share) {
      const index_t count = min_of(lines - first, ranks * largest_share);
      const index_t share = divide_up(count, ranks);
      const index_t padding = ranks * share - count;
      fold(ranks_.all_to_all(distributed::download(here_, own + first, count, padding)), table,
           share_totals);
      if (Job::has_out) {
        const auto carries = ranks_.all_to_all(distributed::download(here_, table, ranks * share));
        distributed::upload(here_, own + first, carries, count);
      }
      if (Job::has_totals) {
        const auto totals = ranks_.all_gather(distributed::download(here_, share_totals, share));
        distributed::upload(here_, totals_ + first, totals, count);
      }
    }
  }

  void fold(const std::vector<entry>& received, entry* table, entry* totals) {
    const auto entries = static_cast<index_t>(received.size());
    const index_t width = entries / ranks_.size();
    distributed::upload(here_, table, received, entries);
    here_.for_each(width, column_folder<typename Local::access, Job>{op_, table, ranks_.size(),
                                                                     width, totals});
  }

  index_t column_bytes() const { return ranks_.size() * index_t{sizeof(entry)}; }
  entry* allocate(index_t count) { return here_.template allocate<entry>(count); }

  group& ranks_;
  Local& here_;
  typename Job::op_type op_;
  const entry* carries_ = nullptr;
  entry* totals_ = nullptr;
};

}  // namespace upsweep::detail::distributed
