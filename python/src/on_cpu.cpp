#include "on_cpu.hpp"

#include <upsweep/cpu.hpp>

namespace upsweep::detail::python {
namespace {

/// Calls `visit(index, offset)` for each of the offsets.
template <class Visit>
void for_each_offset(const segment_marks& offsets, Visit visit) {
  const extend_to<std::uint64_t> extend(offsets.type);
  visit_integer_lane(offsets.type, [&](auto lane) {
    const auto* const items = static_cast<const typename decltype(lane)::type*>(offsets.items);
    const auto [count, stride] = offsets.axes.back();
    for (index_t i = 0; i < count; ++i) visit(i, static_cast<index_t>(extend(items[i * stride])));
  });
}

/// Sets the bits of one line's heads, which begin at bit `first`.
template <class IsHead>
void mark_line(std::uint32_t* words, index_t first, index_t length, IsHead is_head) {
  for (index_t step = 1; step < length;) {
    const index_t bit = first + step;
    const index_t end = min_of(step + word_bits - bit % word_bits, length);
    std::uint32_t word = 0;
    for (index_t i = end; i-- > step;) word = word << 1 | (is_head(i) ? 1 : 0);
    words[bit / word_bits] |= word << bit % word_bits;
    step = end;
  }
}

template <class Lane>
void mark_flags_or_keys(const segment_marks& marks, index_t lines, std::uint32_t* words) {
  const index_t length = marks.axes.back().first;
  const index_t stride = marks.axes.back().second;
  const std::uint8_t highest_byte = marks.type.highest_byte();
  for (index_t line = 0; line < lines; ++line) {
    const auto* items = static_cast<const Lane*>(marks.items);
    index_t rest = line;
    for (auto axis = marks.axes.rbegin() + 1; axis != marks.axes.rend(); ++axis) {
      items += rest % axis->first * axis->second;
      rest /= axis->first;
    }
    const auto at = [&](index_t step) {
      if constexpr (sizeof(Lane) == 1) {
        return min_of(items[step * stride], highest_byte);
      } else {
        return widen(items[step * stride]);
      }
    };
    if (marks.kind == heads_kind::flags) {
      mark_line(words, line * length, length, [&](index_t step) { return at(step) != 0; });
    } else {
      mark_line(words, line * length, length,
                [&](index_t step) { return at(step) != at(step - 1); });
    }
  }
}

/// A bit for each step of `lines` lines.
std::vector<std::uint32_t> heads_of(const segment_marks& marks, index_t lines, index_t length) {
  std::vector<std::uint32_t> words(divide_up<index_t>(lines * length, word_bits));
  if (marks.kind == heads_kind::offsets) {
    for_each_offset(marks, [&](index_t /*index*/, index_t head) {
      if (head >= 0 && head < length) words[head / word_bits] |= 1U << head % word_bits;
    });
  } else {
    visit_number_lane(marks.type, [&](auto lane) {
      mark_flags_or_keys<typename decltype(lane)::type>(marks, lines, words.data());
    });
  }
  return words;
}

/// Null stays null.
template <class Void>
Void* moved_by(Void* items, index_t bytes) {
  using byte = std::conditional_t<std::is_const_v<Void>, const char, char>;
  return items == nullptr ? nullptr : static_cast<byte*>(items) + bytes;
}

/// Runs a recurrence with segments as one without them for each segment, so that it needs no loops
/// of its own. A slab is the lines that share their marks and lie evenly spaced. The arrays are
/// dense.
class segmented_recurrence {
 public:
  segmented_recurrence(const recurrence_call& call, const segment_marks& marks)
      : call_(call),
        marks_(marks),
        are_shared_(marks.axes.size() == 1),
        slab_rows_(are_shared_ && !call.is_by_columns() ? call.shape.outer : 1) {}

