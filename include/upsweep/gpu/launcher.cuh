// From a checked job to a running kernel. This is ordinary host code, which sees no job's types.
#pragma once

#include <upsweep/core/regions.hpp>
#include <upsweep/gpu/columns/plan.hpp>
#include <upsweep/gpu/lines/plan.hpp>
#include <upsweep/gpu/offset_reports.cuh>
#include <upsweep/gpu/scratch.cuh>
#include <upsweep/gpu/sequential/plan.hpp>

namespace upsweep::detail {

/// A kernel that takes a job, a plan and a `tree`, and all that the launcher needs to know of it.
struct launch_request {
  simt::kernel_handle kernel;
  void* job;
  job_sizes sizes;
  layout_sizes layout;
  /// The shared memory that comes before the tile.
  int fixed_shared_bytes;
  bool totals_empty_lines;
  /// See `tree`.
  bool orders_arrays;
};

/// `plan_lines`, `plan_columns` or `plan_sequential`. A program compiles only those that it needs.
template <class Plan>
using planner = Plan (*)(const job_sizes&, const layout_sizes&, const grouping_table&,
                         const tuning&);

inline constexpr index_t most_tiles = (index_t{1} << 31) - 1;

template <class T>
tree_layout grid_layout(index_t tiles) {
  if (checked_size("tiles", tiles) > most_tiles) {
    fail("tiles is ", tiles, ", which overflows the ", most_tiles, " that one launch can have");
  }
  return tree_layout::padded(tiles, sizeof(widened<T>));
}

/// A caller's buffer may have any alignment, and is moved up to a cache line.
inline std::size_t with_room_to_align(std::size_t bytes) { return bytes + cache_line_bytes - 1; }

inline std::size_t caller_scratch_bytes(const tree_layout& layout) {
  return layout.tiles == 0 ? 0 : with_room_to_align(layout.bytes());
}

inline std::size_t caller_scratch_bytes(state_sizes state, const layout_sizes& layout) {
  // Offsets can be validated even where there are no items.
  if (layout.items() == 0 && !layout.checks_offsets()) return 0;
  const std::size_t for_lines = line_scratch_budget(state, layout);
  // A last axis runs as rows, so columns need room for both.
  return with_room_to_align(layout.kind == form::columns
                                ? max_of(for_lines, column_scratch_budget(state, layout))
                                : for_lines);
}

/// What a `gpu` holds. Any number of threads may use it at once.
struct launcher {
  explicit launcher(simt::stream queue)
      : stream(queue),
        device(simt::current_device()),
        tuned(tuning_for(simt::multiprocessor_count(device),
                         simt::shared_bytes_per_multiprocessor(device),
                         simt::l2_cache_bytes(device))) {}

  template <class Plan>
  void run(const launch_request& request, planner<Plan> make_plan,
           const job_regions& regions) const {
    layout_sizes layout = request.layout;
    for (const region& out : regions.out) {
      layout.output_splits_sector |=
          reinterpret_cast<std::uintptr_t>(out.pointer) % sector_bytes != 0;
    }
    const bool has_work_without_items = layout.checks_offsets() || request.sizes.numbers_segments ||
                                        (layout.totals > 0 && request.totals_empty_lines);
    if (layout.items() == 0 && !has_work_without_items) return;

    const simt::device_scope scope(device);
    const bool capturing = simt::is_capturing(stream);
    require_usable(regions,
                   callers.is_given ? caller_scratch_bytes(request.sizes.state, layout) : 0,
                   capturing);
    Plan plan = make_plan(request.sizes, layout, grouping, tuned);
    if (layout.heads == heads_kind::offsets) {
      plan.bad_offsets = reports->address_for(simt::stream_key(device, stream));
    }
    launch(request, plan, &plan, capturing);
  }

  /// For the launcher's device. Waits for the stream, and throws what went wrong on it.
  void synchronize() const {
    simt::synchronize(stream);
    reports->throw_if_any(simt::stream_key(device, stream));
  }

