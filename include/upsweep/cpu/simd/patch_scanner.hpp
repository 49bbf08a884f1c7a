// Scans patches of columns with vectors.
//
// A patch goes through the outbox in tiles. There its rows are dense and in memory order, and a
// leading row holds the running values from before the tile.
#pragma once

#include <algorithm>

#include <upsweep/cpu/column_scan.hpp>
#include <upsweep/cpu/simd/outbox.hpp>
#include <upsweep/cpu/simd/product_fold.hpp>

namespace upsweep::detail::simd {

template <class Job>
class patch_scanner {
  using item = typename Job::accumulator;
  using running = host::running_type<Job>;
  using stretch = host::total_type<Job>;
  using op = typename Job::op_type;
  using patch = host::patch;

 public:
  /// Memory idles while each tile's leading row and carries are set up, so a tile needs many rows.
  static constexpr index_t widest_strip = host::widest_band<item>;

  /// A slab costs a few passes over a row, and each padded row of output costs a kernel call.
  /// Only an exact job may go by its pitch.
  static bool suits(const array_shape& lines) {
    const bool has_short_writes = Job::is_exact && Job::has_out && lines.out_pitch != lines.inner &&
                                  lines.inner * sizeof(item) < 512;
    return lines.length >= 4 && lines.length * lines.inner >= slice_items<item> &&
           !has_short_writes;
  }

  explicit patch_scanner(Job& job)
      : job_(job),
        loops_(best_kernels_for<Job>()),
        shape_({sizeof(item), loops_.lanes, Job::reverse}, job.lines.shape.inner, true,
               !Job::keeps_range),
        inputs_(job),
        results_(loops_, simd::should_stream(job)),
        fold_(loops_, job.lines.shape.inner) {}

  const box<running>* scan_from_head(const patch part) {
    const index_t rows_a_tile = rows_in_tile(part.width);
    const item* last = nullptr;
    bases_.clear();
    for (index_t done = 0; done < part.height; done += rows_a_tile) {
      const patch tile = rows_of(part, done, min_of(rows_a_tile, part.height - done));
      item* const lead = held_row(tile, -1);
      if (done == 0) {
        for (index_t i = 0; i < part.width; ++i) lead[i] = simd::start_of(job_, part.line + i);
      } else if (is_sum && done % host::rows_summed_together == 0) {
        keep_totals(last, part.width);
        bases_.swap(totals_);
        std::fill_n(lead, part.width, neutral<op, item>());
      } else {
        std::memmove(lead, last, part.width * sizeof(item));
      }
      last = scan(tile);
      for (index_t i = 0; Job::exclusive && !Job::has_init && done == 0 && i < part.width; ++i) {
        lead[i] = number_identity<op, item>();
      }
      if constexpr (Job::has_out) {
        if (!bases_.empty()) results_.set_carries(bases_.data(), part.width);
        post(tile, !bases_.empty());
      }
    }
    return keep_totals(last, part.width);
  }

  /// A band is one tile.
  const box<stretch>* scan_open(const patch band) {
    if constexpr (Job::keeps_range) {
      return fold(band);
    } else {
      std::fill_n(held_row(band, -1), band.width, neutral<op, item>());
      return keep_totals(scan(band), band.width);
    }
  }

  /// Returns what the generic loop's does.
  auto finish_open(const patch band, const box<stretch>* carries) {
    if constexpr (Job::keeps_range) {
      item* const lead = held_row(band, -1);
      for (index_t i = 0; i < band.width; ++i) lead[i] = (*carries[i]).state();
      const box<item>* const totals = keep_totals(scan(band), band.width);
      post(band, false);
      return totals;
    } else {
      results_.set_carries(carries, band.width);
      post(band, true);
    }
  }

 private:
  static constexpr bool is_sum = is_rounded_sum<op, item>;

  /// Only wide columns have more rows than a tile. Their strips depend on the threads, so there a
  /// tile divides the rows that are summed together.
  index_t rows_in_tile(index_t width) const {
    const index_t fitting = host::chunk_items<item> / width;
    if (!is_sum || host::are_narrow<Job>(shape_.width)) return fitting;
    index_t rows = host::rows_summed_together;
    while (rows > fitting) rows /= 2;
    return rows;
  }

  static patch rows_of(patch part, index_t first, index_t count) {
    part.first.in += first * part.in_stride;
    part.first.out += first * part.out_stride;
    part.height = count;
    return part;
  }

  /// Rows count in scan order, and the leading one is -1.
  item* held_row(const patch& tile, index_t row) {
    return results_.room() + (Job::reverse ? tile.height - 1 - row : row + 1) * tile.width;
  }

