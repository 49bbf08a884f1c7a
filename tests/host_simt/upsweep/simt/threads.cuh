// Stands in for the library's header of this name.
#pragma once

#include <upsweep/core/config.hpp>

#include "machine.hpp"

#define UPSWEEP_DEVICE inline
#define UPSWEEP_KERNEL(threads, resident_blocks)
#define UPSWEEP_UNROLL(times)
#define UPSWEEP_UNROLL_ALL

namespace upsweep::detail::simt {

using host_simt::block_count;
using host_simt::block_index;
using host_simt::block_size;
using host_simt::is_local;
using host_simt::is_shared;
using host_simt::shared_memory;
using host_simt::sync_block;
using host_simt::thread_index;

inline constexpr bool wastes_registers = false;

inline int thread_rank() { return thread_index(); }
inline std::uint64_t grid_size() { return block_count(); }

inline void pause(int /*cycles*/) { host_simt::yield(); }
inline void await_previous_kernel() {}
inline void sync_warp() { host_simt::exchange_in_warp(host_simt::warp_call::barrier, ~0U, 0); }

inline unsigned ballot(unsigned lanes, bool vote) {
  const std::uint32_t* const votes =
      host_simt::exchange_in_warp(host_simt::warp_call::vote, lanes, vote ? 1 : 0);
  unsigned mask = 0;
  for (int lane = 0; lane < 32; ++lane) mask |= (votes[lane] == 1 ? 1U : 0U) << lane;
  return mask;
}

inline std::uint32_t shuffle(unsigned lanes, std::uint32_t word, int source_lane, int width) {
  const int source = (thread_index() % 32 & -width) + (source_lane & (width - 1));
  return host_simt::exchange_in_warp(host_simt::warp_call::shuffle, lanes, word)[source];
}

inline int count_bits(unsigned mask) { return __builtin_popcount(mask); }

inline unsigned shift_pair(unsigned low, unsigned high, int shift) {
  return static_cast<unsigned>((std::uint64_t{high} << 32 | low) >> (shift & 31));
}

inline std::uint64_t multiply_high(std::uint64_t a, std::uint64_t b) {
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(a) * b >> 64);
}

inline int bit_width(unsigned number) { return number == 0 ? 0 : 32 - __builtin_clz(number); }
inline int highest_bit(unsigned mask) { return bit_width(mask) - 1; }

template <class Mask>
Mask reverse_bits(Mask mask) {
  Mask reversed = 0;
  for (std::size_t bit = 0; bit < 8 * sizeof mask; ++bit)
    reversed = reversed << 1 | (mask >> bit & 1);
  return reversed;
}

inline float divide_roughly(float a, float b) { return a / b; }

inline std::uint32_t add_if(unsigned condition, std::uint32_t amount, std::uint32_t sum) {
  return condition != 0 ? sum + amount : sum;
}

inline std::uint32_t add_unless(unsigned condition, std::uint32_t amount, std::uint32_t sum) {
  return condition != 0 ? sum : sum + amount;
}

inline std::uint32_t add_byte_products(std::uint32_t a, std::uint32_t b, std::uint32_t sum) {
  for (int shift = 0; shift < 32; shift += 8) sum += (a >> shift & 0xff) * (b >> shift & 0xff);
  return sum;
}

inline int optimizer_barrier(int value) { return value; }

template <class T>
T& optimizer_barrier_in_shared(T& object) {
  return object;
}

template <class Work>
void call_out_of_line(Work work) {
  work();
}

inline void assume([[maybe_unused]] bool fact) { assert(fact); }

}  // namespace upsweep::detail::simt
