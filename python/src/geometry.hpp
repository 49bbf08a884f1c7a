// From the shapes and strides of an input and an output to one of the library's layouts.
#pragma once

#include <optional>
#include <variant>

#include <upsweep/core/layouts.hpp>

#include "view.hpp"

namespace upsweep::python {

using strided_layout = std::variant<rows, columns, axis>;

/// Axes that step through both arrays as one would.
struct merged_axes {
  index_t size = 1;
  index_t in_stride = 1;
  index_t out_stride = 1;

  /// Takes in an axis if it steps over exactly what is there.
  bool extend(dimension in, dimension out) {
    if (in.stride != size * in_stride || out.stride != size * out_stride) return false;
    size *= in.size;
    return true;
  }

  bool steps_over(index_t items) const { return in_stride >= items && out_stride >= items; }
  bool steps_by(index_t items) const { return in_stride == items && out_stride == items; }
};

/// The lines along `scanned`, numbered in the order of memory. Nothing, if no layout describes
/// them. The arrays have one shape, and are not empty.
inline std::optional<strided_layout> layout_of(const view& in, const view& out, int scanned) {
  merged_axes inner;
  merged_axes outer;
  for (const int other : out.axes_by_stride()) {
    if (other == scanned) continue;
    const dimension from = in.dimensions[other];
    const dimension to = out.dimensions[other];
    if (outer.size > 1) {
      if (!outer.extend(from, to)) return std::nullopt;
    } else if (!inner.extend(from, to)) {
      outer = {from.size, from.stride, to.stride};
    }
  }

  merged_axes line{in.dimensions[scanned].size, in.dimensions[scanned].stride,
                   out.dimensions[scanned].stride};
  if (line.size == 1) line = {1, inner.size, inner.size};
  const index_t slab = line.size * inner.size;
  if (outer.size == 1) outer = {1, slab, slab};

  if (line.steps_by(1) && inner.size == 1 && outer.steps_over(slab)) {
    return rows{outer.size, line.size, outer.in_stride, outer.out_stride};
  }
  if (outer.size == 1 && line.steps_over(inner.size)) {
    return columns{line.size, inner.size, line.in_stride, line.out_stride};
  }
  if (line.steps_by(inner.size) && outer.steps_by(slab)) {
    return axis{outer.size, line.size, inner.size};
  }
  return std::nullopt;
}

}  // namespace upsweep::python
