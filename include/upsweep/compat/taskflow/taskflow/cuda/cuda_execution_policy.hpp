// Taskflow's policies, with the members that scans use in any release from 3.2 to 3.9.
#pragma once

#include "to_upsweep.hpp"

namespace tf {

/// Names the stream for a scan. Upsweep picks its own tiles, so NT and VT decide only how long an
/// input may be with a null buffer.
template <unsigned NT, unsigned VT>
class cudaExecutionPolicy {
  static_assert(NT != 0 && (NT & (NT - 1)) == 0, "upsweep: NT must be a power of two.");

 public:
  static constexpr unsigned nt = NT;
  static constexpr unsigned vt = VT;
  static constexpr unsigned nv = NT * VT;

  cudaExecutionPolicy() = default;
  cudaExecutionPolicy(cudaStream_t stream) : stream_(stream) {}

  cudaStream_t stream() const noexcept { return stream_; }
  void stream(cudaStream_t stream) noexcept { stream_ = stream; }

  void synchronize() const {
    TF_CHECK_CUDA(cudaStreamSynchronize(stream_), "work on the stream failed");
  }

  static unsigned num_blocks(unsigned count) { return count / nv + (count % nv != 0 ? 1 : 0); }

  /// The bytes of buffer for any of the four scans of up to `count` items into outputs of type T.
  /// It never falls as `count` grows.
  template <class T>
  static unsigned scan_bufsz(std::size_t count) {
    return upsweep::detail::taskflow::buffer_bytes<T>(count);
  }

 private:
  cudaStream_t stream_ = nullptr;
};

using cudaDefaultExecutionPolicy = cudaExecutionPolicy<512, 7>;

}  // namespace tf
