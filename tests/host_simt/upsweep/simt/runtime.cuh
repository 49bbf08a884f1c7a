// Stands in for the library's header of this name. Work runs at once, unless its stream is stalled
// or being captured.
#pragma once

#include <atomic>
#include <cstring>
#include <memory>
#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

#include <upsweep/core/error.hpp>

#include "machine.hpp"

namespace host_simt {

inline std::atomic<std::uint64_t> last_id{0};

struct graph {
  std::uint64_t id = ++last_id;
  std::vector<std::function<void()>> nodes;
  /// What ends with the graph and its copies.
  std::vector<std::shared_ptr<void>> owned;
};

inline thread_local int current_device = 0;

/// Several threads may use it while it is stalled. Kernels run on one thread only.
struct stream_state {
  std::uint64_t id = ++last_id;
  int device = current_device;
  graph* capture = nullptr;
  bool is_stalled = false;
  std::atomic<int> launches{0};
  std::atomic<int> clears{0};
  std::atomic<int> calls_from_another_device{0};

  void note_call() { calls_from_another_device += device != current_device ? 1 : 0; }

  void enqueue(const std::function<void()>& work) {
    note_call();
    const std::lock_guard<std::mutex> lock(guard_);
    if (capture != nullptr) return capture->nodes.push_back(work);
    is_stalled ? backlog_.push_back(work) : work();
  }

  void resume() {
    is_stalled = false;
    for (const auto& work : std::exchange(backlog_, {})) work();
  }

 private:
  std::mutex guard_;
  std::vector<std::function<void()>> backlog_;
};

}  // namespace host_simt

namespace upsweep::detail::simt {

using stream = host_simt::stream_state*;

class device_scope {
 public:
  explicit device_scope(int device) : previous_(std::exchange(host_simt::current_device, device)) {}
  ~device_scope() { host_simt::current_device = previous_; }

 private:
  int previous_;
};

struct outside_capture {
  ~outside_capture() {}  // NOLINT(modernize-use-equals-default): so that it counts as used.
};

inline int current_device() { return host_simt::current_device; }
inline int multiprocessor_count(int /*device*/) { return 4; }
inline int shared_bytes_per_multiprocessor(int /*device*/) { return 228 << 10; }
inline int l2_cache_bytes(int /*device*/) { return 320 << 10; }
inline bool can_reach(int /*device*/, const void* /*pointer*/) { return true; }
inline bool is_capturing(stream queue) { return queue->capture != nullptr; }

inline void synchronize(stream queue) {
  queue->note_call();
  if (queue->is_stalled) throw host_simt::fault("a wait for a stalled stream");
}

inline std::uint64_t stream_key(int /*device*/, stream queue) {
  return reinterpret_cast<std::uintptr_t>(queue);
}

inline void* map_for_device(void* host, std::size_t /*bytes*/) { return host; }

inline void clear(void* memory, std::size_t bytes, stream queue) {
  ++queue->clears;
  queue->enqueue([=] { std::memset(memory, 0, bytes); });
}

inline void copy_to_host(void* host, const void* device, std::size_t bytes, stream queue) {
  queue->note_call();
  std::memcpy(host, device, bytes);
}

inline void copy_to_device(void* device, const void* host, std::size_t bytes, stream queue) {
  queue->note_call();
  std::memcpy(device, host, bytes);
}

template <class... Parameters>
void launch(void (*kernel)(Parameters...), unsigned blocks, int threads, int shared_bytes,
            stream queue, Parameters... arguments) {
  ++queue->launches;
  queue->enqueue(
      [=] { host_simt::run_grid(blocks, threads, shared_bytes, [&] { kernel(arguments...); }); });
}

struct kernel_handle {
  void (*launch)(unsigned blocks, int threads, int shared_bytes, stream queue, void** arguments);
  bool (*allows_dependent_launch)(int device);
};

template <class... Parameters>
void launch_from_addresses(void (*kernel)(Parameters...), unsigned blocks, int threads,
                           int shared_bytes, stream queue, void** arguments) {
  const auto next = [&] { return *arguments++; };
  // Braces evaluate from left to right.
  const std::tuple<Parameters...> values{*static_cast<Parameters*>(next())...};
  std::apply([&](auto... each) { launch(kernel, blocks, threads, shared_bytes, queue, each...); },
             values);
}

template <auto Kernel>
kernel_handle handle_of() {
  return {[](auto... launch) { simt::launch_from_addresses(Kernel, launch...); },
          [](int /*device*/) { return false; }};
}

inline void launch(kernel_handle kernel, unsigned blocks, int threads, int shared_bytes,
                   stream queue, bool /*is_dependent*/, void** arguments) {
  kernel.launch(blocks, threads, shared_bytes, queue, arguments);
}

}  // namespace upsweep::detail::simt
