// How a call gets scratch: from the pool, or in the caller's buffer.
#pragma once

#include <upsweep/gpu/scratch_pool.cuh>
#include <upsweep/grid/tree.hpp>

namespace upsweep::detail {

/// Memory from the pool, for the work that is put on a stream while this object lives. During a
/// capture it belongs to the graph.
class scratch_lease {
 public:
  /// Bytes of unknown content.
  static scratch_lease of_bytes(scratch_pool& pool, std::size_t bytes, simt::stream stream,
                                bool capturing) {
    scratch_lease lease(pool, bytes, scratch_user::stream_until_event, 0, stream, capturing);
    scratch_buffer& buffer = *lease.buffer_;
    buffer.launches = scratch_buffer::most_launches;
    // Padding that no kernel writes may still be copied, and must not be uninitialised.
    if (!capturing && std::exchange(buffer.is_new, false)) {
      simt::clear(buffer.memory, buffer.bytes, stream);
    }
    return lease;
  }

  /// Ready for one launch of a scan.
  static scratch_lease for_scan(scratch_pool& pool, std::size_t bytes, simt::stream stream,
                                bool capturing) {
    if (capturing) {
      // The host cannot count a graph's launches, so each replay clears.
      scratch_lease lease = of_bytes(pool, bytes, stream, true);
      simt::clear(lease.data(), bytes, stream);
      return lease;
    }
    scratch_lease lease(pool, bytes, scratch_user::stream_for_good, 0, stream, false);
    scratch_buffer& buffer = *lease.buffer_;
    if (buffer.launches == scratch_buffer::most_launches) {
      simt::clear(buffer.memory, buffer.bytes, stream);
      buffer.launches = 0;
    }
    ++buffer.launches;
    return lease;
  }

  /// Cleared memory that stays `owner`'s, or the graph's, after the lease. The whole buffer is
  /// cleared, since that restarts the epochs for every grid that has used it. It also undoes a
  /// launch that did not claim all its tiles.
  static scratch_lease for_grid(scratch_pool& pool, std::size_t bytes, std::uint64_t owner,
                                simt::stream stream, bool capturing) {
    scratch_lease lease(pool, bytes, scratch_user::grids, owner, stream, capturing);
    lease.buffer_->launches = scratch_buffer::most_launches;
    simt::clear(lease.data(), lease.buffer_->bytes, stream);
    return lease;
  }

  scratch_lease(scratch_lease&& other) noexcept
      : buffer_(std::exchange(other.buffer_, nullptr)), stream_(other.stream_) {}
  scratch_lease& operator=(scratch_lease&&) = delete;
  ~scratch_lease() {
    if (buffer_ != nullptr) scratch_pool::give_back(*buffer_, stream_);
  }

  void* data() const { return buffer_->memory; }
  scratch_buffer& buffer() const { return *buffer_; }

 private:
  scratch_lease(scratch_pool& pool, std::size_t bytes, scratch_user::kind_type kind,
                std::uint64_t grid_owner, simt::stream stream, bool capturing)
      : buffer_(&pool.take(
            bytes,
            capturing ? scratch_user{scratch_user::graph, simt::capture_id(stream), grid_owner}
                      : scratch_user{kind, simt::stream_id(stream), grid_owner},
            stream)),
        stream_(stream) {}

  scratch_buffer* buffer_;
  simt::stream stream_;
};

/// A `gpu`'s way to the pool, and its hold on the memory of its grids. A copy has grids of its own.
class pool_handle {
 public:
  pool_handle() = default;
  explicit pool_handle(scratch_pool& pool) : pool_(&pool) {}
  pool_handle(const pool_handle& other) noexcept : pool_(other.pool_) {}
  pool_handle(pool_handle&& other) noexcept
      : pool_(other.pool_), grid_owner_(other.grid_owner_.exchange(0)) {}
  pool_handle& operator=(pool_handle other) noexcept {
    std::swap(pool_, other.pool_);
    other.grid_owner_ = grid_owner_.exchange(other.grid_owner_);
    return *this;
  }
  ~pool_handle() {
    if (grid_owner_ != 0) pool_->abandon_grids(grid_owner_);
  }

  scratch_pool& operator*() const { return *pool_; }
  scratch_pool* operator->() const { return pool_; }

  std::uint64_t grid_owner() const {
    std::uint64_t none = 0;
    if (grid_owner_ == 0) grid_owner_.compare_exchange_strong(none, pool_->new_grid_owner());
    return grid_owner_;
  }

 private:
  /// Kept here in case the `gpu` passes to a library that has a pool of its own.
  scratch_pool* pool_ = &scratch_pool::of_process();
  mutable std::atomic<std::uint64_t> grid_owner_{0};
};

/// A buffer that the caller has lent to a `gpu`.
class callers_scratch {
 public:
  callers_scratch() = default;
  callers_scratch(void* pointer, std::size_t size)
      : is_given(true), memory(static_cast<unsigned char*>(pointer)), bytes(size) {}
  callers_scratch(const callers_scratch& other) noexcept { *this = other; }
  callers_scratch& operator=(const callers_scratch& other) noexcept {
    if (this == &other) return *this;
    is_given = other.is_given;
    memory = other.memory;
    bytes = other.bytes;
    grid_bytes_ = other.grid_bytes_.load();
    return *this;
  }

  /// To be held from `clear` to the launch, or another thread's clear could come between them. It
  /// goes by the address, since the copies of a `gpu` share the buffer.
  std::mutex& turn() const {
    static std::mutex turns[61];
    return turns[reinterpret_cast<std::uintptr_t>(memory) % 61];
  }

  /// Returns the first cache line. A clear restarts the epochs, so it also takes in every grid that
  /// a graph may still replay.
  void* clear(std::size_t needed, simt::stream stream) const {
    const auto address = reinterpret_cast<std::uintptr_t>(memory);
    unsigned char* const aligned = memory + (round_up(address, cache_line_bytes) - address);
    simt::clear(aligned, max_of(needed, grid_bytes_.load()), stream);
    return aligned;
  }

  void* clear_for_grid(std::size_t needed, simt::stream stream) const {
    const std::lock_guard<std::mutex> lock(turn());
    grid_bytes_ = max_of(grid_bytes_.load(), needed);
    return clear(needed, stream);
  }

  bool is_given = false;
  unsigned char* memory = nullptr;
  std::size_t bytes = 0;

 private:
  mutable std::atomic<std::size_t> grid_bytes_{0};
};

}  // namespace upsweep::detail
