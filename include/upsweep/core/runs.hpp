// A job that numbers the segments of its flags or keys as it finds them, as a reduce by key does.
#pragma once

#include <upsweep/core/checks.hpp>

namespace upsweep::detail {

/// Count, Keys and Starts are outputs, or `absent`.
template <class Scan, class Count, class Keys, class Starts>
struct numbering_job : Scan {
  static constexpr bool numbers_segments = true;
  /// No segment is empty.
  static constexpr bool totals_empty_lines = false;
  static constexpr bool writes_keys = is_present<Keys>;
  static constexpr bool writes_starts = is_present<Starts>;
  static constexpr bool has_host_function = Scan::has_host_function || is_host_function<Count> ||
                                            is_host_function<Keys> || is_host_function<Starts>;

  Count count_to;
  Keys keys_to;
  Starts starts_to;
};

template <class Output>
inline constexpr bool takes_whole_numbers =
    !is_present<Output> || (is_writable<Output> && std::is_integral_v<value_or<Output, index_t>>);

template <class Layout, class... Arguments>
constexpr bool can_describe_segments() {
  using keys = unwrapped<picked<role::keys_to, absent, Arguments...>>;
  UPSWEEP_RULE(
      "count_to, keys_to and starts_to describe the segments of one line, so pass "
      "upsweep::by_flags or upsweep::by_keys with a count of items.",
      !describes_segments<Arguments...> || (has_marks<Layout> && !is_shape<shape_type_of<Layout>>));
  UPSWEEP_RULE("keys_to needs upsweep::by_keys, so with flags use upsweep::starts_to.",
               !is_present<keys> || has_keys<Layout>);
  UPSWEEP_RULE(
      "keys_to takes a non-const pointer, a random-access iterator or upsweep::to_index(g); for a "
      "container, pass its begin().",
      !is_present<keys> || is_writable<keys>);
  UPSWEEP_RULE("count_to and starts_to write whole numbers, so pass a pointer to an integer.",
               takes_whole_numbers<unwrapped<picked<role::count_to, absent, Arguments...>>> &&
                   takes_whole_numbers<unwrapped<picked<role::starts_to, absent, Arguments...>>>);
  return true;
}

/// The job as it is, unless the call needs the numbers of segments that are yet to be found.
template <class Job, class... Arguments>
auto with_numbering(const Job& job, [[maybe_unused]] Arguments... arguments) {
  if constexpr (has_marks<typename Job::lines_type> &&
                (Job::has_totals || describes_segments<Arguments...>)) {
    auto count = detail::unwrap(detail::pick<role::count_to>(absent{}, arguments...));
    auto keys = detail::unwrap(detail::pick<role::keys_to>(absent{}, arguments...));
    auto starts = detail::unwrap(detail::pick<role::starts_to>(absent{}, arguments...));
    require_room_for<decltype(count)>("count_to", job.lines.items());
    require_room_for<decltype(starts)>("starts_to", job.lines.items());
    return numbering_job<Job, decltype(count), decltype(keys), decltype(starts)>{job, count, keys,
                                                                                 starts};
  } else {
    return job;
  }
}

}  // namespace upsweep::detail
