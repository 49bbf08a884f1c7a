// A CUDA graph of whatever a function launches, for the examples that replay one.
#pragma once

#include "device.cuh"

class captured_graph {
 public:
  /// Calls `launch(stream)` once, and records its work without running it.
  template <class Launch>
  explicit captured_graph(Launch launch) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreate(&stream));
    stream_.reset(stream, cudaStreamDestroy);
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch(stream);
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(stream, &graph));
    const std::shared_ptr<CUgraph_st> recorded(graph, cudaGraphDestroy);
    cudaGraphExec_t instance = nullptr;
    check(cudaGraphInstantiate(&instance, graph));
    instance_.reset(instance, cudaGraphExecDestroy);
  }

  /// The work is ordered with that of the default stream.
  void replay() const { check(cudaGraphLaunch(instance_.get(), stream_.get())); }

 private:
  std::shared_ptr<CUstream_st> stream_;
  std::shared_ptr<CUgraphExec_st> instance_;
};
