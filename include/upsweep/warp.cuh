// Scans across the lanes of a warp, inside a kernel.
#pragma once

#include <upsweep/warp/members.cuh>

namespace upsweep {

/// The caller's group of `Lanes` neighbouring lanes, with the members in warp/members.cuh. It needs
/// no shared memory and no other group, so groups may diverge from each other. A group that the end
/// of the block cuts short scans the lanes that it has.
template <int Lanes = detail::warp_lanes>
class warp : public detail::members<warp<Lanes>, detail::absent> {
  static_assert(Lanes >= 1 && Lanes <= detail::warp_lanes && (Lanes & (Lanes - 1)) == 0,
                "upsweep: a group has 1, 2, 4, 8, 16 or 32 lanes, so take the next of those and "
                "pass upsweep::valid(count).");

  friend class detail::members<warp, detail::absent>;

  template <class Accumulator, class Stretch, bool Reverse>
  UPSWEEP_DEVICE detail::warp_team<Lanes, Reverse> team() const {
    return {detail::simt::thread_rank(), detail::simt::block_size()};
  }
};

}  // namespace upsweep
