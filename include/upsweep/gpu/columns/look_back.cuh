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

/// What a chunk or a band passes on for each column: its stretch, and where there are segments,
/// whether it has a head.
template <class Job>
struct column_totals {
  using stretch = typename tile_traits<Job>::stretch;
  static constexpr bool segmented = is_segmented<typename Job::lines_type>;
  using type = std::conditional_t<segmented, headed<stretch>, stretch>;

  UPSWEEP_DEVICE static type of(const summary<stretch>& items) {
    if constexpr (segmented) {
      return {detail::copy_bytes<words_for<stretch>>(items.total), items.has_head};
    } else {
      return *items.total;
    }
  }

  UPSWEEP_DEVICE static stretch stretch_of(const type& total) {
    if constexpr (segmented) {
      return *detail::copy_bytes<box<stretch>>(total.total);
    } else {
      return total;
    }
  }

  UPSWEEP_DEVICE static bool has_head([[maybe_unused]] const type& total) {
    if constexpr (segmented) {
      return total.has_head != 0;
    } else {
      return false;
    }
  }

  UPSWEEP_DEVICE static type join(typename Job::op_type& op, const type& earlier,
                                  const type& later) {
    if (has_head(later)) return later;
    return of({device::combine(op, stretch_of(earlier), stretch_of(later)), has_head(earlier)});
  }
};

/// In shared memory. The chunks' totals have been read by the time that anything is found.
template <class Job>
struct column_parts {
  using total = typename column_totals<Job>::type;
  static constexpr int columns = column_limits(sizes_of_job<Job>).columns;
  static constexpr int chunks = column_limits(sizes_of_job<Job>).chunks;

  struct found_levels {
    slot<total> totals[tree_levels - 1][columns];
    slot<typename tile_traits<Job>::running> running[columns];
  };

  slot<total> own[columns];
  union {
    slot<total> chunk_totals[chunks];
    found_levels found;
  };
};

template <class Job>
class column_look_back {
  using totals = column_totals<Job>;
  using T = typename totals::type;
  using stretch = typename tile_traits<Job>::stretch;
  using running = typename tile_traits<Job>::running;
  using op_type = typename Job::op_type;
  static constexpr int top_level = tree_levels - 1;

 public:
  UPSWEEP_DEVICE column_look_back(const tree& state, const column_plan& plan,
                                  const column_tile<Job::reverse>& tile, std::uint32_t epoch,
                                  column_parts<Job>& shared)
      : state_(state),
        slots_(state.notes + tile.first_line * plan.slot_words),
        plan_(plan),
        shared_(shared),
        epoch_(epoch),
        position_{tile.band, plan.level_bits},
        is_last_band_(tile.is_last_band),
        columns_(tile.columns),
        own_columns_(tile.own_columns),
        next_columns_(tile.next_columns) {}

  /// For a whole warp, as the tile starts. See `prefetch_slots`.
  UPSWEEP_DEVICE void prefetch_own_slots() const {
    if (own_level() < 0) return;
    UPSWEEP_UNROLL(1)
    for (int word = 4 * lane_index(); word < own_columns_ * plan_.slot_words;
         word += 4 * warp_lanes) {
      simt::prefetch_line(slot_at(position_.tile, 0) + word);
    }
  }

  /// For the whole block: publishes the tile's totals, each of which one thread `offers`, and waits
  /// for the bands before it. Without `wants_prefix` it waits only where it must pass their totals
  /// on. Returns whether it waited. A block barrier must separate two calls.
  UPSWEEP_DEVICE bool look_back(bool offers, int column, const box<T>& total, bool wants_prefix,
                                op_type& op) const {
    if (offers) {
      // After a head, nothing earlier belongs in what the tile passes on.
      if (own_level() == 0 || (own_level() > 0 && totals::has_head(*total))) {
        publish(column, total, totals::segmented && own_level() == top_level);
      }
      shared_.own[column].store(total);
    }
    if (!wants_prefix && own_level() == 0) return false;
    gather(op);
    return true;
  }

  /// After `look_back`, makes what was found the last three levels of a thread's carry.
  template <class Carry>
  UPSWEEP_DEVICE void prepend_to(Carry& before, int column, op_type& op) const {
    UPSWEEP_UNROLL(tree_levels)
    for (int level = 0; level < tree_levels; ++level) {
      if (position_.siblings(level) == 0) continue;
      const box<T> part = found(level, column);
      before.prepend_if(1, Carry::levels - tree_levels + level, totals::stretch_of(*part), op);
      if (totals::has_head(*part)) return;
    }
  }

 private:
  static constexpr int word_count = slot_reading<T>::word_count;

  /// The level at which the tile publishes. The last band has no reader.
  UPSWEEP_DEVICE int own_level() const {
    return is_last_band_ ? -1 : position_.closes(2) ? 2 : position_.closes(1) ? 1 : 0;
  }

