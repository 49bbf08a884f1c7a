// An output that joins a line's carry to each finished result of the rank's own scan.
#pragma once

#include <upsweep/mpi/partial.hpp>

namespace upsweep::detail::distributed {

UPSWEEP_UNCHECKED
template <class Access, class Offsets>
UPSWEEP_HOST_DEVICE index_t offset_at(offset_segments<Offsets>& lines, index_t i) {
  return static_cast<index_t>(Access::read(lines.offsets, i));
}

/// Where an item lies in the rank's piece of its line.
struct item_place {
  index_t line;
  bool is_lowest;
  bool is_highest;
};

/// `offset` is the item's in the output.
template <class Access, class Lines>
UPSWEEP_HOST_DEVICE item_place locate(Lines& lines, index_t offset) {
  if constexpr (has_offsets<Lines>) {
    index_t line = 0;
    for (index_t beyond = lines.segments; beyond - line > 1;) {
      const index_t middle = line + (beyond - line) / 2;
      (distributed::offset_at<Access>(lines, middle) <= offset ? line : beyond) = middle;
    }
    return {line, offset == distributed::offset_at<Access>(lines, line),
            offset + 1 == distributed::offset_at<Access>(lines, line + 1)};
  } else if constexpr (has_columns<Lines>) {
    const index_t row = offset / lines.out_pitch;
    const index_t slab = lines.slabs == 1 ? 0 : row / lines.height;
    const index_t row_in_slab = row - slab * lines.height;
    return {slab * lines.width + offset - row * lines.out_pitch, row_in_slab == 0,
            row_in_slab + 1 == lines.height};
  } else {
    const index_t row = Lines::many ? offset / lines.out_pitch : 0;
    const index_t column = offset - row * lines.out_pitch;
    return {row, column == 0, column + 1 == lines.width};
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
    const item_place place = distributed::locate<Access>(lines, offset);
    const bool is_first = Job::reverse ? place.is_highest : place.is_lowest;
    if constexpr (holds_carry) {
      write(offset, only_carry, within_piece, is_first);
    } else {
      write(offset, carries[place.line], within_piece, is_first);
    }
  }

  UPSWEEP_UNCHECKED
  UPSWEEP_HOST_DEVICE void write(index_t offset, const partial<value>& carry,
                                 const value& within_piece, bool is_first) {
    const bool follows_nothing = Job::exclusive && is_first;
    if (carry.has_value) {
      const value result =
          follows_nothing ? *carry.value : Access::combine(op, *carry.value, within_piece);
      Access::write(out, offset, distributed::as_state(result));
    } else if (!follows_nothing) {
      Access::write(out, offset, distributed::as_state(within_piece));
    } else if constexpr (Job::exclusive && !Job::has_init) {
      Access::template write_identity<Job>(out, offset);
    }
  }

  typename Job::out_type out;
  typename Job::lines_type lines;
  typename Job::op_type op;
  const partial<value>* carries;
  std::conditional_t<holds_carry, partial<value>, absent> only_carry;
};

}  // namespace upsweep::detail::distributed
