// How each layout cuts a chunk of consecutive positions into pieces of lines.
//
// A cutter has `items`, `first_piece` and `next_piece`. Where lines are numbered it also has
// `for_each_empty_line`. Cutting a piece reads nothing before its first position.
#pragma once

#include <vector>

#include <upsweep/core/offsets.hpp>
#include <upsweep/cpu/access.hpp>

namespace upsweep::detail::host {

/// The part of one line that lies in one chunk. The offsets are those of its first position.
struct piece {
  index_t line;
  index_t in_offset;
  index_t out_offset;
  index_t count;
  bool starts_line;
  bool ends_line;
};

template <class Segments>
inline constexpr bool has_packed_flags = false;
template <class Flags>
inline constexpr bool has_packed_flags<flagged_segments<Flags>> = is_packed<Flags>;

/// For flags and keys.
template <bool Reverse, class Segments>
class cutter {
 public:
  /// The output may be the keys, so the edges between chunks are found before anything is written.
  cutter(const Segments& segments, index_t chunk_size)
      : segments_(segments), chunk_size_(chunk_size), chunk_edges_{true} {
    for (index_t position = chunk_size; position < items(); position += chunk_size) {
      chunk_edges_.push_back(is_edge(position));
    }
    chunk_edges_.push_back(true);
  }

  index_t items() const { return segments_.items; }

  piece first_piece(index_t begin, index_t end) {
    return cut(chunk_edges_[begin / chunk_size_], begin, end);
  }

  piece next_piece(const piece& /*previous*/, index_t position, index_t end) {
    return cut(true, position, end);
  }

 private:
  piece cut(bool starts_line, index_t position, index_t end) {
    const index_t next = next_edge(position + 1, end);
    const index_t index = Reverse ? items() - 1 - position : position;
    const bool ends_line = next < end || chunk_edges_[divide_up(end, chunk_size_)];
    return {0, index, index, next - position, starts_line, ends_line};
  }

  /// Once a segment has proved long, whole blocks are tested at a time.
  index_t next_edge(index_t position, index_t end) {
    while (true) {
      for (const index_t stop = lesser(position + block, end); position < stop; ++position) {
        if (is_edge(position)) return position;
      }
      if (position == end) return end;
      while (position + block <= end && !may_have_edge(position)) position += block;
    }
  }

  /// For the block that starts at `position`. It has no branch, so that it is vectorised.
  bool may_have_edge(index_t position) {
    const index_t lowest = Reverse ? items() - (position + block - 1) : position;
    unsigned char found = 0;
    if constexpr (has_packed_flags<Segments>) {
      constexpr index_t word_bits = 8 * sizeof(value_of<decltype(segments_.flags.words)>);
      for (index_t word = lowest / word_bits; word <= (lowest + block - 1) / word_bits; ++word) {
        found |= host::read(segments_.flags.words, word) != 0 ? 1 : 0;
      }
    } else {
      for (index_t i = 0; i < block; ++i) found |= starts_segment(lowest + i) ? 1 : 0;
    }
    return found != 0;
  }

  bool is_edge(index_t position) { return starts_segment(Reverse ? items() - position : position); }

  bool starts_segment(index_t higher) {
    if constexpr (has_flags<Segments>) {
      return host::flag_at(segments_.flags, higher);
    } else {
      return !host::keys_match(segments_.equal, host::read(segments_.keys, higher - 1),
                               host::read(segments_.keys, higher));
    }
  }

  static constexpr index_t block = 128;

  Segments segments_;
  index_t chunk_size_;
  std::vector<bool> chunk_edges_;
};

template <bool Reverse, bool Many>
class cutter<Reverse, equal_lines<Many>> {
 public:
  cutter(const equal_lines<Many>& lines, index_t /*chunk_size*/) : lines_(lines) {}

  index_t items() const { return lines_.items(); }

  piece first_piece(index_t begin, index_t end) const {
    const index_t rank = lines_.lines_before(begin);
    return cut(lines_.template number<Reverse>(rank), begin - rank * lines_.width, end - begin);
  }

  piece next_piece(const piece& previous, index_t position, index_t end) const {
    return cut(previous.line + (Reverse ? -1 : 1), 0, end - position);
  }

  template <class Visit>
  void for_each_empty_line(Visit visit) const {
    for (index_t line = 0; lines_.width == 0 && line < lines_.height; ++line) visit(line);
  }

 private:
  piece cut(index_t line, index_t items_before, index_t most) const {
    const index_t column = Reverse ? lines_.width - 1 - items_before : items_before;
    const index_t rest = lines_.width - items_before;
    return {line,
            line * lines_.pitch + column,
            line * lines_.out_pitch + column,
            lesser(rest, most),
            items_before == 0,
            rest <= most};
  }

  equal_lines<Many> lines_;
};

/// The offsets have passed `require_valid_offsets`.
template <bool Reverse, class Offsets>
class cutter<Reverse, offset_segments<Offsets>> {
 public:
  cutter(const offset_segments<Offsets>& segments, index_t /*chunk_size*/) : segments_(segments) {
    if (segments.segments == 0) return;
    first_ = offset(0);
    items_ = offset(segments.segments) - first_;
  }

  index_t items() const { return items_; }

  piece first_piece(index_t begin, index_t end) {
    index_t line = 0;
    for (index_t beyond = segments_.segments; beyond - line > 1;) {
      const index_t middle = line + (beyond - line) / 2;
      (offset(middle) <= index_at(begin) ? line : beyond) = middle;
    }
    return cut(line, begin, end);
  }

  piece next_piece(const piece& previous, index_t position, index_t end) {
    index_t line = previous.line;
    do line += Reverse ? -1 : 1;
    while (is_empty(line));
    return cut(line, position, end);
  }

  template <class Visit>
  void for_each_empty_line(Visit visit) {
    for (index_t line = 0; line < segments_.segments; ++line) {
      if (is_empty(line)) visit(line);
    }
  }

 private:
  piece cut(index_t line, index_t position, index_t end) {
    const index_t index = index_at(position);
    const index_t below = index - offset(line);
    const index_t above = offset(line + 1) - 1 - index;
    const index_t rest = (Reverse ? below : above) + 1;
    const index_t most = end - position;
    return {line, index, index, lesser(rest, most), (Reverse ? above : below) == 0, rest <= most};
  }

  index_t index_at(index_t position) const {
    return first_ + (Reverse ? items_ - 1 - position : position);
  }
  index_t offset(index_t line) { return static_cast<index_t>(host::read(segments_.offsets, line)); }
  bool is_empty(index_t line) { return offset(line) == offset(line + 1); }

  offset_segments<Offsets> segments_;
  index_t first_ = 0;
  index_t items_ = 0;
};

/// Other layouts have no offsets to fail.
template <class Lines>
void require_valid_offsets([[maybe_unused]] Lines& lines) {
  if constexpr (has_offsets<Lines>) {
    index_t previous = 0;
    for (index_t i = 0; lines.segments > 0 && i <= lines.segments; ++i) {
      const auto offset = static_cast<index_t>(host::read(lines.offsets, i));
      if (is_bad_offset(offset, previous, lines.items)) {
        fail_at_offset<value_or<decltype(lines.offsets), index_t>>(i, offset, previous,
                                                                   lines.items);
      }
      previous = offset;
    }
  }
}

}  // namespace upsweep::detail::host
