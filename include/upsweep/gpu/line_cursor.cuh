// How a thread follows its run through the inputs of core/line_inputs.hpp, which have no cells.
#pragma once

#include <upsweep/core/line_inputs.hpp>
#include <upsweep/gpu/copy/strip.cuh>

namespace upsweep::detail {

/// `seek` comes before the first item that is read from each line, and `advance` after each item.
/// Any other input has this one, which does nothing.
template <class Array, bool Reverse>
struct line_cursor {
  static constexpr bool exists = false;

  UPSWEEP_DEVICE void seek(const Array& /*input*/, index_t /*offset*/) {}
  UPSWEEP_DEVICE void advance(const Array& /*input*/) {}
};

template <class Array, bool Reverse>
struct line_cursor<constant_along_line<Array>, Reverse> {
  static constexpr bool exists = true;

  UPSWEEP_DEVICE void seek(const constant_along_line<Array>& input, index_t offset) {
    held = input[offset];
  }
  UPSWEEP_DEVICE void advance(const constant_along_line<Array>& /*input*/) {}
  UPSWEEP_DEVICE value_of<Array> item() const { return held; }

  value_of<Array> held;
};

template <class Array, bool Reverse>
struct line_cursor<constant_across_lines<Array>, Reverse> {
  static constexpr bool exists = true;

  UPSWEEP_DEVICE void seek(const constant_across_lines<Array>& input, index_t offset) {
    next = &input.array[offset];
  }
  UPSWEEP_DEVICE void advance(const constant_across_lines<Array>& input) {
    next += Reverse ? -input.stride : input.stride;
  }
  UPSWEEP_DEVICE value_of<Array> item() const { return *next; }

  const value_of<Array>* next;
};

/// For a whole block, while the strip loads. A cursor would else wait for each sector in turn.
template <int Threads, class Array>
UPSWEEP_DEVICE void prefetch_for_cursor(const Array& /*input*/, const strip& /*items*/) {}

template <int Threads, class Array>
UPSWEEP_DEVICE void prefetch_for_cursor(const constant_across_lines<Array>& input,
                                        const strip& items) {
  // Most such arrays are dense, and then this is enough for every sector.
  constexpr int rows_apart = max_of<int>(vector_bytes / sizeof(value_of<Array>), 1);
  UPSWEEP_UNROLL(1)
  for (int row = simt::thread_index() * rows_apart; row < items.rows; row += Threads * rows_apart) {
    simt::prefetch_to_l1(&input.array[items.offset + row * items.pitch]);
  }
}

template <class Array>
inline constexpr bool has_line_cursor = line_cursor<Array, false>::exists;

}  // namespace upsweep::detail
