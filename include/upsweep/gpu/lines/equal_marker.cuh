// Where lines of one length begin: arithmetic says.
//
// A marker tells `line_worker` about its layout. Every marker has the public members of this one,
// and its `heads` have those of `equal_heads`. Members about ranks are needed only where lines are
// numbered.
#pragma once

#include <upsweep/gpu/lines/tile.cuh>
#include <upsweep/gpu/schedule.cuh>
#include <upsweep/gpu/tile_mover.cuh>
#include <upsweep/warp/items.cuh>

namespace upsweep::detail {

/// The heads in one thread's run. Steps count the run's items in scan order.
template <bool Many, bool Reverse>
class equal_heads {
 public:
  UPSWEEP_DEVICE equal_heads(const equal_lines<Many>& lines, index_t position, int items)
      : lines_(lines), first_rank_(lines.lines_before(position)), items_(items) {
    // Distances beyond the run are all alike, and cutting them keeps the arithmetic in 32 bits.
    const auto cut = [&](index_t steps) {
      return static_cast<int>(lesser<index_t>(steps, items + 1));
    };
    const index_t column = position - first_rank_ * lines.width;
    period_ = cut(lines.width);
    first_ = column == 0 ? 0 : cut(lines.width - column);
    later_heads_ = Many && any() ? static_cast<int>(static_cast<unsigned>(items - 1 - first_) /
                                                    static_cast<unsigned>(period_))
                                 : 0;
    until_next_ = first_;
    UPSWEEP_UNROLL(1)
    for (int span = period_; span < 32; span *= 2) pattern_ |= pattern_ << span;
  }

  UPSWEEP_DEVICE bool any() const { return first_ < items_; }

  /// The step of the last head, if there is any.
  UPSWEEP_DEVICE int last() const { return first_ + later_heads_ * period_; }

  /// Whether the run's last item is the last of its line.
  UPSWEEP_DEVICE bool ends_line() const {
    return items_ > 0 && items_ == (any() ? last() + period_ : first_);
  }

  /// Moves on by `count` items, up to 32, and returns which are heads, lowest bit first.
  UPSWEEP_DEVICE unsigned take(int count) {
    const unsigned heads =
        until_next_ < count ? (pattern_ << until_next_) & steps_below<unsigned>(count) : 0;
    until_next_ += simt::count_bits(heads) * period_ - count;
    return heads;
  }

  /// The ranks in scan order of the lines that hold the run's first and last items.
  UPSWEEP_DEVICE index_t first_rank() const { return first_rank_; }
  UPSWEEP_DEVICE index_t last_rank() const {
    return first_rank_ + later_heads_ + (any() && first_ > 0 ? 1 : 0);
  }

  /// The rank of the next line that has items.
  UPSWEEP_DEVICE index_t next_rank(index_t rank) const { return rank + 1; }

  UPSWEEP_DEVICE index_t number(index_t rank) const {
    return lines_.template number<Reverse>(rank);
  }

 private:
  const equal_lines<Many>& lines_;
  index_t first_rank_;
  int items_;
  int period_;
  int first_;
  int later_heads_;
  int until_next_;
  /// The heads of 32 steps from a head on.
  unsigned pattern_ = 1;
};

template <class Job>
class equal_marker {
  using lines_type = decltype(detail::extent(std::declval<typename Job::lines_type>()));
  using tile_type = tile_view<Job::reverse>;

 public:
  using heads = equal_heads<lines_type::many, Job::reverse>;

  UPSWEEP_DEVICE equal_marker(Job& job, const tile_plan& plan, const tree& /*scratch*/,
                              const tile_arrays<Job>& /*arrays*/,
                              tile_arrivals<tile_shape<Job>>& /*arrivals*/)
      : job_(job), plan_(plan), lines_(device::resolve_lines(job.lines)) {}

  UPSWEEP_DEVICE index_t items() const { return lines_.items(); }

  /// Where items lie in the input, or the output, given the index of the first.
  UPSWEEP_DEVICE memory_range locate(index_t first, int count, bool in_output = false) const {
    const index_t pitch = in_output ? lines_.out_pitch : lines_.pitch;
    const index_t gap = lines_type::many ? pitch - lines_.width : 0;
    return range_in_rows(first, count, lines_.width, gap);
  }

  /// For a whole warp: asks the L2 cache for what marks these items.
  UPSWEEP_DEVICE void prefetch(const memory_range& /*range*/) const {}

  /// For the whole block, before the tile loads.
  UPSWEEP_DEVICE void start(const tile_type& /*tile*/, claimed_tile /*claimed*/) const {}

  /// For the whole block, while the tile loads.
  UPSWEEP_DEVICE heads mark(const tile_type& tile, claimed_tile /*claimed*/) const {
    const item_range run = tile.thread_items();
    return {lines_, tile.position_of(run), run.size()};
  }

  /// The earliest tile that the look-back may need: here, the one with the open line's head.
  UPSWEEP_DEVICE unsigned line_start(const tile_type& tile, unsigned tiles) const {
    if constexpr (!lines_type::many) return 0;
    const index_t head = lines_.lines_before(tile.first_position) * lines_.width;
    return Job::reverse ? tiles - 1 - tile_at_index(plan_, items() - 1 - head)
                        : tile_at_index(plan_, head);
  }

  UPSWEEP_DEVICE bool ends_line(const tile_type& tile) const {
    const index_t end = tile.first_position + tile.items;
    return lines_.lines_before(end) * lines_.width == end;
  }

  /// For the whole block, as each thread finishes its run: writes the results at the line ends.
  template <class Result>
  UPSWEEP_DEVICE void collect_totals(const tile_type& tile, const Result* results) {
    simt::sync_warp();
    const item_range part = tile.warp_items();
    const index_t begin = tile.position_of(part);
    const index_t end = begin + part.size();
    UPSWEEP_UNROLL(1)
    for (index_t rank = lines_.lines_before(begin) + lane_index(); (rank + 1) * lines_.width <= end;
         rank += warp_lanes) {
      device::write(job_.totals, lines_.template number<Job::reverse>(rank),
                    results[tile.item_at((rank + 1) * lines_.width - 1)]);
    }
  }

  /// For the whole launch.
  UPSWEEP_DEVICE void total_empty_lines() {
    if (items() == 0) detail::total_lines_as_empty(job_, lines_.height);
  }

 private:
  Job& job_;
  const tile_plan& plan_;
  lines_type lines_;
};

}  // namespace upsweep::detail
