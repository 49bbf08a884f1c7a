// How a task learns what precedes it.
//
// A task publishes its own totals before it waits for anything, and each thread folds the totals of
// earlier tasks for itself. So no carry passes from thread to thread, and a thread that is waiting
// for a core holds up the others only if it has not yet published. Every fold runs left to right
// from the line's head, so all threads get the same bits, however many there are.
//
// Ordering: a task's totals are written once, before the release of its `ready`, and are read only
// after acquiring it.
#pragma once

#include <utility>
#include <vector>

#include <upsweep/cpu/access.hpp>
#include <upsweep/cpu/team.hpp>

namespace upsweep::detail::host {

/// A total for each of `lines` lines, from every task but the last.
template <class T>
class published_totals {
 public:
  published_totals(index_t tasks, index_t lines)
      : lines_(lines),
        marks_(static_cast<std::size_t>(max_of<index_t>(tasks - 1, 0))),
        totals_(marks_.size() * static_cast<std::size_t>(lines)) {}

  /// `has_head` says that the lines start inside this task, so that nothing earlier counts.
  template <class Total>
  void publish(index_t task, const box<Total>* totals, bool has_head) {
    if (task >= static_cast<index_t>(marks_.size())) return;
    for (index_t line = 0; line < lines_; ++line) {
      totals_[task * lines_ + line] = host::convert<T>(*totals[line]);
    }
    marks_[task].has_head = has_head;
    marks_[task].ready.store(true, std::memory_order_release);
  }

  /// One thread's fold, which it extends as it takes later tasks.
  class fold {
   public:
    fold(const published_totals& source, team& workers) : source_(source), workers_(workers) {}

    /// The carry of each line into `task`, which is not the first. Null if the team has failed.
    template <class Op>
    const box<T>* before(index_t task, Op& op) {
      const index_t lines = source_.lines_;
      index_t next = task;
      bool found_head = false;
      while (next > folded_ && !found_head) {
        if (!workers_.await(source_.marks_[--next].ready)) return nullptr;
        found_head = source_.marks_[next].has_head;
      }
      const box<T>* totals = source_.totals_.data() + next * lines;
      if (found_head) {
        carries_.assign(totals, totals + lines);
        totals += lines;
        ++next;
      }
      for (; next < task; ++next, totals += lines) {
        for (index_t line = 0; line < lines; ++line) {
          carries_[line] = host::combine(op, *carries_[line], *totals[line]);
        }
      }
      folded_ = task;
      return carries_.data();
    }

   private:
    const published_totals& source_;
    team& workers_;
    index_t folded_ = 0;
    std::vector<box<T>> carries_;
  };

 private:
  struct mark {
    std::atomic<bool> ready{false};
    bool has_head = false;
  };

  index_t lines_;
  std::vector<mark> marks_;
  std::vector<box<T>> totals_;
};

/// Takes tasks until none is left. `start(scanner, task)` publishes and returns what
/// `finish(scanner, started)` needs to look back. In a team, two scanners take turns, so that each
/// task is finished after the next has started, when there is seldom anything left to wait for.
template <class Scanner, class Job, class Start, class Finish>
void take_overlapping_tasks(team& workers, Job& job, Start start, Finish finish) {
  index_t task = 0;
  Scanner first(job);
  if (!workers.is_shared()) {
    while (workers.take(task)) finish(first, start(first, task));
    return;
  }
  if (!workers.take(task)) return;
  Scanner second(job);
  Scanner* busy = &first;
  auto started = start(first, task);
  for (Scanner* idle = &second; workers.take(task); std::swap(busy, idle)) {
    const auto next = start(*idle, task);
    finish(*busy, std::exchange(started, next));
  }
  finish(*busy, started);
}

}  // namespace upsweep::detail::host
