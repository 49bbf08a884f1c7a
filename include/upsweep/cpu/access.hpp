// The host's half of core/access.inl, and its rules for the first item of a line.
#pragma once

#include <upsweep/core/job.hpp>
#include <upsweep/cpu/grouping.hpp>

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
template <class Values, class Out>
inline constexpr bool may_pack_bits<looked_up<Values, Out>> = may_pack_bits<Out>;

template <class Job>
constexpr bool needs_one_thread() {
  bool packs = may_pack_bits<typename Job::out_type> || may_pack_bits<typename Job::totals_type>;
  if constexpr (Job::compacts) packs |= may_pack_bits<decltype(Job::rejected)>;
  if constexpr (Job::numbers_segments) packs |= may_pack_bits<decltype(Job::keys_to)>;
  return packs;
}

/// Where one item lies in the inputs and in the outputs.
struct item_offsets {
  item_offsets plus(index_t items) const { return {in + items, out + items}; }

  index_t in;
  index_t out;
};

/// Floats are summed in a double, since a long fold in their own type loses most of their digits.
/// Rounding is monotonic, so the results stay consistent.
template <class Job>
inline constexpr bool sums_in_double =
    !Job::in_order && is_rounded_sum<typename Job::op_type, typename Job::accumulator> &&
    std::is_same_v<typename Job::accumulator, float>;

/// What a loop keeps from one item to the next.
template <class Job>
using running_type = std::conditional_t<sums_in_double<Job>, double, typename Job::accumulator>;

/// What tasks pass each other.
template <class Job>
using total_type = std::conditional_t<sums_in_double<Job>, double, typename Job::stretch>;

template <class Job>
running_type<Job> operand_at(Job& job, index_t offset) {
  using in = typename Job::in_type;
  constexpr bool may_be_product = !std::is_pointer_v<in> || Job::has_transform;
  if constexpr (may_be_product && is_real_sum<typename Job::op_type, running_type<Job>>) {
    return detail::already_rounded<running_type<Job>>(host::input_at(job, offset));
  } else {
    return host::input_at(job, offset);
  }
}

template <class Job>
void write_running(Job& job, item_offsets at, const running_type<Job>& running) {
  host::write_result(job, at.in, at.out, static_cast<typename Job::accumulator>(running));
}

/// Scans an item that follows `before`, and returns the running value.
template <class Job>
running_type<Job> advance(Job& job, const running_type<Job>& before, item_offsets at) {
  const auto through = host::fold_in(job, before, host::operand_at(job, at.in));
  host::write_running(job, at, Job::exclusive ? before : through);
  return through;
}

/// Scans the first item of a line, and returns the running value.
template <class Job>
running_type<Job> start_line(Job& job, [[maybe_unused]] index_t line, item_offsets at) {
  if constexpr (Job::has_init) {
    return host::advance(job, host::init_of(job, line), at);
  } else {
    const auto item = host::operand_at(job, at.in);
    if constexpr (Job::exclusive) {
      host::write_result(job, at.in, at.out, host::first_result(job));
    } else {
      host::write_running(job, at, item);
    }
    return item;
  }
}

}  // namespace upsweep::detail::host
