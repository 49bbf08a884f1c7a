// Memory, streams and graphs on a real GPU.
#pragma once

#include <memory>
#include <stdexcept>
#include <vector>

#include <cuda_runtime.h>

#define TEST_CALLABLE __device__ __host__

namespace test {

inline void check_cuda(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

inline bool is_backend_available() {
  int devices = 0;
  return cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
}

inline std::shared_ptr<unsigned char> allocate(std::size_t bytes) {
  unsigned char* memory = nullptr;
  check_cuda(cudaMalloc(&memory, bytes));
  return {memory, cudaFree};
}

inline void copy_bytes(void* to, const void* from, std::size_t bytes) {
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread));
  check_cuda(cudaStreamSynchronize(cudaStreamPerThread));
}

inline void forbid(void* /*memory*/, std::size_t /*bytes*/) {}
inline void permit(void* /*memory*/, std::size_t /*bytes*/) {}

TEST_CALLABLE inline void count_up(unsigned* counter) {
#ifdef __CUDA_ARCH__
  atomicAdd(counter, 1);
#else
  ++*counter;
#endif
}

class stream {
 public:
  stream() { check_cuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  stream(const stream&) = delete;
  stream& operator=(const stream&) = delete;
  ~stream() { cudaStreamDestroy(stream_); }

  cudaStream_t get() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

class graph {
 public:
  template <class Work>
  graph(stream& queue, Work work) : stream_(queue.get()) {
    check_cuda(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
    work();
    check_cuda(cudaStreamEndCapture(stream_, &graph_));
    check_cuda(cudaGraphInstantiate(&runnable_, graph_));
  }
  graph(const graph&) = delete;
  graph& operator=(const graph&) = delete;
  ~graph() {
    cudaGraphExecDestroy(runnable_);
    cudaGraphDestroy(graph_);
  }

  void replay_and_wait() const {
    check_cuda(cudaGraphLaunch(runnable_, stream_));
    check_cuda(cudaStreamSynchronize(stream_));
  }

  std::size_t allocation_nodes() const { return count(cudaGraphNodeTypeMemAlloc); }
  std::size_t other_nodes() const {
    return count(cudaGraphNodeTypeKernel) + count(cudaGraphNodeTypeMemset);
  }

 private:
  std::size_t count(cudaGraphNodeType wanted) const {
    std::size_t size = 0;
    check_cuda(cudaGraphGetNodes(graph_, nullptr, &size));
    std::vector<cudaGraphNode_t> nodes(size);
    check_cuda(cudaGraphGetNodes(graph_, nodes.data(), &size));
    std::size_t found = 0;
    for (cudaGraphNode_t node : nodes) {
      cudaGraphNodeType type{};
      check_cuda(cudaGraphNodeGetType(node, &type));
      found += type == wanted ? 1 : 0;
    }
    return found;
  }

  cudaStream_t stream_;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t runnable_ = nullptr;
};

inline void set_up_device(int /*variant*/) {}

}  // namespace test
