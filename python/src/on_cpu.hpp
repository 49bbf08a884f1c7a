// The built-in functions on a CPU. They are compiled with the package, so they need no compiler.
#pragma once

#include <variant>
#include <vector>

#include <upsweep/core/lines.hpp>

#include "item_type.hpp"

namespace upsweep::detail::python {

enum class operation { sum, product, maximum, minimum, log_sum_exp };

/// Offsets, flags or keys in host memory.
struct segment_marks {
  heads_kind kind;
  item_type type;
  const void* items;
  /// The size and stride of each outer axis that they vary along, and then of the line.
  std::vector<std::pair<index_t, index_t>> axes;
};

/// What scans and recurrences share.
struct line_call {
  bool is_by_columns() const { return shape.inner > 1; }

  array_shape shape;
  bool reverse;
  bool sequential;
};

/// The types are equal, or are integers of one size, or are those of a sum into 64 bits.
struct scan_call : line_call {
  operation op;
  item_type in_type;
  item_type out_type;
  const void* in;
  void* out;
  bool exclusive;
};

struct recurrence_call : line_call {
  item_type type;
  /// Null if `factor` serves, as it does not for complex numbers. Integers are taken modulo 2^64.
  const void* a;
  std::variant<std::uint64_t, double> factor;
  const void* b;
  void* h;
  /// Each is null, or has a state for each line. With offsets it has those of one segment and then
  /// those of the next, and for columns it does so for each slab in turn.
  const void* initial;
  void* final;
};

/// `marks` may be null. Offsets have passed `validate_offsets`.
void run_on_cpu(const scan_call& call, const segment_marks* marks);
void run_on_cpu(const recurrence_call& call, const segment_marks* marks);

/// Throws unless they ascend within [0, items].
void validate_offsets(const segment_marks& offsets, index_t items);

bool has_vector_kernels();

/// Every kind of marks becomes these, so that one loop serves them all.
using head_bits = flag_heads<packed_flags<const std::uint32_t*>>;
inline constexpr int word_bits = 32;

/// Every loop that reads one lane. Each lane is compiled in a file of its own, from loops.hpp.
template <class Lane>
struct loops {
  /// `heads` is null without marks.
  static void scan(const scan_call& call, const head_bits* heads);
  static void recur(const recurrence_call& call);
};

}  // namespace upsweep::detail::python
