// What one stretch of a line comes to, which is all that passes between ranks.
#pragma once

#include <upsweep/core/job.hpp>

namespace upsweep::detail::distributed {

/// An affine map that has no wide stretches. The back ends write only the state of an `affine_map`,
/// but a piece's effect on the state before it needs the scale too.
template <class Map>
struct whole_map {
  factor_of<Map> scale;
  state_of<Map> shift;
};

template <class Job, class Stretch = typename Job::stretch>
using carried = std::conditional_t<is_affine<Stretch>, whole_map<Stretch>, Stretch>;

template <class T>
inline constexpr bool is_whole_map = false;
template <class Map>
inline constexpr bool is_whole_map<whole_map<Map>> = true;

UPSWEEP_UNCHECKED
template <class Job>
UPSWEEP_HOST_DEVICE carried<Job> as_carried(const typename Job::accumulator& value) {
  if constexpr (Job::keeps_range) {
    return Job::stretch::of(value);
  } else if constexpr (is_affine<typename Job::accumulator>) {
    return {value.scale, value.shift};
  } else {
    return value;
  }
}

UPSWEEP_UNCHECKED
template <class Carried>
UPSWEEP_HOST_DEVICE auto as_state(const Carried& value) {
  if constexpr (is_wide_stretch<Carried>) {
    return value.state();
  } else if constexpr (is_whole_map<Carried>) {
    return value.shift;
  } else {
    return value;
  }
}

/// An operator need have no identity, so a stretch without items or init has no value.
template <class T>
struct partial {
  box<T> value;
  bool has_value = false;
  /// A line starts in it, so nothing earlier counts.
  bool starts_line = false;
};

UPSWEEP_UNCHECKED
template <class Access, class T, class Op>
UPSWEEP_HOST_DEVICE partial<T> join(Op& op, const partial<T>& earlier, const partial<T>& later) {
  if (!later.has_value) return earlier;
  if (!earlier.has_value || later.starts_line) return later;
  return {Access::combine(op, *earlier.value, *later.value), true, earlier.starts_line};
}

}  // namespace upsweep::detail::distributed
