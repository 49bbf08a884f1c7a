// How a layout's heads cut a chunk of consecutive steps into pieces of segments.
#pragma once

#include <vector>

#include <upsweep/core/offsets.hpp>
#include <upsweep/cpu/access.hpp>

namespace upsweep::detail::host {

/// The part of one segment that lies in one chunk. Down columns it has an item from each of them
/// at every step, and `line` and `at` are those of the first column.
struct piece {
  /// Its number among the totals.
  index_t line;
  /// Of its first item in scan order.
  item_offsets at;
  index_t count;
  bool starts_line;
  bool ends_line;
  /// The outer index, and the segment within that, for finding the next piece.
  index_t outer;
  index_t segment;
  /// The position just past it, within its outer index.
  index_t end;
};

/// Positions count the steps that the layout covers, through all its outer indices, in scan order.
/// Cutting a piece reads nothing before its first position. Offsets have passed
/// `require_valid_offsets`.
template <bool Reverse, class Lines>
class cutter {
  using heads_type = typename Lines::heads_type;
  /// The output may be the keys, so the edges between chunks are found before anything is written.
  static constexpr bool notes_edges = has_keys<Lines> && Lines::kind == form::line;

 public:
  /// Without a chunk size, the caller cuts only at `whole_line_bounds`.
  explicit cutter(const Lines& lines, index_t chunk_size = 0)
      : lines_(lines),
        covered_(host::covered_steps(lines_.heads, lines.shape.length)),
        chunk_size_(chunk_size) {
    if constexpr (notes_edges) {
      for (index_t position = chunk_size; position > 0 && position < length();
           position += chunk_size) {
        chunk_edges_.push_back(is_edge(0, position));
      }
    }
  }

  /// The steps in each line, and in all.
  index_t length() const { return covered_.count; }
  index_t steps() const { return lines_.outer() * length(); }

  /// Flags and keys cannot tell the piece's `segment`, so the caller does if it matters.
  piece first_piece(index_t begin, index_t end, index_t segment = 0) {
    const index_t ordinal = Lines::kind == form::line ? 0 : begin / length();
    const index_t outer = Reverse ? lines_.outer() - 1 - ordinal : ordinal;
    const index_t position = begin - ordinal * length();
    return cut(outer, has_offsets<Lines> ? segment_at(position) : segment, position, end - begin,
               is_chunk_edge(outer, position));
  }

  piece next_piece(const piece& previous, index_t most) {
    constexpr index_t direction = Reverse ? -1 : 1;
    if constexpr (Lines::kind == form::rows && !is_segmented<Lines>) {
      // Short rows would otherwise take longer to cut than to scan.
      if (previous.count == length() && most >= length()) return whole_row_after(previous);
    }
    if (Lines::kind != form::line && previous.end == length()) {
      return cut(previous.outer + direction, segment_at(0), 0, most, true);
    }
    index_t segment = previous.segment + direction;
    if constexpr (has_offsets<Lines>) {
      // Each row would otherwise step through the same empty segments again.
      for (int skipped = 0; is_empty(segment); ++skipped) {
        segment = skipped < most_skipped ? segment + direction : segment_at(previous.end);
      }
    }
    return cut(previous.outer, segment, previous.end, most, true);
  }

  /// Positions of heads that are at least `apart`, from 0 on, and then the end of the last line.
  std::vector<index_t> whole_line_bounds(index_t apart) {
    std::vector<index_t> bounds{0};
    while (bounds.back() < steps()) {
      const index_t last = bounds.back() + apart - 1;
      bounds.push_back(last + 1 < steps() ? last + first_piece(last, steps()).count : steps());
    }
    return bounds;
  }

  /// Calls `visit(line)` for each numbered line that has no items.
  template <class Visit>
  void for_each_empty_line(Visit visit) {
    const index_t inner = lines_.inner();
    for (index_t segment = 0; inner > 0 && segment < lines_.segments(); ++segment) {
      if (!is_empty(segment)) continue;
      for (index_t outer = 0; outer < lines_.outer(); ++outer) {
        for (index_t i = 0; i < inner; ++i) visit(line_of(outer, segment) + i);
      }
    }
  }

  heads_type& heads() { return lines_.heads; }

  index_t step_at(index_t position) const {
    return covered_.first + (Reverse ? length() - 1 - position : position);
  }

  bool is_empty([[maybe_unused]] index_t segment) {
    if constexpr (has_offsets<Lines>) {
      return host::offset_at(lines_.heads, segment) == host::offset_at(lines_.heads, segment + 1);
    } else {
      return length() == 0;
    }
  }

  /// The index of the flag or key on the higher side of the edge before a position.
  index_t mark_above(index_t outer, index_t position) const {
    return (Lines::kind == form::line ? 0 : outer * lines_.heads.outer_stride) +
           (Reverse ? length() - position : position);
  }

