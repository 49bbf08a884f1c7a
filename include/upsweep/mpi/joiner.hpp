// An output that joins a line's carry to each finished result of the rank's own scan.
#pragma once

#include <upsweep/mpi/partial.hpp>

namespace upsweep::detail::distributed {

UPSWEEP_UNCHECKED
template <class Access, class Lines>
UPSWEEP_HOST_DEVICE index_t offset_at(Lines& lines, index_t i) {
  return static_cast<index_t>(Access::read(lines.heads.offsets, i));
}

/// Where an item lies in the rank's piece of its line.
struct located_item {
  index_t line;
  index_t in_offset;
  bool is_lowest;
  bool is_highest;
};

/// `offset` is the item's in the output.
template <class Access, class Lines>
UPSWEEP_HOST_DEVICE located_item locate(Lines& lines, index_t offset) {
  if constexpr (has_offsets<Lines>) {
    index_t line = 0;
    for (index_t beyond = lines.segments(); beyond - line > 1;) {
      const index_t middle = line + (beyond - line) / 2;
      (distributed::offset_at<Access>(lines, middle) <= offset ? line : beyond) = middle;
    }
    return {line, offset, offset == distributed::offset_at<Access>(lines, line),
            offset + 1 == distributed::offset_at<Access>(lines, line + 1)};
  } else {
    const array_shape& shape = lines.shape;
    const index_t row = Lines::kind == form::line ? 0 : offset / shape.out_pitch;
    const index_t column = offset - row * shape.out_pitch;
    const index_t in_offset = row * shape.pitch + column;
    if (Lines::kind != form::columns) {
      return {row, in_offset, column == 0, column + 1 == shape.length};
    }
    const index_t slab = shape.outer == 1 ? 0 : row / shape.length;
    const index_t step = row - slab * shape.length;
    return {slab * shape.inner + column, in_offset, step == 0, step + 1 == shape.length};
  }
}

/// For `to_index`. Without carries it writes nothing.
template <class Access, class Job>
struct joiner {
  using value = carried<Job>;
  /// A single carry is held here, so that it is not read again after every write.
  static constexpr bool holds_carry = std::is_same_v<typename Job::lines_type, one_line>;

  UPSWEEP_HOST_DEVICE void operator()(index_t offset, const value& within_piece) {
    if (carries == nullptr) return;
    const located_item item = distributed::locate<Access>(job.lines, offset);
    if constexpr (holds_carry) {
      write(item, offset, only_carry, within_piece);
    } else {
      write(item, offset, carries[item.line], within_piece);
    }
  }

  UPSWEEP_UNCHECKED
  UPSWEEP_HOST_DEVICE void write(const located_item& item, index_t offset,
                                 const partial<value>& carry, const value& within_piece) {
    const bool follows_nothing =
        Job::exclusive && (Job::reverse ? item.is_highest : item.is_lowest);
    if (carry.has_value) {
      const value result =
          follows_nothing ? *carry.value : Access::combine(job.op, *carry.value, within_piece);
      Access::write_result(job, item.in_offset, offset, distributed::as_state(result));
    } else if (!follows_nothing) {
      Access::write_result(job, item.in_offset, offset, distributed::as_state(within_piece));
    } else if constexpr (Job::exclusive && !Job::has_init) {
      Access::write_result(job, item.in_offset, offset,
                           Access::template identity<typename Job::result>(job.op));
    }
  }

  Job job;
  const partial<value>* carries;
  std::conditional_t<holds_carry, partial<value>, absent> only_carry;
};

}  // namespace upsweep::detail::distributed
