// Scans of device memory, launched from the host.
#pragma once

#include <upsweep/core/verbs.hpp>
#include <upsweep/gpu/request.cuh>
#include <upsweep/gpu/validate.cuh>
#include <upsweep/grid.cuh>

namespace upsweep {

/// Device memory that the caller lends to a `gpu`. It may hold anything and have any alignment.
class scratch {
 public:
  scratch(void* pointer, detail::any_size bytes)
      : pointer_(pointer), bytes_(detail::checked_size("the size of scratch", bytes.value)) {}

 private:
  friend class gpu;

  void* pointer_;
  detail::index_t bytes_;
};

/// The size of `scratch` that is enough for every verb over this layout, on every GPU. It never
/// falls as sizes grow. For a recurrence, Accumulator is the state, or the type of `a` if that is a
/// larger struct. For a compaction, a partition or `expand` it is the item. docs/api.md has the
/// rules for zips.
template <class Accumulator, class Layout>
std::size_t scratch_bytes(Layout layout) {
  return detail::caller_scratch_bytes(detail::state_sizes_of<Accumulator>(),
                                      detail::sizes_of(detail::checked_lines(layout)));
}

/// The size of `scratch` that `gpu::grid<T>(tiles)` needs. It never falls as `tiles` grows.
template <class T>
std::size_t grid_scratch_bytes(detail::any_size tiles) {
  return detail::caller_scratch_bytes(detail::grid_layout<T>(tiles.value));
}

/// Runs scans on a stream of the device that is current when it is made, without waiting for them.
/// It is a handle that is cheap to make and to copy. Threads may share it, and it may outlive its
/// stream.
class gpu {
 public:
  /// On the default stream. Throws if there is no GPU.
  gpu() : gpu(detail::simt::stream{}) {}

  /// On a `cudaStream_t`. Scratch comes from a pool that the library keeps for the process.
  explicit gpu(detail::simt::stream stream) : launcher_(stream) {}

  /// Never allocates. A call throws if the buffer is smaller than its `scratch_bytes`.
  gpu(detail::simt::stream stream, scratch buffer) : launcher_(stream) {
    launcher_.callers = {buffer.pointer_, static_cast<std::size_t>(buffer.bytes_)};
  }

  /// A grid for the next launch of `tiles` blocks on this stream, and its replays. Grids of one
  /// `gpu` share memory, so two that are in use at once must come from two.
  template <class T>
  upsweep::grid<T> grid(detail::any_size tiles) const& {
    const detail::tree_layout layout = detail::grid_layout<T>(tiles.value);
    return {launcher_.prepare_grid(layout), static_cast<unsigned>(layout.tiles)};
  }

  template <class T>
  upsweep::grid<T> grid(detail::any_size tiles) const&& {
    static_assert(sizeof(T) == 0,
                  "upsweep: a grid lives in its gpu's memory, so keep the gpu in a variable until "
                  "the launch.");
    return grid<T>(tiles);
  }

  /// Waits for the stream, and throws if anything on it faulted. It also throws, once, for the
  /// first bad offset that a scan on the stream has met since the last call.
  void synchronize() const {
    const detail::simt::device_scope scope(launcher_.device);
    launcher_.synchronize();
  }

  /// Synchronizes, and frees the scratch that the library keeps on this device for later calls. It
  /// may wait for other streams too. What is in use stays, and so does 1 MiB each for 32 streams.
  void release_scratch() const {
    const detail::simt::device_scope scope(launcher_.device);
    launcher_.synchronize();
    launcher_.pool->free_unused();
  }

 private:
  friend struct detail::backend<gpu>;

  detail::launcher launcher_;
};

namespace detail {

template <>
struct backend<gpu> {
  static launcher& launcher_of(gpu& where) { return where.launcher_; }
  static const launcher& launcher_of(const gpu& where) { return where.launcher_; }

  template <class Job>
  static void run(const gpu& where, Job& job, const job_regions& regions) {
    if constexpr (suits_a_gpu<Job::has_host_function, typename Job::accumulator>()) {
      launcher_of(where).run(detail::request_for(job), planner_for<Job>(), regions);
    }
  }

  template <class Lines>
  static void validate(const gpu& where, Lines& lines, const job_regions& regions) {
    if constexpr (suits_a_gpu<is_host_function<Lines>>()) {
      detail::validate_on(launcher_of(where), lines, regions);
    }
  }
};

template <>
struct backend<const gpu> : backend<gpu> {};

}  // namespace detail
}  // namespace upsweep
