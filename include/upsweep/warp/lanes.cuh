// The lanes that scan together, and what they can tell each other.
#pragma once

#include <upsweep/core/words.hpp>
#include <upsweep/simt/threads.cuh>

namespace upsweep::detail {

inline constexpr int warp_lanes = 32;

/// `count` is under 32.
UPSWEEP_DEVICE unsigned bits_below(int count) { return (1U << count) - 1; }

/// `Lanes` neighbouring lanes of a warp, ranked in scan order. Each of them that the block has must
/// make every call. Other groups may be elsewhere in the program.
template <int Lanes = warp_lanes, bool Reverse = false>
class lane_group {
 public:
  /// `thread` counts through the block in every dimension.
  UPSWEEP_DEVICE explicit lane_group(int thread) : lane_(thread & (warp_lanes - 1)) {}

  UPSWEEP_DEVICE int rank() const { return (Reverse ? ~lane_ : lane_) & (Lanes - 1); }

  /// Bit `i` is the vote of rank `i`.
  UPSWEEP_DEVICE unsigned ballot(bool vote) const {
    if constexpr (Lanes == 1) return vote ? 1 : 0;
    const unsigned votes = simt::ballot(members(), vote) >> lowest_lane();
    return Reverse ? simt::reverse_bits(votes) >> (warp_lanes - Lanes) : votes;
  }

  /// Divides the group into spans of `width` ranks, and gives the value of rank `source` within the
  /// caller's span. It means nothing if the block lacks that lane.
  template <class T>
  UPSWEEP_DEVICE box<T> shuffle(const box<T>& value, int source, int width = Lanes) const {
    if constexpr (Lanes == 1) return value;
    const int lane = (Reverse ? ~source : source) & (width - 1);
    auto parts = detail::copy_bytes<words_for<T>>(value);
    for (auto& word : parts.at) word = simt::shuffle(members(), word, lane, width);
    return detail::copy_bytes<box<T>>(parts);
  }

 private:
  UPSWEEP_DEVICE int lowest_lane() const { return lane_ & -Lanes; }
  UPSWEEP_DEVICE unsigned members() const { return ~0U >> (warp_lanes - Lanes) << lowest_lane(); }

  int lane_;
};

}  // namespace upsweep::detail
