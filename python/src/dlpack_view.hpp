// A view of the array in a DLPack capsule, which it keeps alive.
#pragma once

#include <nanobind/ndarray.h>

#include <upsweep/core/error.hpp>

#include "view.hpp"

namespace upsweep::python {

class dlpack_view : public view {
 public:
  /// Without a type or an order to convert to, nanobind never copies.
  using any_array = nanobind::ndarray<nanobind::ro>;

  explicit dlpack_view(const any_array& array)
      : view{static_cast<char*>(const_cast<void*>(array.data())),
             {kind_of(array.dtype()), array.dtype().bits / 8},
             device_of(array),
             std::vector<dimension>(array.ndim())},
        owner_(array) {
    for (std::size_t i = 0; i < dimensions.size(); ++i) {
      // CuPy divides its strides as unsigned, which loses the top bits of a negative one. They are
      // the bits that the product drops.
      const std::uint64_t bytes = static_cast<std::uint64_t>(array.stride(i)) * type.bytes;
      dimensions[i] = {static_cast<index_t>(array.shape(i)),
                       static_cast<index_t>(bytes) / type.bytes};
    }
    if (is_empty()) return;
    if (data == nullptr) throw nanobind::value_error("its address is null");
    if (reinterpret_cast<std::uintptr_t>(data) % type.bytes != 0) {
      throw nanobind::value_error("its items are misaligned");
    }
  }

 private:
  static item_kind kind_of(nanobind::dlpack::dtype type) {
    using code = nanobind::dlpack::dtype_code;
    switch (static_cast<code>(type.code)) {
      case code::Bool: return item_kind::boolean;
      case code::Int: return item_kind::signed_integer;
      case code::UInt: return item_kind::unsigned_integer;
      case code::Float: return item_kind::real;
      case code::Bfloat: return item_kind::brain_real;
      default: detail::fail("an array has DLPack type code ", type.code, ", which has no kernel");
    }
  }

  static int device_of(const any_array& array) {
    namespace device = nanobind::device;
    switch (array.device_type()) {
      case device::cpu::value:
      case device::cuda_host::value: return host_memory;
      case device::cuda::value:
      case device::cuda_managed::value: return array.device_id();
      default:
        detail::fail("an array has DLPack device type ", array.device_type(),
                     ", which is neither a CPU nor a CUDA GPU");
    }
  }

  any_array owner_;
};

}  // namespace upsweep::python
