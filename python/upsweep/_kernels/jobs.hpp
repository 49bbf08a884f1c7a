// A job from its parts. Python has checked them, and has chosen every type.
#pragma once

#include <upsweep/core/job.hpp>

#include "side.hpp"

namespace upsweep::detail::python {

// A derivative may have more inputs than a zip can. It then reads them as one, item by item.

template <class Arrays>
struct records {
  UPSWEEP_HOST_DEVICE auto operator()(index_t offset) const {
    return at(offset, indices_of<Arrays>{});
  }

  template <int... Indices>
  UPSWEEP_HOST_DEVICE auto at(index_t offset, index_list<Indices...> /*arrays*/) const {
    return list<std::decay_t<decltype(side::read(array_at<Indices>(arrays), offset))>...>{
        {side::read(array_at<Indices>(arrays), offset)}...};
  }

  Arrays arrays;
};

/// A transform or a projection that is given such a record.
template <class F>
struct unpacking {
  template <int... Indices, class... Items>
  UPSWEEP_HOST_DEVICE auto operator()(
      const list_entries<index_list<Indices...>, Items...>& record) const {
    return function(entry<Indices>(record)...);
  }

  template <class Result, int... Indices, class... Items>
  UPSWEEP_HOST_DEVICE auto operator()(
      const Result& result, const list_entries<index_list<Indices...>, Items...>& record) const {
    return function(result, entry<Indices>(record)...);
  }

  F function;
};

template <class F>
UPSWEEP_HOST_DEVICE auto unpacking_if_present([[maybe_unused]] F function) {
  if constexpr (is_present<F>) {
    return unpacking<F>{function};
  } else {
    return absent{};
  }
}

template <bool Exclusive, bool Reverse, bool Sequential, class Accumulator, class In, class Out,
          class Lines, class Op, class Transform, class Init, class Totals = absent,
          class Projection = absent>
UPSWEEP_HOST_DEVICE auto job_of(In in, Out out, Lines lines, Op op, Transform transform, Init init,
                                Totals totals = {}, Projection projection = {}) {
  if constexpr (array_count<In> > most_zipped) {
    return job_of<Exclusive, Reverse, Sequential, Accumulator>(
        upsweep::from_index(records<In>{in}), out, lines, op, unpacking<Transform>{transform}, init,
        totals, unpacking_if_present(projection));
  } else {
    constexpr verb scan = Exclusive ? verb::exclusive_scan : verb::inclusive_scan;
    return scan_job<scan, Reverse, Accumulator, In, Out, Lines, Op, Transform, Init, Totals,
                    Projection, false, Sequential>{in,        out,  lines,  op,
                                                   transform, init, totals, projection};
  }
}

template <form Form, class Heads = absent>
UPSWEEP_HOST_DEVICE line_layout<Form, Heads> lines_of(array_shape shape, Heads heads = {}) {
  return {shape, heads, {}};
}

/// The same rows. The compiler then sees that they are dense, and leaves out the ways to move
/// padded ones, which would be a third of a kernel.
UPSWEEP_HOST_DEVICE array_shape without_padding(array_shape rows) {
  return {rows.outer, rows.length, 1, rows.length, rows.length};
}

template <class Offsets>
UPSWEEP_HOST_DEVICE offset_heads<Offsets> heads_by_offsets(Offsets offsets, index_t segments) {
  return {offsets, segments};
}

template <class Flags>
UPSWEEP_HOST_DEVICE flag_heads<Flags> heads_by_flags(Flags flags, index_t outer_stride) {
  return {flags, outer_stride};
}

template <class Keys>
UPSWEEP_HOST_DEVICE key_heads<Keys, equal_keys> heads_by_keys(Keys keys, index_t outer_stride) {
  return {keys, {}, outer_stride};
}

}  // namespace upsweep::detail::python
