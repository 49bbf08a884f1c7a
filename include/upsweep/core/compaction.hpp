// The job and the checks behind `compact`.
#pragma once

#include <upsweep/core/regions.hpp>

namespace upsweep::detail {

/// Items move as a scan's do, with their own type for its accumulator. The count is the one total.
template <class Item, class In, class Out, class Lines, class Keep, class Count>
struct compact_job
    : scan_job<verb::compact, false, Item, In, Out, Lines, plus, absent, absent, Count> {
  static constexpr bool keeps_by_flags = is_readable<Keep> || is_packed<Keep>;
  static constexpr bool totals_empty_lines = true;
  static constexpr bool has_host_function =
      compact_job::scan_job::has_host_function || is_host_function<Keep>;

  Keep keep;
};

template <class In, class Out, class Layout, class Keep, class Count>
constexpr bool is_compaction() {
  using item = value_or<In, value_of<Out>>;
  if (!layout_rules<Layout>::hold() || !are_ranges<In, unwrapped<Out>, unwrapped<Count>>())
    return false;
  UPSWEEP_RULE("compact takes one array in and one out, so compact each array of a zip alone.",
               !is_zip<In> && !is_zip<Out> && !is_zip<Count>);
  UPSWEEP_RULE("compact works on one line, so pass a count or upsweep::up_to.",
               is_bounded<Layout> || std::is_convertible_v<Layout, index_t>);
  UPSWEEP_RULE(
      "neither in nor out has an item type, so make one of them a pointer or "
      "iterator.",
      is_present<item>);
  UPSWEEP_RULE(
      "compact moves items of up to 1 KiB that are safe to copy by bytes, so "
      "compact their indices instead.",
      is_byte_copyable<item> && sizeof(item) <= largest_item_bytes);
  UPSWEEP_RULE(
      "keep is a predicate on items, a pointer to integer or bool flags, or "
      "upsweep::bits(words); for a container, pass its begin().",
      holds_integers<Keep> || is_index_reader<Keep> || is_packed<Keep> || is_host_function<Keep> ||
          (std::is_class_v<Keep> && !is_indexable<Keep> && !is_container<Keep>));
  UPSWEEP_RULE("the count is a whole number, so pass a pointer to an integer.",
               std::is_integral_v<value_or<Count, index_t>>);
  return true;
}

template <class In, class Out, class Layout, class Keep, class Count>
auto make_compact_job(In in, Out out, Layout layout, Keep keep, Count count) {
  using item = value_or<In, value_of<Out>>;
  auto lines = detail::checked_lines(layout);
  using counter = value_or<Count, index_t>;
  if (const index_t n = lines.items(); !is_in_range<counter>(n)) {
    fail("n is ", n, ", which overflows the ", sizeof(counter), "-byte count");
  }
  return compact_job<item, In, Out, decltype(lines), Keep, Count>{
      {in, out, lines, {}, {}, {}, count, {}}, keep};
}

/// `out` needs room only for what is kept, so no more than its first item can be checked.
template <class Job>
job_regions checked_compact_regions(const Job& job) {
  const index_t n = job.lines.items();
  const region in = detail::region_of("in", job.in, n);
  if constexpr (std::is_pointer_v<typename Job::out_type>) {
    if (n > 0 && job.out == nullptr)
      fail("out is a null pointer, and some of the ", n, " items may be kept");
  }
  const region out = detail::region_of("out", job.out, min_of<index_t>(n, 1));
  job_regions regions;
  regions.in.add(in);
  regions.out.add(out);
  regions.totals.add_arrays("count", job.totals, 1);
  regions.layout.add(detail::layout_region(job.lines));
  regions.layout.add(detail::flag_region("keep", job.keep, n));

  if (out.pointer != in.pointer || out.item_bytes != in.item_bytes) require_apart(in, out);
  require_each_pair(require_apart, regions.layout, regions.out);
  for (const region_list* other : {&regions.out, &regions.in, &regions.layout}) {
    require_each_pair(require_apart, *other, regions.totals);
  }
  return regions;
}

}  // namespace upsweep::detail
