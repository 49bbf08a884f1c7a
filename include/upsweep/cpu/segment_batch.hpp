// Finds the ends of many short segments at once. A search for each, like a loop over each, would
// spend most of its time on the mispredicted branch that ends it.
#pragma once

#include <upsweep/cpu/cutter.hpp>

namespace upsweep::detail::host {

/// Whole segments that follow each other in one line of one chunk. The chunk goes on after them.
/// As a piece it has the first segment's `line` and `at`, and the last one's `segment` and `end`.
template <class Job>
class segment_batch : public piece {
  using lines_type = typename Job::lines_type;
  using cutter_type = cutter<Job::reverse, lines_type>;
  using word = std::uint64_t;
  static constexpr index_t word_bits = 64;
  static constexpr index_t direction = Job::reverse ? -1 : 1;

 public:
  /// It keeps the fold of the vectors' totals short. See cpu/grouping.hpp.
  static constexpr index_t most_items = 1024;

  /// Whether a batch should start with `first`, from whose start the chunk has `left` items.
  static bool suits(const cutter_type& lines, const piece& first, index_t left) {
    return first.count < word_bits && room(lines, first, left) >= 2 * word_bits;
  }

  segment_batch(cutter_type& lines, const piece& first, index_t left)
      : piece(first), lines_(lines), first_segment_(first.segment) {
    const index_t start = first.end - first.count;
    const index_t most = min_of((room(lines, first, left) - 1) / word_bits * word_bits, most_items);
    if constexpr (has_offsets<lines_type>) {
      gather_by_offsets(start, most);
    } else {
      gather_by_marks(start, most);
    }
    end = start + count;
  }

  /// Its items and a few more of the same line and chunk, up to a whole word of `ends`.
  index_t padded_count() const { return round_up(count, word_bits); }

  /// A bit for each item in scan order, which is set if the item is the last of its segment.
  const word* ends() const { return ends_; }

  /// Calls `visit(line, last)` for each segment, with the position of its last item in the batch.
  template <class Visit>
  void for_each_segment(Visit visit) const {
    index_t number = first_segment_;
    for (index_t done = 0; done < count; done += word_bits) {
      for (word rest = ends_[done / word_bits]; rest != 0; rest &= rest - 1) {
        while (lines_.is_empty(number)) number += direction;
        visit(line + number - first_segment_, done + __builtin_ctzll(rest));
        number += direction;
      }
    }
  }

 private:
  static index_t room(const cutter_type& lines, const piece& first, index_t left) {
    return min_of(left, lines.length() - (first.end - first.count));
  }

  void gather_by_offsets(index_t start, index_t most) {
    const index_t origin = lines_.step_at(start) + (Job::reverse ? 1 : 0);
    index_t last = segment;
    index_t items = count;
    // An empty segment sets the same bit again. The cutter is quicker through a crowd of them.
    for (index_t tried = 0; tried <= most; ++tried) {
      const auto bit = static_cast<word>(items - 1);
      ends_[bit / word_bits] |= word{1} << bit % word_bits;
      const index_t next_end = Job::reverse ? origin - host::offset_at(lines_.heads(), last - 1)
                                            : host::offset_at(lines_.heads(), last + 2) - origin;
      if (next_end > most || tried == most) break;
      items = next_end;
      last += direction;
    }
    segment = last;
    count = items;
  }

  void gather_by_marks(index_t start, index_t most) {
    if constexpr (Job::numbers_segments) segment -= direction;
    for (index_t done = 0; done < most; done += word_bits) {
      const index_t lowest =
          lines_.mark_above(outer, start + done + (Job::reverse ? word_bits : 1));
      const word edges = Job::reverse ? mirrored(marks_from(lowest)) : marks_from(lowest);
      ends_[done / word_bits] = edges;
      if (edges != 0) count = done + word_bits - __builtin_clzll(edges);
      if constexpr (Job::numbers_segments) segment += direction * __builtin_popcountll(edges);
    }
  }

  /// A bit for each of 64 flags or keys, which is set if it is the lowest of a segment.
  word marks_from(index_t lowest) const {
    auto& heads = lines_.heads();
    word bits = 0;
    if constexpr (has_packed_flags<typename Job::heads_type>) {
      using given = std::make_unsigned_t<value_of<decltype(heads.flags.words)>>;
      constexpr index_t given_bits = 8 * sizeof(given);
      for (index_t i = lowest; i < lowest + word_bits; i += given_bits - i % given_bits) {
        const word flags = static_cast<given>(host::read(heads.flags.words, i / given_bits));
        bits |= flags >> i % given_bits << (i - lowest);
      }
    } else {
      // The compiler vectorises the first loop. In the second, a product moves the lowest bit of
      // each of eight bytes to the top byte.
      std::uint8_t bytes[word_bits];
      for (index_t i = 0; i < word_bits; ++i) {
        bytes[i] = host::starts_segment(heads, lowest + i) ? 1 : 0;
      }
      for (index_t i = 0; i < word_bits; i += 8) {
        word eight = 0;
        std::memcpy(&eight, bytes + i, sizeof eight);
        if constexpr (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) eight = __builtin_bswap64(eight);
        bits |= eight * 0x0102040810204080 >> 56 << i;
      }
    }
    return bits;
  }

  static word mirrored(word bits) {
    bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
    bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
    bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
    return __builtin_bswap64(bits);
  }

  cutter_type& lines_;
  index_t first_segment_;
  word ends_[most_items / word_bits] = {};
};

}  // namespace upsweep::detail::host
