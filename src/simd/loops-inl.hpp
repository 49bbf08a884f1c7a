// The kernels that kernels.hpp declares. Items are touched only by vector accesses and memcpy, so
// the caller's type need not be T itself.

// Highway includes this once for each instruction set.
#if defined(UPSWEEP_SIMD_LOOPS) == defined(HWY_TARGET_TOGGLE)
#ifdef UPSWEEP_SIMD_LOOPS
#undef UPSWEEP_SIMD_LOOPS
#else
#define UPSWEEP_SIMD_LOOPS
#endif

#include <upsweep/cpu/simd/kernels.hpp>

#include "network-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::simd::HWY_NAMESPACE {

/// An array, by positions in scan order.
template <class T>
class run {
 public:
  HWY_INLINE run(const void* lowest, index_t count, bool reverse)
      : start_(static_cast<T*>(const_cast<void*>(lowest)) + (reverse ? count : 0)),
        direction_(reverse ? -1 : 1) {}

  HWY_INLINE vector<T> load(index_t position) const {
    return hn::LoadU(tag{}, at(position, lanes));
  }
  /// Asks for what comes later, a level of the cache at a time. The hardware would start afresh on
  /// each page, and cannot follow loads that go down columns.
  HWY_INLINE void ask_ahead(index_t position) const {
    prefetch(at(position, lanes), direction_ * prefetch_bytes);
    prefetch<first_level>(at(position, lanes), direction_ * prefetch_bytes / 2);
  }
  HWY_INLINE vector<T> load_ahead(index_t position) const {
    ask_ahead(position);
    return load(position);
  }
  HWY_INLINE void store(index_t position, vector<T> v) const {
    hn::StoreU(v, tag{}, at(position, lanes));
  }

  /// The other lanes are zero.
  HWY_INLINE vector<T> load_first(index_t position, index_t count) const {
    HWY_ALIGN T items[lanes] = {};
    std::memcpy(items + first_lane(count), at(position, count), count * sizeof(T));
    return hn::Load(tag{}, items);
  }

  /// Stores the `count` lanes that follow `skipped` others.
  HWY_INLINE void store_some(index_t position, index_t count, vector<T> v,
                             index_t skipped = 0) const {
    HWY_ALIGN T items[lanes];
    hn::Store(v, tag{}, items);
    std::memcpy(at(position, count), items + first_lane(count) + direction_ * skipped,
                count * sizeof(T));
  }

 private:
  using tag = hn::ScalableTag<T>;
  static constexpr index_t lanes = lanes_of<T>;

  HWY_INLINE T* at(index_t position, index_t count) const {
    return start_ + direction_ * position - (direction_ < 0 ? count : 0);
  }
  HWY_INLINE index_t first_lane(index_t count) const { return direction_ < 0 ? lanes - count : 0; }

  T* start_;
  index_t direction_;
};

template <class T, class Op>
struct loops {
  using tag = hn::ScalableTag<T>;
  static constexpr index_t lanes = lanes_of<T>;

  static void scan(const void* in, void* out, index_t count, bool reverse, bool drops_last,
                   void* running) {
    const line_network<T, Op> network(reverse);
    const index_t stored = count - (drops_last ? 1 : 0);
    const run<T> inputs(in, count, reverse);
    const run<T> results(out, stored, reverse);
    carry before(broadcast(running));
    for (index_t i = 0; i < count; before.end_slice()) {
      const index_t end = end_of_slice(i, count);
      const index_t end_stored = min_of(end, stored);
      // Four at a time fill the waits between one vector's steps.
      for (; i + 4 * lanes <= end_stored; i += 4 * lanes) {
#pragma GCC unroll 4
        for (index_t line = 0; line < 4 * lanes; line += cache_line_bytes / sizeof(T)) {
          inputs.ask_ahead(i + line);
        }
        vector<T> first = inputs.load(i);
        vector<T> second = inputs.load(i + lanes);
        vector<T> third = inputs.load(i + 2 * lanes);
        vector<T> fourth = inputs.load(i + 3 * lanes);
        network.scan_together(before.inner, first, second, third, fourth);
        results.store(i, before.finish(first));
        results.store(i + lanes, before.finish(second));
        results.store(i + 2 * lanes, before.finish(third));
        results.store(i + 3 * lanes, before.finish(fourth));
      }
      for (; i + lanes <= end_stored; i += lanes) {
        results.store(i, before.finish(network.scan(inputs.load(i), before.inner)));
      }
      if (i < end) {
        before.inner = network.scan(inputs.load_first(i, end - i), before.inner);
        results.store_some(i, end_stored - i, before.finish(before.inner));
        i = end;
      }
    }
    keep(running, before.finish(before.inner), reverse, (count - 1) % lanes);
  }

