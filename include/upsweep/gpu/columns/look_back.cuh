// How a tile of columns learns what the bands before it add up to.
//
// Each chain has the three levels of grid/look_back.cuh, whose arguments for memory ordering and
// progress hold here too. A lane takes a column, so it reads all the siblings itself, and the plan
// keeps them few: with many chains there are none, and each band passes on the running value.
// Nobody reads the last node under a parent, so a tile publishes only the highest node it closes,
// in the one slot that it has.
#pragma once

#include <upsweep/gpu/columns/tile.cuh>
#include <upsweep/grid/look_back.cuh>
#include <upsweep/warp/items.cuh>

namespace upsweep::detail {

/// In shared memory. The chunks' totals have been read by the time that anything is found.
template <class T, class Limits>
struct column_parts {
  struct found_levels {
    slot<T> stretches[tree_levels - 1][Limits::columns];
    slot<typename Limits::running> running[Limits::columns];
  };

  slot<T> own[Limits::columns];
  union {
    slot<T> chunk_totals[Limits::chunks];
    found_levels found;
  };
};

/// T is the job's stretch, and Limits its `column_limits`.
template <class T, class Limits, int Warps>
class column_look_back {
  using running = typename Limits::running;
  static constexpr int top_level = tree_levels - 1;

 public:
  template <class Tile>
  UPSWEEP_DEVICE column_look_back(const tree& state, const column_plan& plan, const Tile& tile,
                                  std::uint32_t epoch, column_parts<T, Limits>& shared)
      : state_(state),
        slots_(state.notes + tile.first_line * plan.slot_words),
        plan_(plan),
        shared_(shared),
        epoch_(epoch),
        band_(tile.band),
        columns_(tile.columns) {}

  /// The level at which the tile publishes. The last band has no reader.
  UPSWEEP_DEVICE int own_level() const {
    if (band_ == plan_.bands - 1) return -1;
    const unsigned last = bits_below(plan_.level_bits);
    return siblings(0) != last ? 0 : siblings(1) != last ? 1 : 2;
  }

  /// For a whole warp, as the tile starts. See `prefetch_slots`.
  UPSWEEP_DEVICE void prefetch_own_slots() const {
    if (own_level() < 0) return;
    UPSWEEP_UNROLL(1)
    for (int word = 4 * lane_index(); word < columns_ * plan_.slot_words; word += 4 * warp_lanes) {
      simt::prefetch_line(slot_at(band_, word));
    }
  }

  /// For one thread a column.
  UPSWEEP_DEVICE void offer(int column, const box<T>& total) const {
    if (own_level() == 0) publish(column, total);
    shared_.own[column].store(total);
  }

  /// For the whole block, after `offer`. A block barrier must separate two calls.
  template <class Op>
  UPSWEEP_DEVICE void gather(Op& op) const {
    simt::sync_block();
    // A warp takes up to 32 columns of one level at a time, the lowest level first.
    const auto turns_a_level = static_cast<int>(divide_up<unsigned>(columns_, warp_lanes));
    UPSWEEP_UNROLL(1)
    for (int turn = warp_index(); turn < tree_levels * turns_a_level; turn += Warps) {
      const int level = (turn >= turns_a_level ? 1 : 0) + (turn >= 2 * turns_a_level ? 1 : 0);
      const int column = (turn - level * turns_a_level) * warp_lanes + lane_index();
      const bool has_work = siblings(level) != 0 && column < columns_;
      if (has_work && level == top_level) {
        slot_reading<running> reading;
        do reading.take(slot_at(node(level) * span_bands() - 1, column), columns_);
        while (!reading.is_complete(epoch_));
        shared_.found.running[column].store(reading.value());
        order_arrays(state_);
      } else if (has_work) {
        shared_.found.stretches[level][column].store(fold_siblings(level, column, op));
        order_arrays(state_);
        // At once, because a group's total must not wait for the groups before it.
        if (level == 0 && own_level() == 1) publish_with<T>(1, column, op);
      }
      simt::sync_warp();
    }
    simt::sync_block();
    if (own_level() == top_level && simt::thread_index() < columns_) {
      publish_with<running>(tree_levels, simt::thread_index(), op);
    }
  }

