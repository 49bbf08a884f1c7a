// Random segments that the lines of a matrix or an axis share.
#pragma once

#include "random_layouts.hpp"

namespace test {

enum class marks { offsets, flags, bits, keys };

/// Whole is `matrix_lines` or `axis_lines`.
template <class Whole, marks Kind>
class shared_segments : public listed_lines {
 public:
  using shape_type = decltype(Whole::shape);

  shared_segments(std::int64_t n, random_bits& bits) : shared_segments(Whole(n, bits), bits) {}
  shared_segments(const shape_type& shape, random_bits& bits)
      : shared_segments(Whole(shape), bits) {}

  auto layout() const {
    if constexpr (Kind == marks::offsets) {
      return upsweep::by_offsets(shape_, marks_.data(), edges_[0].size() - 1);
    } else if constexpr (Kind == marks::flags) {
      return upsweep::by_flags(shape_, marks_.data());
    } else if constexpr (Kind == marks::bits) {
      return upsweep::by_flags(shape_, upsweep::bits(marks_.data()));
    } else {
      return upsweep::by_keys(shape_, marks_.data());
    }
  }

 private:
  using mark = std::conditional_t<Kind == marks::flags || Kind == marks::bits, std::uint8_t, int>;
  static constexpr bool has_own_marks =
      std::is_same_v<shape_type, upsweep::axis> && Kind != marks::offsets;

  static upsweep::axis as_axis(upsweep::axis shape) { return shape; }
  static upsweep::axis as_axis(upsweep::rows shape) { return {shape.height, shape.width, 1}; }
  static upsweep::axis as_axis(upsweep::columns shape) { return {1, shape.height, shape.width}; }

  shared_segments(const Whole& whole, random_bits& bits)
      : listed_lines{whole.in_items, whole.out_items},
        shape_(whole.shape),
        edges_(draw_edges(as_axis(shape_), bits)),
        marks_(encode(as_axis(shape_).length), static_cast<int>(below(16, bits))) {
    const upsweep::axis size = as_axis(shape_);
    for (std::int64_t outer = 0; outer < size.outer; ++outer) {
      const std::vector<std::int64_t>& edges = edges_[has_own_marks ? outer : 0];
      for (std::size_t i = 1; i < edges.size(); ++i) {
        for (std::int64_t inner = 0; inner < size.inner; ++inner) {
          const std::vector<item_place>& line = whole.lines[outer * size.inner + inner];
          lines.emplace_back(line.begin() + edges[i - 1], line.begin() + edges[i]);
        }
      }
    }
  }

  static std::vector<std::vector<std::int64_t>> draw_edges(upsweep::axis size, random_bits& bits) {
    std::vector<std::vector<std::int64_t>> sets(has_own_marks ? size.outer : 1);
    for (std::vector<std::int64_t>& edges : sets) {
      edges = Kind == marks::offsets ? lines_by_offsets<int>::draw_edges(size.length, bits)
                                     : random_edges(size.length, bits);
    }
    return sets;
  }

  /// No line's first item has a flag, and its key may equal the last of the line before.
  std::vector<mark> encode(std::int64_t length) const {
    if (Kind == marks::offsets) return std::vector<mark>(edges_[0].begin(), edges_[0].end());
    const std::int64_t count = static_cast<std::int64_t>(edges_.size()) * length;
    std::vector<mark> all(Kind == marks::bits ? (count + 7) / 8 : count);
    std::int64_t first = 0;
    for (const std::vector<std::int64_t>& edges : edges_) {
      for (std::size_t i = 1; i + 1 < edges.size(); ++i) {
        const std::int64_t head = first + edges[i];
        if (Kind == marks::flags) all[head] = static_cast<mark>(1 << i % 8);
        if (Kind == marks::bits) all[head / 8] |= static_cast<mark>(1 << head % 8);
        if (Kind == marks::keys) std::fill_n(&all[head], edges[i + 1] - edges[i], i % 3);
      }
      first += length;
    }
    return all;
  }

  shape_type shape_;
  std::vector<std::vector<std::int64_t>> edges_;
  buffer<mark> marks_;
};

template <marks Kind>
using rows_by = shared_segments<matrix_lines<upsweep::rows>, Kind>;
template <marks Kind>
using columns_by = shared_segments<matrix_lines<upsweep::columns>, Kind>;
template <marks Kind>
using axis_by = shared_segments<axis_lines, Kind>;

}  // namespace test
