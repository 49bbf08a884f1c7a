// Where the first and last segments of a rank's piece begin, by flags or by keys.
#pragma once

#include <upsweep/core/words.hpp>
#include <upsweep/mpi/group.hpp>
#include <upsweep/mpi/local.hpp>

namespace upsweep::detail::distributed {

/// An item's flag or key.
UPSWEEP_UNCHECKED
template <class Access, class Lines>
UPSWEEP_HOST_DEVICE auto mark_at(Lines& lines, index_t i) {
  if constexpr (has_keys<Lines>) {
    return Access::read(lines.heads.keys, i);
  } else {
    return Access::flag_at(lines.heads.flags, i);
  }
}

/// Whether neighbours with these marks are in two segments.
UPSWEEP_UNCHECKED
template <class Access, class Lines, class Mark>
UPSWEEP_HOST_DEVICE bool are_apart([[maybe_unused]] Lines& lines,
                                   [[maybe_unused]] const Mark& lower, const Mark& higher) {
  if constexpr (has_keys<Lines>) {
    return !Access::keys_match(lines.heads.equal, lower, higher);
  } else {
    return higher;
  }
}

template <class Lines>
using stored_mark = words<mark_bytes<Lines>, 1>;

template <class Mark, class Lines>
UPSWEEP_HOST_DEVICE constexpr bool can_send_marks() {
  UPSWEEP_RULE(
      "keys pass between ranks by bytes, so use plain ones of up to 1 KiB, or from from_index up "
      "to 64 bytes.",
      is_byte_copyable<Mark> && sizeof(Mark) <= min_of(mark_bytes<Lines>, largest_item_bytes));
  return true;
}

/// Keys from `from_index` show their type only where they are read.
template <class Lines>
constexpr bool can_send_known_keys() {
  if constexpr (has_keys<Lines>)
    return can_send_marks<value_of<decltype(Lines::heads_type::keys)>, Lines>();
  return true;
}

/// What a rank shows its neighbours.
template <class Lines>
struct piece_ends {
  stored_mark<Lines> lowest;
  stored_mark<Lines> highest;
  bool has_items;
};

template <class Access, class Lines>
struct ends_reader {
  UPSWEEP_UNCHECKED
  UPSWEEP_HOST_DEVICE piece_ends<Lines> operator()() {
    using mark = decltype(distributed::mark_at<Access>(lines, 0));
    static_assert(can_send_marks<mark, Lines>());
    if (lines.items() == 0) return {};
    const mark lowest = distributed::mark_at<Access>(lines, 0);
    const mark highest = distributed::mark_at<Access>(lines, lines.items() - 1);
    return {detail::copy_bytes<stored_mark<Lines>>(lowest),
            detail::copy_bytes<stored_mark<Lines>>(highest), true};
  }

  Lines lines;
};

template <class Access, class Lines>
struct ends_comparer {
  UPSWEEP_UNCHECKED
  UPSWEEP_HOST_DEVICE bool operator()() {
    using mark = box<decltype(distributed::mark_at<Access>(lines, 0))>;
    return distributed::are_apart<Access>(lines, *detail::copy_bytes<mark>(lower),
                                          *detail::copy_bytes<mark>(higher));
  }

  Lines lines;
  stored_mark<Lines> lower;
  stored_mark<Lines> higher;
};

/// Collective. Whether the piece's first item in scan order is the first of its segment.
template <bool Reverse, class Local, class Lines>
bool opens_with_head(group& ranks, Local& here, const Lines& lines) {
  using access = typename Local::access;
  const auto own =
      distributed::evaluate<piece_ends<Lines>>(here, ends_reader<access, Lines>{lines});
  const auto all = ranks.all_gather(std::vector{own});
  if (!own.has_items) return false;

  constexpr int back = Reverse ? 1 : -1;
  for (int rank = ranks.rank() + back; rank >= 0 && rank < ranks.size(); rank += back) {
    if (!all[rank].has_items) continue;
    const piece_ends<Lines>& lower = Reverse ? own : all[rank];
    const piece_ends<Lines>& higher = Reverse ? all[rank] : own;
    return distributed::evaluate<bool>(
        here, ends_comparer<access, Lines>{lines, lower.highest, higher.lowest});
  }
  return true;
}

inline constexpr std::int32_t largest_window = 1 << 30;

/// Gives `step` if a segment's lowest index is that many steps from `origin`.
template <class Access, class Lines>
struct edge_probe {
  UPSWEEP_UNCHECKED
  UPSWEEP_HOST_DEVICE std::int32_t operator()(index_t step) {
    const index_t higher = origin + direction * step;
    const auto mark = distributed::mark_at<Access>(lines, higher);
    const bool is_edge = distributed::are_apart<Access>(
        lines, has_keys<Lines> ? distributed::mark_at<Access>(lines, higher - 1) : mark, mark);
    return is_edge ? static_cast<std::int32_t>(step) : largest_window;
  }

  Lines lines;
  index_t origin;
  index_t direction;
};

/// Tries `count` indices from `origin` on, and returns how many come before the first that is the
/// lowest of a segment. Its windows grow, so that short segments cost little and long ones few
/// waits.
template <class Local, class Lines>
index_t steps_to_edge(Local& here, const Lines& lines, index_t origin, index_t direction,
                      index_t count, index_t window) {
  using probe = edge_probe<typename Local::access, Lines>;
  using search = scan_job<verb::reduce, false, std::int32_t, index_reader<probe>, absent, one_line,
                          minimum, absent, absent, std::int32_t*>;
  auto* const result = here.template allocate<std::int32_t>(1);
  for (index_t done = 0; done < count;) {
    const one_line steps = line_of_length(min_of(window, count - done));
    const probe from_here{lines, origin + direction * done, direction};
    here.run(search{{from_here}, {}, steps, {}, {}, {}, result, {}});
    const index_t found = distributed::download(here, result, 1).front();
    if (found < steps.items()) return done + found;
    done += steps.items();
    window = min_of<index_t>(8 * window, largest_window);
  }
  return count;
}

/// Positions in scan order. Both are the number of items if there is no head.
struct outer_heads {
  index_t first;
  index_t last;
};

/// Collective.
template <bool Reverse, class Local, class Lines>
outer_heads find_outer_heads(group& ranks, Local& here, const Lines& lines) {
  const index_t n = lines.items();
  const auto steps_to_head = [&](index_t position, index_t direction, index_t count) {
    return distributed::steps_to_edge(here, lines, Reverse ? n - position : position,
                                      Reverse ? -direction : direction, count,
                                      ranks.limited.first_window);
  };
  const bool opens = distributed::opens_with_head<Reverse>(ranks, here, lines);
  const index_t first = opens || n == 0 ? 0 : 1 + steps_to_head(1, 1, n - 1);
  if (first == n) return {n, n};
  return {first, n - 1 - steps_to_head(n - 1, -1, n - 1 - first)};
}

}  // namespace upsweep::detail::distributed
