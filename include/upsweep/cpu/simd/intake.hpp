// Brings a job's inputs to the kernels, a slice at a time.
#pragma once

#include <vector>

#include <upsweep/cpu/simd/kernels.hpp>

namespace upsweep::detail::simd {

/// The lowest offset of the `count` items that follow `done` others, in a scan from `first`.
template <bool Reverse>
index_t lowest_offset(index_t first, index_t done, index_t count) {
  return Reverse ? first - done - count + 1 : first + done;
}

/// What the kernels may overrun an array by.
template <class T>
inline constexpr index_t margin_items = most_vector_bytes / sizeof(T);

template <class Job>
class intake {
  using item = typename Job::accumulator;

 public:
  static constexpr bool converts =
      Job::has_transform || !std::is_same_v<typename Job::in_type, const item*>;

  explicit intake(Job& job) : job_(job) {}

  /// The accumulators from `offset` up. They last until the next call.
  const item* read(index_t offset, index_t count) {
    if constexpr (converts) {
      prefetch(offset, count,
               (Job::reverse ? -prefetch_bytes : prefetch_bytes) / index_t{sizeof(*job_.in)});
      return gather(offset, count, 1, 0);
    } else {
      return job_.in + offset;
    }
  }

  /// As `read`, for a kernel that overruns. Only `following` more items are this thread's to read.
  const item* read_with_margin(index_t offset, index_t count, index_t following) {
    return following < margin_items<item> ? gather(offset, count, 1, 0) : read(offset, count);
  }

  /// As `read`, for rows `pitch` apart, which it closes up. The result has margins.
  const item* gather(index_t offset, index_t width, index_t height, index_t pitch) {
    const auto size = static_cast<std::size_t>(width * height + 2 * margin_items<item>);
    if (staged_.size() < size) staged_.resize(size);
    item* const first = staged_.data() + margin_items<item>;
    if (pitch == width) width *= std::exchange(height, 1);
    for (index_t row = 0; row < height; ++row) {
      convert(job_, offset + row * pitch, width, first + row * width);
    }
    return first;
  }

  /// Asks for the items `ahead` of these, where a kernel's own prefetch would not find them.
  [[gnu::always_inline]] void prefetch(index_t offset, index_t count, index_t ahead) const {
    constexpr index_t size = sizeof(*job_.in);
    for (index_t byte = 0; byte < count * size; byte += cache_line_bytes) {
      simd::prefetch(job_.in + offset, ahead * size + byte);
    }
  }

 private:
  /// g++ -O2 vectorises only a loop whose count it knows.
  static void convert(Job& job, index_t offset, index_t count, item* __restrict out) {
    constexpr index_t block = 32;
    index_t done = 0;
    for (; done + block <= count; done += block) {
      for (index_t i = 0; i < block; ++i) out[done + i] = host::input_at(job, offset + done + i);
    }
    for (; done < count; ++done) out[done] = host::input_at(job, offset + done);
  }

  Job& job_;
  std::vector<item> staged_;
};

}  // namespace upsweep::detail::simd
