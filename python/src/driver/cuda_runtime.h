// The part of CUDA's runtime that upsweep/simt calls, made from the driver alone. So the package
// builds with no toolkit, and serves CUDA 12 and 13 alike. The two APIs share these numbers.
#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <cstdint>

#define CUDART_VERSION 12000

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.

// In a namespace, so that no name can meet that of a real runtime in the process.
inline namespace upsweep_driver {

enum cudaError_t : int {
  cudaSuccess = 0,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInvalidDeviceFunction = 98,
  cudaErrorNoKernelImageForDevice = 209,
  cudaErrorSymbolNotFound = 500,
  cudaErrorNotReady = 600,
  cudaErrorHostMemoryAlreadyRegistered = 712,
  cudaErrorStreamCaptureInvalidated = 901,
};

/// Null if there is no driver, or it is too old.
inline void* entry_point(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  return driver != nullptr ? dlsym(driver, name) : nullptr;
}

template <class... Arguments>
cudaError_t call_at(void* function, Arguments... arguments) {
  if (function == nullptr) return cudaErrorSymbolNotFound;
  return reinterpret_cast<cudaError_t (*)(Arguments...)>(function)(arguments...);
}

// The arguments must have the sizes that the driver's function takes.
#define UPSWEEP_DRIVER(name, ...)                              \
  [&] {                                                        \
    static void* const address_of_##name = entry_point(#name); \
    return call_at(address_of_##name, __VA_ARGS__);            \
  }()

/// The driver keeps no last error.
inline cudaError_t cudaGetLastError() { return cudaSuccess; }

inline const char* cudaGetErrorString(cudaError_t status) {
  if (status == cudaErrorSymbolNotFound) return "no driver for CUDA 12 or later is installed";
  const char* text = nullptr;
  return UPSWEEP_DRIVER(cuGetErrorString, status, &text) == cudaSuccess ? text : "unknown error";
}

enum { cudaEnableDefault };

inline cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, int /*flags*/) {
  *function = entry_point(name);
  return *function != nullptr ? cudaSuccess : cudaErrorSymbolNotFound;
}

// Devices. A thread with no context has the device -1, so that a scope leaves it with none.

enum cudaDeviceAttr {
  cudaDevAttrMultiProcessorCount = 16,
  cudaDevAttrL2CacheSize = 38,
  cudaDevAttrComputeCapabilityMajor = 75,
  cudaDevAttrComputeCapabilityMinor = 76,
  cudaDevAttrMaxSharedMemoryPerMultiprocessor = 81,
  cudaDevAttrPageableMemoryAccess = 88,
};

inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
  return UPSWEEP_DRIVER(cuDeviceGetAttribute, value, which, device);
}

inline cudaError_t cudaGetDevice(int* device) {
  constexpr int no_context = 201;
  const cudaError_t status = UPSWEEP_DRIVER(cuCtxGetDevice, device);
  if (status != no_context) return status;
  *device = -1;
  return cudaSuccess;
}

/// The library whose arrays are on the device keeps its context alive.
inline cudaError_t cudaSetDevice(int device) {
  void* context = nullptr;
  if (device >= 0) {
    if (const auto status = UPSWEEP_DRIVER(cuDevicePrimaryCtxRetain, &context, device)) {
      return status;
    }
    UPSWEEP_DRIVER(cuDevicePrimaryCtxRelease_v2, device);
  }
  return UPSWEEP_DRIVER(cuCtxSetCurrent, context);
}

// Streams, events and graphs.

using cudaStream_t = struct stream_object*;
using cudaEvent_t = struct event_object*;
using cudaGraph_t = struct graph_object*;
using cudaUserObject_t = struct user_object*;
using cudaHostFn_t = void (*)(void*);

#define cudaStreamLegacy reinterpret_cast<cudaStream_t>(1)
#define cudaStreamPerThread reinterpret_cast<cudaStream_t>(2)

enum cudaStreamCaptureStatus : int { cudaStreamCaptureStatusNone, cudaStreamCaptureStatusActive };
enum cudaStreamCaptureMode { cudaStreamCaptureModeRelaxed = 2 };
enum : unsigned {
  cudaEventDisableTiming = 2,
  cudaUserObjectNoDestructorSync = 1,
  cudaGraphUserObjectMove = 1,
};

inline cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return UPSWEEP_DRIVER(cuStreamSynchronize, stream);
}

