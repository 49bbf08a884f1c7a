// `expand` along one line, on the host. Each chunk of the output finds its own segments.
#pragma once

#include <upsweep/cpu/cutter.hpp>
#include <upsweep/cpu/team.hpp>

namespace upsweep::detail::host {

template <class Job>
void expand(Job& job, index_t threads) {
  using item = typename Job::accumulator;
  cutter<false, typename Job::lines_type> lines(job.lines);
  const chunking chunks(1, lines.length(), chunk_items<item>);
  team workers(chunks.count());
  workers.run(useful_threads<item>(threads, lines.steps()), [&] {
    for (index_t chunk = 0; workers.take(chunk);) {
      const auto [begin, count] = chunks.at(chunk);
      const index_t end = begin + count;
      for (piece part = lines.first_piece(begin, end);;
           part = lines.next_piece(part, end - part.end)) {
        const auto value = host::convert<item>(host::read(job.init.iterator, part.line));
        for (index_t i = 0; i < part.count; ++i) host::write(job.out, part.at.out + i, value);
        if (part.end == end) break;
      }
    }
  });
}

}  // namespace upsweep::detail::host
