// Moves a warp's part of a tile between the caller's memory and shared memory.
//
// Arrays behind pointers are copied as bytes, and others item by item. Every way fills the same
// tile, so the choice never changes a result.
#pragma once

#include <upsweep/gpu/copy/load.cuh>
#include <upsweep/gpu/copy/sources.cuh>
#include <upsweep/gpu/copy/store.cuh>
#include <upsweep/gpu/copy/strip_store.cuh>
#include <upsweep/gpu/tile_arrays.cuh>

namespace upsweep::detail {

/// In shared memory: a warp's mbarrier for each input, and one for flags or keys.
template <class Traits>
struct tile_barriers {
  static constexpr int count = Traits::input_count + (Traits::stages_marks ? 1 : 0);

  UPSWEEP_DEVICE simt::mbarrier& for_input(int input) { return of_warp[warp_index()][input]; }
  UPSWEEP_DEVICE simt::mbarrier& for_marks() { return for_input(count - 1); }

  simt::mbarrier of_warp[Traits::warps][count];
};

/// One for each warp, and every lane makes each call. `cell` is where the part begins in the tile.
template <class Job>
class tile_mover {
  using traits = tile_traits<Job>;
  using barriers_type = tile_barriers<traits>;

 public:
  /// For the whole block.
  UPSWEEP_DEVICE tile_mover(Job& job, const tile_arrays<Job>& tile, barriers_type& barriers,
                            bool streaming)
      : job_(job),
        in_(job.in),
        unmoved_(tile),
        tile_(tile),
        barriers_(barriers),
        streaming_(streaming) {
    if (!simt::has_bulk_copy()) return;
    if (simt::thread_index() == 0) {
      detail::for_each_index<traits::warps * barriers_type::count>([&](auto index) {
        constexpr int i = decltype(index)::value;
        simt::init_mbarrier<i>(barriers.of_warp[i % traits::warps][i / traits::warps]);
      });
      simt::fence_before_bulk();
    }
    simt::sync_block();
  }

  tile_mover(const tile_mover&) = delete;
  tile_mover& operator=(const tile_mover&) = delete;

  UPSWEEP_DEVICE ~tile_mover() {
    if (!simt::has_bulk_copy()) return;
    simt::sync_warp();
    for (int i = 0; lane_index() == 0 && i < barriers_type::count; ++i) {
      simt::invalidate_mbarrier(barriers_.for_input(i));
    }
  }

  /// Later tiles lie in these arrays.
  UPSWEEP_DEVICE void switch_to(const tile_arrays<Job>& tile) { unmoved_ = tile; }

  /// Comes first for each tile, given where its cells lie in the inputs and the offset of its
  /// lowest output. It moves each array to match the alignment of the caller's, and returns them.
  /// If they are to be read in packs, they stay aligned to a vector, and otherwise to an item.
  UPSWEEP_DEVICE tile_arrays<Job> align_to(const memory_range& in,
                                           [[maybe_unused]] index_t out_offset, bool in_packs) {
    const auto align = [=](auto*& shared, const auto* global) {
      shared = detail::aligned_as(shared, global,
                                  in_packs ? vector_bytes : array_alignment(sizeof *shared));
    };
    tile_ = unmoved_;
    for_each_copied_input([&](auto*& shared, const auto& array, int /*input*/) {
      align(shared, detail::origin_for(array, in.start) + in.start);
    });
    for_each_copied_result(
        [&](auto*& shared, const auto* array) { align(shared, array + out_offset); });
    tile_.rejoin_results();
    if constexpr (traits::rereads_inputs) tile_.offsets = cell_offsets(in);
    return tile_;
  }

  /// For the whole block. Returns false, having done nothing, unless every input is an array with
  /// the tile's alignment. See `array_loader::start_with_margins`.
  UPSWEEP_DEVICE bool start_load_with_margins(index_t offset, int rows, int row_items,
                                              index_t pitch) {
    std::uintptr_t differences = 0;
    bool can_copy = traits::copies_inputs;
    for_each_copied_input([&](const auto* shared, const auto& array, int /*input*/) {
      differences |= reinterpret_cast<std::uintptr_t>(shared) ^
                     reinterpret_cast<std::uintptr_t>(detail::origin_for(array, offset) + offset);
      can_copy &=
          detail::covers(array, offset - vector_bytes, offset + (rows - 1) * pitch + row_items);
    });
    if (!can_copy || differences % vector_bytes != 0) return false;
    for_each_copied_input([&](auto* shared, const auto& array, int input) {
      loaders_[input].template start_with_margins<traits::warps>(
          shared, detail::origin_for(array, offset) + offset, rows, row_items, pitch);
    });
    return true;
  }

