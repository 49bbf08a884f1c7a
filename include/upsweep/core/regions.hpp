// The memory that a call names, and the checks on it: null, misaligned and overlapping pointers.
#pragma once

#include <initializer_list>

#include <upsweep/core/checks.hpp>

namespace upsweep::detail {

/// How an error speaks of an argument, or of one array of a zip.
struct array_name {
  array_name(const char* whole = "", int number = -1) : argument(whole), member(number) {}

  const char* argument;
  int member;
};

[[gnu::cold]] inline void append(std::string& message, array_name name) {
  if (name.member >= 0) message += "array " + std::to_string(name.member) + " of ";
  message += name.argument;
}

/// Equally spaced runs of bytes. Empty for an argument that is not a pointer or has no items.
struct region {
  array_name name;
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

inline region checked_region(array_name name, const void* pointer, index_t item_bytes,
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
region region_of([[maybe_unused]] array_name name, [[maybe_unused]] const Iterator& iterator,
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
  const index_t end = a.pitch_bytes == b.pitch_bytes ? min_of(a.runs, first + 1) : a.runs;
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

/// The offsets, flags or keys of a layout, if it has any.
template <class Lines>
region heads_region([[maybe_unused]] const Lines& lines) {
  [[maybe_unused]] const auto& heads = lines.heads;
  if constexpr (has_offsets<Lines>) {
    return detail::region_of("offsets", heads.offsets, heads.segments > 0 ? heads.segments + 1 : 0);
  } else if constexpr (is_segmented<Lines>) {
    const index_t marks =
        lines.items() == 0 ? 0 : (lines.outer() - 1) * heads.outer_stride + lines.shape.length;
    if constexpr (has_flags<Lines>) {
      return detail::flag_region("flags", heads.flags, marks);
    } else {
      return detail::region_of("keys", heads.keys, marks);
    }
  } else {
    return {};
  }
}

/// The regions of one argument, which may be a zip. None is empty.
class region_list {
 public:
  void add(const region& memory) {
    if (!memory.empty()) regions_[count_++] = memory;
  }

  template <class Arrays>
  void add_arrays(const char* name, const Arrays& arrays, index_t height, index_t width = 1,
                  index_t pitch = 1) {
    detail::for_each_index<array_count<Arrays>>([&](auto member) {
      add(detail::region_of({name, is_zip<Arrays> ? int{member} : -1},
                            detail::array_at<decltype(member)::value>(arrays), height, width,
                            pitch));
    });
  }

  /// For an output that takes up to `most` items, and needs room only for those that it gets. So no
  /// more can be checked than the `least` that it gets if it gets any.
  template <class Arrays>
  void add_open_ended(const char* name, const Arrays& arrays, index_t most, index_t least = 1) {
    detail::for_each_index<array_count<Arrays>>([&](auto member) {
      const array_name own{name, is_zip<Arrays> ? int{member} : -1};
      const auto& array = detail::array_at<decltype(member)::value>(arrays);
      if constexpr (std::is_pointer_v<std::decay_t<decltype(array)>>) {
        if (most > 0 && array == nullptr) {
          fail(own, " is a null pointer, and up to ", most, " items may be written");
        }
      }
      add(detail::region_of(own, array, min_of(most, least)));
    });
  }

  const region* begin() const { return regions_; }
  const region* end() const { return regions_ + count_; }

 private:
  region regions_[most_zipped];
  int count_ = 0;
};

struct job_regions {
  template <class Lines>
  void add_layout(const Lines& lines) {
    layout.add(detail::heads_region(lines));
    layout.add(detail::region_of("length", lines.bound, 1));
  }

  region_list in;
  region_list out;
  region_list totals;
  region_list init;
  region_list layout;
  /// What `partition` rejects, or what is written about segments.
  region_list other_out;

  template <class Check>
  void for_each(Check check) const {
    for (const region_list* argument : {&in, &out, &totals, &init, &layout, &other_out}) {
      for (const region& memory : *argument) check(memory);
    }
  }
};

inline void require_each_pair(void (*require)(const region&, const region&),
                              const region_list& first, const region_list& second) {
  for (const region& a : first) {
    for (const region& b : second) {
      // Within one list, each pair comes once.
      if (&first != &second || &a < &b) require(a, b);
    }
  }
}

/// A reduce of one-item lines may be in place, like any other output of the input's shape. So may
/// the keys of one line.
inline void require_valid_overlap(const job_regions& all, bool totals_may_be_in,
                                  bool out_may_be_keys) {
  require_each_pair(require_same_or_apart, all.in, all.out);
  require_each_pair(require_same_or_apart, all.init, all.totals);
  require_each_pair(totals_may_be_in ? require_same_or_apart : require_apart, all.in, all.totals);
  require_each_pair(out_may_be_keys ? require_same_or_apart : require_apart, all.out, all.layout);
  for (const region_list* other : {&all.out, &all.totals, &all.init}) {
    require_each_pair(require_apart, all.out, *other);
  }
  require_each_pair(require_apart, all.totals, all.totals);
  require_each_pair(require_apart, all.totals, all.layout);
  for (const region_list* other : {&all.in, &all.out, &all.totals, &all.layout, &all.other_out}) {
    require_each_pair(require_apart, *other, all.other_out);
  }
}

/// Throws unless every pointer in the job is usable and nothing written overlaps anything else.
template <class Job>
job_regions checked_regions(const Job& job) {
  using lines = typename Job::lines_type;
  const array_shape shape = job.lines.shape;
  const bool is_by_columns = Job::kind == form::columns;
  const index_t height = is_by_columns ? shape.outer * shape.length : shape.outer;
  const index_t width = is_by_columns ? shape.inner : shape.length;

  job_regions regions;
  constexpr bool is_recurrence = is_affine<typename Job::accumulator>;
  if constexpr (is_recurrence && array_count<typename Job::in_type> == 2) {
    regions.in.add_arrays("b", detail::array_at<1>(job.in), height, width, shape.pitch);
    regions.in.add_arrays("a", detail::array_at<0>(job.in), height, width, shape.pitch);
  } else {
    regions.in.add_arrays("in", job.in, height, width, shape.pitch);
  }
  regions.out.add_arrays(is_recurrence ? "h" : "out", job.out, height, width, shape.out_pitch);
  const char* const totals_name = Job::has_out ? "totals" : "out";
  if constexpr (Job::numbers_segments) {
    regions.totals.add_open_ended(totals_name, job.totals, shape.length);
    regions.other_out.add_open_ended("keys_to", job.keys_to, shape.length);
    regions.other_out.add_open_ended("starts_to", job.starts_to, shape.length + 1, 2);
    regions.other_out.add_arrays("count_to", job.count_to, 1);
  } else {
    regions.totals.add_arrays(totals_name, job.totals, job.lines.totals());
  }
  if constexpr (Job::has_init_per_line) {
    regions.init.add_arrays("init_from", job.init.iterator, job.lines.totals());
  }
  regions.add_layout(job.lines);
  require_valid_overlap(regions, !Job::has_out && !is_segmented<lines>,
                        has_keys<lines> && !shares_heads<lines>);
  return regions;
}

}  // namespace upsweep::detail
