// Scans by a whole block, inside a kernel: of items in registers, and of ranges in memory.
#pragma once

#include <upsweep/block/range.cuh>
#include <upsweep/block/scratch.cuh>
#include <upsweep/core/recurrence.hpp>
#include <upsweep/warp/members.cuh>

namespace upsweep {

/// The caller's block, of any size in one to three dimensions, with the members in
/// warp/members.cuh. They accumulate in T where it is a wider number of the item's kind. Every
/// thread of the block makes each call, and calls may follow each other with no barrier between
/// them.
template <class T, int Threads = 0>
class block : public detail::members<block<T, Threads>, T> {
 public:
  UPSWEEP_DEVICE explicit block(block_scratch<T, Threads>& scratch)
      : view_{detail::simt::optimizer_barrier_in_shared(scratch.shared_),
              detail::simt::optimizer_barrier(detail::simt::thread_rank())} {
    UPSWEEP_ASSERT(detail::simt::is_shared(&scratch), "block_scratch must be in shared memory");
    UPSWEEP_ASSERT((Threads == 0 || Threads == detail::simt::block_size()),
                   "the block's size is not the one that its block_scratch names");
  }

 private:
  friend class detail::members<block, T>;
  friend struct detail::block_access;

  template <class Accumulator, class Stretch, bool Reverse>
  UPSWEEP_DEVICE auto team() const {
    return view_.template team<Accumulator, Stretch, Reverse>();
  }

  detail::block_view<T, Threads> view_;
};

/// The verbs over a range of any length in shared or global memory, for a whole block. They take
/// every layout and the host's options. Each has a block barrier before its first read and after
/// its last write.
template <class T, int Threads, class In, class Out, class Layout, class... Arguments>
UPSWEEP_DEVICE void inclusive_scan(block<T, Threads> where, In in, Out out, Layout layout,
                                   Arguments... arguments) {
  detail::scan_range<detail::verb::inclusive_scan>(
      detail::block_access::view(where), in, out,
      detail::pick<detail::role::totals>(detail::absent{}, arguments...), layout, arguments...);
}

template <class T, int Threads, class In, class Out, class Layout, class... Arguments>
UPSWEEP_DEVICE void exclusive_scan(block<T, Threads> where, In in, Out out, Layout layout,
                                   Arguments... arguments) {
  detail::scan_range<detail::verb::exclusive_scan>(
      detail::block_access::view(where), in, out,
      detail::pick<detail::role::totals>(detail::absent{}, arguments...), layout, arguments...);
}

template <class T, int Threads, class In, class Out, class Layout, class... Arguments>
UPSWEEP_DEVICE void reduce(block<T, Threads> where, In in, Out out, Layout layout,
                           Arguments... arguments) {
  detail::scan_range<detail::verb::reduce>(detail::block_access::view(where), in, detail::absent{},
                                           out, layout, arguments...);
}

/// The scratch must hold a state and an `a`. For numbers, declare it for a type of twice the
/// state's size.
template <class T, int Threads, class A, class B, class H, class Layout, class... Options>
UPSWEEP_DEVICE void linear_recurrence(block<T, Threads> where, A a, B b, H h, Layout layout,
                                      Options... options) {
  using call = detail::recurrence<A, B, H, Options...>;
  if constexpr (call::obeys_rules()) {
    const auto as_factor = detail::device::converter<typename call::factor>{};
    detail::scan_range<detail::verb::inclusive_scan>(
        detail::block_access::view(where), call::inputs(a, b, as_factor), h,
        detail::pick<detail::role::totals>(detail::absent{}, options...), layout,
        detail::compose_affine{}, typename call::accumulator_option{},
        detail::unless_accumulator(options)...);
  }
}

}  // namespace upsweep
