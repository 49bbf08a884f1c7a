// The host's half of core/access.inl, and its rules for the first item of a line.
#pragma once

#include <upsweep/core/job.hpp>

namespace upsweep::detail::host {

namespace side = host;
inline constexpr bool is_host = true;

#define UPSWEEP_SIDE inline
#include <upsweep/core/access.inl>
#undef UPSWEEP_SIDE

/// `std::vector<bool>` packs its items into words, which two threads must not share.
template <class Iterator>
inline constexpr bool may_pack_bits =
    std::is_same_v<value_of<Iterator>, bool> && !std::is_pointer_v<Iterator>;
template <class Tuple, class... Arrays>
inline constexpr bool may_pack_bits<zipped<Tuple, Arrays...>> = (may_pack_bits<Arrays> || ...);

template <class Job>
inline constexpr bool needs_one_thread =
    may_pack_bits<typename Job::out_type> || may_pack_bits<typename Job::totals_type>;

/// Where one item lies in the inputs and in the outputs.
struct item_offsets {
  item_offsets plus(index_t items) const { return {in + items, out + items}; }

  index_t in;
  index_t out;
};

/// Scans an item that follows `before`, and returns the running value.
template <class Job>
typename Job::accumulator advance(Job& job, const typename Job::accumulator& before,
                                  item_offsets at) {
  const auto through = host::combine(job.op, before, host::input_at(job, at.in));
  host::write_result(job, at.in, at.out, job.writes_exclusive() ? before : through);
  return through;
}

/// Scans the first item of a line, and returns the running value.
template <class Job>
typename Job::accumulator start_line(Job& job, [[maybe_unused]] index_t line, item_offsets at) {
  if constexpr (Job::has_init) {
    return host::advance(job, host::init_of(job, line), at);
  } else {
    const auto item = host::input_at(job, at.in);
    if (!job.writes_exclusive()) {
      host::write_result(job, at.in, at.out, item);
    } else if constexpr (Job::exclusive) {
      host::write_result(job, at.in, at.out, host::first_result(job));
    }
    return item;
  }
}

}  // namespace upsweep::detail::host