  tree prepare_grid(const tree_layout& layout) const {
    if (layout.tiles == 0) return {};
    const simt::device_scope scope(device);
    const bool capturing = simt::is_capturing(stream);
    require_usable({}, caller_scratch_bytes(layout), capturing);
    if (callers.is_given) return layout.view(callers.clear_for_grid(layout.bytes(), stream));
    return layout.view(
        scratch_lease::for_grid(*pool, layout.bytes(), pool.grid_owner(), stream, capturing)
            .data());
  }

  void require_usable(const job_regions& regions, std::size_t scratch_needed,
                      bool capturing) const {
    const auto require_reachable = [&](const region& memory) {
      // Memory that a graph allocates has no mapping until the graph runs.
      if (!capturing && !simt::can_reach(device, memory.pointer)) {
        fail(memory.name, " points to memory that GPU ", device,
             " cannot reach, such as a host array");
      }
    };
    regions.for_each(require_reachable);
    if (!callers.is_given || scratch_needed == 0) return;

    if (callers.bytes < scratch_needed) {
      fail("scratch has ", callers.bytes, " bytes, but this call needs ", scratch_needed);
    }
    const region scratch =
        region_of("scratch", callers.memory, static_cast<index_t>(scratch_needed));
    require_reachable(scratch);
    regions.for_each([&](const region& memory) { require_apart(memory, scratch); });
  }

  /// `whole_plan` is the object that `plan` is the base of.
  void launch(const launch_request& request, schedule& plan, void* whole_plan,
              bool capturing) const {
    // Numbering may take two tickets for each tile.
    if (const index_t most = most_tiles / (request.sizes.numbers_segments ? 2 : 1);
        plan.tiles > most) {
      fail("the layout has ", request.layout.items(), " items in ", plan.tiles,
           " tiles, which overflows the ", most, " that one launch can scan");
    }
    const bool is_dependent = !capturing && request.kernel.allows_dependent_launch(device);
    const auto launch_with = [&](tree scratch) {
      void* arguments[] = {request.job, whole_plan, &scratch};
      simt::launch(request.kernel, blocks_for(request, plan), request.sizes.threads,
                   request.fixed_shared_bytes + plan.tile_bytes, stream, is_dependent, arguments);
    };
    if (plan.independent) return launch_with({});
    const std::size_t bytes = plan.scratch.bytes();
    if (callers.is_given) {
      const std::lock_guard<std::mutex> lock(callers.turn());
      launch_with(plan.scratch.view(callers.clear(bytes, stream), request.orders_arrays));
    } else {
      const auto lease = scratch_lease::for_scan(*pool, bytes, stream, capturing);
      launch_with(plan.scratch.view(lease.data(), request.orders_arrays));
    }
  }

  /// Beside their tiles, the blocks share out the totals of empty lines and the check of offsets.
  unsigned blocks_for(const launch_request& request, const schedule& plan) const {
    constexpr int totals_a_thread = 8;
    constexpr int checks_a_total = 16;
    const layout_sizes& layout = request.layout;
    const bool has_offsets = layout.heads == heads_kind::offsets;
    index_t loose_work =
        has_offsets ? max_of(layout.totals, layout.segments) / checks_a_total + 1 : 1;
    if (request.totals_empty_lines && (has_offsets || plan.tiles == 0)) {
      loose_work = max_of(loose_work, layout.totals);
    }
    const index_t resident = tuned.resident_blocks;
    const auto for_loose_work =
        divide_up<index_t>(loose_work, index_t{totals_a_thread} * request.sizes.threads);
    return static_cast<unsigned>(
        max_of(plan.independent ? plan.tiles : min_of<index_t>(plan.tiles, plan.resident_blocks),
               min_of(for_loose_work, resident)));
  }

  simt::stream stream;
  int device;
  grouping_table grouping;
  tuning tuned;
  /// Kept here in case the `gpu` passes to a library that has a table of its own.
  offset_reports* reports = &offset_reports::of_process();
  pool_handle pool;
  callers_scratch callers;
};

}  // namespace upsweep::detail
