// The shared memory behind a `block`.
#pragma once

#include <upsweep/block/scan.cuh>

namespace upsweep {

template <class T, int Threads>
class block;

namespace detail {

inline constexpr int most_block_threads = 1024;

/// A grid's totals are often wider than a tile's: 64-bit offsets from 32-bit sizes, for one.
inline constexpr std::size_t least_tile_total_bytes = 16;

template <class T, int Threads>
struct block_shared {
  using stored = widened<T>;
  using tile_total = words<max_of(sizeof(slot<stored>), least_tile_total_bytes), 4>;
  static constexpr int most_warps =
      divide_up(Threads == 0 ? most_block_threads : Threads, warp_lanes);

  /// Large items would pay too much memory for short spans.
  static constexpr int spans = sizeof(stored) <= 16 ? warp_lanes : most_warps;
  /// A wide stretch is twice the size of its accumulator.
  static constexpr int rows = sizeof(stored) <= most_stretch_bytes<double> ? 2 : 1;
  using slots_type = span_slots<stored, most_warps, spans, rows>;

  slots_type slots;
  claimed_tile claimed;
  found_parts<tile_total> found;
};

/// What a `block` holds.
template <class T, int Threads>
struct block_view {
  using shared_type = block_shared<T, Threads>;
  static constexpr int named_threads = Threads;

  UPSWEEP_DEVICE static int threads() { return Threads == 0 ? simt::block_size() : Threads; }

  template <class Accumulator, class Stretch, bool Reverse>
  UPSWEEP_DEVICE block_team<typename shared_type::slots_type, Reverse> team() const {
    static_assert(
        (is_affine<Accumulator> || sizeof(Accumulator) <= sizeof(slot<widened<T>>)) &&
            sizeof(Stretch) <= shared_type::slots_type::most_bytes,
        "upsweep: this scan accumulates in a larger type than its block_scratch holds, so "
        "declare the scratch with the widest type among the items and totals, or for a "
        "linear_recurrence with one as large as a state and an a together.");
    simt::assume(thread >= 0);
    simt::assume(thread < (Threads == 0 ? most_block_threads : Threads));
    return {shared.slots, thread, threads()};
  }

  shared_type& shared;
  int thread;
};

struct block_access {
  template <class T, int Threads>
  UPSWEEP_DEVICE static block_view<T, Threads> view(const block<T, Threads>& where) {
    return where.view_;
  }
};

}  // namespace detail

/// The shared memory for a block's scans of T or anything smaller. `Threads` is the block's size,
/// or 0 for any. It has no constructor and needs no clearing, so it may be `__shared__`, in a
/// union, or part of dynamic shared memory. Put a block barrier between its use and any other of
/// the same bytes. It takes under 512 bytes for a 4-byte type, and under 48 KiB for any.
template <class T, int Threads = 0>
class block_scratch {
  static_assert(Threads >= 0 && Threads <= detail::most_block_threads,
                "upsweep: a block has 1 to 1024 threads, so give its size or leave it out.");
  static_assert(sizeof(T) <= detail::largest_item_bytes,
                "upsweep: the accumulator is over 1 KiB, so scan its parts as separate rows.");

  friend class block<T, Threads>;

  detail::block_shared<T, Threads> shared_;
};

}  // namespace upsweep
