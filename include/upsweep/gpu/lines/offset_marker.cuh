// Where lines begin, by offsets. See `equal_marker` for the members.
//
// A tile searches for the lines that meet it, and its threads share them out. Where those are
// mostly empty, each thread instead searches from line to line along its own run, so a crowd of
// empty lines costs only its logarithm. Offsets that descend or leave [0, n] give wrong results,
// but every loop still ends and every access stays in bounds.
#pragma once

#include <upsweep/block/segment_walks.cuh>
#include <upsweep/gpu/lines/mapped_heads.cuh>

namespace upsweep::detail {

template <bool Reverse, class Walk>
class offset_heads : public mapped_heads<Reverse> {
 public:
  /// The run's lines are not before rank `low`.
  UPSWEEP_DEVICE offset_heads(const mapped_heads<Reverse>& heads, Walk& walk, index_t low,
                              index_t position)
      : mapped_heads<Reverse>(heads), walk_(walk), low_(low), position_(position) {}

  UPSWEEP_DEVICE index_t first_rank() { return walk_.search(low_, position_); }

  UPSWEEP_DEVICE index_t last_rank() {
    if (last_rank_ < 0) last_rank_ = walk_.search(low_, position_ + greater(this->last(), 0));
    return last_rank_;
  }

  UPSWEEP_DEVICE index_t next_rank(index_t rank) {
    return walk_.next_rank(rank, walk_.start(rank + 1));
  }

  UPSWEEP_DEVICE index_t number(index_t rank) const { return walk_.number(rank); }

 private:
  Walk& walk_;
  index_t low_;
  index_t position_;
  index_t last_rank_ = -1;
};

template <class Job>
class offset_marker {
  using walk_type = offset_walk<Job::reverse, decltype(Job::lines_type::offsets)>;
  using tile_type = tile_view<Job::reverse>;
  static constexpr int threads = tile_shape<Job>::threads;
  /// The lines that a thread reads at once.
  static constexpr int batch = 8;
  /// From this many lines an item, reading them all is slower than searching.
  static constexpr int crowd = 8;

 public:
  using heads = offset_heads<Job::reverse, walk_type>;

  UPSWEEP_DEVICE offset_marker(Job& job, const tile_plan& plan, const tree& /*scratch*/,
                               void* map_memory)
      : job_(job), plan_(plan), walk_(job.lines), edges_(map_memory) {}

  UPSWEEP_DEVICE index_t items() const { return walk_.items; }

  UPSWEEP_DEVICE padded_range locate(index_t first, int count, bool /*in_output*/ = false) const {
    return dense_range(walk_.first + first, count);
  }

  /// Which offsets those are is not known until `mark`, which asks for them.
  UPSWEEP_DEVICE void prefetch(const padded_range& /*range*/) const {}

  UPSWEEP_DEVICE heads mark(const tile_type& tile, claimed_tile claimed) {
    UPSWEEP_UNROLL(1)
    for (int word = simt::thread_index(); word <= tile.items >> 5; word += threads) {
      edges_.words[word] = 0;
    }
    simt::sync_block();
    find_lines(tile);
    prefetch_lines(tile);

    const auto set_edge = [&](int step) {
      const int bit = Job::reverse ? tile.items - step : step;
      simt::set_shared_bits(edges_.words + (bit >> 5), 1U << (bit & 31));
    };
    for_each_line(tile, set_edge, [&](index_t /*rank*/, int end) {
      if (end == tile.items) set_edge(end);
    });
    simt::sync_block();

    const item_range run = tile.thread_items();
    const bool opens_job = claimed.number == 0 && simt::thread_index() == 0;
    const mapped_heads<Job::reverse> mapped(edges_, run,
                                            opens_job || heads::is_marked(edges_, run));
    return {mapped, walk_, low_, tile.position_of(run)};
  }

  UPSWEEP_DEVICE unsigned line_start(const tile_type& /*tile*/, unsigned /*tiles*/) const {
    return 0;
  }

  UPSWEEP_DEVICE bool ends_line(const tile_type& tile) const {
    return (edges_.from(Job::reverse ? 0 : tile.items) & 1) != 0;
  }

  template <class Result>
  UPSWEEP_DEVICE void collect_totals(const tile_type& tile, const Result* results) {
    simt::sync_block();
    for_each_line(
        tile, [](int /*start*/) {},
        [&](index_t rank, int end) {
          device::write(job_.totals, walk_.number(rank),
                        results[Job::reverse ? tile.items - end : end - 1]);
        });
  }

