// CUB 3.0's `DeviceScan`, run by Upsweep. To switch, change the namespace.
#pragma once

#include <upsweep/compat/cub/to_upsweep.cuh>

// The names are CUB's.
// NOLINTBEGIN(readability-identifier-naming)
namespace upsweep::compat::cub {

/// An init that is read from device memory when the scan runs. CUB's own is accepted too.
template <class T, class Iterator = T*>
class FutureValue {
 public:
  using value_type = T;
  using iterator_type = Iterator;

  __host__ __device__ explicit FutureValue(Iterator where) : where_(where) {}

  __host__ __device__ operator T() const noexcept { return *where_; }

 private:
  Iterator where_;
};

template <class Iterator>
FutureValue(Iterator) -> FutureValue<detail::cub::item_of<Iterator>, Iterator>;

/// The cause of this thread's latest error, or "". CUB lacks this.
inline std::string last_error() { return detail::cub::latest_error(); }

/// With a null `temp`, a call only sets `temp_bytes` to the size that it needs, which is never 0
/// and never falls as `n` grows. Otherwise it runs on `stream` without waiting or allocating.
///
/// A scan accumulates in the type that its operator returns for an init and an input, or for two
/// inputs where there is no init. A bad argument gives `cudaErrorInvalidValue` and writes nothing.
struct DeviceScan {
  template <class In, class Out, class Size>
  static cudaError_t ExclusiveSum(void* temp, std::size_t& temp_bytes, In in, Out out, Size n,
                                  cudaStream_t stream = nullptr) {
    return ExclusiveScan(temp, temp_bytes, in, out, detail::cub::sum{}, detail::cub::item_of<In>{},
                         n, stream);
  }

  template <class Items, class Size>
  static cudaError_t ExclusiveSum(void* temp, std::size_t& temp_bytes, Items items, Size n,
                                  cudaStream_t stream = nullptr) {
    return ExclusiveSum(temp, temp_bytes, items, items, n, stream);
  }

  /// `init` is a value or a `FutureValue`.
  template <class In, class Out, class Op, class Init, class Size>
  static cudaError_t ExclusiveScan(void* temp, std::size_t& temp_bytes, In in, Out out, Op op,
                                   Init init, Size n, cudaStream_t stream = nullptr) {
    return detail::cub::scan<true>({temp, temp_bytes, stream}, in, out, n, op, init);
  }

  template <class Items, class Op, class Init, class Size>
  static cudaError_t ExclusiveScan(void* temp, std::size_t& temp_bytes, Items items, Op op,
                                   Init init, Size n, cudaStream_t stream = nullptr) {
    return ExclusiveScan(temp, temp_bytes, items, items, op, init, n, stream);
  }

  template <class In, class Out, class Size>
  static cudaError_t InclusiveSum(void* temp, std::size_t& temp_bytes, In in, Out out, Size n,
                                  cudaStream_t stream = nullptr) {
    return InclusiveScan(temp, temp_bytes, in, out, detail::cub::sum{}, n, stream);
  }

  template <class Items, class Size>
  static cudaError_t InclusiveSum(void* temp, std::size_t& temp_bytes, Items items, Size n,
                                  cudaStream_t stream = nullptr) {
    return InclusiveSum(temp, temp_bytes, items, items, n, stream);
  }

  template <class In, class Out, class Op, class Size>
  static cudaError_t InclusiveScan(void* temp, std::size_t& temp_bytes, In in, Out out, Op op,
                                   Size n, cudaStream_t stream = nullptr) {
    return detail::cub::scan<false>({temp, temp_bytes, stream}, in, out, n, op);
  }

  template <class Items, class Op, class Size>
  static cudaError_t InclusiveScan(void* temp, std::size_t& temp_bytes, Items items, Op op, Size n,
                                   cudaStream_t stream = nullptr) {
    return InclusiveScan(temp, temp_bytes, items, items, op, n, stream);
  }

  template <class In, class Out, class Op, class Init, class Size>
  static cudaError_t InclusiveScanInit(void* temp, std::size_t& temp_bytes, In in, Out out, Op op,
                                       Init init, Size n, cudaStream_t stream = nullptr) {
    return detail::cub::scan<false>({temp, temp_bytes, stream}, in, out, n, op, init);
  }

  template <class Keys, class In, class Out, class Equal = detail::cub::equal,
            class Size = std::uint32_t>
  static cudaError_t ExclusiveSumByKey(void* temp, std::size_t& temp_bytes, Keys keys, In in,
                                       Out out, Size n, Equal equal = Equal(),
                                       cudaStream_t stream = nullptr) {
    return ExclusiveScanByKey(temp, temp_bytes, keys, in, out, detail::cub::sum{},
                              detail::cub::item_of<In>{}, n, equal, stream);
  }

  template <class Keys, class In, class Out, class Op, class Init, class Equal = detail::cub::equal,
            class Size = std::uint32_t>
  static cudaError_t ExclusiveScanByKey(void* temp, std::size_t& temp_bytes, Keys keys, In in,
                                        Out out, Op op, Init init, Size n, Equal equal = Equal(),
                                        cudaStream_t stream = nullptr) {
    return detail::cub::scan<true>({temp, temp_bytes, stream}, in, out,
                                   upsweep::by_keys(n, keys, equal), op, init);
  }

  template <class Keys, class In, class Out, class Equal = detail::cub::equal,
            class Size = std::uint32_t>
  static cudaError_t InclusiveSumByKey(void* temp, std::size_t& temp_bytes, Keys keys, In in,
                                       Out out, Size n, Equal equal = Equal(),
                                       cudaStream_t stream = nullptr) {
    return InclusiveScanByKey(temp, temp_bytes, keys, in, out, detail::cub::sum{}, n, equal,
                              stream);
  }

  template <class Keys, class In, class Out, class Op, class Equal = detail::cub::equal,
            class Size = std::uint32_t>
  static cudaError_t InclusiveScanByKey(void* temp, std::size_t& temp_bytes, Keys keys, In in,
                                        Out out, Op op, Size n, Equal equal = Equal(),
                                        cudaStream_t stream = nullptr) {
    return detail::cub::scan<false>({temp, temp_bytes, stream}, in, out,
                                    upsweep::by_keys(n, keys, equal), op);
  }
};

}  // namespace upsweep::compat::cub
// NOLINTEND(readability-identifier-naming)
