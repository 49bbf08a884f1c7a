// The job and the checks behind `expand`. It is a scan whose operator keeps its earlier operand,
// and in which each segment starts from its value.
#pragma once

#include <upsweep/core/compaction.hpp>

namespace upsweep::detail {

struct keep_earlier {
  template <class T>
  UPSWEEP_HOST_DEVICE T operator()(const T& earlier, const T& /*later*/) const {
    return earlier;
  }
};

template <class T>
inline constexpr bool regroups_exactly<keep_earlier, T> = true;

/// The values are its `init_from`. Its input is all zeros, which show only where offsets are bad.
/// There they keep `looked_up` within bounds.
template <class Item, class Values, class Out, class Lines>
using scan_of_values = scan_job<verb::inclusive_scan, false, Item, repeated<Item>, Out, Lines,
                                keep_earlier, absent, per_line<Values>, absent>;

/// Along one line, a place puts each value at its segment's head instead. Then no part of the work
/// waits for another.
template <class Scan>
struct expand_job : Scan {
  static constexpr bool expands = true;
  static constexpr bool has_init = false;
  static constexpr bool has_init_per_line = false;
};

struct own_index {
  UPSWEEP_HOST_DEVICE index_t operator()(index_t i) const { return i; }
};

template <class Values, class Out, class Layout>
constexpr bool is_expansion() {
  if (!layout_rules<Layout>::hold() || !are_ranges<Values, Out, absent>()) return false;
  UPSWEEP_RULE(
      "expand needs to know where each value goes, so pass upsweep::by_offsets, with the exclusive "
      "sums of the lengths.",
      has_offsets<Layout>);
  UPSWEEP_RULE("each array that goes in needs one to go to, so pass zips of as many arrays.",
               pair_up<Values, Out>);
  return true;
}

/// Whatever is not one array of small plain items is expanded as the numbers of its segments, and
/// looked up as it is written.
template <class Values, class Out, class Lines>
auto make_expand_job(Values values, Out out, Lines lines) {
  using item = value_or<Values, value_of<Out>>;
  constexpr std::size_t most_bytes = 64;
  if constexpr (is_zip<Values> || !is_present<item> || !is_byte_copyable<item> ||
                sizeof(item) > most_bytes) {
    return detail::make_expand_job(index_reader<own_index, index_t>{},
                                   looked_up<Values, Out>{values, out}, lines);
  } else {
    using scan = scan_of_values<item, Values, Out, Lines>;
    const scan job{{*box<item>()}, out, lines, {}, {}, {values}, {}, {}};
    return std::conditional_t<Lines::kind == form::line, expand_job<scan>, scan>{job};
  }
}

template <class Values, class Out, class Lines>
job_regions checked_expand_regions(const Values& values, const Out& out, const Lines& lines) {
  const array_shape& shape = lines.shape;
  const bool is_by_columns = Lines::kind == form::columns;
  job_regions all;
  all.init.add_arrays("values", values, lines.totals());
  all.out.add_arrays("out", out, is_by_columns ? shape.outer * shape.length : shape.outer,
                     is_by_columns ? shape.inner : shape.length, shape.out_pitch);
  all.add_layout(lines);
  for (const region_list* other : {&all.init, &all.layout, &all.out}) {
    require_each_pair(require_apart, *other, all.out);
  }
  return all;
}

}  // namespace upsweep::detail
