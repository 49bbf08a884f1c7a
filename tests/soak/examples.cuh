// Random inputs for a problem, and the outputs that they must give.
#pragma once

#include <cmath>
#include <random>

#include "problem.cuh"
#include "support/reference.hpp"

namespace soak {

using random_bits = std::mt19937_64;

struct line {
  std::int64_t first;
  std::int64_t length;
  std::int64_t stride = 1;
};

enum class verb { inclusive, reverse_inclusive, exclusive, reduce };

/// Reals are not negative, so that the error of a sum is small beside the sum.
template <class T>
std::vector<T> random_items(std::int64_t count, random_bits& bits) {
  std::vector<T> items(count);
  for (T& item : items) {
    item = std::is_integral_v<T> ? static_cast<T>(bits()) : static_cast<T>(bits() % 100000) / 7;
  }
  return items;
}

/// The lines cover all the items.
template <class Accumulator, class In, class Op>
std::vector<Accumulator> solved_serially(const std::vector<In>& items,
                                         const std::vector<line>& lines, verb chosen, Op op) {
  std::vector<Accumulator> out(chosen == verb::reduce ? lines.size() : items.size());
  for (std::size_t number = 0; number < lines.size(); ++number) {
    const auto at = [&](std::int64_t i) { return lines[number].first + i * lines[number].stride; };
    test::serial_scan<Accumulator>(
        {1, lines[number].length}, chosen == verb::reverse_inclusive, {},
        [&](std::int64_t i) { return items[at(i)]; }, op,
        [&](std::int64_t i, const std::optional<Accumulator>& before, Accumulator through) {
          if (chosen == verb::reduce) return;
          out[at(i)] = chosen == verb::exclusive ? before.value_or(0) : through;
        },
        [&](std::int64_t /*row*/, const std::optional<Accumulator>& total) {
          if (chosen == verb::reduce) out[number] = total.value_or(0);
        });
  }
  return out;
}

/// Integers must equal the serial scan. Sums of reals must repeat their first result, which must be
/// close to the serial sum of doubles.
template <class In, class Out, class Op>
example draw_example(const problem& posed, std::int64_t n, const std::vector<line>& lines,
                     verb chosen, Op op, random_bits& bits) {
  const std::vector<In> items = random_items<In>(n, bits);
  if constexpr (std::is_integral_v<Out>) {
    return {guarded(items), guarded(solved_serially<Out>(items, lines, chosen, op))};
  } else {
    const std::vector<double> close = solved_serially<double>(items, lines, chosen, op);
    std::vector<Out> sums(close.size());
    const std::vector<word> first = posed.result_of(guarded(items), guarded(sums).size());
    std::memcpy(sums.data(), &first[guard_words], sums.size() * sizeof(Out));
    for (std::size_t i = 0; i < sums.size(); ++i) {
      if (std::abs(sums[i] - close[i]) <= 1e-4 * close[i]) continue;
      throw std::runtime_error(posed.name() + " is wrong at item " + std::to_string(i));
    }
    return {guarded(items), guarded(sums)};
  }
}

/// `scan(gpu, stream, in, out)` makes the call, which does `chosen` by `op` along the lines.
template <class In, class Out, class Op, class Scan>
problem pose(const std::string& name, std::size_t scratch_bytes, const std::vector<line>& lines,
             verb chosen, Op op, random_bits& bits, Scan scan) {
  std::int64_t n = 0;
  for (const line& each : lines) n += each.length;
  problem posed(name + " of " + std::to_string(n) + " items", scratch_bytes,
                [scan](const upsweep::gpu& gpu, cudaStream_t stream, const void* in, void* out) {
                  scan(gpu, stream, static_cast<const In*>(in), static_cast<Out*>(out));
                });
  posed.load([&] { return draw_example<In, Out>(posed, n, lines, chosen, op, bits); });
  return posed;
}

/// Segments that cover `n` items. A few are long enough to cross tiles.
inline std::vector<line> random_segments(std::int64_t n, random_bits& bits) {
  std::vector<line> segments;
  for (std::int64_t first = 0; first < n; first += segments.back().length) {
    const auto length = static_cast<std::int64_t>(1 + bits() % (bits() % 64 == 0 ? 30000 : 100));
    segments.push_back({first, std::min(length, n - first)});
  }
  return segments;
}

inline std::vector<line> lines_of(const upsweep::axis& shape) {
  std::vector<line> lines;
  for (std::int64_t slab = 0; slab < shape.outer; ++slab) {
    for (std::int64_t j = 0; j < shape.inner; ++j) {
      lines.push_back({slab * shape.length * shape.inner + j, shape.length, shape.inner});
    }
  }
  return lines;
}

}  // namespace soak
