// Taskflow's owners of streams and events.
#pragma once

#include <memory>

#include "cuda_error.hpp"

namespace upsweep::detail::taskflow {

struct destroy {
  void operator()(cudaStream_t stream) const { static_cast<void>(cudaStreamDestroy(stream)); }
  void operator()(cudaEvent_t event) const { static_cast<void>(cudaEventDestroy(event)); }
};

/// Converts to the handle as in Taskflow 3.4 to 3.9, and has the `get()` of later releases.
template <class Handle>
class owner : public std::unique_ptr<std::remove_pointer_t<Handle>, destroy> {
 public:
  operator Handle() const { return this->get(); }
};

}  // namespace upsweep::detail::taskflow

namespace tf {

/// Owns a stream. It moves, but does not copy.
class cudaStream : public upsweep::detail::taskflow::owner<cudaStream_t> {
 public:
  cudaStream() {
    cudaStream_t created = nullptr;
    TF_CHECK_CUDA(cudaStreamCreate(&created), "cannot create a stream");
    reset(created);
  }

  explicit cudaStream(cudaStream_t adopted) { reset(adopted); }

  void synchronize() const {
    TF_CHECK_CUDA(cudaStreamSynchronize(get()), "work on the stream failed");
  }

  void begin_capture(cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) const {
    TF_CHECK_CUDA(cudaStreamBeginCapture(get(), mode), "cannot begin a capture");
  }

  /// The caller owns the graph.
  cudaGraph_t end_capture() const {
    cudaGraph_t graph = nullptr;
    TF_CHECK_CUDA(cudaStreamEndCapture(get(), &graph), "cannot end the capture");
    return graph;
  }

  void record(cudaEvent_t event) const {
    TF_CHECK_CUDA(cudaEventRecord(event, get()), "cannot record the event");
  }

  void wait(cudaEvent_t event) const {
    TF_CHECK_CUDA(cudaStreamWaitEvent(get(), event), "cannot wait for the event");
  }
};

/// Owns an event. It moves, but does not copy.
class cudaEvent : public upsweep::detail::taskflow::owner<cudaEvent_t> {
 public:
  cudaEvent() : cudaEvent(unsigned{cudaEventDefault}) {}

  explicit cudaEvent(unsigned flags) {
    cudaEvent_t created = nullptr;
    TF_CHECK_CUDA(cudaEventCreateWithFlags(&created, flags), "cannot create an event");
    reset(created);
  }

  explicit cudaEvent(cudaEvent_t adopted) { reset(adopted); }
};

}  // namespace tf
