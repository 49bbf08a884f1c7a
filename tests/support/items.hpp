// Item types, operators and random values whose scans are exact under any grouping.
#pragma once

#include <random>
#include <utility>
#include <vector>

#include "memory.hpp"

namespace test {

using random_bits = std::mt19937_64;

/// The map x -> scale * x + shift, modulo 2^32. It has no default constructor.
struct affine {
  TEST_CALLABLE affine(std::uint32_t a, std::uint32_t b) : scale(a), shift(b) {}

  std::uint32_t scale;
  std::uint32_t shift;
};

using affine_pair = std::pair<std::uint32_t, std::uint32_t>;

/// Associative and not commutative.
struct compose {
  TEST_CALLABLE affine operator()(const affine& first, const affine& then) const {
    return {first.scale * then.scale, then.scale * first.shift + then.shift};
  }
};

/// Neither associative nor commutative, so its result tells how the operands were grouped.
struct scramble {
  TEST_CALLABLE affine operator()(const affine& first, const affine& then) const {
    return {first.scale * 0x9e3779b1U + (then.scale ^ first.shift >> 7),
            first.shift * 0x85ebca6bU + (then.shift ^ first.scale >> 11)};
  }
};

template <class Field, int Count>
struct fields {
  Field at[Count];

  TEST_CALLABLE fields operator+(const fields& other) const {
    fields sum = *this;
    for (int i = 0; i < Count; ++i) sum.at[i] += other.at[i];
    return sum;
  }
};

struct unchanged {
  template <class T>
  TEST_CALLABLE T operator()(const T& item) const {
    return item;
  }
};

struct hash_of_index {
  TEST_CALLABLE std::uint32_t operator()(std::int64_t i) const {
    return static_cast<std::uint32_t>(static_cast<std::uint64_t>(i) * 0x9e3779b97f4a7c15 >> 32);
  }
};

template <class T>
struct draw {
  static T from(random_bits& bits) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(bits());
    } else {
      // Whole numbers of either sign, whose sums stay far below 2^24.
      return static_cast<T>(static_cast<float>(static_cast<int>(bits() % 15) - 7));
    }
  }
};

template <>
struct draw<affine> {
  /// An odd scale never wipes out the past.
  static affine from(random_bits& bits) {
    const std::uint64_t both = bits();
    return {static_cast<std::uint32_t>(both) | 1, static_cast<std::uint32_t>(both >> 32)};
  }
};

template <class Field, int Count>
struct draw<fields<Field, Count>> {
  static fields<Field, Count> from(random_bits& bits) {
    fields<Field, Count> item{};
    for (Field& field : item.at) field = draw<Field>::from(bits);
    return item;
  }
};

template <class T>
std::vector<T> random_items(std::int64_t count, random_bits& bits) {
  std::vector<T> items;
  items.reserve(count);
  for (std::int64_t i = 0; i < count; ++i) items.push_back(draw<T>::from(bits));
  return items;
}

/// Of either sign, under 1 in size, and using every bit, so that any regrouping shows.
template <class Real>
std::vector<Real> random_fractions(std::int64_t count, random_bits& bits) {
  std::vector<Real> items(count);
  for (Real& item : items) {
    const double fraction = static_cast<double>(static_cast<std::int64_t>(bits())) * 0x1p-63;
    item = static_cast<Real>(bits() % 4 == 0 ? fraction / 1000 : fraction);
  }
  return items;
}

/// For a scan whose grouping is known: reals are fractions, and other types as usual.
template <class T>
std::vector<T> random_items_that_round(std::int64_t count, random_bits& bits) {
  if constexpr (std::is_floating_point_v<T>) {
    return random_fractions<T>(count, bits);
  } else {
    return random_items<T>(count, bits);
  }
}

/// A product that the compiler cannot fuse with a sum.
template <class T>
T rounded_product(T a, T b) {
  const volatile T product = a * b;
  return product;
}

}  // namespace test
