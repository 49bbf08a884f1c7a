// Compaction on the host. A chunk gathers what it keeps into a buffer, and then waits to learn
// where that goes. By then every earlier chunk has read its items, so the output may be the input.
#pragma once

#include <vector>

#include <upsweep/cpu/look_back.hpp>

namespace upsweep::detail::host {

/// Returns how many items it kept.
template <class Job>
index_t gather_kept(Job& job, index_t begin, index_t end, box<typename Job::accumulator>* kept) {
  index_t count = 0;
  for (index_t i = begin; i < end; ++i) {
    kept[count] = host::input_at(job, i);
    if constexpr (Job::keeps_by_flags) {
      count += host::flag_at(job.keep, i) ? 1 : 0;
    } else if constexpr (is_predicate<decltype(job.keep), typename Job::accumulator>()) {
      count += job.keep(*kept[count]) ? 1 : 0;
    }
  }
  return count;
}

template <class Job>
void compact(Job& job, index_t threads) {
  using item = typename Job::accumulator;
  const index_t n = host::covered_steps(job.lines.heads, job.lines.items()).count;
  const index_t chunks = divide_up(n, chunk_items<item>);
  published_totals<index_t> counts(chunks, 1);
  index_t all_kept = 0;

  team workers(chunks);
  workers.run(useful_threads<item>(threads, n), [&] {
    std::vector<box<item>> kept(static_cast<std::size_t>(min_of(n, chunk_items<item>)));
    published_totals<index_t>::fold earlier(counts, workers);
    const plus add;
    const box<index_t> none = 0;
    for (index_t chunk = 0; workers.take(chunk);) {
      const index_t begin = chunk * chunk_items<item>;
      const box<index_t> count =
          host::gather_kept(job, begin, min_of(begin + chunk_items<item>, n), kept.data());
      counts.publish(chunk, &count, chunk == 0);
      const box<index_t>* const before = chunk == 0 ? &none : earlier.before(chunk, add);
      if (before == nullptr) return;
      const index_t place = **before;
      for (index_t i = 0; i < *count; ++i) host::write(job.out, place + i, *kept[i]);
      if (chunk == chunks - 1) all_kept = place + *count;
    }
  });
  host::write(job.totals, 0, all_kept);
}

}  // namespace upsweep::detail::host
