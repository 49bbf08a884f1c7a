// How a CPU groups the operands of a line. It goes by the types and the line's length, and down
// columns by their number, so threads, pitches and neighbouring rows cannot change a result.
//
// A line is cut into chunks from its start. Each chunk is folded by itself, the chunks' totals are
// folded left to right into a carry, and that is joined to each of the next chunk's results. Narrow
// columns are cut into bands of rows in the same way, and a wide one is folded from end to end.
//
// The generic loops fold a chunk item by item. The vector loops scan each vector by Sklansky's
// network, and fold the vectors' totals. Their rounded sums start afresh in each slice, and add
// what precedes it from the outside, so that no fold in floats is more than about 128 terms long.
#pragma once

#include <upsweep/core/lines.hpp>
#include <upsweep/core/operators.hpp>

namespace upsweep::detail::host {

/// A long fold of these rounds its later terms away. For `log_add_exp` near 10,000, floats would
/// stop rising after 2,000 equal terms.
template <class Op, class T>
inline constexpr bool is_rounded_sum =
    is_real_sum<Op, T> || (std::is_same_v<Op, log_add_exp> && std::is_same_v<T, float>);

/// The items of one task. It stays in the second-level cache, along with the task before it.
template <class Accumulator>
inline constexpr index_t chunk_items = (index_t{128} << 10) / sizeof(Accumulator);

/// Reads and writes take turns in slices of this size, so that both are always in flight.
template <class Accumulator>
inline constexpr index_t slice_items = 2048 / sizeof(Accumulator);

/// The rows after which the vector loops start afresh in a rounded sum down wide columns.
inline constexpr index_t rows_summed_together = 128;

/// A band has at least 32 rows, so the totals that it publishes are small beside it.
template <class Accumulator>
inline constexpr index_t widest_band = chunk_items<Accumulator> / 32;

/// Whether columns are cut into bands. A band of a job that keeps range is read twice, so there a
/// few strips are better.
template <class Job>
bool are_narrow(index_t columns) {
  return !Job::in_order && columns <= widest_band<typename Job::accumulator> &&
         (!Job::keeps_range || columns < 256);
}

/// The chunks of some rows, in scan order. Each has whole rows, or a part of one.
class chunking {
 public:
  chunking(index_t rows, index_t length, index_t chunk_size)
      : steps_(rows * length),
        span_(length > chunk_size || length == 0 ? length : chunk_size / length * length),
        size_(min_of(span_, chunk_size)),
        chunks_a_span_(divide_up(span_, chunk_size)) {}

  index_t count() const { return steps_ == 0 ? 0 : divide_up(steps_, span_) * chunks_a_span_; }

  step_range at(index_t chunk) const {
    const index_t span_begin = chunk / chunks_a_span_ * span_;
    const index_t begin = span_begin + chunk % chunks_a_span_ * size_;
    return {begin, min_of(size_, min_of(span_begin + span_, steps_) - begin)};
  }

 private:
  index_t steps_;
  /// One long row, or as many short ones as a chunk holds.
  index_t span_;
  index_t size_;
  index_t chunks_a_span_;
};

}  // namespace upsweep::detail::host
