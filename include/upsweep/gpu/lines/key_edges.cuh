// Whether a segment of keys begins between two tiles.
//
// The output may be the keys, so a tile cannot count on the key before its first. The tile before
// compares the two instead. It releases its answer after both reads, and this tile writes nothing
// until it has acquired that answer, so neither key can have been overwritten.
#pragma once

#include <upsweep/gpu/lines/tile.cuh>
#include <upsweep/grid/look_back.cuh>

namespace upsweep::detail {

/// One thread makes each call. Near and far are in scan order, and the line's ends are edges.
template <class Job>
struct key_edges {
  using tile_type = tile_view<Job::reverse>;

  UPSWEEP_DEVICE bool is_last(const tile_type& tile) const {
    return tile.first_position + tile.items == lines.items();
  }

  UPSWEEP_DEVICE bool far_edge(const tile_type& tile) const {
    return is_last(tile) ||
           device::starts_segment(lines.heads, tile.first_index + (Job::reverse ? 0 : tile.items));
  }

  /// Also returns it.
  UPSWEEP_DEVICE bool pass_far_edge(const tile_type& tile, claimed_tile claimed) const {
    const bool differ = far_edge(tile);
    if (!is_last(tile)) {
      order_arrays(scratch);
      detail::publish(slot(claimed.number), claimed.epoch, box<bool>(differ));
    }
    return differ;
  }

  UPSWEEP_DEVICE bool await_near_edge(claimed_tile claimed) const {
    if (claimed.number == 0) return true;
    const bool differ = *await_published<bool>(slot(claimed.number - 1), claimed.epoch);
    order_arrays(scratch);
    return differ;
  }

  UPSWEEP_DEVICE std::uint64_t* slot(unsigned tile) const {
    return scratch.slot(0, tile) + words_for<headed<typename tile_traits<Job>::stretch>>::count;
  }

  typename Job::lines_type& lines;
  const tree& scratch;
};

}  // namespace upsweep::detail
