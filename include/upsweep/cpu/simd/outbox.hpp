// Holds a thread's results in the cache until their carry is known, and then writes them.
//
// A large output is streamed, which saves reading each cache line before it is overwritten. Its
// results then leave a slice at a time while the next batch is scanned, so that the thread reads
// and writes at once, as a copy does.
#pragma once

#include <memory>
#include <vector>

#include <upsweep/core/checks.hpp>
#include <upsweep/cpu/grouping.hpp>
#include <upsweep/cpu/simd/intake.hpp>

namespace upsweep::detail::simd {

/// Below this size the caller may well find the output still in the cache.
inline constexpr index_t least_streamed_bytes = 16 << 20;

/// In place, the cache already holds each line that is written.
template <class Job>
bool should_stream([[maybe_unused]] const Job& job) {
  if constexpr (Job::has_out) {
    return job.lines.items() * index_t{sizeof *job.out} >= least_streamed_bytes &&
           static_cast<const void*>(job.in) != job.out;
  } else {
    return false;
  }
}

template <class T, class Carry, class Kernels>
class outbox {
 public:
  outbox(const Kernels& loops, bool streams) : loops_(loops), streams_(streams) {}
  outbox(const outbox&) = delete;
  outbox& operator=(const outbox&) = delete;

  ~outbox() {
    if (!streams_) return;
    flush();
    end_streaming();
  }

  bool streams() const { return streams_; }

  /// Room for this batch: a chunk and one more row, with a margin on either side.
  T* room() {
    // Not `make_unique`, which would clear it.
    if (!filling_.memory) filling_.memory.reset(new storage);
    return filling_.memory->items + margin_items<T>;
  }

  /// Sets what this batch's carried results are combined with. The values repeat.
  void set_carries(const box<Carry>* carries, index_t count) {
    filling_.period = count;
    filling_.carries.resize(static_cast<std::size_t>(count + longest_step));
    Carry* const values = filling_.carries.data();
    // A box has the layout of its value, and g++ -O2 would copy them one at a time.
    std::memcpy(values, static_cast<const void*>(carries), count * sizeof(Carry));
    for (index_t filled = count; filled < count + longest_step; filled *= 2) {
      std::memcpy(values + filled, values,
                  min_of(filled, count + longest_step - filled) * sizeof(Carry));
    }
  }

  void post(const T* results, T* out, index_t count, bool is_carried) {
    if (count == 0) return;
    filling_.parcels.push_back({results, out, count, is_carried, 0});
    // The lines at its ends cannot be streamed, and a store that misses holds up all that follow.
    prefetch(out, 0);
    prefetch(out + count - 1, 0);
  }

  /// Ends the batch, after which its room is no longer the caller's.
  void close() {
    if (!streams_ && filling_.parcels.empty()) return;
    flush();
    leaving_.parcels.clear();
    next_ = 0;
    std::swap(filling_, leaving_);
    if (streams_) return;
    flush();
    std::swap(filling_.memory, leaving_.memory);
  }

  /// Writes about `count` items of the previous batch, or all that are left.
  void send(index_t count) {
    for (owed_ += count; owed_ > 0 && next_ < leaving_.parcels.size();) {
      parcel& front = leaving_.parcels[next_];
      const auto misalignment = static_cast<index_t>(reinterpret_cast<std::uintptr_t>(front.out) %
                                                     cache_line_bytes / sizeof(T));
      // Steps end with a cache line, since part of one cannot be streamed.
      const index_t step =
          front.count <= longest_step ? front.count : slice_items<T> - misalignment;
      // A streamed store to a new page would hold up all that follow while its address is looked
      // up.
      if (streams_) prefetch(front.out, 2 * prefetch_bytes);
      if (front.is_carried) {
        loops_.join_carries(&leaving_.carries[front.phase], front.results, front.out, step,
                            streams_);
      } else {
        loops_.combine(nullptr, front.results, front.out, step, streams_);
      }
      front.results += step;
      front.out += step;
      front.count -= step;
      if (front.is_carried && leaving_.period > 1) {
        front.phase = (front.phase + step) % leaving_.period;
      }
      owed_ -= step;
      if (front.count == 0) ++next_;
    }
    owed_ = min_of<index_t>(owed_, 0);
  }

 private:
  static constexpr index_t longest_step = slice_items<T> + margin_items<T>;

  struct alignas(cache_line_bytes) storage {
    T items[host::chunk_items<T> + host::widest_band<T> + 2 * margin_items<T>];
  };

  struct parcel {
    const T* results;
    T* out;
    index_t count;
    bool is_carried;
    index_t phase;
  };

  struct batch {
    std::unique_ptr<storage> memory;
    std::vector<parcel> parcels;
    std::vector<Carry> carries;
    index_t period = 1;
  };

  void flush() { send(largest_size); }

  const Kernels& loops_;
  bool streams_;
  batch filling_;
  batch leaving_;
  std::size_t next_ = 0;
  /// Negative once more has been sent than was asked for.
  index_t owed_ = 0;
};

template <class Job>
using outbox_for = outbox<typename Job::accumulator, host::running_type<Job>, kernels_for<Job>>;

}  // namespace upsweep::detail::simd
