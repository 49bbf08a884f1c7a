// How host code reads a job's inputs and writes its outputs.
#pragma once

#include <upsweep/core/job.hpp>

namespace upsweep::detail::host {

template <class To, class From>
To convert(const From& value) {
  if constexpr (is_number<To> && is_number<From>) {
    return detail::convert_number<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

/// A reference where the iterator gives one, since host items may be costly or impossible to copy.
template <class Iterator>
decltype(auto) read(Iterator& iterator, index_t offset) {
  if constexpr (is_index_reader<Iterator>) {
    return iterator.function(offset);
  } else if constexpr (std::is_lvalue_reference_v<decltype(iterator[offset])>) {
    return iterator[offset];
  } else {
    return static_cast<value_or<Iterator, decltype(iterator[offset])>>(iterator[offset]);
  }
}

template <class Iterator, class Value>
void write(Iterator& iterator, index_t offset, const Value& value) {
  using item = value_or<Iterator, Value>;
  if constexpr (is_index_writer<Iterator>) {
    iterator.function(offset, value);
  } else if constexpr (std::is_pointer_v<Iterator> && !std::is_move_assignable_v<item>) {
    detail::overwrite(iterator[offset], host::convert<item>(value));
  } else {
    iterator[offset] = host::convert<item>(value);
  }
}

/// In the output's type where it has one.
template <class Job, class Iterator>
void write_identity(Iterator& iterator, index_t offset) {
  using item = value_or<Iterator, typename Job::accumulator>;
  if constexpr (is_number<item>) {
    host::write(iterator, offset, number_identity<typename Job::op_type, item>());
  } else {
    host::write(iterator, offset, item());
  }
}

/// `std::vector<bool>` packs its items into words, which two threads must not share.
template <class Iterator>
inline constexpr bool may_pack_bits =
    std::is_same_v<value_of<Iterator>, bool> && !std::is_pointer_v<Iterator>;

template <class Job>
typename Job::accumulator input_at(Job& job, index_t offset) {
  const auto& item = host::read(job.in, offset);
  if constexpr (Job::has_transform) {
    return host::convert<typename Job::accumulator>(job.transform(item));
  } else {
    return host::convert<typename Job::accumulator>(item);
  }
}

template <class Job>
typename Job::accumulator init_of(Job& job, [[maybe_unused]] index_t line) {
  if constexpr (Job::has_init_per_line) {
    return host::convert<typename Job::accumulator>(host::read(job.init.iterator, line));
  } else {
    return job.init;
  }
}

template <class Job>
typename Job::resolved_lines resolve_lines(Job& job) {
  if constexpr (Job::has_bounded_line) {
    return line_of_length(
        detail::clamped_size(host::read(job.lines.length, 0), job.lines.capacity));
  } else {
    return job.lines;
  }
}

}  // namespace upsweep::detail::host
