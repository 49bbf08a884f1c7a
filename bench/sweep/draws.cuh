// The part of a sweep's case that is drawn at run time: its shape, alignment and segments.
#pragma once

#include <cmath>
#include <sstream>

#include "../trial.cuh"
#include "kinds.cuh"

namespace bench::sweep {

/// The standard distributions differ between libraries.
class dice {
 public:
  explicit dice(std::uint64_t seed) : state_(seed << 32) {}

  std::int64_t below(std::int64_t limit) {
    return static_cast<std::int64_t>(random_bits(state_++) % limit);
  }

  /// Uniform in its logarithm. Half are cut to their two highest bits, as programs' sizes often
  /// are.
  std::int64_t size(std::int64_t low, std::int64_t high) {
    const double share = static_cast<double>(below(1 << 20)) / (1 << 20);
    const auto drawn =
        std::llround(static_cast<double>(low) * std::pow(static_cast<double>(high) / low, share));
    const std::int64_t unit = std::int64_t{1} << std::max(std::ilogb(drawn) - 1, 0);
    return below(2) == 0 ? drawn : std::max<std::int64_t>(drawn / unit * unit, low);
  }

 private:
  std::uint64_t state_;
};

/// Where offsets have nine empty segments for each of the others.
enum class empty_segments { none, first, spread };

struct draw {
  form layout;
  volume size;
  std::int64_t padding = 0;
  /// In units of each array's alignment.
  int in_shift = 0;
  int out_shift = 0;
  std::int64_t mean_segment = 0;
  /// Three quarters of the items are then in long segments, among stretches of the usual ones.
  bool uneven = false;
  empty_segments empties = empty_segments::none;

  std::string describe() const {
    std::ostringstream text;
    if (size.outer > 1) text << size.outer << " x ";
    text << size.length;
    if (size.inner > 1) text << " x " << size.inner;
    if (padding > 0) text << ", padded by " << padding;
    if (mean_segment > 0) text << ", mean " << mean_segment << (uneven ? ", uneven" : "");
    if (empties == empty_segments::first) text << ", first 90% empty";
    if (empties == empty_segments::spread) text << ", 90% empty";
    if (in_shift + out_shift > 0) text << ", shifted " << in_shift << " and " << out_shift;
    return text.str();
  }
};

inline draw draw_case(form layout, std::int64_t items, dice& roll) {
  draw made{layout, {1, items, 1}};
  const auto split = [&](std::int64_t& whole, std::int64_t least_rest) {
    const std::int64_t part = roll.size(2, whole / least_rest);
    whole = (whole + part - 1) / part;
    return part;
  };
  if (layout == form::rows || layout == form::columns) {
    const std::int64_t width = split(items, 2);
    made.size = layout == form::rows ? volume{items, width, 1} : volume{1, items, width};
    if (width >= 16 && roll.below(4) == 0) {
      made.padding = roll.size(1, std::min<std::int64_t>(width / 8, 128));
    }
  } else if (layout == form::axis) {
    made.size.inner = split(items, 4);
    made.size.length = split(items, 2);
    made.size.outer = items;
  } else if (layout != form::line) {
    made.mean_segment = roll.size(2, std::min<std::int64_t>(items / 2, 1 << 20));
    made.uneven = roll.below(3) == 0;
  }
  if (roll.below(2) == 0) {
    made.in_shift = static_cast<int>(roll.below(16));
    made.out_shift = roll.below(2) == 0 ? made.in_shift : static_cast<int>(roll.below(16));
  }
  return made;
}

using owners = std::vector<std::shared_ptr<void>>;

template <class T>
T* allocate(owners& owned, std::int64_t count, int shift) {
  return static_cast<T*>(owned.emplace_back(device_array<T>(count + shift)).get()) + shift;
}

/// A flag for each step of a line.
const std::uint8_t* draw_flags(const draw& drawn, owners& owned);

/// Writes the offsets of those segments, and returns how many segments there are.
int list_starts(const std::uint8_t* flags, int n, int* offsets);

/// The segments that lines share, in every form. Without any, the pointers are null.
struct numbered_steps {
  int segments = 1;
  const int* offsets = nullptr;
  const std::uint8_t* flags = nullptr;
  /// Each step's segment. These serve as keys.
  const int* numbers = nullptr;
};

numbered_steps draw_steps(const draw& drawn, owners& owned);

/// The cases of a layout that have options, other verbs, or outputs of another type.
template <form Form>
void add_options(std::vector<benchmark_case>& cases);

}  // namespace bench::sweep
