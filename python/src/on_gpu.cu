#include "on_gpu.cuh"

#include "marks.hpp"

namespace upsweep::python {
namespace {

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
    found |= (is_head(detail::lesser(first + turn * word_bits, items - 1)) ? 1U : 0U) << turn;
  }
  std::uint32_t kept = 0;
  UPSWEEP_UNROLL(word_bits)
  for (int turn = 0; turn < word_bits; ++turn) {
    const unsigned votes = simt::ballot(~0U, (found >> turn & 1) != 0);
    if (turn == lane) kept = votes;
  }
  if (word * word_bits < items) words[word] = kept;
}

/// The words start out cleared. An offset outside the line marks nothing.
template <class OffsetAt>
UPSWEEP_KERNEL(marking_threads, 4)
void scatter_heads(OffsetAt offset_at, index_t offsets, index_t items, std::uint32_t* words) {
  const index_t i = index_t{simt::block_index()} * marking_threads + simt::thread_index();
  if (i >= offsets) return;
  const index_t head = offset_at(i);
  if (head >= 0 && head < items) atomicOr(words + head / word_bits, 1U << head % word_bits);
}

template <class... Parameters>
void launch_marking(void (*kernel)(Parameters...), index_t threads, cudaStream_t stream,
                    Parameters... arguments) {
  const auto blocks = static_cast<unsigned>(detail::divide_up<index_t>(threads, marking_threads));
  simt::launch(kernel, blocks, marking_threads, 0, stream, false, arguments...);
}

void scan_segments(foreign_stream stream, scan_call call, segment_marks marks) {
  const index_t items = call.row_items();
  const auto word_count = detail::divide_up<index_t>(items, word_bits);
  const std::size_t bytes = word_count * sizeof(std::uint32_t);
  const borrowed_memory memory(bytes, stream.handle);
  auto* const words = static_cast<std::uint32_t*>(memory.data());
  if (marks.kind == marking::offsets) {
    const index_t offsets = marks.array->dimensions[0].size;
    simt::clear(words, bytes, stream.handle);
    visit_offsets(*marks.array, [&](auto offset_at) {
      launch_marking(&scatter_heads<decltype(offset_at)>, offsets, stream.handle, offset_at,
                     offsets, items, words);
    });
  } else {
    visit_head_test<foreign_stream>(marks, [&](auto is_head) {
      launch_marking(&pack_heads<decltype(is_head)>, word_count, stream.handle, is_head, items,
                     words);
    });
  }
  call.heads = words;
  run_kernel(stream, call.in_type, call);
}

foreign_stream stream_of(std::uintptr_t handle) {
  return {reinterpret_cast<cudaStream_t>(handle)};  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

void run_on_gpu(const scan_call& call, int device, std::uintptr_t stream) {
  const simt::device_scope scope(device);
  if (call.marks) return scan_segments(stream_of(stream), call, *call.marks);
  run_kernel(stream_of(stream), call.in_type, call);
}

void run_on_gpu(const recurrence_call& call, int device, std::uintptr_t stream) {
  const simt::device_scope scope(device);
  run_kernel(stream_of(stream), call.type, call);
}

}  // namespace upsweep::python
