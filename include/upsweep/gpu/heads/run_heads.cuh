// The heads in one thread's run, for each kind of layout. All have the members of the first, though
// those about ordinals only where lines are numbered.
//
// Steps count the run's items in scan order. A line's ordinal counts the lines in scan order, and
// its number is its index in `totals`.
#pragma once

#include <upsweep/gpu/copy/range.cuh>
#include <upsweep/gpu/heads/bit_map.cuh>
#include <upsweep/warp/items.cuh>

namespace upsweep::detail {

/// With `Many` false there is exactly one line, and nothing needs a division.
template <bool Many>
struct equal_lines {
  /// How many lines end before `position`.
  UPSWEEP_DEVICE index_t lines_before(index_t position) const {
    return Many ? quotient(position, length) : position >= length ? 1 : 0;
  }

  template <bool Reverse>
  UPSWEEP_DEVICE index_t number(index_t ordinal) const {
    return !Many ? 0 : Reverse ? count - 1 - ordinal : ordinal;
  }

  index_t count;
  index_t length;
};

/// For one line, or rows of one length. Heads are computed from that length.
template <bool Many, bool Reverse>
class periodic_run_heads {
 public:
  /// Whether no step but the first can be a head.
  static constexpr bool only_first = false;

  UPSWEEP_DEVICE periodic_run_heads(equal_lines<Many> lines, index_t position, int items)
      : lines_(lines), first_ordinal_(lines.lines_before(position)), items_(items) {
    // Distances beyond the run are all alike, and cutting them keeps the arithmetic in 32 bits.
    const auto cut = [&](index_t steps) {
      return static_cast<int>(min_of<index_t>(steps, items + 1));
    };
    const index_t column = position - first_ordinal_ * lines.length;
    period_ = cut(lines.length);
    first_ = column == 0 ? 0 : cut(lines.length - column);
    later_heads_ = Many && any() ? static_cast<int>(static_cast<unsigned>(items - 1 - first_) /
                                                    static_cast<unsigned>(period_))
                                 : 0;
    until_next_ = first_;
    UPSWEEP_UNROLL(1)
    for (int span = period_; span < 32; span *= 2) pattern_ |= pattern_ << span;
  }

  UPSWEEP_DEVICE bool any() const { return first_ < items_; }

  /// The step of the last head, if there is any.
  UPSWEEP_DEVICE int last() const { return first_ + later_heads_ * period_; }

  /// Whether the run's last item is the last of its line.
  UPSWEEP_DEVICE bool ends_line() const {
    return items_ > 0 && items_ == (any() ? last() + period_ : first_);
  }

  /// Moves on by `count` items, up to 32, and returns which are heads, lowest bit first.
  UPSWEEP_DEVICE unsigned take(int count) {
    const unsigned heads =
        until_next_ < count ? (pattern_ << until_next_) & steps_below<unsigned>(count) : 0;
    until_next_ += simt::count_bits(heads) * period_ - count;
    return heads;
  }

  /// The ordinals in scan order of the lines that hold the run's first and last items.
  UPSWEEP_DEVICE index_t first_ordinal() const { return first_ordinal_; }
  UPSWEEP_DEVICE index_t last_ordinal() const {
    return first_ordinal_ + later_heads_ + (any() && first_ > 0 ? 1 : 0);
  }

  /// The ordinal of the next line that has items.
  UPSWEEP_DEVICE index_t next_ordinal(index_t ordinal) const { return ordinal + 1; }

  UPSWEEP_DEVICE index_t number(index_t ordinal) const {
    return lines_.template number<Reverse>(ordinal);
  }

 private:
  equal_lines<Many> lines_;
  index_t first_ordinal_;
  int items_;
  int period_;
  int first_;
  int later_heads_;
  int until_next_;
  /// The heads of 32 steps from a head on.
  unsigned pattern_ = 1;
};

/// For a run that lies within one line.
class single_line_heads {
 public:
  static constexpr bool only_first = true;

  UPSWEEP_DEVICE single_line_heads(index_t line, bool starts_line, bool ends_line)
      : line_(line), starts_line_(starts_line), ends_line_(ends_line) {}

  UPSWEEP_DEVICE bool any() const { return starts_line_; }
  UPSWEEP_DEVICE static int last() { return 0; }
  UPSWEEP_DEVICE bool ends_line() const { return ends_line_; }

  UPSWEEP_DEVICE unsigned take(int /*count*/) {
    const unsigned heads = starts_line_ ? 1 : 0;
    starts_line_ = false;
    return heads;
  }

  UPSWEEP_DEVICE static index_t first_ordinal() { return 0; }
  UPSWEEP_DEVICE static index_t last_ordinal() { return 0; }
  UPSWEEP_DEVICE static index_t next_ordinal(index_t ordinal) { return ordinal; }
  UPSWEEP_DEVICE index_t number(index_t /*ordinal*/) const { return line_; }

 private:
  index_t line_;
  bool starts_line_;
  bool ends_line_;
};

/// Bit `i` of the map is the edge below item `i`, so in reverse an item's head is the bit above it.
template <bool Reverse>
class mapped_run_heads {
 public:
  static constexpr bool only_first = false;

  /// The caller says whether the first item is a head, since the map may not know.
  UPSWEEP_DEVICE mapped_run_heads(bit_map edges, item_range run, bool starts_line)
      : edges_(edges), near_edge_(Reverse ? run.end : run.begin), items_(run.size()) {
    window_ = (from_step(0) & ~1U) | (starts_line ? 1 : 0);
    UPSWEEP_UNROLL(1)
    for (int step = 0; step < items_; step += 32) {
      const unsigned found =
          (step == 0 ? window_ : from_step(step)) & steps_below<unsigned>(items_ - step);
      if (found != 0) last_ = step + simt::highest_bit(found);
    }
  }

