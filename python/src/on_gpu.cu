#include "on_gpu.cuh"

#include "marks.cuh"

namespace upsweep::python {
namespace {

void scan_segments(foreign_stream stream, scan_call call, segment_marks marks) {
  const index_t items = call.row_items();
  const borrowed_memory memory(head_words(items) * sizeof(std::uint32_t), stream.handle);
  auto* const words = static_cast<std::uint32_t*>(memory.data());
  mark_heads<foreign_stream>(marks, items, words, stream.handle);
  call.heads = words;
  run_kernel(stream, call.in_type, call);
}

foreign_stream stream_of(std::uintptr_t handle) {
  return {reinterpret_cast<cudaStream_t>(handle)};  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

void throw_if_offsets_were_bad(int device) {
  try {
    detail::offset_reports::of_process().throw_if_any(report_key(device));
  } catch (const error& bad) {
    throw error(std::string(bad.what()) + ", in an earlier call on this GPU");
  }
}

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
