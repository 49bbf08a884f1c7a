// Finds the first bad offset on the device.
#pragma once

#include <upsweep/core/offsets.hpp>
#include <upsweep/gpu/launcher.cuh>
#include <upsweep/gpu/offset_check.cuh>

namespace upsweep::detail {

/// Starts out cleared.
struct bad_offset {
  /// How many offsets there are from the first bad one on.
  std::uint64_t from_first_bad;
  index_t index;
  index_t offset;
  index_t previous;
};

inline constexpr int validating_threads = 256;

template <class Lines>
UPSWEEP_KERNEL(validating_threads, 1)
void find_bad_offset(Lines lines, bad_offset* report) {
  device::apply_bound(lines);
  if (lines.segments() == 0) return;
  const auto check = detail::check_of(lines);
  const index_t bad =
      check.first_bad(index_t{simt::block_index()} * validating_threads + simt::thread_index(),
                      check.count, index_t{simt::block_count()} * validating_threads);
  if (bad != no_bad_offset) simt::raise_relaxed(&report->from_first_bad, check.count - bad);
}

/// The host cannot read an iterator over device memory.
template <class Lines>
UPSWEEP_KERNEL(1, 1)
void fetch_bad_offset(Lines lines, bad_offset* report) {
  if (report->from_first_bad == 0) return;
  device::apply_bound(lines);
  const auto check = detail::check_of(lines);
  const index_t bad = check.count - static_cast<index_t>(report->from_first_bad);
  report->index = bad;
  report->offset = check.offset(bad);
  report->previous = check.previous(bad);
}

/// `cleared` is a cache line. Its start is left alone, since a grid may have its ticket there.
template <class Lines>
void require_valid_offsets(const launcher& on, Lines lines, void* cleared) {
  auto* const report = reinterpret_cast<bad_offset*>(static_cast<std::uint64_t*>(cleared) + 1);
  const index_t blocks =
      min_of<index_t>(lines.segments() / validating_threads + 1, 2 * on.tuned.resident_blocks);
  simt::launch(&find_bad_offset<decltype(lines)>, static_cast<unsigned>(blocks), validating_threads,
               0, on.stream, lines, report);
  simt::launch(&fetch_bad_offset<decltype(lines)>, 1, 1, 0, on.stream, lines, report);
  bad_offset found{};
  simt::copy_to_host(&found, report, sizeof found, on.stream);
  if (found.from_first_bad == 0) return;
  fail_at_offset<value_or<decltype(lines.heads.offsets), index_t>>(
      found.index, found.offset, found.previous, lines.shape.length);
}

template <class Lines>
void validate_on(const launcher& on, const Lines& lines, const job_regions& regions) {
  const simt::device_scope scope(on.device);
  if (simt::is_capturing(on.stream))
    fail("validate waits for the stream, so it cannot be captured");
  const bool reads_offsets = has_offsets<Lines> && lines.segments() > 0;
  on.require_usable(regions, reads_offsets ? with_room_to_align(cache_line_bytes) : 0, false);
  if constexpr (has_offsets<Lines>) {
    if (reads_offsets && on.callers.is_given) {
      const std::lock_guard<std::mutex> lock(on.callers.turn());
      detail::require_valid_offsets(on, lines, on.callers.clear(cache_line_bytes, on.stream));
    } else if (reads_offsets) {
      const auto lease = scratch_lease::of_bytes(*on.pool, cache_line_bytes, on.stream, false);
      simt::clear(lease.data(), cache_line_bytes, on.stream);
      detail::require_valid_offsets(on, lines, lease.data());
    }
  }
  simt::synchronize(on.stream);
}

}  // namespace upsweep::detail