  UPSWEEP_DEVICE static bool is_marked(bit_map edges, item_range run) {
    return (edges.from(Reverse ? run.end : run.begin) & 1) != 0;
  }

  UPSWEEP_DEVICE bool any() const { return last_ >= 0; }
  UPSWEEP_DEVICE int last() const { return last_; }
  UPSWEEP_DEVICE bool ends_line() const { return items_ > 0 && (from_step(items_) & 1) != 0; }

  /// The step of the first head, or else the size of the run. Not after `take`.
  UPSWEEP_DEVICE int first() const {
    if (!any()) return items_;
    int step = 0;
    unsigned found = window_;
    while (found == 0) found = from_step(step += 32);
    return step + lowest_bit(found);
  }

  /// Makes the first item a head.
  UPSWEEP_DEVICE void add_first() {
    window_ |= 1;
    last_ = max_of(last_, 0);
  }

  UPSWEEP_DEVICE unsigned take(int count) {
    if (step_ + count > window_end_) {
      window_ = from_step(step_);
      window_end_ = step_ + 32;
    }
    const unsigned heads = window_ & steps_below<unsigned>(count);
    window_ = count < 32 ? window_ >> count : 0;
    step_ += count;
    return heads;
  }

 private:
  /// The heads of 32 steps, lowest bit first.
  UPSWEEP_DEVICE unsigned from_step(int step) const {
    if constexpr (Reverse) return simt::reverse_bits(edges_.from(near_edge_ - step - 31));
    return edges_.from(near_edge_ + step);
  }

  bit_map edges_;
  int near_edge_;
  int items_;
  int last_ = -1;
  int step_ = 0;
  unsigned window_;
  int window_end_ = 32;
};

/// The same by offsets, which give the ordinals on demand.
template <bool Reverse, class Walk>
class offset_run_heads : public mapped_run_heads<Reverse> {
 public:
  /// The run's lines are not before ordinal `low`.
  UPSWEEP_DEVICE offset_run_heads(const mapped_run_heads<Reverse>& heads, const Walk& walk,
                                  index_t low, index_t position)
      : mapped_run_heads<Reverse>(heads), walk_(walk), low_(low), position_(position) {}

  UPSWEEP_DEVICE index_t first_ordinal() { return walk_.search(low_, position_); }

  UPSWEEP_DEVICE index_t last_ordinal() {
    if (last_ordinal_ < 0) last_ordinal_ = walk_.search(low_, position_ + max_of(this->last(), 0));
    return last_ordinal_;
  }

  UPSWEEP_DEVICE index_t next_ordinal(index_t ordinal) {
    return walk_.next_ordinal(ordinal, walk_.start(ordinal + 1));
  }

  UPSWEEP_DEVICE index_t number(index_t ordinal) const { return walk_.number(ordinal); }

 private:
  Walk walk_;
  index_t low_;
  index_t position_;
  index_t last_ordinal_ = -1;
};

/// Numbers a run's lines by the line states that it has for them, so that nothing needs a search.
/// Counting in memory order, line `k` of run `r` has state `k * Spacing + r`.
template <bool Reverse, int Spacing>
struct run_states {
  UPSWEEP_DEVICE int first_ordinal() const {
    return lowest + (Reverse ? (lines - 1) * Spacing : 0);
  }
  UPSWEEP_DEVICE int last_ordinal() const { return lowest + (Reverse ? 0 : (lines - 1) * Spacing); }
  UPSWEEP_DEVICE static int next_ordinal(int ordinal) {
    return ordinal + (Reverse ? -Spacing : Spacing);
  }
  UPSWEEP_DEVICE static int number(int ordinal) { return ordinal; }

  int lowest;
  /// 0 if the run has too many lines for its states.
  int lines;
};

/// Heads by offsets in a job that has line states.
template <class Heads, class States>
struct staged_run_heads : Heads {
  States states;
};

/// The same by flags or keys, where the segments have been counted. Ordinals are their numbers, and
/// so descend in reverse.
template <bool Reverse>
class counted_run_heads : public mapped_run_heads<Reverse> {
 public:
  /// The map has both edges of the run, and `below` segments begin before it in memory.
  UPSWEEP_DEVICE counted_run_heads(bit_map edges, item_range run, index_t below)
      : mapped_run_heads<Reverse>(edges, run, mapped_run_heads<Reverse>::is_marked(edges, run)),
        first_(below - 1 + edges.count({run.begin, Reverse ? run.end : run.begin + 1})) {}

  UPSWEEP_DEVICE index_t first_ordinal() const { return first_; }
  UPSWEEP_DEVICE static index_t next_ordinal(index_t ordinal) {
    return ordinal + (Reverse ? -1 : 1);
  }
  UPSWEEP_DEVICE static index_t number(index_t ordinal) { return ordinal; }

 private:
  index_t first_;
};

/// Any of those, for one of several lines that lie side by side. Their totals do too.
template <class Heads>
struct numbered_across : Heads {
  UPSWEEP_DEVICE index_t number(index_t ordinal) const {
    return first_number + Heads::number(ordinal) * inner;
  }

  index_t first_number;
  index_t inner;
};

}  // namespace upsweep::detail