  static void reduce(const void* in, index_t count, bool reverse, void* running) {
    const line_network<T, Op> network(reverse);
    const run<T> inputs(in, count, reverse);
    carry before(broadcast(running));
    for (index_t i = 0; i < count; before.end_slice()) {
      const index_t end = end_of_slice(i, count);
      while (i + lanes <= end) {
        vector<T> items = inputs.load(i);
        // Only integers give the same total in any order.
        for (i += lanes; std::is_integral_v<T> && i + lanes <= end; i += lanes) {
          items = apply<Op>(items, inputs.load(i));
        }
        network.scan(items, before.inner);
      }
      if (i < end) before.inner = network.scan(inputs.load_first(i, end - i), before.inner);
      i = end;
    }
    keep(running, before.finish(before.inner), reverse, (count - 1) % lanes);
  }

  static void scan_segments(const void* in, void* out, index_t count, bool reverse,
                            const std::uint64_t* ends, const void* init) {
    constexpr int together = segment_network<T, Op>::together;
    const segment_network<T, Op> network(reverse);
    const run<T> inputs(in, count, reverse);
    const run<T> results(out, count, reverse);
    vector<T> running = hn::Zero(tag{});
    const vector<T> start = init != nullptr ? broadcast(init) : running;
    std::uint64_t ended_before = 1;
    for (std::size_t i = 0; i < static_cast<std::size_t>(count); i += together * lanes) {
      // Each end makes a head of the next item.
      const std::uint64_t own_ends = ends[i / 64] >> i % 64;
      const std::uint64_t heads = own_ends << 1 | ended_before;
      ended_before = own_ends >> (together * lanes - 1) & 1;
      vector<T> items[together];
#pragma GCC unroll 4
      for (int k = 0; k < together; ++k) items[k] = inputs.load_ahead(i + k * lanes);
      network.scan(items, heads, running);
#pragma GCC unroll 4
      for (int k = 0; k < together; ++k) {
        results.store(i + k * lanes, init != nullptr ? apply<Op>(start, items[k]) : items[k]);
      }
    }
  }

  /// A row's last vector takes in items of the next, but only in lanes that are later overwritten.
  static void scan_rows(const void* in, void* out, index_t count, const packing& shape) {
    const run<T> inputs(in, count, shape.reverse);
    const run<T> results(out, count, shape.reverse);
    const index_t width = shape.width;
    if (shape.rows > 1) return scan_packed<false>(inputs, results, count, shape);
    const line_network<T, Op> network(shape.reverse);
    const vector<T> start = hn::Set(tag{}, neutral<Op, T>());
    for (index_t head = 0; head < count; head += width) {
      vector<T> carry = start;
      for (index_t i = head; i < head + width; i += lanes) {
        results.store(i, network.scan(inputs.load_ahead(i), carry));
      }
    }
  }