  const box<stretch>* fold(const patch& band) {
    const index_t pitch = job_.lines.shape.pitch;
    const index_t rows_a_slice = fold_.slice_items() / band.width;
    fold_.start();
    for (index_t done = 0; done < band.height; done += rows_a_slice) {
      const index_t rows = min_of(rows_a_slice, band.height - done);
      const index_t offset =
          band.first.in + (Job::reverse ? done + rows - 1 : done) * band.in_stride;
      const index_t count = rows * band.width;
      fold_.take(pitch == band.width ? inputs_.read(offset, count)
                                     : inputs_.gather(offset, band.width, rows, pitch),
                 count);
      results_.send(count);
    }
    stretches_.clear();
    for (index_t i = 0; i < band.width; ++i) stretches_.emplace_back(fold_.stretch_of(i));
    return stretches_.data();
  }

  /// Returns the last row of results.
  const item* scan(const patch& tile) {
    // By the layout's width and not the tile's, which can depend on the threads. One kernel call
    // takes many narrow rows.
    shape_.width <= host::widest_whole_row<item> ? scan_narrow(tile) : scan_wide(tile);
    return held_row(tile, tile.height - 1);
  }

  void scan_narrow(const patch& tile) {
    const index_t pitch = job_.lines.shape.pitch;
    const index_t rows_a_slice =
        round_up<index_t>(divide_up(slice_items<item>, tile.width), shape_.rows);
    for (index_t done = 0; done < tile.height; done += rows_a_slice) {
      const index_t rows = min_of(rows_a_slice, tile.height - done);
      const index_t lowest = Job::reverse ? done + rows - 1 : done;
      const index_t offset = tile.first.in + lowest * tile.in_stride;
      const index_t count = rows * tile.width;
      const item* inputs = nullptr;
      if (pitch == tile.width) {
        inputs = inputs_.read_with_margin(offset, count, (tile.height - done - rows) * tile.width);
      } else {
        inputs = inputs_.gather(offset, tile.width, rows, pitch);
      }
      loops_.scan_columns(inputs, held_row(tile, lowest), count, shape_);
      results_.send(count);
    }
  }

  void scan_wide(const patch& tile) {
    // The kernel does so little that a slice's prefetches would leave in one burst, which a busy
    // memory serves slowly.
    const bool is_paced = results_.streams() && !intake<Job>::converts;
    const index_t step = is_paced ? 4 * cache_line_bytes / sizeof(item) : slice_items<item>;
    const index_t ahead =
        divide_up<index_t>(prefetch_bytes, tile.width * sizeof(item)) * tile.in_stride;
    for (index_t row = 0; row < tile.height; ++row) {
      const item* const earlier = held_row(tile, row - 1);
      item* const out = held_row(tile, row);
      for (index_t column = 0; column < tile.width; column += step) {
        const index_t count = min_of(step, tile.width - column);
        const index_t offset = tile.first.in + row * tile.in_stride + column;
        if constexpr (intake<Job>::converts) inputs_.prefetch(offset, count, ahead);
        loops_.scan_row(earlier + column, inputs_.read(offset, count), out + column, count,
                        intake<Job>::converts ? 0 : ahead * index_t{sizeof(item)});
        results_.send(count);
      }
    }
  }

  void post(const patch& tile, bool is_carried) {
    constexpr index_t lag = Job::exclusive ? 1 : 0;
    const index_t together = job_.lines.shape.out_pitch == tile.width ? tile.height : 1;
    for (index_t done = 0; done < tile.height; done += together) {
      const index_t lowest = Job::reverse ? done + together - 1 : done;
      results_.post(held_row(tile, lowest - lag),
                    job_.out + tile.first.out + lowest * tile.out_stride, together * tile.width,
                    is_carried);
    }
    results_.close();
  }

  const box<running>* keep_totals(const item* last_row, index_t width) {
    totals_.assign(last_row, last_row + width);
    if constexpr (is_sum) {
      for (std::size_t i = 0; i < bases_.size(); ++i) {
        totals_[i] = host::combine(job_.op, *bases_[i], *totals_[i]);
      }
    }
    return totals_.data();
  }

  Job& job_;
  const kernels_for<Job>& loops_;
  const packing shape_;
  intake<Job> inputs_;
  outbox_for<Job> results_;
  fold_for<Job> fold_;
  std::vector<box<running>> totals_;
  /// What precedes the rows that are being summed together, if anything does.
  std::vector<box<running>> bases_;
  std::vector<box<stretch>> stretches_;
};

}  // namespace upsweep::detail::simd
