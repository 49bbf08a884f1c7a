// The job and the checks behind `compact` and `partition`.
#pragma once

#include <upsweep/core/regions.hpp>
#include <upsweep/core/runs.hpp>
#include <upsweep/core/words.hpp>

namespace upsweep::detail {

/// What `compact` and `partition` need to know of their inputs, one by one.
template <class In, class Out, class Indices = indices_of<In>>
struct moved_items;

template <class In, class Out, int... I>
struct moved_items<In, Out, index_list<I...>> {
  template <int Index>
  using item = moved_as<Index, In, Out, absent>;

  static constexpr bool are_plain =
      (is_byte_copyable<item<I>> && ...) && (sizeof(item<I>) + ...) <= largest_item_bytes;
  static constexpr bool suit_shared_memory = ((alignof(item<I>) <= 128) && ...);

  /// Those from `from_index` are worked out again where they are needed, and take no room.
  static constexpr std::size_t stored_bytes =
      ((is_present<value_of<array_type<I, In>>> ? sizeof(item<I>) : 0) + ...);
};

/// Whether a GPU closes up the items themselves within a tile, as it does for one array that has
/// one place to go. Otherwise it leaves them where they are, and picks out those to write.
template <class In, class Rejected>
inline constexpr bool closes_up = !is_zip<In> && is_present<value_of<In>> && !is_present<Rejected>;

/// Stands where a scan has its accumulator, and sizes tiles and scratch.
template <class In, class Out, class Rejected>
using compacted_item =
    std::conditional_t<closes_up<In, Rejected>, value_of<In>,
                       words<max_of<std::size_t>(moved_items<In, Out>::stored_bytes, 1), 1>>;

/// Items arrive as a scan's do. The count is the one total, and Rejected is an output or `absent`.
template <class In, class Out, class Rejected, class Lines, class Keep, class Count>
struct compact_job : scan_job<verb::compact, false, compacted_item<In, Out, Rejected>, In, Out,
                              Lines, plus, absent, absent, Count> {
  /// The arrays whose types the items of `from_index` take. Two outputs may disagree, so in a
  /// partition those items keep their own.
  using typed_by = std::conditional_t<is_present<Rejected>, In, Out>;

  static constexpr bool keeps_by_flags = is_readable<Keep> || is_packed<Keep>;
  static constexpr bool picks_items = !closes_up<In, Rejected>;
  static constexpr bool partitions = is_present<Rejected>;
  static constexpr bool totals_empty_lines = true;
  static constexpr bool has_host_function = compact_job::scan_job::has_host_function ||
                                            is_host_function<Keep> || is_host_function<Rejected>;

  Keep keep;
  Rejected rejected;
};

/// Whether each array of In has one of Out to go to.
template <class In, class Out>
inline constexpr bool pair_up = is_zip<In> == is_zip<Out> && array_count<In> == array_count<Out>;

/// Unwraps an argument of a call that copies items from In to Out, and to Other if there is one. A
/// `zip_iterator` becomes a zip only if they all do.
template <bool IsInput, class In, class Out, class Other = absent, class Arrays>
auto unwrap_moved(Arrays arrays) {
  using inputs = decltype(detail::unwrap_all<true>(std::declval<In>()));
  if constexpr (is_zip<Arrays> ||
                (pair_up<inputs, unwrapped_outputs<Out>> &&
                 (!is_present<Other> || pair_up<inputs, unwrapped_outputs<Other>>))) {
    return detail::unwrap_all<IsInput>(arrays);
  } else if constexpr (IsInput) {
    return detail::unwrap_input(arrays);
  } else {
    return detail::unwrap(arrays);
  }
}

template <class In, class Out, class Rejected>
constexpr bool has_plain_items() {
  UPSWEEP_RULE(
      "compact and partition move items of up to 1 KiB in all that are safe to copy by bytes, so "
      "move their indices instead.",
      moved_items<In, Out>::are_plain);
  UPSWEEP_RULE(
      "partition, and compact of a zip, take items that are aligned to at most 128 bytes, so lower "
      "the type's alignas.",
      (!is_zip<In> && !is_present<Rejected>) || moved_items<In, Out>::suit_shared_memory);
  return true;
}

template <class In, class Out, class Rejected, class Layout, class Keep, class Count>
constexpr bool is_compaction() {
  if (!layout_rules<Layout>::hold() || !are_ranges<In, Out, Rejected>()) return false;
  UPSWEEP_RULE("compact and partition work on one line, so pass a count or upsweep::up_to.",
               !is_segmented<Layout> && !is_shape<Layout>);
  UPSWEEP_RULE(
      "keep is a predicate on items, a pointer to integer or bool flags, or "
      "upsweep::bits(words); for a container, pass its begin().",
      holds_integers<Keep> || is_index_reader<Keep> || is_packed<Keep> || is_host_function<Keep> ||
          (std::is_class_v<Keep> && !is_indexable<Keep> && !is_container<Keep> && !is_zip<Keep>));
  UPSWEEP_RULE("the count is a whole number, so pass a pointer to an integer.",
               takes_whole_numbers<Count>);
  constexpr bool have_partners =
      pair_up<In, Out> && (!is_present<Rejected> || pair_up<In, Rejected>);
  UPSWEEP_RULE("each array that goes in needs one to go to, so pass zips of as many arrays.",
               have_partners);
  if constexpr (have_partners && array_count<In> > 0) {
    return has_plain_items<In, Out, Rejected>();
  }
  return false;
}

template <class In, class Out, class Rejected, class Layout, class Keep, class Count>
auto make_compact_job(In in, Out out, Rejected rejected, Layout layout, Keep keep, Count count) {
  auto lines = detail::checked_lines(layout);
  require_room_for<Count>("count", lines.items());
  return compact_job<In, Out, Rejected, decltype(lines), Keep, Count>{
      {in, out, lines, {}, {}, {}, count, {}}, keep, rejected};
}

inline void require_in_place_or_apart(const region& in, const region& out) {
  if (out.pointer != in.pointer || out.item_bytes != in.item_bytes) require_apart(in, out);
}

template <class Job>
job_regions checked_compact_regions(const Job& job) {
  const index_t n = job.lines.items();
  job_regions all;
  all.in.add_arrays("in", job.in, n);
  all.out.add_open_ended(Job::partitions ? "kept" : "out", job.out, n);
  all.other_out.add_open_ended("rejected", job.rejected, n);
  all.totals.add_arrays("count", job.totals, 1);
  all.add_layout(job.lines);
  all.layout.add(detail::flag_region("keep", job.keep, n));

  for (const region_list* written : {&all.out, &all.other_out}) {
    require_each_pair(require_in_place_or_apart, all.in, *written);
    require_each_pair(require_apart, all.layout, *written);
    require_each_pair(require_apart, *written, *written);
  }
  require_each_pair(require_apart, all.out, all.other_out);
  for (const region_list* other : {&all.out, &all.other_out, &all.in, &all.layout}) {
    require_each_pair(require_apart, *other, all.totals);
  }
  return all;
}

}  // namespace upsweep::detail
