// Random layouts of about `n` items. Each also lists its lines, item by item, for the reference.
#pragma once

#include <algorithm>

#include "backend.hpp"
#include "buffer.hpp"
#include "items.hpp"

namespace test {

struct item_place {
  std::int64_t in;
  std::int64_t out;
};

struct listed_lines {
  /// Adds consecutive items as one line.
  void add(std::int64_t begin, std::int64_t end) {
    lines.emplace_back();
    for (std::int64_t i = begin; i < end; ++i) lines.back().push_back({i, i});
  }

  std::int64_t in_items;
  std::int64_t out_items = in_items;
  std::vector<std::vector<item_place>> lines = {};
};

inline std::int64_t below(std::int64_t limit, random_bits& bits) {
  return static_cast<std::int64_t>(bits() % limit);
}

/// Ascending indices from 0 to `n`, whose spacing is anything from 1 to more than `n`.
inline std::vector<std::int64_t> random_edges(std::int64_t n, random_bits& bits) {
  const std::int64_t spacings[] = {1, 4, 60, n / 3 + 1, 4 * n + 1};
  const std::int64_t spacing = spacings[below(5, bits)];
  std::vector<std::int64_t> edges{0};
  while (edges.back() < n) edges.push_back(std::min(n, edges.back() + 1 + below(spacing, bits)));
  return edges;
}

struct counted_line : listed_lines {
  counted_line(std::int64_t n, random_bits& /*bits*/) : listed_lines{n} { add(0, n); }

  std::int64_t layout() const { return in_items; }
};

struct line_up_to : listed_lines {
  line_up_to(std::int64_t n, random_bits& bits) : listed_lines{n}, length{below(n + 9, bits) - 4} {
    add(0, std::min(n, length.read()[0]));
  }

  auto layout() const { return upsweep::up_to(in_items, length.data()); }

  buffer<std::int64_t> length;
};

template <class Layout>
struct matrix_lines : listed_lines {
  matrix_lines(std::int64_t n, random_bits& bits) : matrix_lines(random_shape(n, bits)) {}

  explicit matrix_lines(const Layout& chosen) : listed_lines{0}, shape(chosen) {
    constexpr bool by_row = std::is_same_v<Layout, upsweep::rows>;
    in_items = shape.height * shape.pitch;
    out_items = shape.height * shape.out_pitch;
    lines.resize(by_row ? shape.height : shape.width);
    for (std::int64_t y = 0; y < shape.height; ++y) {
      for (std::int64_t x = 0; x < shape.width; ++x) {
        lines[by_row ? y : x].push_back({y * shape.pitch + x, y * shape.out_pitch + x});
      }
    }
  }

  static Layout random_shape(std::int64_t n, random_bits& bits) {
    if (n == 0) return bits() % 2 == 0 ? Layout{0, 20} : Layout{20, 0};
    const std::int64_t width = 1 + below(bits() % 3 == 0 ? n : bits() % 2 == 0 ? 40 : 4, bits);
    const auto pitch = [&] { return width + (bits() % 2 == 0 ? 0 : below(4, bits)); };
    return {n / width + 1, width, pitch(), pitch()};
  }

  Layout layout() const { return shape; }

  Layout shape;
};

struct axis_lines : listed_lines {
  axis_lines(std::int64_t n, random_bits& bits) : axis_lines(random_shape(n, bits)) {}

  explicit axis_lines(const upsweep::axis& chosen)
      : listed_lines{chosen.outer * chosen.length * chosen.inner}, shape(chosen) {
    lines.resize(shape.outer * shape.inner);
    for (std::int64_t i = 0; i < in_items; ++i) {
      lines[i / (shape.length * shape.inner) * shape.inner + i % shape.inner].push_back({i, i});
    }
  }

