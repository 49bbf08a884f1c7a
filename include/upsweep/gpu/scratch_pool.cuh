// The one owner of the device memory that the library allocates.
//
// A stream may be destroyed unseen, so the pool touches one only during a call on it. A buffer
// passes from call to call on one stream at once, since the stream orders them. It passes to
// another stream or to a graph only when an event, or the end of a graph, shows that nothing is
// using it. So the pool grows with the work that is in flight together, and not with the streams
// that have been.
//
// Freeing waits for the whole device, which a scan must not do. Buffers therefore stay, in powers
// of two, until memory runs out or the caller asks for them back.
#pragma once

#include <mutex>
#include <vector>

#include <upsweep/simt/allocation.cuh>

namespace upsweep::detail {

/// Who may still be using a buffer on the device.
struct scratch_user {
  enum kind_type {
    /// A stream, until the buffer's event has passed.
    stream_until_event,
    /// A stream that has reserved it, and records no events.
    stream_for_good,
    /// A stream, by the grids of a `gpu`. Their kernels are the caller's, so no event follows them.
    grids,
    /// A stream, with nothing to tell when it is done. A `gpu` leaves its grids so.
    abandoned,
    /// A graph, until it ends.
    graph,
  };

  kind_type kind = stream_until_event;
  /// The id of the stream or the capture.
  std::uint64_t sequence = 0;
  /// For grids, which `gpu` has them. In a graph, non-zero if it is a grid's.
  std::uint64_t grid_owner = 0;
};

struct scratch_buffer {
  static constexpr std::uint32_t most_launches = ~std::uint32_t{0};

  void* memory = nullptr;
  std::size_t bytes = 0;
  std::uint64_t context = 0;
  scratch_user user;
  simt::event last_use;
  std::atomic<bool> graph_has_ended{true};
  /// While a call has it, only that call may read or write the other members.
  std::atomic<bool> is_taken{true};
  /// The scans since it was cleared. Each has a new epoch in place of a clear, until the epochs run
  /// out. Unknown content counts as having run out.
  std::uint32_t launches = most_launches;
  bool is_new = true;
  scratch_buffer* next = nullptr;
};

/// Any thread may make any call. All but `abandon_grids` are for the current device.
class scratch_pool {
 public:
  /// An event would be a good part of a small scan's time, so the first streams to need a buffer
  /// reserve one. It serves about 300 MB of items.
  static constexpr int most_reservations = 32;
  static constexpr std::size_t reserved_bytes = std::size_t{1} << 20;
  /// Only a wait for the device shows that abandoned grids have ended, so some are left to gather.
  static constexpr std::size_t most_abandoned_bytes = std::size_t{8} << 20;
  static constexpr std::size_t least_bytes = std::size_t{16} << 10;

  /// Never destroyed, since a graph or a static `gpu` may outlast any other static.
  static scratch_pool& of_process() {
    static auto* const pool = new scratch_pool();
    return *pool;
  }

  /// A buffer for the calling thread to use on `stream` until `give_back`. `user` is that stream or
  /// its capture. A reservation that cannot be had becomes `stream_until_event`.
  scratch_buffer& take(std::size_t bytes, scratch_user user, simt::stream stream) {
    const simt::outside_capture relaxed;
    const std::uint64_t context = simt::context_id();
    scratch_buffer* buffer = reuse(bytes, user, context);
    if (buffer == nullptr) buffer = &allocate(bytes, user, context);
    const bool is_in_a_graph = !buffer->graph_has_ended;
    buffer->user = user;
    if (user.kind != scratch_user::graph) return *buffer;
    try {
      // A capture may fork, so calls that share a buffer need an edge between them.
      is_in_a_graph ? buffer->last_use.precede(stream)
                    : simt::set_when_graph_ends(buffer->graph_has_ended, stream);
    } catch (...) {
      buffer->is_taken = false;
      throw;
    }
    return *buffer;
  }

  /// After the work that uses the buffer is on the stream.
  static void give_back(scratch_buffer& buffer, simt::stream stream) noexcept {
    scratch_user& user = buffer.user;
    if (user.kind == scratch_user::graph) {
      static_cast<void>(buffer.last_use.try_record(stream));
    } else if (user.kind == scratch_user::stream_until_event) {
      if (!buffer.last_use.try_record(stream)) user.kind = scratch_user::abandoned;
    }
    buffer.is_taken.store(false, std::memory_order_release);
  }

  std::uint64_t new_grid_owner() { return ++grid_owners_; }

  /// Makes no call to CUDA.
  void abandon_grids(std::uint64_t owner) noexcept {
    const std::lock_guard<std::mutex> lock(guard_);
    for (scratch_buffer* each = first_; each != nullptr; each = each->next) {
      if (each->is_taken || each->user.kind != scratch_user::grids) continue;
      if (each->user.grid_owner == owner) each->user.kind = scratch_user::abandoned;
    }
  }

  /// Frees all but reservations and what is in use. It may wait for the device.
  [[gnu::cold]] void free_unused() {
    const simt::outside_capture relaxed;
    free_if(simt::context_id(),
            [](const scratch_buffer& each) { return is_idle(each) || is_abandoned(each); });
  }

  /// All but what a call has at this moment.
  std::size_t bytes_held() {
    return bytes_if(simt::context_id(), [](const scratch_buffer& /*each*/) { return true; });
  }

 private:
  static std::size_t rounded_up(std::size_t bytes) {
    std::size_t size = least_bytes;
    while (size < bytes) size *= 2;
    return size;
  }

