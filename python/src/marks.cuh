// The kernels that turn offsets, flags and keys into a bit for each item.
#pragma once

#include <upsweep/gpu.cuh>

#include "marks.hpp"

namespace upsweep::python {

namespace simt = detail::simt;

constexpr int marking_threads = 256;

/// A warp reads the marks for as many words as it has lanes, and each lane keeps one.
template <class IsHead>
UPSWEEP_KERNEL(marking_threads, 4)
void pack_heads(IsHead is_head, index_t items, std::uint32_t* words) {
  const index_t word = index_t{simt::block_index()} * marking_threads + simt::thread_index();
  const int lane = detail::lane_index();
  const index_t first = (word - lane) * word_bits + lane;
  if (first - lane >= items) return;

  // No read has a branch or a vote before it, so that all are in flight together.
  std::uint32_t found = 0;
  UPSWEEP_UNROLL(word_bits)
  for (int turn = 0; turn < word_bits; ++turn) {
    found |= (is_head(detail::min_of(first + turn * word_bits, items - 1)) ? 1U : 0U) << turn;
  }
  std::uint32_t kept = 0;
  UPSWEEP_UNROLL(word_bits)
  for (int turn = 0; turn < word_bits; ++turn) {
    const unsigned votes = simt::ballot(~0U, (found >> turn & 1) != 0);
    if (turn == lane) kept = votes;
  }
  if (word * word_bits < items) words[word] = kept;
}

/// The words start out cleared. An offset outside the line marks nothing, and is reported.
template <class OffsetAt>
UPSWEEP_KERNEL(marking_threads, 4)
void scatter_heads(OffsetAt offset_at, index_t count, bool are_unsigned, index_t items,
                   std::uint32_t* words, detail::report_address bad_offsets) {
  const index_t first = index_t{simt::block_index()} * marking_threads + simt::thread_index();
  const index_t stride = index_t{simt::block_count()} * marking_threads;
  auto offsets = from_index(offset_at);
  const detail::offset_check<decltype(offsets)> check{offsets, count, items};
  index_t own_bad = detail::no_bad_offset;
  constexpr int batch = 4;
  UPSWEEP_UNROLL(1)
  for (index_t low = first; low < count; low += batch * stride) {
    const index_t end = detail::min_of(low + batch * stride, count);
    own_bad = detail::min_of(own_bad, check.first_bad(low, end, stride));
    for (index_t i = low; i < end; i += stride) {
      const index_t head = offset_at(i);
      if (head >= 0 && head < items) {
        simt::set_bits_relaxed(words + head / word_bits, 1U << head % word_bits);
      }
    }
  }
  // The host may look while the kernel runs, so only one thread reports.
  if (check.first_of_all(own_bad != detail::no_bad_offset) == own_bad) {
    check.report(own_bad, are_unsigned, bad_offsets);
  }
}

/// Any call on a device raises its reports, so its streams share one key. No stream lies at this
/// address.
inline std::uint64_t report_key(int device) { return ~std::uint64_t{0} << 8 | device; }

template <class... Parameters>
void launch_marking(void (*kernel)(Parameters...), index_t threads, simt::stream stream,
                    Parameters... arguments) {
  const auto blocks = static_cast<unsigned>(detail::divide_up<index_t>(threads, marking_threads));
  simt::launch(kernel, blocks, marking_threads, 0, stream, arguments...);
}

/// Sets the bit of each item that starts a segment, and clears the others. The first item's bit and
/// those past the last item mean nothing. There must be an item.
template <class Place>
void mark_heads(segment_marks marks, index_t items, std::uint32_t* words, simt::stream stream) {
  if (marks.kind != marking::offsets) {
    return visit_head_test<Place>(marks, [&](auto is_head) {
      launch_marking(&pack_heads<decltype(is_head)>, head_words(items), stream, is_head, items,
                     words);
    });
  }
  const index_t offsets = marks.array->dimensions[0].size;
  simt::clear(words, head_words(items) * sizeof *words, stream);
  if (offsets == 0) return;
  const detail::report_address bad_offsets =
      detail::offset_reports::of_process().address_for(report_key(simt::current_device()));
  // Every warp that meets a bad offset searches for the first, so the warps are kept few.
  constexpr index_t most_threads = 1024 * marking_threads;
  visit_offsets(*marks.array, [&](auto offset_at) {
    launch_marking(&scatter_heads<decltype(offset_at)>, detail::min_of(offsets, most_threads),
                   stream, offset_at, offsets, marks.array->type.sign_bit() == 0, items, words,
                   bad_offsets);
  });
}

}  // namespace upsweep::python
