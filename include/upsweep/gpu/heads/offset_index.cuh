// Which offsets fall in which tile.
//
// A search is a chain of trips to memory, and those are slow once the scan has memory busy. So the
// first tiles search for all the rest, a tile's edge a thread, and leave what they find in the
// scratch's notes. A tile still waits only for lower numbers.
#pragma once

#include <upsweep/gpu/lines/tile.cuh>
#include <upsweep/grid/look_back.cuh>
#include <upsweep/warp/access.cuh>

namespace upsweep::detail {

/// Numbers of offsets, both included. Those that fall in a tile are among them, and the first is
/// not above it.
struct offset_window {
  /// No line of the tile comes before this one in scan order.
  UPSWEEP_DEVICE index_t lowest_ordinal(bool reverse, index_t segments) const {
    return clamped<index_t>(reverse ? segments - 1 - last : first, 0, segments - 1);
  }

  index_t first;
  index_t last;
};

/// A search stops at a multiple of this. Its last steps would each touch new memory, which costs
/// more than a tile's reading a few offsets that are not its own.
inline constexpr int offset_stride = 256;

/// The last multiple of `offset_stride` whose offset is not above `item`, or else 0.
template <class Heads>
UPSWEEP_DEVICE index_t last_stride_up_to(Heads& heads, index_t item) {
  constexpr int ways = 8;
  const index_t last = heads.segments / offset_stride;
  index_t low = 0;
  UPSWEEP_UNROLL(1)
  for (index_t candidates = last + 1; candidates > 1;) {
    candidates = divide_up<std::uint64_t>(candidates, ways);
    int passed = 0;
    UPSWEEP_UNROLL(ways)
    for (int way = 1; way < ways; ++way) {
      const index_t probe = min_of(low + way * candidates, last) * offset_stride;
      passed += static_cast<index_t>(device::read(heads.offsets, probe)) <= item ? 1 : 0;
    }
    low = min_of(low + passed * candidates, last);
  }
  return low * offset_stride;
}

/// Note `k` is for the edge before tile `k`, in scan order.
template <bool Reverse, int Threads>
class offset_index {
 public:
  /// Early, so that the reads are ahead of the tile's own.
  UPSWEEP_DEVICE void start_reading(const tree& scratch, claimed_tile tile) {
    // A loop over the words of the member itself would make nvcc keep the job in local memory.
    slot_reading<offset_window> reading;
    reading.take(note(scratch, tile.number));
    reading_ = reading;
  }

  /// For the whole block. The lines cover `items` items from `first` on.
  template <class Heads>
  UPSWEEP_DEVICE static void fill_share(Heads& heads, index_t first, index_t items,
                                        const tile_plan& plan, const tree& scratch,
                                        claimed_tile tile) {
    const index_t edge = index_t{tile.number} * Threads + simt::thread_index();
    // The host's count spares most tiles the division.
    if (edge > plan.tiles) return;
    const index_t tiles = tiles_to_hold(plan, items);
    if (edge > tiles) return;
    const index_t below = min_of((Reverse ? tiles - edge : edge) * plan.tile_items, items);
    // The windows leave out no line: not empty ones before the first item, nor bad ones after the
    // last.
    const index_t found = below == 0       ? 0
                          : below == items ? heads.segments / offset_stride * offset_stride
                                           : detail::last_stride_up_to(heads, first + below);
    detail::publish(note(scratch, edge), tile.epoch, box<index_t>(found));
  }

  UPSWEEP_DEVICE offset_window await(index_t segments, const tree& scratch, claimed_tile tile) {
    // Every resident thread waits here at first, and would slow the searches by polling hard.
    constexpr int poll_cycles = 400;
    slot_reading<offset_window> reading = reading_;
    while (!reading.is_complete(tile.epoch)) {
      simt::pause(poll_cycles);
      reading.take(note(scratch, tile.number));
    }
    const offset_window notes = *reading.value();
    const index_t upper = Reverse ? notes.first : notes.last;
    return {Reverse ? notes.last : notes.first, min_of(upper + offset_stride - 1, segments)};
  }

 private:
  UPSWEEP_DEVICE static std::uint64_t* note(const tree& scratch, index_t edge) {
    return scratch.notes + edge * slot_reading<index_t>::word_count;
  }

  /// Two notes side by side.
  slot_reading<offset_window> reading_;
};

}  // namespace upsweep::detail
