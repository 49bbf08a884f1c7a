// How a tile learns what the tiles before it add up to, within one launch.
//
// Each tile publishes its own total. The last tile of a group also publishes the group's, and the
// last tile of a supergroup the running value. A tile reads the three levels at once. The tree is
// fixed, so the result does not depend on timing, and a prefix passes from tile to tile only once a
// supergroup.
//
// Memory ordering. A slot is a row of 64-bit words, each holding the launch's epoch and 32 bits of
// the value. An aligned 64-bit relaxed access is indivisible, and a word is written at most once a
// launch, so a word that shows this epoch also shows its final payload. The reader checks every
// word, and reads nothing else that the writer wrote. So totals need no fence. Words of earlier
// launches carry other epochs, and stream order puts those launches wholly before this one. The
// epoch comes with the tile's number in one atomic word, and changes only after the last claim.
//
// Relaxed words order nothing else, which matters where a tile writes what an earlier tile has
// read: a compaction in place, `out` as the keys, and `totals` as `init_from`. Those launches have
// a fence before each publication and after each wait, which makes a release and an acquire in
// PTX's terms. A tile's reads, a block barrier and its release then precede a later tile's acquire,
// a barrier and its writes. A tile that passes on a group's total does both, so the order carries
// through it.
//
// Progress. Tile numbers come from a ticket counter, so a number is only ever held by a block that
// is running. A tile waits only for lower numbers, and a block finishes its tiles in order. The
// lowest unfinished tile can therefore always proceed, however blocks are started.
#pragma once

#include <upsweep/block/scan.cuh>
#include <upsweep/grid/slot_words.cuh>
#include <upsweep/grid/tree.hpp>

namespace upsweep::detail {

/// For one thread. The ticket counts claims in its low half and launches in its high half. The last
/// of a launch's `claims` moves it on to the next launch, so a graph can replay a kernel as it is.
UPSWEEP_DEVICE claimed_tile claim_tile(const tree& state, unsigned claims) {
  const std::uint64_t ticket = simt::add_relaxed(state.ticket, 1);
  const auto number = static_cast<unsigned>(ticket);
  if (number == claims - 1) simt::add_relaxed(state.ticket, (std::uint64_t{1} << 32) - claims);
  return {number, static_cast<std::uint32_t>(ticket >> 32) + 1};
}

/// For one warp, as the tile starts. A slot that is not in the L2 cache when it is written cannot
/// be read until the rest of its sector comes from memory, and every later tile would wait for
/// that.
UPSWEEP_DEVICE void prefetch_slots(const tree& state, unsigned tile, int lane) {
  const int level = lane;
  if (level < tree_levels && tree_position{tile}.closes(level)) {
    simt::prefetch_line(state.slot(level, tree_position{tile}.node(level)));
  }
}

/// What a slot holds where a tile cannot know beforehand which tile has its line's head.
template <class T>
struct headed {
  words_for<T> total;
  unsigned has_head;
};

/// One tile's dealings with the tree, for a block of any size. With `SeeksHead` it has whole warps,
/// and goes back only as far as the nearest slot that has a head.
template <class T, class Stored, bool SeeksHead = false>
class tree_look_back {
  static_assert(found_parts<Stored>::levels == tree_levels);

 public:
  UPSWEEP_DEVICE tree_look_back(const tree& state, claimed_tile tile, found_parts<Stored>& shared,
                                int thread, int threads, bool has_slots = true)
      : state_(state),
        tile_(tile),
        shared_(shared),
        thread_(thread),
        threads_(threads),
        has_slots_(has_slots) {}

  UPSWEEP_DEVICE void publish_tile(const summary<T>& own) const {
    if (thread_ == 0) publish(0, own);
  }