  static upsweep::axis random_shape(std::int64_t n, random_bits& bits) {
    std::int64_t sizes[] = {1 + below(bits() % 2 == 0 ? 40 : 3, bits), 1 + below(5, bits), 0};
    sizes[2] = (n + sizes[0] * sizes[1] - 1) / (sizes[0] * sizes[1]);
    for (int i = 2; i > 0; --i) std::swap(sizes[i], sizes[below(i + 1, bits)]);
    return {sizes[0], sizes[1], sizes[2]};
  }

  upsweep::axis layout() const { return shape; }

  upsweep::axis shape;
};

template <class Offset>
struct lines_by_offsets : listed_lines {
  lines_by_offsets(std::int64_t n, random_bits& bits) : lines_by_offsets(n, draw_edges(n, bits)) {}

  lines_by_offsets(std::int64_t n, const std::vector<std::int64_t>& edges)
      : listed_lines{n}, offsets(std::vector<Offset>(edges.begin(), edges.end())) {
    for (std::size_t i = 1; i < edges.size(); ++i) add(edges[i - 1], edges[i]);
  }

  /// Some segments are empty, in long stretches too, and some items lie outside all of them.
  static std::vector<std::int64_t> draw_edges(std::int64_t n, random_bits& bits) {
    const std::int64_t margin = bits() % 2 == 0 ? 0 : below(n / 4 + 1, bits);
    std::vector<std::int64_t> all;
    for (const std::int64_t edge : random_edges(n - 2 * margin, bits)) {
      const std::int64_t copies = bits() % 8 != 0 ? 1 : bits() % 16 != 0 ? 2 : 70;
      all.insert(all.end(), copies, margin + edge);
    }
    return all;
  }

  auto layout() const { return upsweep::by_offsets(in_items, offsets.data(), lines.size()); }

  buffer<Offset> offsets;
};

/// `Packed` flags are the bits of a `Word`. Otherwise a flag is a `Word` that is 1, or at times has
/// any one bit set.
template <class Word, bool Packed = false>
struct lines_by_flags : listed_lines {
  lines_by_flags(std::int64_t n, random_bits& bits) : lines_by_flags(random_edges(n, bits), bits) {}

  lines_by_flags(const std::vector<std::int64_t>& edges, random_bits& bits)
      : listed_lines{edges.back()}, flags(draw_lines(edges, bits)) {}

  buffer<Word> draw_lines(const std::vector<std::int64_t>& edges, random_bits& bits) {
    constexpr std::int64_t word_bits = 8 * sizeof(Word);
    constexpr std::int64_t per_word = Packed ? word_bits : 1;
    std::vector<Word> words((in_items + per_word - 1) / per_word);
    const std::int64_t bits_in_use = bits() % 2 == 0 ? 1 : word_bits;
    for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
      add(edges[i], edges[i + 1]);
      const std::int64_t bit = Packed ? edges[i] % word_bits : below(bits_in_use, bits);
      if (i > 0 || bits() % 2 == 0) words[edges[i] / per_word] |= std::uint64_t{1} << bit;
    }
    return buffer<Word>(words, static_cast<int>(below(16, bits)));
  }

  auto layout() const {
    if constexpr (Packed) {
      return upsweep::by_flags(in_items, upsweep::bits(flags.data()));
    } else {
      return upsweep::by_flags(in_items, flags.data());
    }
  }

  buffer<Word> flags;
};

/// There are only three keys, so equal ones also occur apart.
struct lines_by_keys : listed_lines {
  lines_by_keys(std::int64_t n, random_bits& bits) : lines_by_keys(random_edges(n, bits)) {}

  explicit lines_by_keys(const std::vector<std::int64_t>& edges)
      : listed_lines{edges.back()}, keys(draw_lines(edges)) {}

  std::vector<int> draw_lines(const std::vector<std::int64_t>& edges) {
    std::vector<int> all;
    for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
      add(edges[i], edges[i + 1]);
      all.resize(edges[i + 1], static_cast<int>(i % 3));
    }
    return all;
  }

  auto layout() const { return upsweep::by_keys(in_items, keys.data()); }

  buffer<int> keys;
};

}  // namespace test