  UPSWEEP_DEVICE void gather(op_type& op) const {
    simt::sync_block();
    // A warp takes up to 32 columns of one level at a time, the lowest level first.
    const auto turns_a_level = static_cast<int>(divide_up<unsigned>(columns_, warp_lanes));
    UPSWEEP_UNROLL(1)
    for (int turn = warp_index(); turn < tree_levels * turns_a_level;
         turn += tile_traits<Job>::warps) {
      const int level = (turn >= turns_a_level ? 1 : 0) + (turn >= 2 * turns_a_level ? 1 : 0);
      const int column = (turn - level * turns_a_level) * warp_lanes + lane_index();
      const bool has_work = position_.siblings(level) != 0 && column < columns_;
      if (has_work && level == top_level) {
        slot_reading<running> reading;
        do
          reading.take(slot_at((position_.node(level) << top_level * plan_.level_bits) - 1, column),
                       words_apart(column));
        while (!reading.is_complete(epoch_));
        shared_.found.running[column].store(reading.value());
        order_arrays(state_);
      } else if (has_work) {
        shared_.found.totals[level][column].store(fold_siblings(level, column, op));
        order_arrays(state_);
        // At once, because a group's total must not wait for the groups before it.
        if (level == 0 && own_level() == 1) publish_node(1, column, op);
      }
      simt::sync_warp();
    }
    simt::sync_block();
    if (own_level() == top_level && simt::thread_index() < columns_) {
      publish_node(tree_levels, simt::thread_index(), op);
    }
  }

  /// Whether it belongs to the next strip, whose tiles publish its totals.
  UPSWEEP_DEVICE bool is_borrowed(int column) const {
    return sizes_of_job<Job>.may_overlap && column >= own_columns_;
  }

  UPSWEEP_DEVICE std::uint64_t* slot_at(unsigned band, int column) const {
    const int skipped = is_borrowed(column) ? own_columns_ * (plan_.slot_words - 1) : 0;
    return slots_ + (band * plan_.band_words + (skipped + column));
  }

  /// A slot's words lie as far apart as its strip is wide, so that a warp's load takes whole
  /// sectors. With them side by side, each would fetch every sector of the strip.
  UPSWEEP_DEVICE int words_apart(int column) const {
    return is_borrowed(column) ? next_columns_ : own_columns_;
  }

  UPSWEEP_DEVICE box<T> found(int level, int column) const {
    if (level < top_level) return shared_.found.totals[level][column].template load<T>();
    return totals::of(
        {device::convert<stretch>(*shared_.found.running[column].template load<running>())});
  }

  /// Left to right, so that a sum of reals can serve as one part of a carry.
  UPSWEEP_DEVICE box<T> fold_siblings(int level, int column, op_type& op) const {
    // Joining wide stretches takes the registers that more readings would need.
    constexpr int batch =
        clamped((Job::keeps_range ? 8 : 16) / word_count, 1, (1 << most_band_level_bits) - 1);
    const auto count = static_cast<int>(position_.siblings(level));
    const int shift = level * plan_.level_bits;
    // There are several siblings only where chains are few, so this is small wherever it is used.
    const auto stride = static_cast<int>(plan_.band_words << shift);
    const std::uint64_t* slot = slot_at(((position_.node(level) - count + 1) << shift) - 1, column);
    box<T> total;
    UPSWEEP_UNROLL(1)
    for (int done = 0; done < count; done += batch) {
      slot_reading<T> readings[batch];
      for (unsigned missing = bits_below(min_of(count - done, batch)); missing != 0;) {
        // Otherwise every address is kept in registers from turn to turn.
        const int slots_apart = simt::optimizer_barrier(stride);
        const int word_stride = simt::optimizer_barrier(words_apart(column));
        UPSWEEP_UNROLL(batch)
        for (int i = 0; i < batch; ++i) {
          if (bit_of(missing, i) != 0)
            readings[i].take(slot + (done + i) * slots_apart, word_stride);
        }
        UPSWEEP_UNROLL(batch)
        for (int i = 0; i < batch; ++i) {
          if (readings[i].is_complete(epoch_)) missing &= ~(1U << i);
        }
      }
      UPSWEEP_UNROLL(batch)
      for (int i = 0; i < batch; ++i) {
        if (done + i < count)
          total =
              done + i == 0 ? *readings[i].value() : totals::join(op, *total, *readings[i].value());
      }
    }
    return total;
  }

  /// Publishes the tile's total joined to what the lowest `levels` have found.
  UPSWEEP_DEVICE void publish_node(int levels, int column, op_type& op) const {
    box<T> total = shared_.own[column].template load<T>();
    if (totals::has_head(*total)) return;
    UPSWEEP_UNROLL(1)
    for (int level = 0; level < levels; ++level) {
      if (position_.siblings(level) != 0) total = totals::join(op, *found(level, column), *total);
    }
    publish(column, total, levels == tree_levels);
  }

  UPSWEEP_DEVICE void publish(int column, const box<T>& total, bool is_running) const {
    if (is_borrowed(column)) return;
    std::uint64_t* const slot = slot_at(position_.tile, column);
    order_arrays(state_);
    if (is_running) {
      const box<running> value = device::convert<running>(totals::stretch_of(*total));
      detail::publish(slot, epoch_, value, own_columns_);
    } else {
      detail::publish(slot, epoch_, total, own_columns_);
    }
  }

  const tree& state_;
  std::uint64_t* slots_;
  const column_plan& plan_;
  column_parts<Job>& shared_;
  std::uint32_t epoch_;
  tree_position position_;
  bool is_last_band_;
  int columns_;
  int own_columns_;
  int next_columns_;
};

}  // namespace upsweep::detail
