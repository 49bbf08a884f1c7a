// The part of XLA's foreign function interface that the package uses, so that it builds without
// JAX. The layouts are those of version 0.3, which later minor versions only extend.
#pragma once

#include <cstddef>
#include <cstdint>

namespace upsweep::detail::python::xla {

inline constexpr int major_version = 0;
inline constexpr int minor_version = 3;

inline constexpr int metadata_extension = 1;
inline constexpr std::uint32_t suits_command_buffers = 1;
inline constexpr int unknown_error = 2;

struct error;
struct context;

struct extension {
  std::size_t size;
  int type;
  extension* next;
};

/// The start of every other struct.
struct header {
  std::size_t size;
  extension* extensions;
};

struct version {
  header head;
  int major;
  int minor;
};

struct metadata {
  std::size_t size;
  version api_version;
  std::uint32_t traits;
};

/// When a handler is registered, XLA calls it with this.
struct metadata_request {
  extension base;
  metadata* answer;
};

struct error_arguments {
  header head;
  const char* message;
  int code;
};

template <class Answer>
struct question {
  header head;
  context* about;
  Answer answer;
};

struct api {
  header head;
  version api_version;
  const void* internal;
  error* (*create_error)(error_arguments*);
  void* unused_before_stream[3];
  error* (*get_stream)(question<void*>*);
  void* unused_before_device[12];
  error* (*get_device)(question<std::int32_t>*);
};

struct buffer {
  header head;
  int type;
  void* data;
  std::int64_t rank;
  std::int64_t* sizes;
};

struct buffers {
  header head;
  std::int64_t count;
  int* kinds;
  buffer** each;
};

struct text {
  const char* first;
  std::size_t size;
};

struct attributes {
  header head;
  std::int64_t count;
  int* kinds;
  text** names;
  void** values;
};

struct call_frame {
  header head;
  const api* functions;
  context* about;
  int stage;
  buffers inputs;
  buffers results;
  attributes named;
};

using handler = error*(call_frame*);

}  // namespace upsweep::detail::python::xla