  /// For the whole block, in a job that `widens`, and a strip that has margins. Rows that are out
  /// of line load fastest as the aligned vectors that cover them, since other loads queue for the
  /// little L1 cache that the tiles leave. Those vectors need gaps between the rows, which this
  /// job's input cells lack. So they load into the cells of the results, and `unpack_strip` takes
  /// the rows from there. Returns false, having done nothing, where that cannot be done.
  UPSWEEP_DEVICE bool start_covering_load(const strip& items) {
    const auto* const shared = tile_.template inputs<0>();
    const auto& input = detail::array_at<0>(job_.in);
    const auto* const array = detail::origin_for(input, items.offset);
    const auto* const first = array + items.offset;
    const int row_items = covering_row_items(items);
    // The gaps count whole items, so they keep two rows out of one vector only at this alignment.
    const bool fits_gaps =
        reinterpret_cast<std::uintptr_t>(first) % array_alignment(sizeof *first) == 0;
    if (!detail::covers(input, items, 2 * vector_bytes) || !fits_gaps ||
        row_items > 2 * items.row_items ||
        !items.has_room_for<traits::threads, word_bytes>(shared)) {
      return false;
    }
    loaders_[0].template start_with_margins<traits::warps>(covering_cells(items), first, items.rows,
                                                           row_items, items.pitch);
    return true;
  }

  /// Between two barriers, after that load.
  UPSWEEP_DEVICE void unpack_strip(const strip& items) {
    detail::unpack_rows<traits::threads>(tile_.template inputs<0>(), covering_cells(items),
                                         covering_row_items(items), items);
  }

  /// The next three are for the whole block. Two return false, having done nothing, unless every
  /// array can be copied as a strip. All go by vectors or none does, since a choice for each array
  /// would keep them from sharing the work of setting out.
  template <bool ByVectors>
  UPSWEEP_DEVICE bool start_strip_load(const strip& items,
                                       [[maybe_unused]] bool has_margins = false) {
    bool can_copy = traits::copies_inputs && simt::has_async_copy();
    for_each_copied_input([&](const auto* shared, const auto& array, int /*input*/) {
      const auto* const origin = detail::origin_for(array, items.offset);
      can_copy &= detail::covers(array, items);
      can_copy &= ByVectors ? items.is_made_of<traits::threads, vector_bytes>(shared, origin)
                            : detail::can_load_by_words<traits::threads>(
                                  shared, origin, items,
                                  has_margins && detail::covers(array, items, vector_bytes));
    });
    if (!can_copy) return false;
    for_each_copied_input([&](auto* shared, const auto& array, int input) {
      loaders_[input].template start_strip<traits::threads, ByVectors>(
          shared, detail::origin_for(array, items.offset), items);
    });
    if constexpr (traits::has_cursors) {
      detail::for_each_index<traits::input_count>([&](auto index) {
        detail::prefetch_for_cursor<traits::threads>(
            detail::array_at<decltype(index)::value>(job_.in), items);
      });
    }
    return true;
  }

  UPSWEEP_DEVICE void prefetch(const strip& items) {
    for_each_copied_input([&](const auto* /*shared*/, const auto& array, int /*input*/) {
      if (!detail::covers(array, items)) return;
      detail::prefetch_strip<traits::threads>(detail::origin_for(array, items.offset), items);
    });
  }

  UPSWEEP_DEVICE bool store_strip(const strip& items, strip_overlap overlap) {
    if (!traits::copies_results) return false;
    bool by_vectors = !overlap.any();
    bool by_sectors = true;
    for_each_copied_result([&](const auto* shared, const auto* array) {
      by_vectors &= items.is_made_of<traits::threads, vector_bytes>(shared, array);
      by_sectors &= detail::can_store_by_sectors<traits::threads, std::decay_t<decltype(*array)>>(
          items, overlap);
    });
    if (by_vectors) {
      for_each_copied_result([&](const auto* shared, auto* array) {
        detail::store_by_vectors<traits::threads>(array, shared, items);
      });
    } else if (by_sectors) {
      for_each_copied_result([&](const auto* shared, auto* array) {
        detail::store_by_sectors<traits::threads>(array, shared, items, overlap);
      });
    }
    return by_vectors || by_sectors;
  }

  /// Whether a copied output is a copied input.
  UPSWEEP_DEVICE bool is_in_place() {
    bool found = false;
    for_each_copied_input([&](const auto* /*shared*/, const auto& in, int /*input*/) {
      for_each_copied_result([&](const auto* /*shared*/, const void* out) {
        found |= out == detail::origin_for(in, 0);
      });
    });
    return found;
  }

  UPSWEEP_DEVICE void start_load(int cell, const memory_range& range) {
    for_each_copied_input([&](auto* shared, const auto& array, int input) {
      loaders_[input].start(shared + cell, detail::origin_for(array, range.start),
                            detail::covers(array, range) ? range : memory_range{0, 0},
                            barriers_.for_input(input), streaming_);
    });
    detail::for_each_index<traits::input_count>([&](auto index) {
      constexpr int i = decltype(index)::value;
      using input = typename traits::template input<i>;
      constexpr bool is_copied = traits::template copies_input<i>;
      if constexpr (is_present<input> &&
                    (!is_copied || is_partly_consecutive<array_type<i, typename Job::in_type>>)) {
        if constexpr (is_copied) {
          if (detail::covers(detail::array_at<i>(job_.in), range)) return;
        }
        input* const shared = tile_.template inputs<i>() + cell;
        detail::gather_by_lanes<1, (is_copied ? 0 : gathered_at_once(sizeof(input)))>(
            range, [&](index_t offset) { return read_cell<i>(offset); },
            [&](int own, const input& item) { detail::overwrite(shared[own], item); });
      }
    });
  }

