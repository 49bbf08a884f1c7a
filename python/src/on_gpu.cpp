#include "on_gpu.hpp"

namespace upsweep::detail::python {
namespace {

/// Any call on a device raises its reports, so its streams share one key. No stream lies at this
/// address.
std::uint64_t report_key(int device) { return ~std::uint64_t{0} << 8 | device; }

/// Scratch from the pool needs no clearing, which would cost a scan some 6 microseconds. But the
/// pool keeps what it has, so more than this comes from the arrays' own library.
constexpr std::size_t most_pooled_bytes = std::size_t{16} << 20;

/// See `backward_tile_thirds`.
void allow_large_tiles(const simt::kernel_handle& kernel, int device) {
  constexpr int most_dynamic_shared_bytes = 8;
  // Every GPU has this much for a block.
  constexpr int bytes = 64 << 10;
  const simt::device_scope scope(device);
  const simt::outside_capture relaxed;
  simt::check(UPSWEEP_DRIVER(cuKernelSetAttribute, most_dynamic_shared_bytes, bytes,
                             kernel.function, device),
              "cannot give a kernel its shared memory");
}

launcher launcher_for(int device) {
  const simt::device_scope scope(device);
  return launcher(simt::stream{});
}

}  // namespace

gpu_kernel::gpu_kernel(const void* image, std::string_view description, int architecture) {
  description.copy(reinterpret_cast<char*>(&described), sizeof described);
  const simt::outside_capture relaxed;
  void* library = nullptr;
  simt::check(UPSWEEP_DRIVER(cuLibraryLoadData, &library, image, nullptr, nullptr, 0U, nullptr,
                             nullptr, 0U),
              "cannot load a kernel");
  simt::check(UPSWEEP_DRIVER(cuLibraryGetKernel, &handle.function, library, "upsweep_scan"),
              "cannot load a kernel");
  handle.allows_dependent_launch = architecture >= 90 ? +[](int /*device*/) { return true; }
                                                      : [](int /*device*/) { return false; };
}

gpu_launch::gpu_launch(const gpu_kernel& kernel, int device, const layout_sizes& layout)
    : request_{kernel.handle,
               nullptr,
               kernel.described.sizes,
               layout,
               kernel.described.fixed_shared_bytes,
               kernel.described.totals_empty_lines,
               false},
      launcher_(launcher_for(device)) {
  const auto plan_with = [&](auto planner) {
    plan_ = planner(request_.sizes, layout, launcher_.grouping, launcher_.tuned);
  };
  if (request_.sizes.in_order) {
    plan_with(plan_sequential);
  } else if (layout.kind == form::columns) {
    plan_with(plan_columns);
  } else {
    plan_with(plan_lines);
  }
  if (request_.sizes.has_places) allow_large_tiles(kernel.handle, device);
}

bool gpu_launch::needs_scratch() const {
  return std::visit([](const schedule& plan) { return !plan.independent; }, plan_);
}

void gpu_launch::run(const void* arguments, simt::stream stream, const allocator& allocate,
                     bool graphs_may_borrow) const {
  throw_if_offsets_were_bad(launcher_.device);
  const simt::device_scope scope(launcher_.device);
  const bool capturing = simt::is_capturing(stream);
  launch_request request = request_;
  request.job = const_cast<void*>(arguments);
  launcher on = launcher_;
  on.stream = stream;
  const auto launch = [&](auto plan) {
    if (request.layout.heads == heads_kind::offsets) {
      plan.bad_offsets = on.reports->address_for(report_key(on.device));
    }
    const std::size_t bytes = plan.independent ? 0 : plan.scratch.bytes();
    // During a capture the scratch otherwise belongs to the graph. CuPy's pool would give the
    // memory to another array, which every replay would then overwrite.
    const bool borrows =
        capturing ? graphs_may_borrow : bytes > most_pooled_bytes || *has_met_full_device_;
    if (bytes == 0 || !borrows) {
      try {
        return on.launch(request, plan, &plan, capturing);
      } catch (const error& failure) {
        if (capturing || bytes == 0 || failure.cuda_status() != cudaErrorMemoryAllocation) throw;
        *has_met_full_device_ = true;
      }
    }
    {
      // The allocator may call `cudaMalloc`, which would otherwise ruin another thread's capture.
      const simt::outside_capture relaxed;
      on.callers = {allocate(with_room_to_align(bytes)), with_room_to_align(bytes)};
    }
    on.launch(request, plan, &plan, capturing);
  };
  std::visit(launch, plan_);
}

std::size_t most_scratch_bytes(item_type state, bool has_places, const layout_sizes& layout) {
  std::size_t bytes = 0;
  visit_lane(state, [&](auto lane) {
    bytes = caller_scratch_bytes(
        state_sizes_of<typename decltype(lane)::type>().with_places(has_places), layout);
  });
  return bytes;
}

std::size_t most_scratch_bytes(int struct_bytes, bool has_places, const layout_sizes& layout) {
  return caller_scratch_bytes(state_sizes{struct_bytes, 2 * struct_bytes}.with_places(has_places),
                              layout);
}

void throw_if_offsets_were_bad(int device) {
  try {
    // `enclosed_offsets` puts one before the caller's.
    offset_reports::of_process().throw_if_any(report_key(device), 1);
  } catch (const error& bad) {
    throw error(std::string(bad.what()) + ", in an earlier call on this GPU");
  }
}

int driver_version() {
  int version = 0;
  simt::check(UPSWEEP_DRIVER(cuDriverGetVersion, &version), "cannot use the driver");
  return version;
}

}  // namespace upsweep::detail::python
