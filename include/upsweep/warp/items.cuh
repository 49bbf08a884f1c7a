// The scan of items that threads hold in registers, several a thread.
#pragma once

#include <upsweep/warp/scan.cuh>

namespace upsweep::detail {

/// One thread's items. Steps count them in scan order.
template <class T, int Count, bool Segmented>
struct thread_items {
  using mask = std::conditional_t<(Count > 32), std::uint64_t, std::uint32_t>;
  static constexpr int mask_bits = 8 * sizeof(mask);

  UPSWEEP_DEVICE bool holds(int step) const { return begin <= step && step < end; }

  UPSWEEP_DEVICE bool is_head(int step) const { return Segmented && bit_of(heads, step) != 0; }

  /// Replaces the items with their inclusive scan within the thread.
  template <class Op>
  UPSWEEP_DEVICE summary<T> scan_alone(Op& op) {
    const mask alone =
        heads | (steps_below(Count) & ~steps_below(end)) | (steps_below(begin + 1) & ~mask{1});
    box<T> total = values[0];
    UPSWEEP_UNROLL(Count)
    for (int step = 1; step < Count; ++step) {
      const unsigned is_alone = Segmented ? bit_of(alone, step) : step <= begin || step >= end;
      values[step] = device::combine_unless(is_alone, op, *values[step - 1], *values[step]);
      if (step < end) total = values[step];
    }
    return {total, heads != 0};
  }

  /// After `scan_alone`, joins the carry to the items before the first head.
  template <class Carry, class Op>
  UPSWEEP_DEVICE void join(const Carry& before, Op& op) {
    const mask before_first_head = ~heads & (heads - 1);
    carried = before.finish(*before.start(), op);
    UPSWEEP_UNROLL(Count)
    for (int step = 0; step < Count; ++step) {
      if (!holds(step)) continue;
      values[step] =
          before.join_if(Segmented ? bit_of(before_first_head, step) : 1, *values[step], op);
    }
  }

  /// After `join`, the running value before an item. It means nothing where nothing precedes it.
  UPSWEEP_DEVICE T previous(int step) const {
    return step == 0 || step == begin ? *carried : *values[step - 1];
  }

  UPSWEEP_DEVICE static mask steps_below(int step) {
    return step >= mask_bits ? ~mask{0} : (mask{1} << step) - 1;
  }

  /// Zero or not.
  UPSWEEP_DEVICE static unsigned bit_of(mask bits, int step) {
    return static_cast<unsigned>(bits >> (step & 32)) & 1U << (step & 31);
  }

  box<T> values[Count];
  box<T> carried;
  /// The steps that hold an item.
  int begin = 0;
  int end = Count;
  /// By step, and only among those.
  mask heads = 0;
};

}  // namespace upsweep::detail
