// Kernels that NVRTC has built, driven by the library's own planner and launcher.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <variant>

#include <upsweep/gpu/launcher.cuh>

#include "description.hpp"
#include "item_type.hpp"

namespace upsweep::detail::python {

/// Stays loaded until the process ends, since a graph may hold it.
struct gpu_kernel {
  /// `image` is a cubin, or PTX that ends in a null. `description` may lack its last zeros.
  gpu_kernel(const void* image, std::string_view description, int architecture);

  simt::kernel_handle handle;
  kernel_description described{};
};

/// Gives device memory of that many bytes, for the work that a call puts on its stream.
using allocator = std::function<void*(std::size_t)>;

/// A kernel with its plan for one layout on one device. Any number of threads may run it at once.
class gpu_launch {
 public:
  gpu_launch(const gpu_kernel& kernel, int device, const layout_sizes& layout);

  bool needs_scratch() const;

  /// `arguments` is the kernel's struct of that name. `graphs_may_borrow` says that the allocator's
  /// memory stays the call's own in every replay of a capture.
  void run(const void* arguments, simt::stream stream, const allocator& allocate,
           bool graphs_may_borrow = false) const;

 private:
  launch_request request_;
  launcher launcher_;
  std::variant<tile_plan, column_plan, sequential_plan> plan_;
  /// The library may hold all the memory in its cache, and then only it can give any.
  std::shared_ptr<std::atomic<bool>> has_met_full_device_ =
      std::make_shared<std::atomic<bool>>(false);
};

/// The most that a launch asks of its allocator, for a state of this type or a struct of this size.
std::size_t most_scratch_bytes(item_type state, bool has_places, const layout_sizes& layout);
std::size_t most_scratch_bytes(int struct_bytes, bool has_places, const layout_sizes& layout);

/// Throws, once, if a kernel on this GPU has met bad offsets since the last call. It does not wait.
void throw_if_offsets_were_bad(int device);

/// The newest CUDA that the driver serves, as 12040 for 12.4.
int driver_version();

}  // namespace upsweep::detail::python
