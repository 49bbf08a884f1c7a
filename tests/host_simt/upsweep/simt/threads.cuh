// Stands in for the library's header of this name.
#pragma once

#include <upsweep/core/config.hpp>

#include "machine.hpp"

#define UPSWEEP_DEVICE inline
#define UPSWEEP_KERNEL(threads, resident_blocks)
#define UPSWEEP_UNROLL(times)

namespace upsweep::detail::simt {

using host_simt::block_count;
using host_simt::block_index;
using host_simt::shared_memory;
using host_simt::sync_block;
using host_simt::thread_index;

inline void pause(int /*cycles*/) { host_simt::yield(); }
inline void await_previous_kernel() {}
inline void sync_warp() { host_simt::exchange_in_warp(0); }

inline unsigned ballot(bool vote) {
  const std::uint32_t* const votes = host_simt::exchange_in_warp(vote ? 1 : 0);
  unsigned mask = 0;
  for (int lane = 0; lane < 32; ++lane) mask |= votes[lane] << lane;
  return mask;
}

inline std::uint32_t shuffle(std::uint32_t word, int source_lane) {
  return host_simt::exchange_in_warp(word)[source_lane];
}

inline int highest_bit(unsigned mask) { return 31 - __builtin_clz(mask); }

}  // namespace upsweep::detail::simt
