// The scan of items that threads hold in registers, several a thread.
#pragma once

#include <upsweep/warp/scan.cuh>

namespace upsweep::detail {

/// A bit for each of a thread's `Count` items.
template <int Count>
using step_mask = std::conditional_t<(Count > 32), std::uint64_t, std::uint32_t>;

template <class Mask>
inline constexpr int mask_bits = 8 * sizeof(Mask);

template <class Mask>
UPSWEEP_DEVICE Mask steps_below(int step) {
  return step >= mask_bits<Mask> ? ~Mask{0} : (Mask{1} << step) - 1;
}

/// The part of `count` indices from `first` that lies below `edge`.
UPSWEEP_DEVICE int count_below(index_t edge, index_t first, int count) {
  return static_cast<int>(clamped<index_t>(edge - first, 0, count));
}

/// Zero or not.
template <class Mask>
UPSWEEP_DEVICE unsigned bit_of(Mask bits, int step) {
  return static_cast<unsigned>(bits >> (step & (mask_bits<Mask> - 32))) & 1U << (step & 31);
}

/// One thread's items. Steps count them in scan order.
template <class T, int Count, bool Segmented>
struct thread_items {
  using mask = step_mask<Count>;

  /// One instruction adds three words, so a total alone costs half of a scan.
  template <class Op>
  static constexpr bool scans_once = !Segmented && device::is_word_sum<Op, T>;

  UPSWEEP_DEVICE bool holds(int step) const { return begin <= step && step < end; }

  UPSWEEP_DEVICE bool is_head(int step) const { return Segmented && bit_of(heads, step) != 0; }

  /// The first of two passes, which together replace the items with their inclusive scan.
  template <class Op>
  UPSWEEP_DEVICE summary<stretch_for<Op, T>> summarize(Op& op) {
    if constexpr (has_wide_stretches<Op, T>) {
      return {stretch_from_last_head(op), heads != 0 ? 1U : 0U};
    } else if constexpr (scans_once<Op>) {
      T total = 0;
      for (const box<T>& value : values) total = op(total, *value);
      return {total};
    } else {
      return scan_alone(op);
    }
  }

  /// The second pass joins the carry to the items before the first head, or where the first pass
  /// left them as they were, scans on from it.
  template <class Carry, class Op>
  UPSWEEP_DEVICE void join(const Carry& before, Op& op) {
    const mask before_first_head = ~heads & (heads - 1);
    carried = before.finish(*before.start(), op);
    UPSWEEP_UNROLL(Count)
    for (int step = 0; step < Count; ++step) {
      if constexpr (has_wide_stretches<Op, T>) {
        const bool stands_alone = is_head(step) || (step == begin && before.is_empty());
        if (holds(step)) {
          values[step] = device::combine_unless(stands_alone, op, previous(step), *values[step]);
        }
      } else if constexpr (scans_once<Op>) {
        values[step] = op(step == 0 ? *carried : *values[step - 1], *values[step]);
      } else if (holds(step)) {
        values[step] =
            before.join_if(Segmented ? bit_of(before_first_head, step) : 1, *values[step], op);
      }
    }
  }

  /// After `join`, the running value before an item. It means nothing where nothing precedes it.
  UPSWEEP_DEVICE T previous(int step) const {
    return step == 0 || step == begin ? *carried : *values[step - 1];
  }

  box<T> values[Count];
  box<T> carried;
  /// The steps that hold an item.
  int begin = 0;
  int end = Count;
  /// By step, and only among those.
  mask heads = 0;

 private:
  /// NVRTC would take a generic lambda for host code.
  struct steps_after {
    template <class Visit>
    UPSWEEP_DEVICE void operator()(Visit visit) const {
      UPSWEEP_UNROLL(Count)
      for (int step = 1; step < Count; ++step) {
        if (first < step && step < run.end) visit(*run.values[step]);
      }
    }

    const thread_items& run;
    int first;
  };

  template <class Op>
  UPSWEEP_DEVICE stretch_for<Op, T> stretch_from_last_head(Op& op) const {
    int first = begin;
    UPSWEEP_UNROLL(Count)
    for (int step = 1; step < Count; ++step) first = is_head(step) ? step : first;
    return device::fold(op, value_at(first), end - first - 1, steps_after{*this, first},
                        [&](int i) { return value_at(first + 1 + i); });
  }

  /// An index that is not a constant would move the items out of their registers.
  UPSWEEP_DEVICE T value_at(int wanted) const {
    box<T> found = values[0];
    UPSWEEP_UNROLL(Count)
    for (int step = 1; step < Count; ++step) found = step == wanted ? *values[step] : *found;
    return *found;
  }

  /// Scans the items as if no other thread had any.
  template <class Op>
  UPSWEEP_DEVICE summary<T> scan_alone(Op& op) {
    const mask alone = heads | (steps_below<mask>(Count) & ~steps_below<mask>(end)) |
                       (steps_below<mask>(begin + 1) & ~mask{1});
    box<T> total = values[0];
    UPSWEEP_UNROLL(Count)
    for (int step = 1; step < Count; ++step) {
      const unsigned is_alone = Segmented ? bit_of(alone, step) : step <= begin || step >= end;
      values[step] = device::combine_unless(is_alone, op, *values[step - 1], *values[step]);
      if (step < end) total = values[step];
    }
    return {total, heads != 0 ? 1U : 0U};
  }
};

}  // namespace upsweep::detail
