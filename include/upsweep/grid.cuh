// Scans across the blocks of a kernel, without ending it.
#pragma once

#include <upsweep/block.cuh>
#include <upsweep/grid/look_back.cuh>

namespace upsweep {

class gpu;

template <class T>
class grid;

namespace detail {

template <class T>
class grid_tile;

/// What the tiles before one add up to. It is a function rather than a number, so that float sums
/// stay consistent from tile to tile.
template <class T, class Op = plus>
class grid_carry {
 public:
  /// Joins the earlier tiles to a value scanned within this one. In tile 0 that is the value
  /// itself.
  template <class Value>
  UPSWEEP_DEVICE T operator()(const Value& within_tile) const {
    static_assert(!is_real<Value> || !std::is_integral_v<T>,
                  "upsweep: a real would be truncated by this grid's integer type, so make the "
                  "grid with the type of the tile's results.");
    return before_.join_if(1, device::convert<T>(within_tile), op_);
  }

 private:
  template <class>
  friend class grid_tile;

  UPSWEEP_DEVICE explicit grid_carry(Op op) : op_(op) {}

  /// The caller gives plain totals, so these are the stretches.
  carry<T, Op, tree_levels, is_real_sum<Op, T>, T> before_;
  mutable Op op_;
};

/// One block's place in the order of a `grid`.
template <class T>
class grid_tile {
  using accumulator = widened<T>;

 public:
  /// Which part of the work is this block's. Use it in place of `blockIdx`.
  UPSWEEP_DEVICE unsigned index() const { return claimed_.number; }

  /// For the whole block, once: publishes the tile's total and waits for those before it. Thread
  /// 0's total counts. A block may leave this out only if every later tile does.
  template <class Item, int Threads, class Total, class Op = plus>
  UPSWEEP_DEVICE grid_carry<accumulator, Op> look_back(block<Item, Threads> where,
                                                       const Total& total, Op op = {}) const {
    // Taking the accumulator from `types` below also runs its checks on the operator.
    using types = call_types<verb::reduce, T, T, absent, false, Op>;
    using common = accumulator_t<Total, T>;
    using stored = typename block_shared<Item, Threads>::tile_total;
    static_assert(types::obeys_rules());
    static_assert(role_of<Op> == role::op,
                  "upsweep: look_back takes an operator but no options, so apply them to the scan "
                  "within the tile.");
    static_assert(sizeof(common) <= sizeof(typename types::accumulator) &&
                      is_real<common> == is_real<accumulator>,
                  "upsweep: the tile's total does not fit the grid's type, so make the grid with "
                  "the total's type.");
    static_assert(
        sizeof(accumulator) <= sizeof(stored),
        "upsweep: the grid's type is larger than this block_scratch holds, so declare the "
        "scratch with the grid's type.");

    const auto view = block_access::view(where);
    // The block may still be reading what it found for another grid.
    simt::sync_block();
    const auto earlier =
        detail::look_back<false>(state_, view.shared.found, {claimed_, view.thread, view.threads()},
                                 summary<accumulator>{device::convert<accumulator>(total)}, op);
    grid_carry<accumulator, Op> carry(op);
    earlier.prepend_to(carry.before_, op);
    return carry;
  }

 private:
  friend class upsweep::grid<T>;

  UPSWEEP_DEVICE grid_tile(const tree& state, claimed_tile claimed)
      : state_(state), claimed_(claimed) {}

  tree state_;
  claimed_tile claimed_;
};

}  // namespace detail

/// Lets the blocks of one launch pass totals of type T along. `gpu::grid` makes it, and a kernel
/// takes it by value.
template <class T>
class grid {
 public:
  /// For the whole block, once, in every block of the launch. Tiles are given out in the order that
  /// blocks ask, so no block ever waits for one that has not started.
  template <class Item, int Threads>
  UPSWEEP_DEVICE detail::grid_tile<T> claim(block<Item, Threads> where) const {
    using namespace detail;
    UPSWEEP_ASSERT(simt::grid_size() == tiles_,
                   "the launch must have as many blocks as its grid has tiles");
    const auto view = block_access::view(where);
    if (view.thread == 0) view.shared.claimed = claim_tile(state_, tiles_);
    simt::sync_block();
    const grid_tile<T> tile(state_, view.shared.claimed);
    simt::sync_block();
    return tile;
  }

 private:
  friend class gpu;

  UPSWEEP_HOST_DEVICE grid(const detail::tree& state, unsigned tiles)
      : state_(state), tiles_(tiles) {}

  detail::tree state_;
  unsigned tiles_;
};

}  // namespace upsweep
