// How the tiles of a scan notice bad offsets, between them reading each at least once.
//
// The offsets are good if they ascend and their two ends are in range. A tile compares those that
// it reads anyway, and the tiles' windows leave none out. But a crowded tile reads only a few of
// its own, and may have too many for one block. So they are taken in groups: the whole launch
// checks the groups that cover few items, and a crowded tile its other groups, of which good
// offsets make few.
#pragma once

#include <upsweep/gpu/heads/offset_index.cuh>
#include <upsweep/gpu/offset_check.cuh>

namespace upsweep::detail {

/// One for each thread of blocks of `Warps` warps. Every lane of a warp makes each call.
template <class Lines, int Warps>
class offset_watch {
  using offsets_type = decltype(Lines::heads_type::offsets);

 public:
  UPSWEEP_DEVICE explicit offset_watch(Lines& lines) : lines_(lines) {
    if (lines.segments() == 0) return;
    const index_t first = check().offset(0);
    has_seen_bad_ =
        first < 0 || is_bad_offset(check().offset(lines.segments()), first, lines.shape.length);
  }

  UPSWEEP_DEVICE void note(bool descend) { has_seen_bad_ |= descend; }

  /// For the whole block.
  UPSWEEP_DEVICE void check_crowded_tile(offset_window window) {
    check_groups(window.first / group + warp_index(), window.last / group + 1, Warps,
                 [](bool covers_few_items) { return !covers_few_items; });
  }

  /// For the whole launch, after its tiles.
  UPSWEEP_DEVICE void finish(bool has_tiles, bool may_have_crowds, report_address to) {
    if (!has_tiles || may_have_crowds) {
      check_groups(index_t{simt::block_index()} * Warps + warp_index(),
                   divide_up(lines_.segments(), group), index_t{simt::block_count()} * Warps,
                   [&](bool covers_few_items) { return covers_few_items || !has_tiles; });
    }
    const index_t bad = check().first_of_all(has_seen_bad_);
    if (lane_index() == 0) check().report(bad, std::is_unsigned_v<value_of<offsets_type>>, to);
  }

  /// For the whole launch, where the tiles have checked nothing.
  UPSWEEP_DEVICE void check_all(report_address to) { finish(false, false, to); }

 private:
  static constexpr index_t group = 2048;
  static constexpr std::uint64_t few_items = group / 8;

  UPSWEEP_DEVICE offset_check<offsets_type> check() const { return detail::check_of(lines_); }

  /// Each lane looks at the ends of one group, and the warp then checks those that are wanted.
  template <class IsWanted>
  UPSWEEP_DEVICE void check_groups(index_t first, index_t end, index_t stride, IsWanted is_wanted) {
    const auto edge = [&](index_t number) {
      return static_cast<std::uint64_t>(check().offset(min_of(number * group, lines_.segments())));
    };
    UPSWEEP_UNROLL(1)
    for (; first < end; first += warp_lanes * stride) {
      const index_t own = first + lane_index() * stride;
      unsigned wanted =
          simt::ballot(~0U, own < end && is_wanted(edge(own + 1) - edge(own) <= few_items));
      while (wanted != 0) {
        const int lane = simt::highest_bit(wanted);
        wanted ^= 1U << lane;
        const index_t begin = (first + lane * stride) * group + 1;
        note(check().first_bad(begin + lane_index(), begin + group, warp_lanes) != no_bad_offset);
      }
    }
  }

  Lines& lines_;
  bool has_seen_bad_ = false;
};

}  // namespace upsweep::detail
