// The memory that a call names, and the checks on it: null, misaligned and overlapping pointers.
#pragma once

#include <initializer_list>

#include <upsweep/core/checks.hpp>

namespace upsweep::detail {

/// Equally spaced runs of bytes. Empty for an argument that is not a pointer or has no items.
struct region {
  const char* name = "";
  const void* pointer = nullptr;
  index_t item_bytes = 0;
  index_t runs = 0;
  index_t run_bytes = 0;
  index_t pitch_bytes = 0;

  bool empty() const { return runs == 0; }
  index_t span_bytes() const { return (runs - 1) * pitch_bytes + run_bytes; }

  /// Bytes from this region's start to the other's.
  index_t distance_to(const region& other) const {
    return static_cast<index_t>(reinterpret_cast<std::uintptr_t>(other.pointer) -
                                reinterpret_cast<std::uintptr_t>(pointer));
  }
};

inline region checked_region(const char* name, const void* pointer, index_t item_bytes,
                             std::size_t alignment, index_t height, index_t width, index_t pitch) {
  if (height == 0 || width == 0) return {};
  if (pointer == nullptr) fail(name, " is a null pointer, for ", height * width, " items");
  if (const auto excess = reinterpret_cast<std::uintptr_t>(pointer) % alignment; excess != 0) {
    fail(name, " is ", excess, " bytes past the ", alignment, "-byte alignment of its type");
  }
  if (height * pitch > (index_t{1} << 62) / item_bytes) {
    fail(name, " has ", height * pitch, " items of ", item_bytes, " bytes, which overflows");
  }
  if (pitch == width) {
    const index_t bytes = height * width * item_bytes;
    return {name, pointer, item_bytes, 1, bytes, bytes};
  }
  return {name, pointer, item_bytes, height, width * item_bytes, pitch * item_bytes};
}

template <class Iterator>
region region_of([[maybe_unused]] const char* name, [[maybe_unused]] const Iterator& iterator,
                 [[maybe_unused]] index_t height, [[maybe_unused]] index_t width = 1,
                 [[maybe_unused]] index_t pitch = 1) {
  if constexpr (std::is_pointer_v<Iterator>) {
    using item = value_of<Iterator>;
    return checked_region(name, const_cast<const item*>(iterator), sizeof(item), alignof(item),
                          height, width, pitch);
  } else {
    return {};
  }
}

/// Exact, so that one matrix may sit in the padding of another.
inline bool overlap(const region& a, const region& b) {
  if (a.empty() || b.empty()) return false;
  const index_t shift = a.distance_to(b);
  if (shift >= a.span_bytes() || shift <= -b.span_bytes()) return false;

  const auto first_run_ending_after = [](const region& runs, index_t byte) {
    return byte < runs.run_bytes ? 0 : (byte - runs.run_bytes) / runs.pitch_bytes + 1;
  };
  const index_t first = first_run_ending_after(a, shift);
  // With equal pitches the pattern repeats, so the first run to reach `b` speaks for the rest.
  const index_t end = a.pitch_bytes == b.pitch_bytes ? lesser(a.runs, first + 1) : a.runs;
  for (index_t run = first; run < end; ++run) {
    const index_t start = run * a.pitch_bytes - shift;
    const index_t other = first_run_ending_after(b, start);
    if (other >= b.runs) return false;
    if (other * b.pitch_bytes < start + a.run_bytes) return true;
  }
  return false;
}

inline void require_apart(const region& a, const region& b) {
  if (overlap(a, b)) {
    fail(b.name, " overlaps ", a.name, ", starting ", a.distance_to(b), " bytes from it");
  }
}

inline void require_same_or_apart(const region& a, const region& b) {
  const bool same = a.pointer == b.pointer && a.item_bytes == b.item_bytes &&
                    a.run_bytes == b.run_bytes && a.pitch_bytes == b.pitch_bytes;
  if (!same && overlap(a, b)) {
    fail(b.name, " partly overlaps ", a.name, ", starting ", a.distance_to(b),
         " bytes from it; in place needs the same address, item size and pitch");
  }
}

template <class Flags>
region flag_region(const char* name, const Flags& flags, index_t n) {
  if constexpr (is_packed<Flags>) {
    constexpr index_t word_bits = 8 * sizeof(value_of<decltype(flags.words)>);
    return detail::region_of(name, flags.words, divide_up(n, word_bits));
  } else if constexpr (is_readable<Flags>) {
    return detail::region_of(name, flags, n);
  } else {
    return {};
  }
}

/// The array that a layout itself names, if any.
template <class Lines>
region layout_region([[maybe_unused]] const Lines& lines) {
  if constexpr (is_bounded<Lines>) {
    return detail::region_of("length", lines.length, 1);
  } else if constexpr (has_offsets<Lines>) {
    return detail::region_of("offsets", lines.offsets, lines.segments > 0 ? lines.segments + 1 : 0);
  } else if constexpr (has_flags<Lines>) {
    return detail::flag_region("flags", lines.flags, lines.items);
  } else if constexpr (has_keys<Lines>) {
    return detail::region_of("keys", lines.keys, lines.items);
  } else {
    return {};
  }
}

struct job_regions {
  region in;
  region out;
  region totals;
  region init;
  region layout;
  /// A second input: the `a` of a recurrence, or the flags of `compact`.
  region side;

  template <class Check>
  void for_each(Check check) const {
    for (const region* each : {&in, &out, &totals, &init, &layout, &side}) {
      if (!each->empty()) check(*each);
    }
  }
};

template <class Job>
void require_valid_overlap(const job_regions& regions) {
  using lines = typename Job::lines_type;
  require_same_or_apart(regions.in, regions.out);
  require_same_or_apart(regions.side, regions.out);
  require_same_or_apart(regions.init, regions.totals);
  // A reduce of one-item lines may be in place, like any other output of the input's shape.
  (Job::has_out || has_offsets<lines> ? require_apart : require_same_or_apart)(regions.in,
                                                                               regions.totals);
  (has_keys<lines> ? require_same_or_apart : require_apart)(regions.out, regions.layout);
  require_apart(regions.out, regions.totals);
  require_apart(regions.out, regions.init);
  require_apart(regions.totals, regions.layout);
  require_apart(regions.side, regions.totals);
}

/// Throws unless every pointer in the job is usable and nothing written overlaps anything else.
template <class Job>
job_regions checked_regions(const Job& job) {
  const auto area = detail::extent(job.lines);
  const index_t lines = detail::line_count(job.lines);
  const auto items = [&](const char* name, const auto& iterator, index_t pitch) {
    return detail::region_of(name, iterator, area.height, area.width, pitch);
  };
  job_regions regions;
  regions.in = items(Job::is_recurrence ? "b" : "in", job.in, area.pitch);
  regions.out = items(Job::is_recurrence ? "h" : "out", job.out, area.out_pitch);
  regions.totals = detail::region_of(Job::has_out ? "totals" : "out", job.totals, lines);
  if constexpr (Job::has_init_per_line) {
    regions.init = detail::region_of("init_from", job.init.iterator, lines);
  }
  regions.layout = detail::layout_region(job.lines);
  regions.side = items("a", job.factors, area.pitch);
  require_valid_overlap<Job>(regions);
  return regions;
}

}  // namespace upsweep::detail
