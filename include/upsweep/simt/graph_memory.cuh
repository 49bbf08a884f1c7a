// Device memory that lives as long as the graph being captured, and every copy and instance of it.
#pragma once

#include <atomic>

#include <upsweep/simt/runtime.cuh>

namespace upsweep::detail::simt {

/// CUDA reports the end of a graph on a thread that may not call CUDA. So the memory waits on a
/// list, and the next `allocate_for_graph` frees it.
struct graph_allocation {
  static inline std::atomic<graph_allocation*> retired{nullptr};

  static void retire(void* allocation) {
    auto* const ended = static_cast<graph_allocation*>(allocation);
    while (!retired.compare_exchange_weak(ended->next, ended)) {
    }
  }

  void* memory = nullptr;
  graph_allocation* next = nullptr;
};

/// A stream outside the capture, which this thread may use until the end of the scope.
class side_stream {
 public:
  side_stream() {
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "cannot create a stream");
  }
  side_stream(const side_stream&) = delete;
  side_stream& operator=(const side_stream&) = delete;
  ~side_stream() { static_cast<void>(cudaStreamDestroy(stream_)); }

  stream get() const { return stream_; }

 private:
  outside_capture relaxed_;
  stream stream_ = nullptr;
};

inline void* allocate_for_graph(std::size_t bytes, stream capturing) {
  const side_stream side;
  for (graph_allocation* next = graph_allocation::retired.exchange(nullptr); next != nullptr;) {
    void* const memory = next->memory;
    delete std::exchange(next, next->next);
    if (memory != nullptr) release(memory, side.get());
  }

  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  check(cudaStreamGetCaptureInfo(capturing, &status, nullptr, &graph), "cannot use the capture");
  // By hand, since <memory> would add to the compile time of every file with a scan.
  graph_allocation& owned = *new graph_allocation;
  cudaUserObject_t owner = nullptr;
  const cudaError_t created = cudaUserObjectCreate(&owner, &owned, graph_allocation::retire, 1,
                                                   cudaUserObjectNoDestructorSync);
  if (created != cudaSuccess) delete &owned;
  check(created, "cannot create an owner for scratch");
  check(cudaGraphRetainUserObject(graph, owner, 1, cudaGraphUserObjectMove),
        "cannot give scratch to the graph");

  owned.memory = allocate(bytes, side.get());
  // Nothing else is on this stream, so this does not wait for the caller's work.
  synchronize(side.get());
  return owned.memory;
}

}  // namespace upsweep::detail::simt
