// Sums that round, and the ways in which they must agree with each other.
#pragma once

#include <cmath>

#include "items.hpp"

namespace test {

/// Non-negative, over a wide range of sizes, and often zero.
inline std::vector<float> weights(std::int64_t count, random_bits& bits) {
  std::vector<float> items(count);
  for (float& item : items) {
    const int exponent = -static_cast<int>(bits() % 24) - 20;
    item = bits() % 3 == 0 ? 0 : std::ldexp(static_cast<float>(bits() % 1000000), exponent);
  }
  return items;
}

/// The exclusive and inclusive sums of the same items.
struct paired_sums {
  /// For the line of `length` items from index `first`, `stride` apart.
  ::testing::AssertionResult agree(std::int64_t first, std::int64_t length, bool reverse,
                                   float total, std::int64_t stride = 1) const {
    const auto at = [&](std::int64_t step) {
      return first + stride * (reverse ? length - 1 - step : step);
    };
    auto failure = ::testing::AssertionFailure();
    for (std::int64_t step = 0; step < length; ++step) {
      const std::int64_t i = at(step);
      if (step > 0 && before[i] != through[at(step - 1)]) return failure << "they differ at " << i;
      if (!(through[i] >= before[i])) return failure << "the sum falls at " << i;
      if (items[i] == 0 && through[i] != before[i]) return failure << "a zero counts at " << i;
    }
    if (total != through[at(length - 1)]) return failure << "the total differs from " << first;
    return ::testing::AssertionSuccess();
  }

  std::vector<float> items;
  std::vector<float> before;
  std::vector<float> through;
};

}  // namespace test