  /// For the whole block, after `publish_tile`.
  /// `line_start` is the tile holding the head of the line that is open where this one begins.
  /// Nothing before that is waited for. The upper levels are read after a delay: hundreds of tiles
  /// want the same few slots, and polling those early holds up the stores to them.
  template <class Op>
  UPSWEEP_DEVICE void gather(unsigned line_start, const summary<T>& own, int group_delay_cycles,
                             Op& op) const {
    // A partial warp sits out, unless it is the only one.
    const int warps = max_of(threads_ >> 5, 1);
    const int warp = thread_ >> 5;
    UPSWEEP_UNROLL(1)
    for (int begin = 0; begin < (SeeksHead ? 2 : 1); ++begin) {
      // Most segments are short, so the upper levels wait to hear if they are needed.
      if (begin > 0) simt::sync_block();
      if (begin > 0 && shared_.has_head[0]) return publish_closed_node(2, own, op);
      const int end = SeeksHead && begin == 0 ? 1 : tree_levels;
      const int delay = SeeksHead ? group_delay_cycles / 2 : group_delay_cycles;
      UPSWEEP_UNROLL(1)
      for (int level = begin + warp; level < end && warp < warps; level += warps) {
        gather_level(level, line_start, level == 0 ? 0 : delay, op);
        // At once, because a group's total must not wait for the groups before it.
        if (level == 0) publish_closed_node(1, own, op);
      }
    }
    simt::sync_block();
    publish_closed_node(2, own, op);
  }

  /// After `gather`, makes what was found the last three levels of a thread's carry.
  template <class Carry, class Op>
  UPSWEEP_DEVICE void prepend_to(Carry& before, Op& op) const {
    UPSWEEP_UNROLL(tree_levels)
    for (int level = 0; level < tree_levels; ++level) {
      before.prepend_if(applies(level), Carry::levels - tree_levels + level, *found(level), op);
    }
  }

 private:
  UPSWEEP_DEVICE tree_position position() const { return {tile_.number}; }
  UPSWEEP_DEVICE unsigned node(int level) const { return position().node(level); }

  UPSWEEP_DEVICE box<T> found(int level) const { return shared_.parts[level].template load<T>(); }

  /// Whether something was found at this level, and no head lies between it and the tile.
  UPSWEEP_DEVICE bool applies(int level) const {
    if (SeeksHead && ((level > 0 && shared_.has_head[0]) || (level > 1 && shared_.has_head[1]))) {
      return false;
    }
    return shared_.is_found[level];
  }

  UPSWEEP_DEVICE void publish(int level, const summary<T>& value) const {
    if (!has_slots_) return;
    std::uint64_t* const slot = state_.slot(level, node(level));
    order_arrays(state_);
    if constexpr (SeeksHead) {
      const headed<T> marked{detail::copy_bytes<words_for<T>>(value.total), value.has_head};
      detail::publish(slot, tile_.epoch, box<headed<T>>(marked));
    } else {
      detail::publish(slot, tile_.epoch, value.total);
    }
  }

  /// For one warp, a sibling a lane. Waits for those from the last head on, and leaves `active` and
  /// the values as if there were no others. Which they are does not depend on timing.
  UPSWEEP_DEVICE box<T> await_from_last_head(int level, active_ranks& active) const {
    const lane_group<> group(thread_);
    slot_reading<headed<T>> reading;
    bool is_missing = active.includes_caller;
    unsigned heads = 0;
    int first = 0;
    do {
      if (is_missing) reading.take(state_.slot(level, node(level) - active.end + group.rank()));
      is_missing = is_missing && !reading.is_complete(tile_.epoch);
      heads = group.ballot(!is_missing && (*reading.value()).has_head != 0);
      first = simt::highest_bit(heads | 1);
    } while (group.ballot(is_missing) >> first != 0);
    order_arrays(state_);

    if (group.rank() == 0) shared_.has_head[level] = heads != 0;
    active = {0, active.end - first, group.rank() < active.end - first};
    return group.shuffle(detail::copy_bytes<box<T>>((*reading.value()).total),
                         group.rank() + first);
  }

