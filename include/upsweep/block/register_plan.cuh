// How a range scan keeps within the registers that its block leaves each thread.
//
// Without `__launch_bounds__` the compiler takes as many as it likes, and a block of 1024 threads
// has 64 for each. No setting inside a kernel caps them. So where the block may be large, a thread
// seldom keeps its run. It holds a few items at a time, and reads them twice.
//
// A few accumulators need too many even so. For them the stages of a round are calls that are not
// inlined, and the kernel needs only the registers of its largest stage. That is
// slower, since what passes between the stages lies in local memory.
#pragma once

#include <upsweep/core/lines.hpp>
#include <upsweep/core/stretch.hpp>
#include <upsweep/simt/threads.cuh>

namespace upsweep::detail {

/// Room for what a stage makes. To fill it first, as a `box` does, would take the caller's
/// registers.
template <class T>
union unmade {
  UPSWEEP_DEVICE unmade() {}  // NOLINT(modernize-use-equals-default): that would be deleted.
  T value;
};

/// For a block of `Threads`, or 0 for any.
template <class Accumulator, class Op, class Lines, int Threads, bool HasInitPerLine = false,
          bool HasManyArrays = false>
class register_plan {
  static constexpr bool has_wide_maps =
      has_wide_stretches<Op, Accumulator> && is_affine<Accumulator>;
  /// Each field of a struct has a register, however narrow it is.
  static constexpr int item_registers = sizeof(Accumulator) / min_of<int>(alignof(Accumulator), 4);
  static constexpr bool has_many_fields = item_registers > 4;
  /// The carry of a sum of reals has a part for each level of the block.
  static constexpr bool nests = is_real_sum<Op, Accumulator>;
  static constexpr bool is_bulky =
      has_wide_maps || item_registers > (nests || std::is_same_v<Op, log_add_exp> ? 1 : 2);
  static constexpr bool has_bulky_walk = has_offsets<Lines> || Lines::kind == form::columns;
  static constexpr bool needs_over_64 =
      simt::wastes_registers || HasManyArrays || shares_heads<Lines> || is_complex<Accumulator> ||
      has_many_fields || (has_wide_maps && item_registers > 2) || (is_bulky && has_bulky_walk) ||
      (nests && has_offsets<Lines> && HasInitPerLine);
  static constexpr bool has_room_for_items =
      item_registers == 1 && !has_wide_stretches<Op, Accumulator> && !needs_over_64 &&
      !has_bulky_walk && Lines::kind == form::line;
  static constexpr bool is_small_block = Threads > 0 && Threads <= 256;

 public:
  /// Larger items need `__launch_bounds__` either way.
  static constexpr bool must_fit = !is_small_block && sizeof(state_of<Accumulator>) <= 16;

  /// Up to 512 threads have 128 registers each.
  static constexpr bool calls_stages = must_fit && needs_over_64 && (Threads == 0 || Threads > 512);

  /// How many items a thread takes each round. The count is odd, so that the lanes of a warp fall
  /// in different banks. A long run spreads the cost of the team's scan, and with 49 items 256
  /// threads take 48 KiB in one round.
  static constexpr int run =
      !must_fit ? odd_count((is_small_block ? 49 : 25) * 4 / max_of<int>(sizeof(Accumulator), 4))
      : has_many_fields ? odd_count(17 / item_registers)
                        : 25;

  /// How many of them it holds at a time.
  static constexpr int batch = !must_fit || has_many_fields ? run
                               : !has_room_for_items        ? 1
                               : nests                      ? 5
                                                            : run;

  template <class Work>
  UPSWEEP_DEVICE static void stage(Work work) {
    if constexpr (calls_stages) {
      simt::call_out_of_line(work);
    } else {
      work();
    }
  }
};

}  // namespace upsweep::detail
