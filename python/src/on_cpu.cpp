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

void run_on_cpu(const recurrence_call& call) {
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
