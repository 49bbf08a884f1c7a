// The operators and transforms that Upsweep and its peers are both given.
#pragma once

#include <cstdint>

#include <cuda_bf16.h>

namespace bench {

/// The map x -> scale * x + shift.
struct alignas(8) affine {
  float scale;
  float shift;

  __host__ __device__ bool operator==(const affine& other) const {
    return scale == other.scale && shift == other.shift;
  }
};

struct compose {
  __host__ __device__ affine operator()(affine first, affine then) const {
    return {first.scale * then.scale, then.scale * first.shift + then.shift};
  }
};

struct triple {
  template <class T>
  __host__ __device__ T operator()(T item) const {
    return 3 * item;
  }
};

/// Keeps `share` in 256 of random items.
struct low_byte_under {
  template <class T>
  __host__ __device__ bool operator()(T item) const {
    return static_cast<int>(item & 0xff) < share;
  }

  int share;
};

/// The key of an item among lines of one length.
struct line_of {
  unsigned length;
  __host__ __device__ unsigned operator()(unsigned position) const { return position / length; }
};

/// A dense array, scanned along its middle axis.
struct volume {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;

  __host__ __device__ std::int64_t items() const { return outer * length * inner; }
  __host__ __device__ bool starts_line(std::int64_t i) const { return i / inner % length == 0; }
};

/// The same segments in three forms, in device memory.
struct segments {
  int items;
  int count;
  const int* offsets;
  const std::uint8_t* flags;
  const int* keys;
};

/// Items scanned as `height` lines of `width`.
struct shape {
  std::int64_t height;
  std::int64_t width;

  __host__ __device__ std::int64_t items() const { return height * width; }
};

}  // namespace bench
