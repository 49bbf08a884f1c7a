// Random layouts of up to about `n` items a rank. Each lists its whole lines for the reference, as
// if the ranks' arrays followed each other, and gives this rank's `layout()`.
#pragma once

#include <optional>

#include "support/random_layouts.hpp"
#include "world.hpp"

namespace test {

/// Often none, one or a few.
inline std::int64_t piece_length(std::int64_t most, random_bits& bits) {
  if (is_brief()) return most;
  const std::int64_t lengths[] = {0, 0, 1, below(5, bits), below(most + 1, bits), most};
  return std::min(most, lengths[below(6, bits)]);
}

struct spread_lines : listed_lines {
  spread_lines() : listed_lines{0} {}

  /// Adds the next rank's piece of every line.
  void append(const listed_lines& piece) {
    lines.resize(piece.lines.size());
    for (std::size_t line = 0; line < lines.size(); ++line) {
      for (const item_place& item : piece.lines[line]) {
        lines[line].push_back({in_items + item.in, out_items + item.out});
      }
    }
    in_starts.push_back(in_items += piece.in_items);
    out_starts.push_back(out_items += piece.out_items);
  }

  std::int64_t in_start() const { return in_starts[own_rank()]; }
  std::int64_t out_start() const { return out_starts[own_rank()]; }

  std::vector<std::int64_t> in_starts{0};
  std::vector<std::int64_t> out_starts{0};
};

/// What the ranks' pieces have in common.
struct common_shape {
  explicit common_shape(random_bits& bits)
      : outer(below(12, bits) == 0 ? 0 : 1 + below(5, bits)),
        inner(1 + below(bits() % 2 == 0 ? 3 : 30, bits)),
        gap(below(3, bits)),
        out_gap(gap + below(2, bits)) {}

  std::int64_t lines() const { return outer * inner; }

  std::int64_t outer;
  std::int64_t inner;
  std::int64_t gap;
  std::int64_t out_gap;
};

/// Piece is one of the types in random_layouts.hpp that number their lines.
template <class Piece>
struct numbered : spread_lines {
  numbered(std::int64_t n, random_bits& bits) : numbered(common_shape(bits), n, bits) {}

  numbered(const common_shape& shape, std::int64_t n, random_bits& bits) {
    for (int rank = 0; rank < rank_count(); ++rank) {
      const Piece piece = draw_piece(piece_length(n, bits), shape, bits);
      append(piece);
      if (rank == own_rank()) own = piece;
    }
  }

  static Piece draw_piece(std::int64_t items, const common_shape& shape, random_bits& bits) {
    const std::int64_t count = shape.lines();
    const std::int64_t length = (items + count) / (count + 1);
    if constexpr (std::is_same_v<Piece, matrix_lines<upsweep::rows>>) {
      return Piece({count, length, length + shape.gap, length + shape.out_gap});
    } else if constexpr (std::is_same_v<Piece, matrix_lines<upsweep::columns>>) {
      return Piece({length, count, count + shape.gap, count + shape.out_gap});
    } else if constexpr (std::is_same_v<Piece, axis_lines>) {
      return Piece({shape.outer, length, shape.inner});
    } else if constexpr (std::is_same_v<Piece, lines_by_offsets<int>>) {
      std::vector<std::int64_t> edges{below(items + 1, bits)};
      while (edges.size() <= static_cast<std::size_t>(count)) {
        edges.push_back(bits() % 2 == 0 ? edges.back() : below(items + 1, bits));
      }
      std::sort(edges.begin(), edges.end());
      return Piece(items, edges);
    } else {
      return Piece(items, bits);
    }
  }

  auto layout() const { return own->layout(); }  // NOLINT(bugprone-unchecked-optional-access)

  std::optional<Piece> own;
};

using spread_line = numbered<counted_line>;
using spread_rows = numbered<matrix_lines<upsweep::rows>>;
using spread_columns = numbered<matrix_lines<upsweep::columns>>;
using spread_offsets = numbered<lines_by_offsets<int>>;

/// Segments that span any number of ranks, and at times start just where a piece does.
struct marked : spread_lines {
  marked(std::int64_t n, random_bits& bits) {
    for (int rank = 0; rank < rank_count(); ++rank) append({piece_length(n, bits)});
    edges = random_edges(in_items, bits);
    for (const std::int64_t start : in_starts) {
      if (bits() % 4 == 0) edges.push_back(start);
    }
    std::sort(edges.begin(), edges.end());
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
    for (std::size_t i = 1; i < edges.size(); ++i) add(edges[i - 1], edges[i]);
  }

  std::int64_t own_items() const { return in_starts[own_rank() + 1] - in_start(); }

  std::vector<std::int64_t> edges;
};

struct spread_flags : marked {
  spread_flags(std::int64_t n, random_bits& bits)
      : marked(n, bits), flags(lines_by_flags<std::uint8_t>(edges, bits).flags) {}

  auto layout() const { return upsweep::by_flags(own_items(), flags.data() + in_start()); }

  buffer<std::uint8_t> flags;
};

/// Each rank packs its own flags from bit 0.
struct spread_bits : marked {
  spread_bits(std::int64_t n, random_bits& bits) : marked(n, bits), words(own_words(bits)) {}

  std::vector<std::uint16_t> own_words(random_bits& bits) const {
    const std::vector<std::uint8_t> all = lines_by_flags<std::uint8_t>(edges, bits).flags.read();
    std::vector<std::uint16_t> packed((own_items() + 15) / 16);
    for (std::int64_t i = 0; i < own_items(); ++i) {
      if (all[in_start() + i] != 0) packed[i / 16] |= 1 << i % 16;
    }
    return packed;
  }

  auto layout() const { return upsweep::by_flags(own_items(), upsweep::bits(words.data())); }

  buffer<std::uint16_t> words;
};

struct spread_keys : marked {
  spread_keys(std::int64_t n, random_bits& bits)
      : marked(n, bits), keys(lines_by_keys(edges).keys) {}

  auto layout() const { return upsweep::by_keys(own_items(), keys.data() + in_start()); }

  buffer<int> keys;
};

/// Calls `check(world, spread, bits)` for random layouts, from empty to a few tiles of T a rank.
template <class Spread, class T, class Check>
void for_random_spreads(unsigned seed, Check check) {
  random_bits bits(seed);
  for (const int variant : all_or_brief({0, 1}, {1})) {
    world on(variant);
    // Each rank solves the whole array, so the time grows with the square of the ranks.
    const std::int64_t tiles = rank_count() > 3 ? 2000 : 5 * on.own.tile_items<T>() / 2;
    for (const std::int64_t n :
         all_or_brief<std::int64_t>({0, 1, 3, 3, 40, 40, 40, 700, tiles}, {40, tiles})) {
      SCOPED_TRACE("variant " + std::to_string(variant) + ", up to " + std::to_string(n) +
                   " items");
      check(on, Spread(n, bits), bits);
    }
  }
}

}  // namespace test
