#include "on_cpu.hpp"

#include "marks.hpp"

namespace upsweep::python {
namespace {

std::vector<std::uint32_t> heads_of(segment_marks marks, index_t items) {
  std::vector<std::uint32_t> words(head_words(items));
  if (marks.kind == marking::offsets) {
    visit_offsets(*marks.array, [&](auto offset_at) {
      for (index_t i = 0; i < marks.array->dimensions[0].size; ++i) {
        const index_t head = offset_at(i);
        if (head >= 0 && head < items) words[head / word_bits] |= 1U << head % word_bits;
      }
    });
    return words;
  }
  visit_head_test<cpu>(marks, [&](auto is_head) {
    for (index_t first = 0; first < items; first += word_bits) {
      std::uint32_t word = 0;
      for (index_t i = detail::min_of(first + word_bits, items); i-- > first;) {
        word = word << 1 | (is_head(i) ? 1 : 0);
      }
      words[first / word_bits] = word;
    }
  });
  return words;
}

}  // namespace

void run_on_cpu(const scan_call& call) {
  scan_call marked = call;
  std::vector<std::uint32_t> heads;
  if (call.marks) heads = heads_of(*call.marks, call.row_items());
  marked.heads = heads.data();
  run_kernel(cpu{}, call.in_type, marked);
}

void run_on_cpu(const recurrence_call& call) { run_kernel(cpu{}, call.type, call); }

void validate_offsets(const view& offsets, index_t items) {
  visit_offsets(offsets, [&](auto offset_at) {
    index_t previous = 0;
    for (index_t i = 0; i < offsets.dimensions[0].size; ++i) {
      const index_t offset = offset_at(i);
      if (detail::is_bad_offset(offset, previous, items)) {
        offsets.type.sign_bit() != 0
            ? detail::fail_at_offset<index_t>(i, offset, previous, items)
            : detail::fail_at_offset<std::uint64_t>(i, offset, previous, items);
      }
      previous = offset;
    }
  });
}

}  // namespace upsweep::python
