// Where lines begin, by flags or by keys. See `equal_marker` for the members.
#pragma once

#include <upsweep/gpu/lines/mapped_heads.cuh>
#include <upsweep/grid/look_back.cuh>

namespace upsweep::detail {

template <class Job>
class flag_marker {
  using tile_type = tile_view<Job::reverse>;
  static constexpr bool by_keys = has_keys<typename Job::lines_type>;
  static constexpr int threads = tile_shape<Job>::threads;

 public:
  using heads = mapped_heads<Job::reverse>;

  UPSWEEP_DEVICE flag_marker(Job& job, const tile_plan& /*plan*/, const tree& scratch,
                             void* map_memory)
      : lines_(job.lines), scratch_(scratch), edges_(map_memory) {}

  UPSWEEP_DEVICE index_t items() const { return lines_.items; }

  UPSWEEP_DEVICE padded_range locate(index_t first, int count, bool /*in_output*/ = false) const {
    return dense_range(first, count);
  }

  UPSWEEP_DEVICE void prefetch(const padded_range& range) const {
    if constexpr (by_keys) {
      detail::prefetch_items(lines_.keys, range);
    } else {
      detail::prefetch_flags(lines_.flags, range);
    }
  }

  UPSWEEP_DEVICE heads mark(const tile_type& tile, claimed_tile claimed) {
    const item_range run = tile.thread_items();
    const bool opens_tile = simt::thread_index() == 0;
    bool starts_line = opens_tile && claimed.number == 0;
    if constexpr (by_keys) {
      pass_far_edge(tile, claimed);
      detail::fill_by_votes<threads>(
          edges_, 1, tile.items - 1, [&](int item) { return keys_around(tile.first_index + item); },
          [&](const auto& keys) { return differ(keys); });
      if (opens_tile && !starts_line) {
        starts_line = *await_published<bool>(edge_slot(claimed.number - 1), claimed.epoch);
      }
    } else {
      const int count = count_below(items(), tile.first_index, tile.items + (Job::reverse ? 1 : 0));
      detail::fill_from_flags<threads>(edges_, lines_.flags, items(), tile.first_index, count);
    }
    simt::sync_block();
    if (!(by_keys && opens_tile)) starts_line |= heads::is_marked(edges_, run);
    return {edges_, run, starts_line};
  }

  UPSWEEP_DEVICE unsigned line_start(const tile_type& /*tile*/, unsigned /*tiles*/) const {
    return 0;
  }

 private:
  template <class Key>
  struct neighbours {
    Key lower;
    Key higher;
  };

  UPSWEEP_DEVICE auto keys_around(index_t edge) {
    return neighbours<decltype(device::read(lines_.keys, 0))>{device::read(lines_.keys, edge - 1),
                                                              device::read(lines_.keys, edge)};
  }

  template <class Key>
  UPSWEEP_DEVICE bool differ(const neighbours<Key>& keys) {
    return !device::keys_match(lines_.equal, keys.lower, keys.higher);
  }

  /// The output may be the keys, so a tile cannot count on the key before its first. The tile
  /// before compares the two instead. Its answer depends on both reads, and this tile writes
  /// nothing until it has that answer, so neither key can have been overwritten.
  UPSWEEP_DEVICE void pass_far_edge(const tile_type& tile, claimed_tile claimed) {
    if (simt::thread_index() != threads - 1 || tile.first_position + tile.items == items()) return;
    const index_t edge = tile.first_index + (Job::reverse ? 0 : tile.items);
    detail::publish(edge_slot(claimed.number), claimed.epoch, box<bool>(differ(keys_around(edge))));
  }

  UPSWEEP_DEVICE std::uint64_t* edge_slot(unsigned tile) const {
    return scratch_.slot(0, tile) + words_for<headed<typename Job::accumulator>>::count;
  }

  typename Job::lines_type& lines_;
  const tree& scratch_;
  bit_map edges_;
};

}  // namespace upsweep::detail
