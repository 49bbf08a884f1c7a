// What the plans for lines and for columns share.
//
// A plan cuts a job into tiles, and sets their pace. Where the cut could show in the results, it
// comes from gpu/grouping.hpp, and so never depends on an address.
#pragma once

#include <upsweep/gpu/grouping.hpp>

namespace upsweep::detail {

/// A divisor that the host prepares, so that a kernel divides a number under 2^31 by multiplying.
class fixed_divisor {
 public:
  fixed_divisor() = default;

  explicit fixed_divisor(index_t divisor) : value_(static_cast<unsigned>(divisor)) {
    while (shift_ < 62 && index_t{1} << (shift_ - 31) < divisor) ++shift_;
    reciprocal_ = static_cast<unsigned>(((std::uint64_t{1} << shift_) - 1) / divisor + 1);
  }

  UPSWEEP_HOST_DEVICE unsigned quotient(unsigned number) const {
    return static_cast<unsigned>(std::uint64_t{number} * reciprocal_ >> shift_);
  }

  UPSWEEP_HOST_DEVICE unsigned remainder(unsigned number) const {
    return number - quotient(number) * value_;
  }

  UPSWEEP_HOST_DEVICE unsigned value() const { return value_; }

 private:
  unsigned value_ = 0;
  unsigned reciprocal_ = 0;
  int shift_ = 31;
};

/// A bad offset, as a kernel writes it to `offset_reports`.
struct offset_report {
  /// Zero, or the key of the stream that the rest is about. A kernel writes it last.
  std::uint64_t key;
  index_t index;
  index_t offset;
  index_t previous;
  index_t items;
  bool is_unsigned;
};

/// What a kernel needs to make a report.
struct report_address {
  offset_report* report;
  std::uint64_t key;
};

/// How the blocks of a launch go through its tiles.
struct schedule {
  /// The time between the starts of two of the first tiles.
  int stagger_cycles;
  int group_delay_cycles;
  /// No line crosses from one tile into another.
  bool independent;
  bool streaming;
  /// The job is so small that latency is all of its cost.
  bool is_small;

  /// The planner leaves it to be set for each launch.
  report_address bad_offsets;

  // The rest is for the launcher.
  index_t tiles;
  /// The most blocks that are worth launching where each takes tile after tile.
  int resident_blocks;
  int tile_bytes;
  tree_layout scratch;
};

/// Sets the pace of a plan, and returns how many tiles ahead to prefetch.
inline int set_pace(schedule& plan, const job_sizes& job, index_t items, int tile_items,
                    int prefetch_bytes, const tuning& tuned) {
  plan.resident_blocks = tuned.resident_blocks;
  plan.streaming = items * (job.read_bytes + job.written_bytes) > tuned.streaming_bytes;
  plan.is_small = items * job.read_bytes <= tuned.small_job_bytes;
  // A reduce keeps memory busy with its loads alone, and the rest would only slow it.
  if (!job.waits_to_write) return 0;
  // Stores keep memory busy too, and push prefetched input out of the cache. So they count where
  // they outweigh the loads.
  const int traffic = max_of(job.read_bytes, (job.read_bytes + job.written_bytes) / 2);
  const int stagger_tenths = job.numbers_segments ? numbering_stagger_tenths : 10;
  plan.stagger_cycles = tile_items * traffic * stagger_tenths / 10 / tuned.start_bytes_a_cycle;
  // These two pay once a job reaches a steady state. Reads through an iterator never fill memory.
  if (!job.copies_inputs || items * traffic <= tuned.steady_job_bytes) return 0;
  // Groups publish sooner where stores are few, and where results take room from the inputs, so
  // that fewer bytes are in flight.
  const int delay_tenths = job.read_bytes >= 2 * job.written_bytes ? few_stores_delay_tenths : 10;
  const int delay = tuned.group_delay_cycles * delay_tenths / 10;
  plan.group_delay_cycles =
      clamped(delay * 8 / 5 * job.read_bytes / job.item_bytes, delay / 2, delay);
  return job.prefetches ? prefetch_bytes / (tile_items * traffic) : 0;
}

}  // namespace upsweep::detail