  static void scan_columns(const void* in, void* out, index_t count, const packing& shape) {
    const run<T> inputs(in, count, shape.reverse);
    const run<T> results(out, count, shape.reverse);
    const index_t width = shape.width;
    if (shape.rows > 1) return scan_packed<true>(inputs, results, count, shape);
    index_t asked = 0;
    for (index_t next = 0; next < width; next += lanes) {
      // The last vector of a row steps back, and so repeats some results.
      const index_t column = clamped<index_t>(width - lanes, 0, next);
      carry before(results.load(column - width));
      for (index_t i = column; i < count; i += width) {
        // Memory answers sooner when it is asked in order.
        inputs.ask_ahead(std::exchange(asked, asked + lanes));
        before.inner = apply<Op>(before.inner, inputs.load(i));
        results.store(i, before.finish(before.inner));
      }
    }
  }

  static void scan_row(const void* above, const void* in, void* out, index_t count,
                       index_t bytes_ahead) {
    constexpr index_t line = cache_line_bytes / sizeof(T);
    const run<T> earlier(above, count, false);
    const run<T> inputs(in, count, false);
    const run<T> results(out, count, false);
    index_t i = 0;
    for (; i + line <= count; i += line) {
      prefetch(in, bytes_ahead + i * index_t{sizeof(T)});
#pragma GCC unroll 4
      for (index_t k = 0; k < line; k += lanes) {
        results.store(i + k, apply<Op>(earlier.load(i + k), inputs.load(i + k)));
      }
    }
    if (i == count) return;
    prefetch(in, bytes_ahead + i * index_t{sizeof(T)});
    combine(static_cast<const T*>(above) + i, static_cast<const T*>(in) + i,
            static_cast<T*>(out) + i, count - i, false);
  }

  static void combine(const void* earlier, const void* later, void* out, index_t count,
                      bool streams) {
    const run<T> lefts(earlier, count, false);
    const run<T> rights(later, count, false);
    if (count < lanes) {
      vector<T> few = rights.load_first(0, count);
      if (earlier != nullptr) few = apply<Op>(lefts.load_first(0, count), few);
      run<T>(out, count, false).store_some(0, count, few);
    } else if (earlier == nullptr) {
      write_each(out, count, streams, [=](index_t i) HWY_ATTR { return rights.load(i); });
    } else {
      write_each(out, count, streams,
                 [=](index_t i) HWY_ATTR { return apply<Op>(lefts.load(i), rights.load(i)); });
    }
  }

  static void join_carries(const void* earlier, const void* later, void* out, index_t count,
                           bool streams) {
    if constexpr (nests && std::is_same_v<T, float>) {
      const auto* const carries = static_cast<const double*>(earlier);
      const auto* const sums = static_cast<const float*>(later);
      if (count >= lanes) {
        return write_each(out, count, streams,
                          [=](index_t i) HWY_ATTR { return join_doubles(carries + i, sums + i); });
      }
      double few_carries[lanes] = {};
      float few_sums[lanes] = {};
      std::memcpy(few_carries, carries, count * sizeof(double));
      std::memcpy(few_sums, sums, count * sizeof(float));
      run<T>(out, count, false).store_some(0, count, join_doubles(few_carries, few_sums));
    } else {
      combine(earlier, later, out, count, streams);
    }
  }

 private:
  /// A rounded sum starts afresh in each slice. See cpu/grouping.hpp.
  static constexpr bool nests = is_rounded_sum<Op, T>;

  /// A running value, which in a rounded sum has what precedes the slice apart.
  struct carry {
    HWY_INLINE explicit carry(vector<T> start)
        : outer(start), inner(nests ? hn::Set(tag{}, neutral<Op, T>()) : start) {}

    HWY_INLINE vector<T> finish(vector<T> v) const { return nests ? apply<Op>(outer, v) : v; }
    HWY_INLINE void end_slice() { *this = carry(finish(inner)); }

    vector<T> outer;
    vector<T> inner;
  };

