// How the heads that many lines share become a tile's `bit_map`. There are few of them beside the
// items, and they stay in the cache.
#pragma once

#include <upsweep/gpu/heads/map_filler.cuh>
#include <upsweep/gpu/heads/offset_index.cuh>

namespace upsweep::detail {

/// For a block's first `Threads`: marks the edges below `count` steps and the edge above them, by
/// flags or keys. `first` counts steps through all the outer indices.
template <int Threads, class Lines>
UPSWEEP_DEVICE void fill_from_shared_marks(bit_map map, Lines& lines, index_t first, int count) {
  const index_t length = lines.shape.length;
  const int last = first + count < lines.outer() * length ? count : count - 1;
  const cell_offsets marks(
      range_in_rows(first, last + 1, length, lines.heads.outer_stride - length));
  detail::fill_by_votes<Threads, shared_marks_at_once>(
      map, 0, last,
      [&](int step) {
        const index_t mark = marks.of(step);
        return (has_flags<Lines> || mark > 0) && device::starts_segment(lines.heads, mark);
      },
      [](bool is_edge) { return is_edge; });
  sync_first<Threads>();
  const index_t first_start = quotient(first + length - 1, length) * length - first;
  UPSWEEP_UNROLL(1)
  for (index_t step = first_start + simt::thread_index() * length; step <= count;
       step += Threads * length) {
    map.set(static_cast<int>(step));
  }
  sync_first<Threads>();
}

/// Whether one of the window's offsets is `step`.
template <class Heads>
UPSWEEP_DEVICE bool has_offset(Heads& heads, offset_window window, index_t step) {
  UPSWEEP_UNROLL(1)
  while (window.first < window.last) {
    const index_t middle = window.first + (window.last - window.first) / 2;
    if (device::offset_at(heads, middle) < step) {
      window.first = middle + 1;
    } else {
      window.last = middle;
    }
  }
  return device::offset_at(heads, window.first) == step;
}

/// For a whole warp: the offsets that may fall among these steps. It is `last_stride_up_to` with a
/// probe a lane, since a thread that made them all would hold their addresses through every tile.
template <class Heads>
UPSWEEP_DEVICE offset_window window_over(Heads& heads, index_t first, int count) {
  // Even lanes search for the lower end while odd ones search for the upper.
  constexpr int ways = warp_lanes / 2;
  const lane_group<> lanes(simt::thread_index());
  const int end = lanes.rank() % 2;
  const index_t last = heads.segments / offset_stride;
  box<index_t> low = index_t{0};
  UPSWEEP_UNROLL(1)
  for (index_t candidates = last + 1; candidates > 1;) {
    candidates = divide_up<std::uint64_t>(candidates, ways);
    const index_t probe = min_of(*low + lanes.rank() / 2 * candidates, last) * offset_stride;
    const unsigned passed = lanes.ballot(device::offset_at(heads, probe) <= first + end * count);
    low = min_of(*low + simt::count_bits(passed & 0x55555554U << end) * candidates, last);
  }
  return {*lanes.shuffle(low, 0) * offset_stride,
          min_of((*lanes.shuffle(low, 1) + 1) * offset_stride - 1, heads.segments)};
}

/// The same as `fill_from_shared_marks` by offsets, where `first` counts the steps of one line.
/// Returns the offsets that it read, which include all that fall among those steps.
template <int Threads, class Heads>
UPSWEEP_DEVICE offset_window fill_from_shared_offsets(bit_map map, Heads& heads, index_t first,
                                                      int count) {
  map.clear<Threads>(count);
  const offset_window window = detail::window_over(heads, first, count);
  sync_first<Threads>();
  // Every line would read the same long run of empty segments, so there each step is searched for.
  constexpr int reads_a_search = 32;
  const bool is_crowded = window.last - window.first > reads_a_search * (count + offset_stride);
  UPSWEEP_UNROLL(1)
  for (int step = simt::thread_index(); is_crowded && step <= count; step += Threads) {
    if (detail::has_offset(heads, window, first + step)) map.set(step);
  }
  constexpr int batch = divide_up(offset_stride, Threads) + 1;
  UPSWEEP_UNROLL(1)
  for (index_t own = window.first + simt::thread_index(); !is_crowded && own <= window.last;
       own += batch * Threads) {
    std::uint64_t steps[batch];
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      steps[i] = device::offset_at(heads, min_of(own + i * Threads, window.last));
    }
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      const std::uint64_t step = steps[i] - first;
      if (step <= static_cast<std::uint64_t>(count)) map.set(static_cast<int>(step));
    }
  }
  sync_first<Threads>();
  return window;
}

}  // namespace upsweep::detail
