// Scans the long pieces of a chunk with vectors, and short segments in batches. It leaves any other
// short piece to the generic loop.
#pragma once

#include <upsweep/cpu/segment_batch.hpp>
#include <upsweep/cpu/simd/outbox.hpp>
#include <upsweep/cpu/simd/product_fold.hpp>
#include <upsweep/cpu/stretch_scanners.hpp>

namespace upsweep::detail::simd {

template <class Job>
class piece_scanner {
  using item = typename Job::accumulator;
  using running = host::running_type<Job>;
  using stretch = host::total_type<Job>;
  using op = typename Job::op_type;
  using piece = host::piece;
  using lines_type = typename Job::lines_type;

 public:
  static constexpr bool takes_batches =
      is_segmented<lines_type> && scans_segments<item, op> && !Job::has_init_per_line;

  explicit piece_scanner(Job& job)
      : job_(job),
        loops_(best_kernels_for<Job>()),
        short_pieces_(job),
        inputs_(job),
        results_(loops_, simd::should_stream(job)),
        fold_(loops_, 1) {}

  running scan_from_head(const piece fresh) {
    if (is_short(fresh)) return short_pieces_.scan_from_head(fresh);
    const item start = simd::start_of(job_, fresh.line);
    if constexpr (Job::has_out) {
      return scan_on(fresh, start, first_exclusive(start), nullptr);
    } else {
      return reduce(fresh, start);
    }
  }

  /// Scans a batch that starts with `part`, which then stands for all of it, and writes its totals.
  /// False, with nothing done, if `part` is better scanned alone.
  bool try_batch(host::cutter<Job::reverse, lines_type>& lines, piece& part, index_t left) {
    if (!host::segment_batch<Job>::suits(lines, part, left)) return false;
    const host::segment_batch<Job> batch(lines, part, left);
    part = batch;
    const item start = simd::start_of(job_, 0);
    item* const held = take_room(part);
    const index_t padded = batch.padded_count();
    loops_.scan_segments(inputs_.read(lowest_offset<Job::reverse>(part.at.in, 0, padded), padded),
                         Job::reverse ? held + part.count - padded : held, padded, Job::reverse,
                         batch.ends(), Job::has_init ? &start : nullptr);
    results_.send(part.count);
    if constexpr (Job::has_totals || Job::exclusive) {
      batch.for_each_segment([&](index_t line, index_t last) {
        item& result = held[Job::reverse ? part.count - 1 - last : last];
        host::write_total(job_, line, result);
        // An exclusive scan leaves shifted by one, so this becomes the next segment's first.
        if constexpr (Job::exclusive) result = first_exclusive(start);
      });
    }
    if constexpr (Job::has_out) post(part, held, false);
    if constexpr (Job::exclusive) job_.out[part.at.out] = first_exclusive(start);
    return true;
  }

  stretch scan_open(const piece open) {
    if (is_short(open)) return short_pieces_.scan_open(open);
    if constexpr (Job::has_out) held_open_ = take_room(open);
    if constexpr (Job::keeps_range) {
      return multiply_open(open);
    } else if constexpr (Job::has_out) {
      return scan(open, neutral<op, item>(), held_open_, false);
    } else {
      return reduce(open, neutral<op, item>());
    }
  }

  /// Returns what the generic loop's does.
  auto finish_open(const piece open, const box<stretch> carry) {
    if (is_short(open)) return short_pieces_.finish_open(open, *carry);
    const auto start = host::convert<item>(*carry);
    if constexpr (Job::keeps_range) {
      if (!holds_open_results_) return scan_on(open, start, start, held_open_);
    }
    if constexpr (Job::exclusive) job_.out[open.at.out] = start;
    const box<running> carries[] = {host::convert<running>(*carry)};
    results_.set_carries(carries, 1);
    post(open, held_open_, true);
    if constexpr (Job::keeps_range) return start * held_open_[Job::reverse ? 0 : open.count - 1];
  }

  void end_chunk() {
    results_.close();
    room_taken_ = 0;
  }

 private:
  static constexpr index_t lag = Job::exclusive ? 1 : 0;

  static item first_exclusive(item start) {
    return Job::has_init ? start : number_identity<op, item>();
  }

