// Values of any type as plain words, which is how a GPU moves them.
#pragma once

#include <upsweep/core/box.hpp>

namespace upsweep::detail {

/// `Bytes` bytes, in the widest units that `Alignment` allows.
template <std::size_t Bytes, std::size_t Alignment>
struct alignas(Alignment) words {
  using unit = std::conditional_t<Alignment >= 4, std::uint32_t,
                                  std::conditional_t<Alignment == 2, std::uint16_t, std::uint8_t>>;
  static constexpr int count = Bytes / sizeof(unit);

  unit at[count];
};

/// The fewest 32-bit words that hold a T.
template <class T>
using words_for = words<round_up(sizeof(T), std::size_t{4}), 4>;

/// The alignment of every element in an array of `bytes`-byte items that starts on 16 bytes.
UPSWEEP_HOST_DEVICE constexpr std::size_t array_alignment(std::size_t bytes) {
  return min_of(bytes & (~bytes + 1), std::size_t{16});
}

/// The leading bytes of `from`, then zeros.
template <class To, class From>
UPSWEEP_HOST_DEVICE To copy_bytes(const From& from) {
  To to{};
  memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), min_of(sizeof to, sizeof from));
  return to;
}

}  // namespace upsweep::detail
