// Stands in for the library's header of this name. Work runs at once, unless it is being captured.
#pragma once

#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include <upsweep/core/error.hpp>

#include "machine.hpp"

namespace host_simt {

struct graph {
  std::vector<std::function<void()>> nodes;
  std::vector<std::shared_ptr<void>> allocations;
  /// Memory that the graph keeps alive without a node.
  std::vector<std::shared_ptr<void>> owned;
};

inline int current_device = 0;

struct stream_state {
  int device = current_device;
  graph* capture = nullptr;
  bool refuses_allocation = false;
  int launches = 0;
  int clears = 0;
  int allocations = 0;

  int calls_from_another_device = 0;

  void note_call() { calls_from_another_device += device != current_device ? 1 : 0; }

  void enqueue(const std::function<void()>& work) {
    note_call();
    capture != nullptr ? capture->nodes.push_back(work) : work();
  }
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

inline int current_device() { return host_simt::current_device; }
inline int multiprocessor_count(int /*device*/) { return 4; }
inline int shared_bytes_per_multiprocessor(int /*device*/) { return 228 << 10; }
inline int l2_cache_bytes(int /*device*/) { return 320 << 10; }
inline bool can_reach(int /*device*/, const void* /*pointer*/) { return true; }
inline bool is_capturing(stream queue) { return queue->capture != nullptr; }
inline void synchronize(stream queue) { queue->note_call(); }

inline std::uint64_t stream_key(int /*device*/, stream queue) {
  return reinterpret_cast<std::uintptr_t>(queue);
}

inline void* map_for_device(void* host, std::size_t /*bytes*/) { return host; }

inline void* allocate(std::size_t bytes, stream queue) {
  if (queue->refuses_allocation) fail("cannot allocate ", bytes, " bytes of scratch");
  ++queue->allocations;
  void* const memory = std::memset(::operator new(bytes), 0xff, bytes);
  if (is_capturing(queue)) {
    queue->capture->allocations.emplace_back(memory, [](void* owned) { ::operator delete(owned); });
  }
  return memory;
}

inline void release(void* memory, stream queue) {
  queue->note_call();
  if (!is_capturing(queue)) ::operator delete(memory);
}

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

template <auto Kernel>
bool can_start_early(int /*device*/) {
  return false;
}

template <class... Parameters>
void launch(void (*kernel)(Parameters...), unsigned blocks, int threads, int shared_bytes,
            stream queue, bool /*starts_early*/, Parameters... arguments) {
  ++queue->launches;
  queue->enqueue(
      [=] { host_simt::run_grid(blocks, threads, shared_bytes, [&] { kernel(arguments...); }); });
}

}  // namespace upsweep::detail::simt