  /// Each result is rounded once, as the next carry will be, so none steps down to that.
  static HWY_INLINE vector<T> join_doubles(const double* carries, const float* sums) {
    const hn::ScalableTag<double> doubles;
    const hn::Half<tag> half;
    const auto by_halves = [&](auto join) HWY_ATTR {
      const auto half_at = [&](index_t i) HWY_ATTR {
        const vector<double> sum = hn::PromoteTo(doubles, hn::LoadU(half, sums + i));
        return hn::DemoteTo(half, join(hn::LoadU(doubles, carries + i), sum, i));
      };
      return hn::Combine(tag{}, half_at(lanes / 2), half_at(0));
    };
    using wide = vector<double>;
    if constexpr (std::is_same_v<Op, plus>) {
      return by_halves([](wide carry, wide sum, index_t) HWY_ATTR { return hn::Add(carry, sum); });
    } else {
      // The exponential is the slow part, and floats are enough for it.
      const vector<T> gaps =
          by_halves([](wide carry, wide sum, index_t) HWY_ATTR { return hn::Sub(carry, sum); });
      const vector<T> excess = excess_over_maximum(gaps);
      return by_halves([&](wide carry, wide sum, index_t i) HWY_ATTR {
        const auto own = i == 0 ? hn::LowerHalf(half, excess) : hn::UpperHalf(half, excess);
        return hn::Add(apply<maximum>(carry, sum), hn::PromoteTo(doubles, own));
      });
    }
  }

  static HWY_INLINE index_t end_of_slice(index_t begin, index_t count) {
    return nests ? min_of(begin + slice_items<T>, count) : count;
  }

  /// `count` is at least a vector. No cache line is written in both ways, which would be slow.
  template <class VectorAt>
  static HWY_INLINE void write_each(void* out, index_t count, bool streams, VectorAt vector_at) {
    constexpr index_t line = cache_line_bytes / sizeof(T);
    const run<T> results(out, count, false);
    const auto to_line =
        static_cast<index_t>(-reinterpret_cast<std::uintptr_t>(out) % cache_line_bytes / sizeof(T));
    const index_t begin = streams ? min_of(to_line, count) : count;
    const index_t end = count - (count - begin) % line;
#pragma GCC unroll 4
    for (index_t i = begin; i < end; i += lanes) {
      hn::Stream(vector_at(i), tag{}, static_cast<T*>(out) + i);
    }
    for (index_t i = 0, stop = begin; i < count; i = max_of(end, stop), stop = count) {
#pragma GCC unroll 2
      for (; i + lanes <= stop; i += lanes) results.store(i, vector_at(i));
      const index_t from = min_of(i, count - lanes);
      if (i < stop) results.store_some(i, stop - i, vector_at(from), i - from);
    }
  }

  template <bool Columns>
  static HWY_INLINE void scan_packed(const run<T> inputs, const run<T> results, index_t count,
                                     const packing& shape) {
    if constexpr (sizeof(T) >= 4) {
      constexpr int most_levels = __builtin_ctz(lanes);
      const index_t items = shape.rows * shape.width;
      const int levels = shape.levels;
      step<T, Op> steps[most_levels];
      for (int i = 0; i < most_levels; ++i) steps[i] = step<T, Op>(shape.level[i]);
      const step<T, Op> last(shape.last);
      carry before(Columns ? last.sources(results.load(-items)) : hn::Zero(tag{}));
      for (index_t i = 0; i < count; i += items) {
        vector<T> own = inputs.load_ahead(i);
#pragma GCC unroll 4
        for (int level = 0; level < most_levels; ++level) {
          if (level < levels) own = steps[level].combine(own);
        }
        results.store(i, Columns ? before.finish(apply<Op>(before.inner, own)) : own);
        if constexpr (Columns) before.inner = apply<Op>(before.inner, last.sources(own));
      }
    }
  }

  static HWY_INLINE vector<T> broadcast(const void* value) {
    T item;
    std::memcpy(&item, value, sizeof item);
    return hn::Set(tag{}, item);
  }

  static HWY_INLINE void keep(void* value, vector<T> v, bool reverse, index_t position) {
    run<T>(value, 1, reverse).store_some(0, 1, v, position);
  }
};

}  // namespace upsweep::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
