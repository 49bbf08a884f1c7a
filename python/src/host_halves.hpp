// 16-bit reals for the CPU, since C++17 has none and CUDA's headers may be missing. They round to
// the nearest, and ties go to even.
#pragma once

#include <cmath>
#include <cstdint>

#include <upsweep/core/words.hpp>

namespace upsweep::python {

/// Drops the low `count` bits.
inline std::uint32_t rounded_shift(std::uint32_t bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

struct bfloat16 {
  bfloat16() = default;
  explicit bfloat16(float value)
      : bits(std::isnan(value) ? 0x7fc0
                               : rounded_shift(detail::copy_bytes<std::uint32_t>(value), 16)) {}

  explicit operator float() const { return detail::copy_bytes<float>(std::uint32_t{bits} << 16); }

  std::uint16_t bits;
};

struct float16 {
  float16() = default;
  explicit float16(float value)
      : bits((std::signbit(value) ? sign_bit : 0) | bits_of_size(std::abs(value))) {}

  explicit operator float() const {
    const float size = size_of_bits(bits & ~sign_bit);
    return (bits & sign_bit) != 0 ? -size : size;
  }

  std::uint16_t bits;

 private:
  static constexpr std::uint32_t sign_bit = 0x8000;
  static constexpr std::uint32_t infinity = 0x7c00;
  static constexpr std::uint32_t least_normal = 0x0400;
  static constexpr int missing_digits = 13;
  static constexpr std::uint32_t bias_difference = (127 - 15) << 23;

  static std::uint32_t bits_of_size(float size) {
    if (std::isnan(size)) return infinity | 0x200;
    if (size >= 0x1p16F) return infinity;
    if (size < 0x1p-14F) return static_cast<std::uint32_t>(std::lrint(size * 0x1p24F));
    return rounded_shift(detail::copy_bytes<std::uint32_t>(size) - bias_difference, missing_digits);
  }

  static float size_of_bits(std::uint32_t size) {
    if (size < least_normal) return static_cast<float>(size) * 0x1p-24F;
    // Twice the difference fills a float's exponent, as infinities and NaNs need.
    return detail::copy_bytes<float>((size << missing_digits) +
                                     (size >= infinity ? 2 : 1) * bias_difference);
  }
};

}  // namespace upsweep::python