  static bool is_abandoned(const scratch_buffer& buffer) {
    return buffer.user.kind == scratch_user::abandoned;
  }

  static bool is_idle(const scratch_buffer& buffer) {
    if (buffer.user.kind == scratch_user::graph) return buffer.graph_has_ended;
    return buffer.user.kind == scratch_user::stream_until_event && buffer.last_use.has_passed();
  }

  /// Whether `next` may use a buffer that `last` has not finished with.
  static bool may_follow(const scratch_user& last, const scratch_user& next) {
    const bool in_graph = next.kind == scratch_user::graph;
    if (last.sequence != next.sequence || (last.kind == scratch_user::graph) != in_graph) {
      return false;
    }
    if (in_graph) return last.grid_owner == 0 && next.grid_owner == 0;
    if (last.kind == scratch_user::grids) return last.grid_owner == next.grid_owner;
    return last.kind != scratch_user::stream_for_good;
  }

  /// Null if no buffer will do. It settles whether `user` has a reservation, and so the size.
  scratch_buffer* reuse(std::size_t& bytes, scratch_user& user, std::uint64_t context) {
    const std::lock_guard<std::mutex> lock(guard_);
    if (user.kind == scratch_user::stream_for_good) {
      scratch_buffer* const own = take_first(context, [&](const scratch_buffer& each) {
        return each.user.kind == scratch_user::stream_for_good &&
               each.user.sequence == user.sequence && each.bytes >= bytes;
      });
      if (own != nullptr) return own;
      int reserved = 0;
      for (const std::uint64_t each : reservations_) reserved += each == context ? 1 : 0;
      if (bytes <= reserved_bytes && reserved < most_reservations) {
        reservations_.push_back(context);
        bytes = reserved_bytes;
      } else {
        user.kind = scratch_user::stream_until_event;
      }
    }
    const auto fits = [&, most = rounded_up(bytes)](const scratch_buffer& each) {
      return each.bytes >= bytes && each.bytes <= most;
    };
    // Its own come first, or a `gpu` would gather every buffer that its stream lets go of.
    if (user.kind == scratch_user::grids) {
      scratch_buffer* const own = take_first(context, [&](const scratch_buffer& each) {
        return fits(each) && each.user.kind == scratch_user::grids && may_follow(each.user, user);
      });
      if (own != nullptr) return own;
    }
    scratch_buffer* const in_order = take_first(context, [&](const scratch_buffer& each) {
      return fits(each) && may_follow(each.user, user);
    });
    if (in_order != nullptr) return in_order;
    return take_first(context,
                      [&](const scratch_buffer& each) { return fits(each) && is_idle(each); });
  }

  /// Moves it to the front, so that a repeated call finds its buffer at once among many.
  template <class Test>
  scratch_buffer* take_first(std::uint64_t context, Test test) {
    for (scratch_buffer** link = &first_; *link != nullptr; link = &(*link)->next) {
      scratch_buffer& each = **link;
      if (each.is_taken || each.context != context || !test(each)) continue;
      each.is_taken.store(true, std::memory_order_relaxed);
      *link = each.next;
      each.next = std::exchange(first_, &each);
      return &each;
    }
    return nullptr;
  }

  /// Outside the lock, so that a slow call to CUDA holds up no other thread's scans.
  [[gnu::cold]] scratch_buffer& allocate(std::size_t bytes, const scratch_user& user,
                                         std::uint64_t context) {
    if (user.kind == scratch_user::grids &&
        bytes_if(context, is_abandoned) > most_abandoned_bytes) {
      free_if(context, is_abandoned);
    }
    auto* const buffer = new scratch_buffer();
    try {
      buffer->memory = simt::try_allocate(buffer->bytes = rounded_up(bytes));
      if (buffer->memory == nullptr) {
        free_unused();
        buffer->memory = simt::try_allocate(buffer->bytes = bytes);
      }
      if (buffer->memory == nullptr) simt::fail_for_lack_of(bytes);
    } catch (...) {
      delete buffer;
      throw;
    }
    buffer->context = context;
    const std::lock_guard<std::mutex> lock(guard_);
    buffer->next = std::exchange(first_, buffer);
    return *buffer;
  }

  template <class Test>
  [[gnu::cold]] std::size_t bytes_if(std::uint64_t context, Test test) {
    std::size_t bytes = 0;
    const std::lock_guard<std::mutex> lock(guard_);
    for (const scratch_buffer* each = first_; each != nullptr; each = each->next) {
      if (!each->is_taken && each->context == context && test(*each)) bytes += each->bytes;
    }
    return bytes;
  }

  template <class Test>
  [[gnu::cold]] void free_if(std::uint64_t context, Test test) {
    for (;;) {
      std::unique_lock<std::mutex> lock(guard_);
      const scratch_buffer* const buffer = take_first(context, test);
      if (buffer == nullptr) return;
      first_ = buffer->next;
      lock.unlock();
      void* const memory = buffer->memory;
      delete buffer;
      simt::release(memory);
    }
  }

  std::mutex guard_;
  /// The context of each. The buffers cannot tell, since one that a call has may not be read.
  std::vector<std::uint64_t> reservations_;
  /// A list by hand, since <algorithm>, <memory> and <list> would add to the compile time of every
  /// file.
  scratch_buffer* first_ = nullptr;
  std::atomic<std::uint64_t> grid_owners_{0};
};

}  // namespace upsweep::detail