  /// Shared out by lines, since all the empty ones may lie within one tile.
  UPSWEEP_DEVICE void total_empty_lines() {
    const index_t stride = index_t{simt::block_count()} * (batch * threads);
    UPSWEEP_UNROLL(1)
    for (index_t first = index_t{simt::block_index()} * (batch * threads) + simt::thread_index();
         first < walk_.lines; first += stride) {
      bool is_empty[batch];
      UPSWEEP_UNROLL(batch)
      for (int i = 0; i < batch; ++i) {
        const index_t line = lesser(first + i * threads, walk_.lines - 1);
        is_empty[i] =
            device::read(job_.lines.offsets, line) == device::read(job_.lines.offsets, line + 1);
      }
      UPSWEEP_UNROLL(batch)
      for (int i = 0; i < batch; ++i) {
        const index_t line = first + i * threads;
        if (is_empty[i] && line < walk_.lines) device::total_empty_line(job_, line);
      }
    }
  }

 private:
  /// Narrows the ranks [low_, high_) around the tile from both sides, with a probe for each thread.
  /// It stops once few of the ranks that are left can lie outside the tile.
  UPSWEEP_DEVICE void find_lines(const tile_type& tile) {
    low_ = 0;
    high_ = walk_.lines;
    UPSWEEP_UNROLL(1)
    for (int inside = 0; high_ - low_ > batch * threads && inside < 8;) {
      const index_t stride = divide_up<std::uint64_t>(high_ - low_, threads);
      const index_t probe = low_ + (simt::thread_index() + 1) * stride;
      const int start = probe < high_ ? step_of(tile, probe) : tile.items;
      const int before = simt::count_in_block(start <= 0);
      inside = simt::count_in_block(start < tile.items) - before;
      high_ = lesser(high_, low_ + (before + inside + 1) * stride);
      low_ += before * stride;
    }
  }

  UPSWEEP_DEVICE bool is_crowded(const tile_type& tile) const {
    return high_ - low_ > crowd * greater(tile.items, batch * threads);
  }

  /// Asks for as many offsets as this tile has, a fixed distance ahead.
  UPSWEEP_DEVICE void prefetch_lines(const tile_type& tile) {
    const index_t end = high_ + plan_.prefetch_lines;
    if (plan_.prefetch_lines == 0 || warp_index() != 0 || is_crowded(tile) || end > walk_.lines)
      return;
    const auto count = static_cast<int>(high_ - low_);
    detail::prefetch_items(job_.lines.offsets,
                           dense_range(Job::reverse ? walk_.lines - end : end - count, count));
  }

  /// Where a line starts, in steps from the tile's first position. Those outside are brought to
  /// just outside.
  UPSWEEP_DEVICE int step_of(const tile_type& tile, index_t rank) {
    return static_cast<int>(
        clamped<index_t>(walk_.start(rank) - tile.first_position, -1, tile.items + 1));
  }

  /// For the whole block. Among the lines with items in the tile, calls `on_start(step)` for each
  /// that starts there, and `on_end(rank, step)` for each that ends there.
  template <class OnStart, class OnEnd>
  UPSWEEP_DEVICE void for_each_line(const tile_type& tile, OnStart on_start, OnEnd on_end) {
    if (is_crowded(tile)) return for_each_line_in_run(tile, on_start, on_end);
    const auto lines = static_cast<int>(high_ - low_);
    UPSWEEP_UNROLL(1)
    for (int first = simt::thread_index(); first < lines; first += batch * threads) {
      int starts[batch];
      int ends[batch];
      UPSWEEP_UNROLL(batch)
      for (int i = 0; i < batch; ++i) {
        const index_t rank = low_ + lesser(first + i * threads, lines - 1);
        starts[i] = step_of(tile, rank);
        ends[i] = step_of(tile, rank + 1);
      }
      UPSWEEP_UNROLL(batch)
      for (int i = 0; i < batch; ++i) {
        if (first + i * threads >= lines || greater(starts[i], 0) >= lesser(ends[i], tile.items))
          continue;
        if (starts[i] >= 0) on_start(starts[i]);
        if (ends[i] <= tile.items) on_end(low_ + first + i * threads, ends[i]);
      }
    }
  }

  template <class OnStart, class OnEnd>
  UPSWEEP_DEVICE void for_each_line_in_run(const tile_type& tile, OnStart on_start, OnEnd on_end) {
    const item_range run = tile.thread_items();
    auto step = static_cast<int>(tile.position_of(run) - tile.first_position);
    const int run_end = step + run.size();
    UPSWEEP_UNROLL(1)
    for (index_t rank = low_; step < run_end;) {
      rank = walk_.search(rank, tile.first_position + step);
      if (step_of(tile, rank) == step) on_start(step);
      const int end = step_of(tile, rank + 1);
      if (end <= step || end > run_end) return;
      on_end(rank, end);
      step = end;
    }
  }

  Job& job_;
  const tile_plan& plan_;
  walk_type walk_;
  bit_map edges_;
  index_t low_ = 0;
  index_t high_ = 0;
};

}  // namespace upsweep::detail
