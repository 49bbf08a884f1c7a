// Numbers the segments of flags or keys, in a pass over the marks that comes before the scan.
#pragma once

#include <algorithm>
#include <vector>

#include <upsweep/cpu/counted_chunks.hpp>

namespace upsweep::detail::host {

/// Lists the items that start a segment, counting from the first of them, and returns how many do.
/// Every item is stored, so that there is no branch to mispredict.
template <class Heads>
index_t list_heads(Heads& heads, step_range items, int* found) {
  index_t count = items.first == 0 ? 1 : 0;
  found[0] = 0;
  for (index_t i = count; i < items.count; ++i) {
    found[count] = static_cast<int>(i);
    count += host::starts_segment(heads, items.first + i) ? 1 : 0;
  }
  return count;
}

template <class Job>
void write_heads(Job& job, index_t segment, index_t first_index, const int* heads, index_t count) {
  for (index_t i = 0; i < count; ++i) {
    const index_t index = first_index + heads[i];
    if constexpr (Job::writes_keys) {
      host::write_head(job, segment + i, index, host::read(job.lines.heads.keys, index));
    } else {
      host::write_head(job, segment + i, index, absent{});
    }
  }
}

/// Writes the job's count, keys and starts. Returns the number of the segment at each of some
/// ascending positions.
template <class Job>
std::vector<index_t> number_segments(Job& job, std::vector<index_t> positions, index_t threads) {
  const index_t n = job.lines.items();
  if (Job::reverse) {
    std::reverse(positions.begin(), positions.end());
    for (index_t& position : positions) position = n - 1 - position;
  }
  const std::vector<index_t>& indices = positions;
  std::vector<index_t> numbers(indices.size());

  const auto work = [&](counted_chunks::cursor chunk) {
    std::vector<int> heads(static_cast<std::size_t>(min_of(n, chunk_items<int>)));
    while (chunk.next()) {
      const step_range items = chunk.items();
      const index_t count = host::list_heads(job.lines.heads, items, heads.data());
      const std::optional<index_t> below = chunk.count_before(count);
      if (!below) return;
      host::write_heads(job, *below, items.first, heads.data(), count);
      for (auto wanted = std::lower_bound(indices.begin(), indices.end(), items.first);
           wanted != indices.end() && *wanted < items.first + items.count; ++wanted) {
        const int* const past =
            std::upper_bound(heads.data(), heads.data() + count, *wanted - items.first);
        numbers[wanted - indices.begin()] = *below + (past - heads.data()) - 1;
      }
    }
  };
  host::write_segment_count(
      job, counted_chunks(n, chunk_items<int>).run(useful_threads<int>(threads, n), work));
  if (Job::reverse) std::reverse(numbers.begin(), numbers.end());
  return numbers;
}

}  // namespace upsweep::detail::host