  /// For one warp: combines the siblings before this tile's node, one a lane.
  template <class Op>
  UPSWEEP_DEVICE void gather_level(int level, unsigned line_start, int delay_cycles, Op& op) const {
    const auto count = static_cast<int>(
        min_of(position().siblings(level), node(level) - tree_position{line_start}.node(level)));
    const lane_group<> group(thread_);
    const int lane = group.rank();
    const int lanes = min_of(threads_, warp_lanes);
    if (lane == 0) shared_.is_found[level] = count > 0;
    if (SeeksHead && lane == 0) shared_.has_head[level] = false;
    if (count > 0) simt::pause(delay_cycles);

    // Only a block of under 32 threads takes several turns.
    UPSWEEP_UNROLL(1)
    for (int done = 0; done < count; done += lanes) {
      active_ranks active{0, min_of(count - done, lanes), done + lane < count};
      box<T> value;
      if constexpr (SeeksHead) {
        value = await_from_last_head(level, active);
      } else {
        value = await_together<T>(state_.slot(level, node(level) - count + done + lane),
                                  tile_.epoch, active.includes_caller);
        order_arrays(state_);
      }
      if (lanes < warp_lanes && done > 0 && lane == 0)
        value = device::combine(op, *found(level), *value);
      simt::sync_warp();
      // A sum of reals is folded left to right, so that it can serve as one part of a carry.
      constexpr int radix = is_real_sum<Op, T> ? warp_lanes : 2;
      no_carry unwanted;
      const lane_prefix<T> scanned = detail::scan_lanes<false, radix>(
          group, warp_lanes, summary<T>{value}, active, unwanted, op);
      if (lane == active.end - 1) shared_.parts[level].store(scanned.through.total);
      simt::sync_warp();
    }
  }

  template <class Op>
  UPSWEEP_DEVICE void publish_closed_node(int level, const summary<T>& own, Op& op) const {
    if (thread_ != 0 || !position().closes(level)) return;
    const int levels_inside = own.has_head ? 0 : level == 1 ? 1 : tree_levels;
    box<T> total = own.total;
    UPSWEEP_UNROLL(1)
    for (int inner = 0; inner < levels_inside; ++inner) {
      if (applies(inner)) total = device::combine(op, *found(inner), *total);
    }
    publish(level, {total, own.has_head || (SeeksHead && shared_.has_head[0])});
  }

  const tree& state_;
  claimed_tile tile_;
  found_parts<Stored>& shared_;
  int thread_;
  int threads_;
  bool has_slots_;
};

/// What a tile asks of the look-back.
struct look_back_request {
  claimed_tile tile;
  int thread;
  int threads;
  /// See `tree_look_back::gather`.
  unsigned line_start = 0;
  int group_delay_cycles = 0;
  /// If not, the tile waits only where it must pass on a group's total.
  bool wants_prefix = true;
  /// A tile that nothing follows may have none, and then publishes nothing.
  bool has_slots = true;
};

struct no_work {
  UPSWEEP_DEVICE void operator()() const {}
};

/// For the whole block: publishes the tile's total, which thread 0 gives, calls `meanwhile`, and
/// waits for the tiles before it. Each thread that needs those then calls `prepend_to` on the
/// result. A block barrier must separate that from the next look-back.
template <bool SeeksHead, class T, class Stored, class Op, class Work = no_work>
UPSWEEP_DEVICE tree_look_back<T, Stored, SeeksHead> look_back(const tree& state,
                                                              found_parts<Stored>& shared,
                                                              const look_back_request& request,
                                                              const summary<T>& own, Op& op,
                                                              Work meanwhile = {}) {
  const tree_look_back<T, Stored, SeeksHead> earlier(state, request.tile, shared, request.thread,
                                                     request.threads, request.has_slots);
  earlier.publish_tile(own);
  meanwhile();
  if (request.wants_prefix || tree_position{request.tile.number}.closes(1)) {
    earlier.gather(request.line_start, own, request.group_delay_cycles, op);
  }
  return earlier;
}

}  // namespace upsweep::detail
