// Device memory for work on streams that other libraries own, and may destroy unseen.
#pragma once

#include <mutex>

#include <upsweep/gpu.cuh>

namespace upsweep::python {

/// Device memory for the work that is put on the stream during this object's life.
class borrowed_memory {
 public:
  borrowed_memory(std::size_t bytes, cudaStream_t stream);
  borrowed_memory(const borrowed_memory&) = delete;
  borrowed_memory& operator=(const borrowed_memory&) = delete;
  ~borrowed_memory();

  void* data() const { return memory_; }

 private:
  void* memory_ = nullptr;
  cudaStream_t stream_;
};

/// A `gpu` that stays from call to call, which saves an allocation and a clear on each. Nothing can
/// tell when its stream ends, so it is never freed, and only the first streams get one.
struct kept_gpu {
  static constexpr std::size_t most_streams = 32;
  static constexpr std::size_t most_scratch_bytes = std::size_t{4} << 20;

  /// For a stream of the current device that is not capturing. It may be null.
  static kept_gpu* of(cudaStream_t stream);

  explicit kept_gpu(cudaStream_t stream) : place(stream) {}

  /// Several threads may share a stream.
  std::mutex guard;
  gpu place;
};

}  // namespace upsweep::python