  /// A whole row must get the bits that it gets from `narrow_rows`.
  static bool is_short(const piece& part) {
    constexpr bool matches_narrow_rows =
        !Job::is_exact && !Job::keeps_range && !is_segmented<lines_type>;
    return part.count < 64 && !(matches_narrow_rows && part.starts_line);
  }

  /// A piece whose own products stay in range is held until its carry is known, as a sum's is. Any
  /// other is only folded, and later scanned from its carry.
  stretch multiply_open(const piece& open) {
    double product = 1;
    holds_open_results_ = Job::has_out;
    for_each_slice(open, slice_items<item>, [&](const item* inputs, index_t done, index_t count) {
      if (!holds_open_results_) return;
      item* const out = held_open_ + (Job::reverse ? open.count - done - count : done);
      holds_open_results_ = loops_.try_scan(inputs, out, count, Job::reverse, &product);
      results_.send(count);
    });
    if (holds_open_results_) return stretch(wide_real<item>::of(product));

    fold_.start();
    for_each_slice(open, fold_.slice_items(),
                   [&](const item* inputs, index_t /*done*/, index_t count) {
                     fold_.take(inputs, count);
                     results_.send(count);
                   });
    return fold_.stretch_of(0);
  }

  /// Writes the results of a piece that follows `start`, and returns the last running value. `room`
  /// is null unless the piece has taken some already.
  item scan_on(const piece& part, item start, [[maybe_unused]] item first_result, item* room) {
    item total{};
    // An exclusive scan in place would overwrite each input before reading it, and a product that
    // drops its last result would group the ones before it differently.
    const bool is_in_place = static_cast<const void*>(job_.in) == job_.out;
    if (results_.streams() || (Job::exclusive && (is_in_place || Job::keeps_range))) {
      item* const held = room != nullptr ? room : take_room(part);
      total = scan(part, start, held, false);
      post(part, held, false);
    } else {
      total = scan(part, start, shifted_out(part), Job::exclusive);
    }
    if constexpr (Job::exclusive) job_.out[part.at.out] = first_result;
    return total;
  }

  /// A product is rounded after each slice, so its slices must not go by the size of the job.
  index_t slice_of(const piece& part) const {
    return Job::keeps_range || inputs_.converts || results_.streams() ? slice_items<item>
                                                                      : part.count;
  }

  /// Calls `use(inputs, done, count)` for each slice of `step` items, in scan order.
  template <class Use>
  void for_each_slice(const piece& part, index_t step, Use use) {
    for (index_t done = 0; done < part.count; done += step) {
      const index_t count = min_of(step, part.count - done);
      const index_t offset = lowest_offset<Job::reverse>(part.at.in, done, count);
      use(inputs_.read(offset, count), done, count);
    }
  }

  item reduce(const piece& part, item total) {
    for_each_slice(part, slice_of(part), [&](const item* inputs, index_t /*done*/, index_t count) {
      loops_.reduce(inputs, count, Job::reverse, &total);
    });
    return total;
  }

  item scan(const piece& part, item total, item* out, bool drops_last) {
    const index_t stored = part.count - (drops_last ? 1 : 0);
    for_each_slice(part, slice_of(part), [&](const item* inputs, index_t done, index_t count) {
      const index_t kept = min_of(count, stored - done);
      loops_.scan(inputs, out + (Job::reverse ? stored - done - kept : done), count, Job::reverse,
                  kept < count, &total);
      results_.send(count);
    });
    return total;
  }

  /// The lowest of the outputs that take an inclusive result.
  item* shifted_out(const piece& part) const {
    return job_.out + lowest_offset<Job::reverse>(part.at.out, lag, part.count - lag);
  }

  void post(const piece& part, const item* held, bool is_carried) {
    results_.post(held + (Job::reverse ? lag : 0), shifted_out(part), part.count - lag, is_carried);
  }

  /// Room is taken in the direction of the scan, so a kernel may overrun into what is still free.
  item* take_room(const piece& part) {
    room_taken_ += part.count;
    return results_.room() +
           (Job::reverse ? host::chunk_items<item> - room_taken_ : room_taken_ - part.count);
  }

  Job& job_;
  const kernels_for<Job>& loops_;
  host::piece_scanner_for<Job> short_pieces_;
  intake<Job> inputs_;
  outbox_for<Job> results_;
  fold_for<Job> fold_;
  index_t room_taken_ = 0;
  item* held_open_ = nullptr;
  bool holds_open_results_ = false;
};

}  // namespace upsweep::detail::simd
