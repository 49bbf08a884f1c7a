// Compaction and partition on the host. A chunk gathers its items into buffers, and then waits to
// learn where those go. By then every earlier chunk has read its items, so an output may be the
// input.
#pragma once

#include <vector>

#include <upsweep/cpu/counted_chunks.hpp>

namespace upsweep::detail::host {

/// Returns how many items it kept. Every item is stored, so that there is no branch to mispredict.
template <class Job, class Record>
index_t gather_records(Job& job, step_range chunk, box<Record>* kept,
                       [[maybe_unused]] box<Record>* rejected) {
  index_t count = 0;
  for (index_t i = 0; i < chunk.count; ++i) {
    const Record record =
        host::record_at(job, chunk.first + i, indices_of<typename Job::in_type>{});
    kept[count] = record;
    if constexpr (Job::partitions) rejected[i - count] = record;
    if constexpr (Job::keeps_by_flags) {
      count += host::flag_at(job.keep, chunk.first + i) ? 1 : 0;
    } else {
      count += host::passes_predicate(job, record) ? 1 : 0;
    }
  }
  return count;
}

template <class Arrays, class Record>
void write_records(Arrays& out, index_t place, const box<Record>* records, index_t count) {
  for (index_t i = 0; i < count; ++i) host::write_record(out, place + i, *records[i]);
}

template <class Job>
void compact(Job& job, index_t threads) {
  using record = decltype(host::record_at(job, 0, indices_of<typename Job::in_type>{}));
  static_assert(is_byte_copyable<record>,
                "upsweep: compact and partition move items that are safe to copy by bytes, so move "
                "their indices instead.");
  const index_t n = job.lines.items();
  const auto room = static_cast<std::size_t>(min_of(n, chunk_items<record>));
  const auto work = [&](counted_chunks::cursor chunk) {
    std::vector<box<record>> kept(room);
    std::vector<box<record>> rejected(Job::partitions ? room : 0);
    while (chunk.next()) {
      const step_range items = chunk.items();
      const index_t count = host::gather_records(job, items, kept.data(), rejected.data());
      const std::optional<index_t> place = chunk.count_before(count);
      if (!place) return;
      host::write_records(job.out, *place, kept.data(), count);
      if constexpr (Job::partitions) {
        host::write_records(job.rejected, items.first - *place, rejected.data(),
                            items.count - count);
      }
    }
  };
  const index_t all_kept =
      counted_chunks(n, chunk_items<record>).run(useful_threads<record>(threads, n), work);
  host::write(job.totals, 0, all_kept);
}

}  // namespace upsweep::detail::host
