// A run's flags, in any of their forms, as a mask of bits.
//
// Each function gives `Count` flags from index `first` on, lowest bit first. `first` may be
// negative, and flags outside [0, n) are neither read nor meaningful.
#pragma once

#include <upsweep/block/access.cuh>
#include <upsweep/warp/lanes.cuh>

namespace upsweep::detail {

/// The part of `count` indices from `first` that lies below `edge`.
UPSWEEP_DEVICE int count_below(index_t edge, index_t first, int count) {
  return static_cast<int>(clamped<index_t>(edge - first, 0, count));
}

template <int Count, class Flags>
UPSWEEP_DEVICE unsigned read_flags(Flags& flags, index_t n, index_t first) {
  const auto below = [&](index_t edge) {
    return static_cast<unsigned>((std::uint64_t{1} << count_below(edge, first, Count)) - 1);
  };
  const unsigned inside = below(n) & ~below(0);
  unsigned mask = 0;
  UPSWEEP_UNROLL(Count)
  for (int i = 0; i < Count; ++i) {
    if ((inside & 1U << i) != 0 && device::read(flags, first + i)) mask |= 1U << i;
  }
  return mask;
}

template <int Count, class Words>
UPSWEEP_DEVICE unsigned read_flags(packed_flags<Words>& flags, index_t n, index_t first) {
  using word = std::make_unsigned_t<value_of<Words>>;
  constexpr unsigned word_bits = 8 * sizeof(word);
  const int end = count_below(n, first, Count);
  unsigned mask = 0;
  UPSWEEP_UNROLL(1)
  for (int i = count_below(0, first, Count); i < end;) {
    const auto bit = static_cast<std::uint64_t>(first + i);
    const auto loaded = static_cast<word>(device::read(flags.words, bit / word_bits));
    mask |= static_cast<unsigned>(loaded >> bit % word_bits) << i;
    i += static_cast<int>(word_bits - bit % word_bits);
  }
  return mask;
}

template <class Flags>
inline constexpr bool are_bytes = false;
template <class Flag>
inline constexpr bool are_bytes<Flag*> = sizeof(Flag) == 1 && !std::is_volatile_v<Flag>;

/// A bit for each byte, set if the byte is not zero.
UPSWEEP_DEVICE unsigned nonzero_bytes(words<16, 16> bytes) {
  const auto top_bits = [&](int word) {
    return (((bytes.at[word] & 0x7f7f7f7fU) + 0x7f7f7f7fU) | bytes.at[word]) & 0x80808080U;
  };
  const auto eight_times_128 = [&](int word) {
    return simt::add_byte_products(top_bits(word), 0x08040201U,
                                   simt::add_byte_products(top_bits(word + 1), 0x80402010U, 0));
  };
  return (eight_times_128(0) + eight_times_128(2) * 256) >> 7;
}

/// For a whole warp whose lanes' runs lie end to end, from `warp_first` on. Read run by run, the
/// bytes would meet in the banks. So each lane reads 32 aligned bytes, and they exchange the bits.
template <class Flag>
UPSWEEP_DEVICE unsigned read_flags_together(lane_group<> lanes, Flag* flags, index_t n,
                                            index_t warp_first, index_t first) {
  using vector = words<16, 16>;
  const int lane = lanes.rank();
  const int skew = static_cast<int>((reinterpret_cast<std::uintptr_t>(flags) + warp_first) % 16);
  const index_t own = warp_first - skew + 32 * lane;
  unsigned mask = 0;
  if (own >= 0 && own + 32 <= n) {
    // Eight lanes share a turn at the banks, and miss each other if four take their halves swapped.
    const auto* const halves = reinterpret_cast<const vector*>(flags + own);
    const int swapped = lane >> 2 & 1;
    const unsigned both = nonzero_bytes(halves[swapped]) | nonzero_bytes(halves[swapped ^ 1]) << 16;
    mask = swapped != 0 ? both << 16 | both >> 16 : both;
  } else if (own > -32 && own < n) {
    mask = read_flags<32>(flags, n, own);
  }
  const unsigned bit = skew + static_cast<int>(first - warp_first);
  const std::uint64_t low = *lanes.shuffle<unsigned>(mask, bit / 32);
  const std::uint64_t high = *lanes.shuffle<unsigned>(mask, bit / 32 + 1);
  return static_cast<unsigned>((high << 32 | low) >> bit % 32);
}

}  // namespace upsweep::detail
