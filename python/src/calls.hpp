// A call with its types erased, on the way from the module to a place.
#pragma once

#include <functional>

#include "geometry.hpp"

namespace upsweep::python {

enum class operation { sum, product, maximum, minimum, log_sum_exp };
enum class marking { offsets, flags, keys };

/// What cuts a line into segments. The array has one axis.
struct segment_marks {
  marking kind;
  const view* array;
};

struct scan_call {
  operation op;
  item_type in_type;
  item_type out_type;
  const void* in;
  void* out;
  strided_layout layout;
  bool exclusive;
  bool reverse;
  bool sequential;
  /// If there are marks, the layout is one row.
  std::optional<segment_marks> marks;
  /// The place turns the marks into a bit for each item, so that one kernel serves them all.
  const std::uint32_t* heads = nullptr;

  index_t row_items() const { return std::get<rows>(layout).width; }
};

/// One `a` for every item. Integers are taken modulo 2^64.
using constant_factor = std::variant<std::uint64_t, double>;

struct recurrence_call {
  item_type type;
  /// Null if `factor` serves.
  const void* a;
  constant_factor factor;
  const void* b;
  void* h;
  /// Null, or a state for each line.
  const void* initial;
  strided_layout layout;
  bool reverse;
  bool sequential;
};

/// Gives device memory of that many bytes, for the work that the call puts on its stream.
using allocator = std::function<void*(std::size_t)>;

struct gpu_queue {
  int device;
  std::uintptr_t stream;
  allocator allocate;
};

void run_on_cpu(const scan_call& call);
void run_on_cpu(const recurrence_call& call);
void run_on_gpu(const scan_call& call, const gpu_queue& queue);
void run_on_gpu(const recurrence_call& call, const gpu_queue& queue);

/// The most that a call asks of its allocator in all, for a dense result of this shape and type.
std::size_t most_scratch_bytes(axis shape, item_type result, bool has_marks);

/// Throws, once, if a kernel on this GPU has met bad offsets since the last call. It does not wait.
void throw_if_offsets_were_bad(int device);

/// Throws unless these offsets, in host memory, ascend within [0, items].
void validate_offsets(const view& offsets, index_t items);

/// Every kernel that reads one lane. Each is compiled in a file of its own, from kernels.hpp.
template <class Place, class Lane>
struct kernels {
  static void run(Place& where, const scan_call& call);
  static void run(Place& where, const recurrence_call& call);
};

template <class Place, class Call>
void run_kernel(Place where, item_type input, const Call& call) {
  visit_lane<Place>(
      input, [&](auto lane) { kernels<Place, typename decltype(lane)::type>::run(where, call); });
}

/// Whether a kernel scans from one type to the other, as if the input had been cast first.
inline bool has_kernel(operation op, item_type in, item_type out) {
  if (in == out) return true;
  if (!in.is_integral() || !out.is_integral() || out.kind == item_kind::boolean) return false;
  return (in.bytes == out.bytes && in.kind != item_kind::boolean) ||
         (op == operation::sum && out.bytes == 8);
}

}  // namespace upsweep::python