  UPSWEEP_DEVICE void prefetch(const memory_range& range) {
    detail::for_each_index<traits::input_count>([&](auto index) {
      constexpr int i = decltype(index)::value;
      if constexpr (traits::template copies_input<i>) {
        const auto& array = detail::array_at<i>(in_);
        if (!detail::covers(array, range)) return;
        detail::prefetch_items(detail::origin_for(array, range.start), range);
      }
    });
  }

  /// Every lane can then read every cell of the part.
  UPSWEEP_DEVICE void await_load() {
    for_each_copied_input([&](const auto* shared, const auto& /*array*/, int input) {
      loaders_[input].template await<std::decay_t<decltype(*shared)>>(barriers_.for_input(input));
    });
    if (!traits::copies_inputs) simt::sync_warp();
  }

  /// Comes between writing results and the barrier after which another warp stores them.
  UPSWEEP_DEVICE static void release_results() {
    if (simt::has_bulk_copy()) simt::fence_before_bulk();
  }

  UPSWEEP_DEVICE void start_store(int cell, const memory_range& range) {
    if (range.count == 0) return;
    release_results();
    simt::sync_warp();
    detail::for_each_index<traits::result_count>([&](auto index) {
      constexpr int j = decltype(index)::value;
      const auto* const shared = tile_.template results<j>() + cell;
      if constexpr (traits::template copies_result<j>) {
        detail::start_array_store(detail::array_at<j>(job_.out), shared, range, streaming_);
      } else {
        constexpr int unroll = sizeof *shared <= vector_bytes ? 4 : 1;
        detail::for_each_by_lanes<unroll>(range, [&](located own) {
          write_cell<j>(cell + own.cell, own.offset, shared[own.cell]);
        });
      }
    });
  }

  /// After this and a barrier, the tile may be overwritten or the block may end.
  UPSWEEP_DEVICE static void await_store() {
    if (traits::holds_outputs && simt::has_bulk_copy() && lane_index() == 0) {
      simt::await_bulk_stores();
    }
  }

 private:
  UPSWEEP_DEVICE static int covering_row_items(const strip& items) {
    return static_cast<int>(with_gap(items.columns, items.pitch, sizes_of_job<Job>.granule));
  }

  UPSWEEP_DEVICE auto* covering_cells(const strip& items) {
    using input = typename traits::template input<0>;
    auto* const cells = reinterpret_cast<unsigned char*>(tile_.template results<0>());
    const auto* const first =
        detail::origin_for(detail::array_at<0>(job_.in), items.offset) + items.offset;
    return reinterpret_cast<input*>(cells + reinterpret_cast<std::uintptr_t>(first) % vector_bytes);
  }

  /// Calls `visit(shared, array, input)`.
  template <class Visit>
  UPSWEEP_DEVICE void for_each_copied_input(Visit visit) {
    detail::for_each_index<traits::input_count>([&](auto index) {
      constexpr int i = decltype(index)::value;
      if constexpr (traits::template copies_input<i>) {
        visit(tile_.template inputs<i>(), detail::array_at<i>(job_.in), i);
      }
    });
  }

  /// Calls `visit(shared, array)`.
  template <class Visit>
  UPSWEEP_DEVICE void for_each_copied_result([[maybe_unused]] Visit visit) {
    detail::for_each_index<traits::result_count>([&](auto index) {
      constexpr int j = decltype(index)::value;
      if constexpr (traits::template copies_result<j>) {
        visit(tile_.template results<j>(), detail::array_at<j>(job_.out));
      }
    });
  }

  template <int I>
  UPSWEEP_DEVICE typename traits::template input<I> read_cell(index_t offset) {
    if constexpr (traits::holds_inputs) {
      return device::read(detail::array_at<I>(job_.in), offset);
    } else {
      return device::input_at(job_, offset);
    }
  }

  template <int J, class Result>
  UPSWEEP_DEVICE void write_cell([[maybe_unused]] int cell, index_t offset, const Result& result) {
    if constexpr (traits::holds_outputs) {
      device::write(detail::array_at<J>(job_.out), offset, result);
    } else if constexpr (Job::has_projection) {
      device::write_result(job_, tile_.offsets.of(cell), offset, result);
    } else {
      device::write(job_.out, offset, result);
    }
  }

  Job& job_;
  /// For `prefetch`. If that read `job_`, a recurrence that the kernel has built would stay in
  /// local memory, which costs rows a tenth of their speed.
  typename Job::in_type in_;
  tile_arrays<Job> unmoved_;
  tile_arrays<Job> tile_;
  barriers_type& barriers_;
  array_loader loaders_[traits::input_count];
  bool streaming_;
};

}  // namespace upsweep::detail
