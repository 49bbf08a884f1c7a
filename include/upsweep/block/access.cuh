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
  if constexpr (is_step<Value>) {
    device::write(iterator, offset, value.shift);
  } else if constexpr (is_index_writer<Iterator>) {
    iterator.function(offset, value);
  } else if constexpr (std::is_same_v<Iterator, value_of<Iterator>*>) {
    device::assign(iterator[offset], value);
  } else {
    iterator[offset] = device::convert<value_or<Iterator, Value>>(value);
  }
}

/// An input item, transformed and converted.
template <class Job, class Item>
UPSWEEP_DEVICE typename Job::state lift([[maybe_unused]] Job& job, const Item& item) {
  if constexpr (Job::has_transform) {
    return device::convert<typename Job::state>(job.transform(item));
  } else {
    return device::convert<typename Job::state>(item);
  }
}

template <class Job>
UPSWEEP_DEVICE typename Job::accumulator input_at(Job& job, index_t offset) {
  const auto lifted = device::lift(job, device::read(job.in, offset));
  if constexpr (Job::has_factor_array) {
    return {device::convert<typename Job::state>(device::read(job.factors, offset)), lifted};
  } else if constexpr (Job::is_recurrence) {
    return {job.factors.value, lifted};
  } else {
    return lifted;
  }
}

template <class Equal, class Key>
UPSWEEP_DEVICE bool keys_match([[maybe_unused]] Equal& equal, const Key& lower, const Key& higher) {
  if constexpr (!std::is_same_v<Equal, equal_keys>) {
    return equal(lower, higher);
  } else if constexpr (is_half<Key>) {
    return detail::widen(lower) == detail::widen(higher);
  } else {
    return lower == higher;
  }
}

template <class Job>
UPSWEEP_DEVICE typename Job::accumulator init_of(Job& job, [[maybe_unused]] index_t line) {
  if constexpr (Job::has_init_per_line) {
    return device::convert<typename Job::accumulator>(device::read(job.init.iterator, line));
  } else {
    return device::convert<typename Job::accumulator>(job.init);
  }
}

/// Only where the job `totals_empty_lines`.
template <class Job>
UPSWEEP_DEVICE void total_empty_line(Job& job, index_t line) {
  if constexpr (Job::has_init) {
    device::write(job.totals, line, device::init_of(job, line));
  } else {
    using total = value_or<typename Job::totals_type, typename Job::state>;
    device::write(job.totals, line, device::identity<total>(job.op));
  }
}

/// The same lines, with the length of `up_to` read.
template <class Lines>
UPSWEEP_DEVICE auto resolve_lines(Lines& lines) {
  if constexpr (is_bounded<Lines>) {
    return line_of_length(detail::clamped_size(device::read(lines.length, 0), lines.capacity));
  } else {
    return lines;
  }
}

}  // namespace upsweep::detail::device