  void run() const {
    const index_t length = call_.shape.length;
    const bool has_offsets = marks_.kind == heads_kind::offsets;
    std::vector<std::uint32_t> words;
    if (!has_offsets) words = heads_of(marks_, are_shared_ ? 1 : call_.shape.outer, length);
    for (index_t slab = 0; slab < call_.shape.outer / slab_rows_; ++slab) {
      has_offsets ? run_by_offsets(slab)
                  : run_by_bits(slab, words, are_shared_ ? 0 : slab * length);
    }
  }

 private:
  static constexpr index_t no_states = -1;

  void run_by_offsets(index_t slab) const {
    const index_t segments = marks_.axes.back().first - 1;
    index_t begin = 0;
    for_each_offset(marks_, [&](index_t index, index_t end) {
      const index_t states = index == 0 ? no_states : slab * segments + index - 1;
      run_segment(slab, {begin, end - begin}, states, states);
      begin = end;
    });
    run_segment(slab, {begin, call_.shape.length - begin}, no_states, no_states);
  }

  void run_by_bits(index_t slab, const std::vector<std::uint32_t>& words, index_t first) const {
    const index_t length = call_.shape.length;
    for (index_t begin = 0, end = 1; begin < length; ++end) {
      const index_t bit = first + end;
      if (end < length && (words[bit / word_bits] >> bit % word_bits & 1) == 0) continue;
      const bool is_last = call_.reverse ? begin == 0 : end == length;
      run_segment(slab, {begin, end - begin}, slab, is_last ? slab : no_states);
      begin = end;
    }
  }

  /// `initial` and `final` count sets of states, each with one for every line of a slab.
  void run_segment(index_t slab, step_range steps, index_t initial, index_t final) const {
    if (steps.count == 0) return;
    const array_shape& shape = call_.shape;
    const index_t bytes = (slab * shape.length + steps.first) * shape.inner * call_.type.bytes;
    const index_t set_bytes = slab_rows_ * shape.inner * max_of(call_.type.bytes, 4);
    recurrence_call part = call_;
    part.shape.outer = slab_rows_;
    part.shape.length = steps.count;
    part.a = moved_by(call_.a, bytes);
    part.b = moved_by(call_.b, bytes);
    part.h = moved_by(call_.h, bytes);
    part.initial = initial == no_states ? nullptr : moved_by(call_.initial, initial * set_bytes);
    part.final = final == no_states ? nullptr : moved_by(call_.final, final * set_bytes);
    run_on_cpu(part, nullptr);
  }

  const recurrence_call& call_;
  const segment_marks& marks_;
  bool are_shared_;
  index_t slab_rows_;
};

}  // namespace

void run_on_cpu(const scan_call& call, const segment_marks* marks) {
  const index_t length = call.shape.length;
  const bool are_shared = marks == nullptr || marks->axes.size() == 1;
  std::vector<std::uint32_t> words;
  if (marks != nullptr) words = heads_of(*marks, are_shared ? 1 : call.shape.outer, length);
  const head_bits heads{{words.data()}, are_shared ? 0 : length};
  visit_lane(call.in_type, [&](auto lane) {
    loops<typename decltype(lane)::type>::scan(call, marks != nullptr ? &heads : nullptr);
  });
}

void run_on_cpu(const recurrence_call& call, const segment_marks* marks) {
  if (marks != nullptr) return segmented_recurrence(call, *marks).run();
  visit_lane(call.type, [&](auto lane) { loops<typename decltype(lane)::type>::recur(call); });
}

void validate_offsets(const segment_marks& offsets, index_t items) {
  const auto fail_at =
      offsets.type.sign_bit() != 0 ? fail_at_offset<index_t> : fail_at_offset<std::uint64_t>;
  index_t previous = 0;
  for_each_offset(offsets, [&](index_t index, index_t offset) {
    if (is_bad_offset(offset, previous, items)) fail_at(index, offset, previous, items);
    previous = offset;
  });
}

bool has_vector_kernels() {
#ifdef UPSWEEP_SIMD
  return simd::best_kernels() != nullptr;
#else
  return false;
#endif
}

}  // namespace upsweep::detail::python
