// How host code reads a job's inputs and writes its outputs.
#pragma once

#include <upsweep/core/job.hpp>

namespace upsweep::detail::host {

template <class Iterator>
auto read(Iterator& iterator, index_t offset) {
  if constexpr (is_index_reader<Iterator>) {
    return iterator.function(offset);
  } else {
    return static_cast<value_or<Iterator, decltype(iterator[offset])>>(iterator[offset]);
  }
}

template <class Iterator, class Value>
void write(Iterator& iterator, index_t offset, const Value& value) {
  if constexpr (is_index_writer<Iterator>) {
    iterator.function(offset, value);
  } else {
    iterator[offset] = convert<value_or<Iterator, Value>>(value);
  }
}

template <class Job>
typename Job::accumulator input_at(Job& job, index_t offset) {
  if constexpr (Job::has_transform) {
    return convert<typename Job::accumulator>(job.transform(host::read(job.in, offset)));
  } else {
    return convert<typename Job::accumulator>(host::read(job.in, offset));
  }
}

template <class Job>
typename Job::accumulator init_of(Job& job, [[maybe_unused]] index_t line) {
  if constexpr (Job::has_init_per_line) {
    return convert<typename Job::accumulator>(host::read(job.init.iterator, line));
  } else {
    return job.init;
  }
}

template <class Job>
typename Job::resolved_lines resolve_lines(Job& job) {
  if constexpr (Job::has_bounded_line) {
    return clamped_line(host::read(job.lines.length, 0), job.lines.capacity);
  } else {
    return job.lines;
  }
}

}  // namespace upsweep::detail::host
