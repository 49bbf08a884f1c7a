// Where kernels leave word of bad offsets, for the host to read without waiting.
//
// A report must outlast its `gpu`, which may be a temporary or have been captured in a graph. So
// the reports lie in one table for the process, in host memory that GPUs can write, with an entry
// for each stream.
#pragma once

#include <atomic>

#include <upsweep/core/offsets.hpp>
#include <upsweep/gpu/plan.hpp>
#include <upsweep/simt/runtime.cuh>

namespace upsweep::detail {

class alignas(4096) offset_reports {
 public:
  /// Never freed, since a graph may write to it until the process ends.
  static offset_reports& of_process() {
    static auto* const table = new offset_reports();
    return *table;
  }

  /// For a kernel on the current device. `key` is not zero.
  report_address address_for(std::uint64_t key) {
    auto* const mapped =
        static_cast<offset_report*>(simt::map_for_device(reports_, sizeof reports_));
    return {mapped + entry_of(key, true), key};
  }

  /// Throws the first report for `key` since the last call, if a kernel has made one by now. The
  /// error counts offsets from the one at index `origin`.
  void throw_if_any(std::uint64_t key, index_t origin = 0) {
    offset_report& entry = reports_[entry_of(key, false)];
    auto& posted = reinterpret_cast<std::atomic<std::uint64_t>&>(entry.key);
    if (posted.load(std::memory_order_acquire) != key) return;
    const offset_report found{key,         entry.index,      entry.offset, entry.previous,
                              entry.items, entry.is_unsigned};
    if (!posted.compare_exchange_strong(key, 0)) return;
    (found.is_unsigned ? fail_at_offset<std::uint64_t>
                       : fail_at_offset<index_t>)(found.index - origin, found.offset,
                                                  found.previous, found.items);
  }

 private:
  static constexpr unsigned entries = 1024;
  static constexpr unsigned most_probes = 16;

  /// Once the table is full, streams share entries, and the later of two unread reports stays.
  unsigned entry_of(std::uint64_t key, bool claims) {
    const auto home = static_cast<unsigned>(key * 0x9e3779b97f4a7c15 >> 40);
    for (unsigned probe = 0; probe < most_probes; ++probe) {
      const unsigned entry = (home + probe) % entries;
      std::uint64_t owner = owners_[entry].load();
      if (owner == 0 && claims) owners_[entry].compare_exchange_strong(owner, key);
      if (owner == 0 || owner == key) return entry;
    }
    return home % entries;
  }

  offset_report reports_[entries] = {};
  std::atomic<std::uint64_t> owners_[entries] = {};
};

}  // namespace upsweep::detail
