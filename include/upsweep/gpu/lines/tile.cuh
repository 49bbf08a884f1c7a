// Where one tile lies among the items, and where each thread's run lies in the tile.
#pragma once

#include <upsweep/gpu/lines/plan.hpp>
#include <upsweep/gpu/tile_arrays.cuh>

namespace upsweep::detail {

UPSWEEP_DEVICE unsigned tile_at_index(const tile_plan& plan, index_t index) {
  return static_cast<unsigned>(static_cast<std::uint64_t>(index) /
                               static_cast<unsigned>(plan.tile_items));
}

/// The host's count is for all that the layout might cover.
UPSWEEP_DEVICE unsigned tiles_to_hold(const tile_plan& plan, index_t items) {
  return tile_at_index(plan, items + plan.tile_items - 1);
}

/// Tiles and runs are cut from the low end in both directions, so that they stay aligned. Tile
/// numbers and thread indices follow the scan, so under `Reverse` the ragged ones come first.
template <bool Reverse>
class tile_view {
 public:
  /// One of the `tiles` that `span_items` are cut into, which have this lowest index and first
  /// position.
  UPSWEEP_DEVICE tile_view(const tile_plan& plan, index_t span_items, unsigned tiles, unsigned tile,
                           index_t span_index = 0, index_t span_position = 0)
      : first_index(span_index + index_t{Reverse ? tiles - 1 - tile : tile} * plan.tile_items),
        items(static_cast<int>(
            min_of(span_index + span_items - first_index, index_t{plan.tile_items}))),
        first_position(Reverse ? span_position + (span_index + span_items - first_index - items)
                               : first_index),
        runs(static_cast<int>(divide_up<unsigned>(items, plan.run_items))),
        run_items_(plan.run_items) {}

  UPSWEEP_DEVICE item_range thread_items() const { return items_of(simt::thread_index(), 1); }

  UPSWEEP_DEVICE item_range warp_items() const {
    return items_of(warp_index() * warp_lanes, warp_lanes);
  }

  /// The position of the range's first item in scan order.
  UPSWEEP_DEVICE index_t position_of(item_range range) const {
    return first_position + (Reverse ? items - range.end : range.begin);
  }

  UPSWEEP_DEVICE int item_at(index_t position) const {
    const auto step = static_cast<int>(position - first_position);
    return Reverse ? items - 1 - step : step;
  }

  const index_t first_index;
  const int items;
  const index_t first_position;
  const int runs;

 private:
  UPSWEEP_DEVICE item_range items_of(int first_thread, int threads) const {
    const int first_run = Reverse ? runs - first_thread - threads : first_thread;
    const auto edge = [&](int run) { return min_of(max_of(run, 0) * run_items_, items); };
    return {edge(first_run), edge(first_run + threads)};
  }

  int run_items_;
};

/// Where a thread's run of consecutive items lies in the tile. It is read in packs of up to 16
/// bytes. A run has an odd number of those, so that the lanes of a warp fall in different banks.
/// Runs of whole lines may not, and those are `Staggered`.
template <class Job, bool Staggered = false>
struct packed_cells {
  UPSWEEP_DEVICE int size() const { return cells.size(); }

  /// The cell of an item, counting in scan order.
  UPSWEEP_DEVICE int at(int step) const {
    return Job::reverse ? cells.end - 1 - step : cells.begin + step;
  }

  /// Covers the run from a step on, by aligned packs and by single items at a ragged end. It calls
  /// `prepare(items)` before each batch of packs, and `visit(loaded)` for each pack.
  template <class Prepare, class Visit>
  UPSWEEP_DEVICE void for_each_pack(const tile_arrays<Job>& tile, int first_step, Prepare prepare,
                                    Visit visit) const {
    constexpr int pack_items = sizes_of_job<Job>.pack_items;
    constexpr int item_bytes = sizes_of_job<Job>.item_bytes;
    const item_range rest{cells.begin + (Job::reverse ? 0 : first_step),
                          cells.end - (Job::reverse ? first_step : 0)};
    int done = 0;
    const auto cover_until = [&](int end, auto items_a_pack, auto packs_a_batch) {
      constexpr int count = decltype(items_a_pack)::value;
      constexpr int batch = decltype(packs_a_batch)::value;
      UPSWEEP_UNROLL(1)
      for (; done + batch * count <= end; done += batch * count) {
        prepare(batch * count);
        tile.template visit_batch<count, batch>(
            Job::reverse ? rest.end - done - count : rest.begin + done,
            Job::reverse ? -count : count, visit);
      }
    };
    // A batch takes up to this much of a thread's registers.
    constexpr int batch_bytes = Job::in_order ? sequential_batch_bytes : 128;
    constexpr int most_packs =
        (pack_items <= 4 ? 4 : 2) * (Job::in_order && pack_items <= 8 ? 2 : 1);
    constexpr int batch = sizeof(typename Job::accumulator) > 2 * vector_bytes
                              ? 1
                              : min_of(batch_bytes / (pack_items * item_bytes), most_packs);
    constexpr std::integral_constant<int, 1> one;
    constexpr std::integral_constant<int, pack_items> whole;
    if constexpr (pack_items > 1) {
      const int ragged = (Job::reverse ? rest.end : -rest.begin) & (pack_items - 1);
      cover_until(min_of(ragged, rest.size()), one, one);
    }
    if constexpr (Staggered && batch > 1) {
      // Each lane first takes up to three packs, which leaves neighbours in different banks.
      const int next = (Job::reverse ? done - rest.end : rest.begin + done) / pack_items;
      const int lead = size() % (2 * pack_items) == pack_items ? 0 : (lane_index() - next) & 3;
      cover_until(min_of(done + lead * pack_items, rest.size()), whole, one);
    }
    if constexpr (batch > 1) cover_until(rest.size(), whole, std::integral_constant<int, batch>{});
    if constexpr (pack_items > 1) cover_until(rest.size(), whole, one);
    cover_until(rest.size(), one, one);
  }

  item_range cells;
};

}  // namespace upsweep::detail
