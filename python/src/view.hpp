// A strided array in anyone's memory, and where its items lie.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "item_type.hpp"

namespace upsweep::python {

/// The stride counts items, and means nothing where the size is 1.
struct dimension {
  index_t size;
  index_t stride;
};

inline constexpr int host_memory = -1;

struct view {
  char* data;
  item_type type;
  /// A GPU's number, or `host_memory`.
  int device;
  std::vector<dimension> dimensions;

  bool is_empty() const {
    return std::any_of(dimensions.begin(), dimensions.end(),
                       [](dimension each) { return each.size == 0; });
  }

  /// The axes of more than one item, from the smallest step in memory to the largest.
  std::vector<int> axes_by_stride() const {
    std::vector<int> axes;
    for (int axis = 0; axis < static_cast<int>(dimensions.size()); ++axis) {
      if (dimensions[axis].size > 1) axes.push_back(axis);
    }
    std::sort(axes.begin(), axes.end(), [&](int a, int b) {
      return std::abs(dimensions[a].stride) < std::abs(dimensions[b].stride);
    });
    return axes;
  }

  /// Whether the items follow each other without a gap, in some order of the axes.
  bool is_dense() const {
    index_t span = 1;
    for (const int axis : axes_by_stride()) {
      if (dimensions[axis].stride != span) return false;
      span *= dimensions[axis].size;
    }
    return true;
  }

  /// True of broadcasts and sliding windows, and of nothing made by slicing and transposing.
  bool may_repeat_items() const {
    index_t span = 1;
    for (const int axis : axes_by_stride()) {
      const index_t step = std::abs(dimensions[axis].stride);
      if (step < span) return !is_empty();
      span += step * (dimensions[axis].size - 1);
    }
    return false;
  }

  /// Whether it has the other's item size, shape and strides.
  bool is_laid_out_as(const view& other) const {
    return type.bytes == other.type.bytes &&
           std::equal(dimensions.begin(), dimensions.end(), other.dimensions.begin(),
                      other.dimensions.end(), [](dimension a, dimension b) {
                        return a.size == b.size && (a.size == 1 || a.stride == b.stride);
                      });
  }

  /// Goes by the lowest and highest bytes, so it is also true of arrays that interleave.
  bool may_overlap(const view& other) const {
    const auto [low, high] = byte_range();
    const auto [other_low, other_high] = other.byte_range();
    return low < other_high && other_low < high;
  }

  view narrowed(int axis, index_t first, index_t count) const {
    view part = *this;
    part.data += first * dimensions[axis].stride * type.bytes;
    part.dimensions[axis].size = count;
    return part;
  }

  std::pair<std::uintptr_t, std::uintptr_t> byte_range() const {
    if (is_empty()) return {};
    auto low = reinterpret_cast<std::uintptr_t>(data);
    std::uintptr_t high = low + type.bytes;
    for (const dimension each : dimensions) {
      (each.stride < 0 ? low : high) += (each.size - 1) * each.stride * type.bytes;
    }
    return {low, high};
  }
};

}  // namespace upsweep::python
