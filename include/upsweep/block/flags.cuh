// A run's flags, in any of their forms, as a mask of bits.
//
// Each function gives `Count` flags from index `first` on, lowest bit first. `first` may be
// negative, and flags outside [0, n) are neither read nor meaningful.
#pragma once

#include <upsweep/warp/access.cuh>
#include <upsweep/warp/items.cuh>

namespace upsweep::detail {

template <int Count, class Flags>
UPSWEEP_DEVICE step_mask<Count> read_flags(Flags& flags, index_t n, index_t first) {
  using mask = step_mask<Count>;
  const mask inside = steps_below<mask>(count_below(n, first, Count)) &
                      ~steps_below<mask>(count_below(0, first, Count));
  mask found = 0;
  // Only a small block has long runs, and registers for all their flags at once.
  UPSWEEP_UNROLL(Count > 32 ? Count : 5)
  for (int i = 0; i < Count; ++i) {
    if (bit_of(inside, i) != 0 && device::read(flags, first + i)) found |= mask{1} << i;
  }
  return found;
}

template <int Count, class Words>
UPSWEEP_DEVICE step_mask<Count> read_flags(packed_flags<Words>& flags, index_t n, index_t first) {
  using word = std::make_unsigned_t<value_of<Words>>;
  constexpr unsigned word_bits = 8 * sizeof(word);
  const int end = count_below(n, first, Count);
  step_mask<Count> found = 0;
  UPSWEEP_UNROLL(1)
  for (int i = count_below(0, first, Count); i < end;) {
    const auto bit = static_cast<std::uint64_t>(first + i);
    const auto loaded = static_cast<word>(device::read(flags.words, bit / word_bits));
    found |= static_cast<step_mask<Count>>(loaded >> bit % word_bits) << i;
    i += static_cast<int>(word_bits - bit % word_bits);
  }
  return found;
}

template <class Flags>
inline constexpr bool are_bytes = false;
template <class Flag>
inline constexpr bool are_bytes<Flag*> = sizeof(Flag) == 1 && !std::is_volatile_v<Flag>;

using flag_vector = words<16, 16>;

/// Turns each byte that is not zero into 1.
UPSWEEP_DEVICE unsigned as_bools(unsigned bytes) {
  return (((bytes & 0x7f7f7f7fU) + 0x7f7f7f7fU) | bytes) >> 7 & 0x01010101U;
}

/// A bit for each byte, which is 0 or 1.
UPSWEEP_DEVICE unsigned pack_bools(const flag_vector& bools) {
  const auto eight = [&](int word) {
    return simt::add_byte_products(bools.at[word], 0x08040201U,
                                   simt::add_byte_products(bools.at[word + 1], 0x80402010U, 0));
  };
  return eight(0) + eight(2) * 256;
}

/// For lanes that each read the next bytes, as many as a Mask has bits. Eight lanes share a turn at
/// the banks, and miss each other because they start from different vectors.
template <class Mask>
UPSWEEP_DEVICE Mask read_aligned_flags(const void* flags, int lane) {
  constexpr int count = mask_bits<Mask> / 16;
  const int start = lane * count / 8 % count;
  flag_vector vectors[count];
  unsigned bits_in_use = 0;
  UPSWEEP_UNROLL(count)
  for (int i = 0; i < count; ++i) {
    vectors[i] = static_cast<const flag_vector*>(flags)[(start + i) & (count - 1)];
    for (const unsigned word : vectors[i].at) bits_in_use |= word;
  }
  // Nearly all flags are 0 or 1 already, and finding that out costs a sixth of making it so.
  if ((bits_in_use & 0xfefefefeU) != 0) {
    for (flag_vector& vector : vectors) {
      for (auto& word : vector.at) word = as_bools(word);
    }
  }
  Mask found = 0;
  UPSWEEP_UNROLL(count)
  for (int i = 0; i < count; ++i) found |= Mask{pack_bools(vectors[i])} << 16 * i;
  return found << 16 * start | found >> (-16 * start & (mask_bits<Mask> - 1));
}

/// For a whole warp whose lanes' runs lie end to end, from `warp_first` on. Read run by run, the
/// bytes would meet in the banks. So each lane reads an aligned chunk, and they exchange the bits.
template <int Count, class Flag>
UPSWEEP_DEVICE step_mask<Count> read_flags_together(lane_group<> lanes, Flag* flags, index_t n,
                                                    index_t warp_first, index_t first) {
  using mask = step_mask<Count>;
  constexpr int chunk = mask_bits<mask>;
  const int lane = lanes.rank();
  const int skew = static_cast<int>((reinterpret_cast<std::uintptr_t>(flags) + warp_first) % 16);
  const index_t lowest = warp_first - skew;
  const index_t own = lowest + chunk * lane;
  const bool is_inside = own >= 0 && own + chunk <= n;
  mask found = is_inside ? read_aligned_flags<mask>(flags + own, lane) : 0;

  // A chunk across either end of the flags is read by all, a byte a lane.
  UPSWEEP_UNROLL(1)
  for (unsigned ragged = lanes.ballot(!is_inside && own > -chunk && own < n); ragged != 0;) {
    const int owner = simt::highest_bit(ragged);
    ragged ^= 1U << owner;
    UPSWEEP_UNROLL(2)
    for (int part = 0; part < chunk; part += warp_lanes) {
      const index_t i = lowest + (chunk * owner + part + lane);
      const mask votes = lanes.ballot(i >= 0 && i < n && flags[i] != Flag{});
      if (lane == owner) found |= votes << part;
    }
  }

  const unsigned bit = skew + static_cast<int>(first - warp_first);
  const mask low = *lanes.shuffle<mask>(found, bit / chunk);
  const mask high = *lanes.shuffle<mask>(found, bit / chunk + 1);
  return low >> bit % chunk | high << 1 << (chunk - 1 - bit % chunk);
}

}  // namespace upsweep::detail