 private:
  /// Flags and keys are tested this many at a time, once a segment has proved long.
  static constexpr index_t block = 128;
  /// After this many empty segments, a search finds the next with items.
  static constexpr int most_skipped = 32;

  piece cut(index_t outer, index_t segment, index_t position, index_t most, bool is_head) {
    const index_t limit = min_of(position + most, length());
    const index_t step = step_at(position);
    index_t end = limit;
    bool ends_line = limit == length();
    if constexpr (has_offsets<Lines>) {
      const index_t below = step - host::offset_at(lines_.heads, segment);
      const index_t above = host::offset_at(lines_.heads, segment + 1) - 1 - step;
      const index_t segment_end = position + (Reverse ? below : above) + 1;
      is_head = (Reverse ? above : below) == 0;
      end = min_of(segment_end, limit);
      ends_line = segment_end <= limit;
    } else if constexpr (is_segmented<Lines>) {
      end = next_edge(outer, position + 1, limit);
      ends_line = end < limit || is_chunk_edge(outer, limit);
    }
    const auto offset = [&](index_t pitch) {
      return Lines::kind == form::columns ? (outer * lines_.shape.length + step) * pitch
                                          : outer * pitch + step;
    };
    return {line_of(outer, segment),
            {offset(lines_.shape.pitch), offset(lines_.shape.out_pitch)},
            end - position,
            is_head,
            ends_line,
            outer,
            segment,
            end};
  }

  piece whole_row_after(piece row) const {
    constexpr index_t direction = Reverse ? -1 : 1;
    row.line += direction;
    row.outer += direction;
    row.at.in += direction * lines_.shape.pitch;
    row.at.out += direction * lines_.shape.out_pitch;
    return row;
  }

  index_t line_of(index_t outer, index_t segment) const {
    return (outer * lines_.segments() + segment) * lines_.inner();
  }

  index_t segment_at([[maybe_unused]] index_t position) {
    index_t segment = 0;
    if constexpr (has_offsets<Lines>) {
      for (index_t beyond = lines_.segments(); beyond - segment > 1;) {
        const index_t middle = segment + (beyond - segment) / 2;
        (host::offset_at(lines_.heads, middle) <= step_at(position) ? segment : beyond) = middle;
      }
    }
    return segment;
  }

  // The rest is for flags and keys. An edge lies before a position.

  bool is_chunk_edge([[maybe_unused]] index_t outer, index_t position) {
    if (position == 0 || position == length()) return true;
    if constexpr (notes_edges) {
      return chunk_size_ == 0 || chunk_edges_[position / chunk_size_ - 1];
    } else if constexpr (has_flags<Lines> || has_keys<Lines>) {
      return is_edge(outer, position);
    } else {
      return false;
    }
  }

  bool is_edge(index_t outer, index_t position) {
    return host::starts_segment(lines_.heads, mark_above(outer, position));
  }

  index_t next_edge(index_t outer, index_t position, index_t end) {
    while (true) {
      for (const index_t stop = min_of(position + block, end); position < stop; ++position) {
        if (is_edge(outer, position)) return position;
      }
      if (position == end) return end;
      while (position + block <= end && !may_have_edge(outer, position)) position += block;
    }
  }

  /// For the block that starts at `position`. It has no branch, so that it is vectorised.
  bool may_have_edge(index_t outer, index_t position) {
    const index_t lowest = mark_above(outer, Reverse ? position + block - 1 : position);
    unsigned char found = 0;
    if constexpr (has_packed_flags<heads_type>) {
      auto& words = lines_.heads.flags.words;
      constexpr index_t word_bits = 8 * sizeof(value_of<std::decay_t<decltype(words)>>);
      for (index_t word = lowest / word_bits; word <= (lowest + block - 1) / word_bits; ++word) {
        found |= host::read(words, word) != 0 ? 1 : 0;
      }
    } else {
      for (index_t i = 0; i < block; ++i) {
        found |= host::starts_segment(lines_.heads, lowest + i) ? 1 : 0;
      }
    }
    return found != 0;
  }

  Lines lines_;
  step_range covered_;
  index_t chunk_size_;
  std::vector<bool> chunk_edges_;
};

/// Other layouts have no offsets to fail.
template <class Lines>
void require_valid_offsets([[maybe_unused]] Lines& lines) {
  if constexpr (has_offsets<Lines>) {
    index_t previous = 0;
    for (index_t i = 0; lines.segments() > 0 && i <= lines.segments(); ++i) {
      const index_t offset = host::offset_at(lines.heads, i);
      if (is_bad_offset(offset, previous, lines.shape.length)) {
        fail_at_offset<value_or<decltype(lines.heads.offsets), index_t>>(i, offset, previous,
                                                                         lines.shape.length);
      }
      previous = offset;
    }
  }
}

}  // namespace upsweep::detail::host