inline cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return UPSWEEP_DRIVER(cuStreamGetId, stream, id);
}

inline cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event) {
  return UPSWEEP_DRIVER(cuStreamWaitEvent, stream, event, 0U);
}

inline cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return UPSWEEP_DRIVER(cuStreamIsCapturing, stream, status);
}

inline cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                            unsigned long long* id, cudaGraph_t* graph = nullptr) {
  return UPSWEEP_DRIVER(cuStreamGetCaptureInfo_v2, stream, status, id, graph, nullptr, nullptr);
}

inline cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return UPSWEEP_DRIVER(cuThreadExchangeStreamCaptureMode, mode);
}

inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return UPSWEEP_DRIVER(cuEventCreate, event, flags);
}

inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return UPSWEEP_DRIVER(cuEventRecord, event, stream);
}

inline cudaError_t cudaEventQuery(cudaEvent_t event) { return UPSWEEP_DRIVER(cuEventQuery, event); }

inline cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return UPSWEEP_DRIVER(cuEventDestroy_v2, event);
}

inline cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destroy,
                                        unsigned references, unsigned flags) {
  return UPSWEEP_DRIVER(cuUserObjectCreate, object, data, destroy, references, flags);
}

inline cudaError_t cudaUserObjectRelease(cudaUserObject_t object) {
  return UPSWEEP_DRIVER(cuUserObjectRelease, object, 1U);
}

inline cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object,
                                             unsigned references, unsigned flags) {
  return UPSWEEP_DRIVER(cuGraphRetainUserObject, graph, object, references, flags);
}

// Memory.

enum cudaMemoryType : unsigned { cudaMemoryTypeUnregistered };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
enum : unsigned { cudaHostRegisterPortable = 1, cudaHostRegisterMapped = 2 };

struct cudaPointerAttributes {
  cudaMemoryType type;
  void* devicePointer;
};

inline cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* found, const void* pointer) {
  int memory_type_and_device_pointer[] = {2, 3};
  void* places[] = {&found->type, static_cast<void*>(&found->devicePointer)};
  return UPSWEEP_DRIVER(cuPointerGetAttributes, 2U, memory_type_and_device_pointer, places,
                        pointer);
}

inline cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  return UPSWEEP_DRIVER(cuMemAlloc_v2, memory, bytes);
}

inline cudaError_t cudaFree(void* memory) { return UPSWEEP_DRIVER(cuMemFree_v2, memory); }

inline cudaError_t cudaHostRegister(void* host, std::size_t bytes, unsigned flags) {
  return UPSWEEP_DRIVER(cuMemHostRegister_v2, host, bytes, flags);
}

inline cudaError_t cudaHostGetDevicePointer(void** mapped, void* host, unsigned flags) {
  return UPSWEEP_DRIVER(cuMemHostGetDevicePointer_v2, mapped, host, flags);
}

inline cudaError_t cudaMemsetAsync(void* memory, unsigned char value, std::size_t bytes,
                                   cudaStream_t stream) {
  return UPSWEEP_DRIVER(cuMemsetD8Async, memory, value, bytes, stream);
}

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes,
                                   cudaMemcpyKind /*kind*/, cudaStream_t stream) {
  return UPSWEEP_DRIVER(cuMemcpyAsync, to, from, bytes, stream);
}

// Launches. A function is a `CUkernel`, which serves every context.

struct dim3 {
  explicit dim3(unsigned count = 1) : x(count) {}

  unsigned x;
  unsigned y = 1;
  unsigned z = 1;
};

enum : int { cudaLaunchAttributeProgrammaticStreamSerialization = 6 };

struct cudaLaunchAttribute {
  int id;
  union alignas(8) {
    char bytes[64];
    int programmaticStreamSerializationAllowed;
  } val;
};

struct cudaLaunchConfig_t {
  dim3 gridDim{1};
  dim3 blockDim{1};
  /// The runtime's is wider.
  unsigned dynamicSmemBytes;
  cudaStream_t stream;
  cudaLaunchAttribute* attrs;
  unsigned numAttrs;
};

inline cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* configuration,
                                       const void* function, void** arguments) {
  return UPSWEEP_DRIVER(cuLaunchKernelEx, configuration, function, arguments, nullptr);
}

// Only kernels that nvcc has built are asked about.

struct cudaFuncAttributes {
  int ptxVersion;
};

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function);

}  // namespace upsweep_driver

// NOLINTEND(readability-identifier-naming)