  /// After `gather`, makes what was found the last three levels of a thread's carry.
  template <class Carry, class Op>
  UPSWEEP_DEVICE void prepend_to(Carry& before, int column, Op& op) const {
    UPSWEEP_UNROLL(tree_levels)
    for (int level = 0; level < tree_levels; ++level) {
      if (siblings(level) == 0) continue;
      before.prepend_if(1, Carry::levels - tree_levels + level, *found(level, column), op);
    }
  }

 private:
  static constexpr int word_count = slot_reading<T>::word_count;

  UPSWEEP_DEVICE unsigned node(int level) const { return band_ >> (level * plan_.level_bits); }

  UPSWEEP_DEVICE unsigned span_bands() const { return 1U << (top_level * plan_.level_bits); }

  /// How many nodes before the tile's it must read. A span's slot holds a running value.
  UPSWEEP_DEVICE unsigned siblings(int level) const {
    return level == top_level ? lesser(node(level), 1U)
                              : node(level) & bits_below(plan_.level_bits);
  }

  /// A slot's words lie `columns_` apart, so that a warp's load takes whole sectors. With them side
  /// by side, each would fetch every sector of the strip.
  UPSWEEP_DEVICE std::uint64_t* slot_at(unsigned band, int column) const {
    return slots_ + (band * plan_.band_words + column);
  }

  UPSWEEP_DEVICE box<T> found(int level, int column) const {
    if (level < top_level) return shared_.found.stretches[level][column].template load<T>();
    return device::convert<T>(*shared_.found.running[column].template load<running>());
  }

  /// Left to right, so that a sum of reals can serve as one part of a carry.
  template <class Op>
  UPSWEEP_DEVICE box<T> fold_siblings(int level, int column, Op& op) const {
    // Joining wide stretches takes the registers that more readings would need.
    constexpr int batch =
        clamped((is_wide_stretch<T> ? 8 : 16) / word_count, 1, (1 << most_band_level_bits) - 1);
    const auto count = static_cast<int>(siblings(level));
    const int shift = level * plan_.level_bits;
    // There are several siblings only where chains are few, so this is small wherever it is used.
    const auto stride = static_cast<int>(plan_.band_words << shift);
    const std::uint64_t* slot = slot_at(((node(level) - count + 1) << shift) - 1, column);
    box<T> total;
    UPSWEEP_UNROLL(1)
    for (int done = 0; done < count; done += batch) {
      slot_reading<T> readings[batch];
      for (unsigned missing = bits_below(lesser(count - done, batch)); missing != 0;) {
        // Otherwise every address is kept in registers from turn to turn.
        const int slots_apart = simt::pinned(stride);
        const int words_apart = simt::pinned(columns_);
        UPSWEEP_UNROLL(batch)
        for (int i = 0; i < batch; ++i) {
          if (bit_of(missing, i) != 0)
            readings[i].take(slot + (done + i) * slots_apart, words_apart);
        }
        UPSWEEP_UNROLL(batch)
        for (int i = 0; i < batch; ++i) {
          if (readings[i].is_complete(epoch_)) missing &= ~(1U << i);
        }
      }
      UPSWEEP_UNROLL(batch)
      for (int i = 0; i < batch; ++i) {
        if (done + i < count)
          total = device::combine_if(done + i, op, *total, *readings[i].value());
      }
    }
    return total;
  }

  /// Publishes the tile's total joined to what the lowest `levels` have found.
  template <class Published, class Op>
  UPSWEEP_DEVICE void publish_with(int levels, int column, Op& op) const {
    box<T> total = shared_.own[column].template load<T>();
    UPSWEEP_UNROLL(1)
    for (int level = 0; level < levels; ++level) {
      if (siblings(level) != 0) total = device::combine(op, *found(level, column), *total);
    }
    publish(column, box<Published>(device::convert<Published>(*total)));
  }

  template <class Published>
  UPSWEEP_DEVICE void publish(int column, const box<Published>& total) const {
    order_arrays(state_);
    detail::publish(slot_at(band_, column), epoch_, total, columns_);
  }

  const tree& state_;
  std::uint64_t* slots_;
  const column_plan& plan_;
  column_parts<T, Limits>& shared_;
  std::uint32_t epoch_;
  unsigned band_;
  int columns_;
};

}  // namespace upsweep::detail
