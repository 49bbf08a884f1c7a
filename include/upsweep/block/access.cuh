// How device code reads a job's inputs and writes its outputs.
#pragma once

#include <upsweep/core/job.hpp>
#include <upsweep/warp/operands.cuh>

namespace upsweep::detail::device {

template <class Iterator>
UPSWEEP_DEVICE auto read(Iterator& iterator, index_t offset) {
  if constexpr (is_index_reader<Iterator>) {
    return iterator.function(offset);
  } else {
    return static_cast<value_or<Iterator, decltype(iterator[offset])>>(iterator[offset]);
  }
}

template <class Iterator, class Value>
UPSWEEP_DEVICE void write(Iterator& iterator, index_t offset, const Value& value) {
  if constexpr (is_index_writer<Iterator>) {
    iterator.function(offset, value);
  } else if constexpr (std::is_same_v<Iterator, value_of<Iterator>*>) {
    device::assign(iterator[offset], value);
  } else {
    iterator[offset] = device::convert<value_or<Iterator, Value>>(value);
  }
}

/// An input item, transformed and in the accumulator's type.
template <class Job, class Item>
UPSWEEP_DEVICE typename Job::accumulator lift([[maybe_unused]] Job& job, const Item& item) {
  if constexpr (Job::has_transform) {
    return device::convert<typename Job::accumulator>(job.transform(item));
  } else {
    return device::convert<typename Job::accumulator>(item);
  }
}

template <class Job>
UPSWEEP_DEVICE typename Job::accumulator init_of(Job& job, [[maybe_unused]] index_t line) {
  if constexpr (Job::has_init_per_line) {
    return device::convert<typename Job::accumulator>(device::read(job.init.iterator, line));
  } else {
    return job.init;
  }
}

/// Only where the job `totals_empty_lines`.
template <class Job>
UPSWEEP_DEVICE void total_empty_line(Job& job, index_t line) {
  if constexpr (Job::has_init) {
    device::write(job.totals, line, device::init_of(job, line));
  } else {
    using total = value_or<typename Job::totals_type, typename Job::accumulator>;
    device::write(job.totals, line, device::identity<typename Job::op_type, total>());
  }
}

template <class Job>
UPSWEEP_DEVICE typename Job::resolved_lines resolve_lines(Job& job) {
  if constexpr (Job::has_bounded_line) {
    return line_of_length(
        detail::clamped_size(device::read(job.lines.length, 0), job.lines.capacity));
  } else {
    return job.lines;
  }
}

}  // namespace upsweep::detail::device
