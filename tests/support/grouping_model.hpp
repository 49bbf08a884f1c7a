// The grouping of upsweep/gpu/grouping.hpp as a serial program. It takes only the sizes from there.
#pragma once

#include <algorithm>
#include <vector>

#include <upsweep/gpu/grouping.hpp>

namespace test {

/// The inclusive scan of one line, whose items are given in scan order.
template <class T, class Op>
class grouping_model {
 public:
  grouping_model(const std::vector<T>& items, bool reverse) : items_(items), reverse_(reverse) {}

  std::vector<T> of_line(upsweep::detail::line_grouping sizes, int block_threads) const {
    const join network = is_real_sum ? join::left_to_right : join::sklansky;
    std::vector<node> tiles;
    for (const span tile : cut(whole(), sizes.run_items * block_threads, reverse_)) {
      std::vector<node> runs;
      for (const span run : cut(tile, sizes.run_items, reverse_)) runs.push_back(leaf(run));
      const std::vector<node> warps =
          is_real_sum ? gather(gather(runs, 8, network), 4, network) : gather(runs, 32, network);
      tiles.push_back(parent(warps, network));
    }
    return scan_tiles(tiles, 32, is_real_sum ? join::left_to_right : join::sklansky_then_last);
  }

  std::vector<T> of_column(upsweep::detail::column_grouping sizes) const {
    std::vector<node> bands;
    for (const span band : cut(whole(), sizes.band_rows, reverse_)) {
      std::vector<node> chunks;
      for (const span chunk : cut(band, sizes.chunk_rows, false)) chunks.push_back(leaf(chunk));
      bands.push_back(parent(chunks, join::left_to_right));
    }
    return scan_tiles(bands, 1 << sizes.level_bits, join::left_to_right);
  }

 private:
  static constexpr bool is_real_sum =
      std::is_floating_point_v<T> && std::is_same_v<Op, upsweep::plus>;

  /// How a node joins its children. The last way is the second, except for the node's own total,
  /// which is the others' joined to the last child's.
  enum class join { left_to_right, sklansky, sklansky_then_last };

  struct span {
    std::int64_t begin;
    std::int64_t end;
  };

  struct node {
    T total;
    /// A run or chunk has items, and any other node has children.
    span items;
    std::vector<node> children;
    join way;
  };

  span whole() const { return {0, static_cast<std::int64_t>(items_.size())}; }

  static std::vector<span> cut(span all, std::int64_t size, bool starts_ragged) {
    std::vector<span> parts;
    std::int64_t end = all.begin + (starts_ragged ? (all.end - all.begin - 1) % size + 1 : size);
    for (std::int64_t begin = all.begin; begin < all.end; begin = end, end += size) {
      parts.push_back({begin, std::min(end, all.end)});
    }
    return parts;
  }

  /// The totals of some siblings, joined.
  static T joined(const node* first, std::int64_t count, join way) {
    if (count == 1) return first->total;
    std::int64_t earlier = count - 1;
    if (way != join::left_to_right) {
      for (earlier = 1; 2 * earlier < count;) earlier *= 2;
    }
    return Op{}(joined(first, earlier, way), joined(first + earlier, count - earlier, way));
  }

  node leaf(span run) const {
    T total = items_[run.begin];
    for (std::int64_t i = run.begin + 1; i < run.end; ++i) total = Op{}(total, items_[i]);
    return {total, run, {}, join::left_to_right};
  }

  static node parent(const std::vector<node>& children, join way) {
    const auto count = static_cast<std::int64_t>(children.size());
    const T total = way == join::sklansky_then_last && count > 1
                        ? Op{}(joined(children.data(), count - 1, way), children.back().total)
                        : joined(children.data(), count, way);
    return {total, {}, children, way};
  }

  static std::vector<node> gather(const std::vector<node>& nodes, std::int64_t size, join way) {
    std::vector<node> parents;
    for (const span part : cut({0, static_cast<std::int64_t>(nodes.size())}, size, false)) {
      parents.push_back(parent({nodes.begin() + part.begin, nodes.begin() + part.end}, way));
    }
    return parents;
  }

  std::vector<T> scan_tiles(const std::vector<node>& tiles, int size, join way) const {
    std::vector<T> results;
    std::vector<T> parts;
    scan(parent(gather(gather(tiles, size, way), size, way), join::left_to_right), parts, results);
    return results;
  }

  /// `parts` is what precedes the node at each level above it, the outermost first.
  void scan(const node& own, std::vector<T>& parts, std::vector<T>& results) const {
    if (own.children.empty()) return scan_leaf(own.items, parts, results);
    scan(own.children.front(), parts, results);
    for (std::size_t child = 1; child < own.children.size(); ++child) {
      parts.push_back(joined(own.children.data(), static_cast<std::int64_t>(child), own.way));
      scan(own.children[child], parts, results);
      parts.pop_back();
    }
  }

  void scan_leaf(span run, const std::vector<T>& parts, std::vector<T>& results) const {
    const auto after = [&](std::size_t count, T value) {
      while (count > 0) value = Op{}(parts[--count], value);
      return value;
    };
    T running = items_[run.begin];
    if (!is_real_sum && !parts.empty()) {
      running = Op{}(after(parts.size() - 1, parts.back()), running);
    }
    for (std::int64_t i = run.begin; i < run.end; ++i) {
      if (i > run.begin) running = Op{}(running, items_[i]);
      results.push_back(is_real_sum ? after(parts.size(), running) : running);
    }
  }

  const std::vector<T>& items_;
  bool reverse_;
};

}  // namespace test
