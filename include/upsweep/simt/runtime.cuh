// The host's calls to CUDA. Each one is checked.
#pragma once

#include <cuda_runtime.h>

#include <upsweep/core/config.hpp>
#include <upsweep/core/error.hpp>

namespace upsweep::detail::simt {

using stream = cudaStream_t;

template <class... Action>
void check(cudaError_t status, Action... action) {
  if (status == cudaSuccess) return;
  // The exception reports it, so the caller's next check should not find it again.
  static_cast<void>(cudaGetLastError());
  throw error(message_of(action..., ": ", cudaGetErrorString(status)), status);
}

inline int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "no usable GPU");
  return device;
}

/// Makes a device current until the end of the scope. The default stream is a different one on
/// each.
class device_scope {
 public:
  explicit device_scope(int device) : previous_(current_device()), differs_(device != previous_) {
    if (differs_) check(cudaSetDevice(device), "cannot select GPU ", device);
  }
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;
  ~device_scope() {
    if (differs_) static_cast<void>(cudaSetDevice(previous_));
  }

 private:
  int previous_;
  bool differs_;
};

inline int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "cannot query GPU ", device);
  return value;
}

inline int multiprocessor_count(int device) {
  return attribute(cudaDevAttrMultiProcessorCount, device);
}

inline int shared_bytes_per_multiprocessor(int device) {
  return attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, device);
}

inline int l2_cache_bytes(int device) { return attribute(cudaDevAttrL2CacheSize, device); }

/// The compute capability, as 90 for 9.0.
inline int architecture_of(int device) {
  return 10 * attribute(cudaDevAttrComputeCapabilityMajor, device) +
         attribute(cudaDevAttrComputeCapabilityMinor, device);
}

inline bool can_reach(int device, const void* pointer) {
  cudaPointerAttributes found{};
  check(cudaPointerGetAttributes(&found, pointer), "cannot look up a pointer");
  if (found.type != cudaMemoryTypeUnregistered) return found.devicePointer != nullptr;
  return attribute(cudaDevAttrPageableMemoryAccess, device) != 0;
}

inline bool is_capturing(stream queue) {
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(queue, &status), "cannot use the stream");
  return status != cudaStreamCaptureStatusNone;
}

/// Lets this thread make the calls that a capture would otherwise forbid, until the end of the
/// scope.
class outside_capture {
 public:
  outside_capture() { static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode_)); }
  outside_capture(const outside_capture&) = delete;
  outside_capture& operator=(const outside_capture&) = delete;
  ~outside_capture() { static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode_)); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// Not zero, and different for any two streams that exist at once.
inline std::uint64_t stream_key(int device, stream queue) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  if (queue == nullptr) queue = cudaStreamPerThread;
#else
  if (queue == nullptr) queue = cudaStreamLegacy;
#endif
  thread_local char this_thread = 0;
  const void* const name = queue == cudaStreamPerThread ? static_cast<void*>(&this_thread) : queue;
  return reinterpret_cast<std::uintptr_t>(name) << 8 | static_cast<unsigned>(device);
}

/// The current device's address for whole pages of host memory. They are registered on first use,
/// and again after a reset of the device has forgotten them.
inline void* map_for_device(void* host, std::size_t bytes) {
  cudaPointerAttributes found{};
  check(cudaPointerGetAttributes(&found, host), "cannot look up a pointer");
  if (found.type != cudaMemoryTypeUnregistered) return found.devicePointer;
  const outside_capture relaxed;
  const cudaError_t status =
      cudaHostRegister(host, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped);
  if (status == cudaErrorHostMemoryAlreadyRegistered) {
    // Another thread came first.
    static_cast<void>(cudaGetLastError());
  } else {
    check(status, "cannot map the memory for reports of bad offsets");
  }
  void* mapped = nullptr;
  check(cudaHostGetDevicePointer(&mapped, host, 0), "cannot look up a pointer");
  return mapped;
}

inline void clear(void* memory, std::size_t bytes, stream queue) {
  check(cudaMemsetAsync(memory, 0, bytes, queue), "cannot clear ", bytes, " bytes of scratch");
}

/// Another thread's capture would otherwise forbid this and the two below, and be ruined by them.
inline void synchronize(stream queue) {
  const outside_capture relaxed;
  check(cudaStreamSynchronize(queue), "work on the stream failed");
}

/// After the work on the stream, and returns when the bytes are there.
inline void copy_to_host(void* host, const void* device, std::size_t bytes, stream queue) {
  const outside_capture relaxed;
  check(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, queue),
        "work on the stream failed");
  synchronize(queue);
}

/// After the work on the stream, and returns when the bytes are there.
inline void copy_to_device(void* device, const void* host, std::size_t bytes, stream queue) {
  const outside_capture relaxed;
  check(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, queue),
        "work on the stream failed");
  synchronize(queue);
}

inline void check_launch(cudaError_t status) {
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction) {
    check(status, "this program was built for another GPU architecture; rebuild with -arch=sm_",
          architecture_of(current_device()));
  }
  check(status, "cannot launch the scan");
}

/// A compiled kernel.
struct kernel_handle {
  const void* function;
  /// Whether it may start before the kernel ahead of it has ended, as a programmatic dependent
  /// launch. Its `await_previous_kernel` does not wait if it was compiled for an older GPU, which a
  /// newer one may still run.
  bool (*allows_dependent_launch)(int device);
};

/// This and the next are static because two libraries in one process may each have a kernel of this
/// name, built for different GPUs. The answer must be about the one that is launched.
template <auto Kernel>
static bool allows_dependent_launch(int device) {
  thread_local int known_device = -1;
  thread_local bool answer = false;
  if (known_device != device) {
    cudaFuncAttributes compiled{};
    check_launch(cudaFuncGetAttributes(&compiled, reinterpret_cast<const void*>(Kernel)));
    answer = compiled.ptxVersion >= 90;
    known_device = device;
  }
  return answer;
}

template <auto Kernel>
static kernel_handle handle_of() {
  return {reinterpret_cast<const void*>(Kernel), &allows_dependent_launch<Kernel>};
}

/// `arguments` has the address of each of the kernel's.
inline void launch(kernel_handle kernel, unsigned blocks, int threads, int shared_bytes,
                   stream queue, bool is_dependent, void** arguments) {
  cudaLaunchAttribute dependent{};
  dependent.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  dependent.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t configuration{};
  configuration.gridDim = dim3(blocks);
  configuration.blockDim = dim3(static_cast<unsigned>(threads));
  configuration.dynamicSmemBytes = static_cast<std::size_t>(shared_bytes);
  configuration.stream = queue;
  configuration.attrs = &dependent;
  configuration.numAttrs = is_dependent ? 1 : 0;
  check_launch(cudaLaunchKernelExC(&configuration, kernel.function, arguments));
}

template <class... Parameters>
void launch(void (*kernel)(Parameters...), unsigned blocks, int threads, int shared_bytes,
            stream queue, Parameters... arguments) {
  void* addresses[] = {static_cast<void*>(&arguments)...};
  simt::launch({reinterpret_cast<const void*>(kernel), nullptr}, blocks, threads, shared_bytes,
               queue, false, addresses);
}

}  // namespace upsweep::detail::simt
