// Chunks that each find some number of things, and need to know how many came before.
#pragma once

#include <optional>

#include <upsweep/cpu/look_back.hpp>

namespace upsweep::detail::host {

class counted_chunks {
 public:
  /// One thread's way through the chunks.
  class cursor {
   public:
    explicit cursor(counted_chunks& all) : all_(all), earlier_(all.counts_, all.workers_) {}

    /// Moves on to another chunk, unless there is none.
    bool next() { return all_.workers_.take(number_); }

    step_range items() const { return all_.chunks_.at(number_); }

    /// Publishes the chunk's count, and waits for those before it. Empty if the team has failed.
    std::optional<index_t> count_before(index_t own) {
      const box<index_t> published = own;
      all_.counts_.publish(number_, &published, number_ == 0);
      const plus add;
      const box<index_t> none = 0;
      const box<index_t>* const before = number_ == 0 ? &none : earlier_.before(number_, add);
      if (before == nullptr) return std::nullopt;
      if (number_ == all_.chunks_.count() - 1) all_.total_ = **before + own;
      return **before;
    }

   private:
    counted_chunks& all_;
    published_totals<index_t>::fold earlier_;
    index_t number_ = 0;
  };

  counted_chunks(index_t items, index_t chunk_size)
      : chunks_(1, items, chunk_size), counts_(chunks_.count(), 1), workers_(chunks_.count()) {}

  /// Calls `work(cursor)` on each thread, and returns the sum of all the counts.
  template <class Work>
  index_t run(int threads, Work work) {
    workers_.run(threads, [&] { work(cursor(*this)); });
    return total_;
  }

 private:
  chunking chunks_;
  published_totals<index_t> counts_;
  index_t total_ = 0;
  team workers_;
};

}  // namespace upsweep::detail::host
