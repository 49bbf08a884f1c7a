// A sweep's case in memory, and the calls on it with their types erased. Each layout's calls are
// compiled apart, since there are hundreds of kernels in all.
#pragma once

#include "../peers.cuh"
#include "kinds.cuh"

namespace upsweep {
class gpu;
}

namespace bench::sweep {

struct job {
  /// Lines run along `length`. One line and segments have an `outer` and `inner` of 1.
  volume size;
  /// Items after each row, which is `length` long if `inner` is 1 and otherwise `inner`.
  std::int64_t padding;
  void* in;
  void* out;
  segments lines;

  __host__ __device__ std::int64_t row_items() const {
    return size.inner == 1 ? size.length : size.inner;
  }
  __host__ __device__ std::int64_t pitch() const { return row_items() + padding; }
  __host__ __device__ std::int64_t span() const {
    return size.items() / row_items() * pitch() - padding;
  }
};

using scan_call = void (*)(upsweep::gpu&, const job&);

/// What a kind needs that does not involve Upsweep.
struct harness {
  std::string name;
  int item_bytes;
  int item_alignment;
  void (*fill)(const job&);
  /// Throws unless every item is right and the padding is still poisoned.
  void (*check)(const std::string& who, const job&);
  peers (*rivals)(const job&);
};

inline constexpr unsigned char poison = 0xa5;

/// For each item type.
template <form Form>
std::vector<scan_call> scans();
template <form Form>
std::vector<harness> harnesses();

}  // namespace bench::sweep
