// What the ranks' calls must have in common, because it decides which messages they exchange.
#pragma once

#include <array>
#include <string>

#include <upsweep/core/job.hpp>

namespace upsweep::detail::distributed {

/// How an error speaks of one term of a signature. A term without `choices` is a number.
struct term_words {
  const char* name;
  const char* choices[5];

  std::string describe(long value) const {
    return choices[0] == nullptr ? std::to_string(value) : choices[value];
  }
};

inline constexpr term_words terms[] = {
    {"the verb", {"validate", "inclusive_scan", "exclusive_scan", "reduce", "linear_recurrence"}},
    {"the layout", {"numbered lines", "by_flags", "by_keys"}},
    {"the number of lines", {}},
    {"the bytes in a key", {}},
    {"the bytes in the accumulator", {}},
    {"the alignment of the accumulator", {}},
    {"the kind of accumulator", {"a struct", "an integer", "a real"}},
    {"whether it is a product or recurrence of real or complex numbers", {"no", "yes"}},
    {"the direction", {"forward", "reverse"}},
    {"init", {"left out", "given"}},
    {"totals", {"left out", "given"}}};

inline constexpr std::size_t term_count = std::extent_v<decltype(terms)>;

/// A value for each of the `terms`.
using signature = std::array<long, term_count>;

/// The room for a flag or key on its way to another rank. Host code cannot ask a device lambda what
/// it returns, so keys from `from_index` get a fixed amount.
template <class Lines>
inline constexpr std::size_t mark_bytes = sizeof(bool);
template <class Keys, class Equal>
inline constexpr std::size_t mark_bytes<line_layout<form::line, key_heads<Keys, Equal>>> =
    is_present<value_of<Keys>> ? sizeof(value_of<Keys>) : 64;

template <class Lines>
inline constexpr long layout_choice = has_flags<Lines> ? 1 : (has_keys<Lines> ? 2 : 0);

template <class Job>
constexpr long verb_choice() {
  if (is_affine<typename Job::accumulator>) return 4;
  if (!Job::has_out) return 3;
  return Job::exclusive ? 2 : 1;
}

template <class Lines>
signature signature_to_validate(const Lines& lines) {
  return {0, layout_choice<Lines>, lines.totals()};
}

template <class Job>
signature signature_of(const Job& job) {
  using lines = typename Job::lines_type;
  using state = typename Job::state;
  return {verb_choice<Job>(),
          layout_choice<lines>,
          job.lines.totals(),
          mark_bytes<lines>,
          sizeof(typename Job::accumulator),
          alignof(state),
          is_number<state> + is_real<state>,
          Job::keeps_range,
          Job::reverse,
          Job::has_init,
          Job::has_totals};
}

}  // namespace upsweep::detail::distributed
