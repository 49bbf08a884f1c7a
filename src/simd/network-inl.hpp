// Scans within one vector, by the tables of shuffles.hpp.

// Highway includes this once for each instruction set.
#if defined(UPSWEEP_SIMD_NETWORK) == defined(HWY_TARGET_TOGGLE)
#ifdef UPSWEEP_SIMD_NETWORK
#undef UPSWEEP_SIMD_NETWORK
#else
#define UPSWEEP_SIMD_NETWORK
#endif

#include <array>

#include <upsweep/cpu/simd/shuffles.hpp>

#include "operators-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::simd::HWY_NAMESPACE {

template <class T>
using vector = hn::Vec<hn::ScalableTag<T>>;

template <class T>
inline constexpr int lanes_of = hn::MaxLanes(hn::ScalableTag<T>{});

template <class To, class V>
HWY_INLINE vector<To> as(V v) {
  return hn::BitCast(hn::ScalableTag<To>{}, v);
}

/// A `shuffle` in registers. The compiler loads only the parts that are used.
template <class T, class Op>
class step {
 public:
  step() = default;
  HWY_INLINE explicit step(const shuffle& table)
      : bytes_(hn::Load(byte_tag{}, table.bytes)),
        bytes_or_zero_(hn::Load(byte_tag{}, table.bytes_or_zero)),
        words_(hn::Load(hn::ScalableTag<std::int32_t>{}, table.words)),
        active_(as<T>(hn::Load(byte_tag{}, table.active))) {}

  /// A lane under 4 bytes can leave its block only if all lanes want the same place in theirs.
  HWY_INLINE vector<T> sources(vector<T> v) const {
    if constexpr (sizeof(T) < 4 || lanes_of<T> * sizeof(T) == block_bytes) v = within_blocks(v);
    if constexpr (lanes_of<T> * sizeof(T) == block_bytes) return v;
    const auto indices = hn::IndicesFromVec(hn::ScalableTag<std::int32_t>{}, words_);
    return as<T>(hn::TableLookupLanes(as<std::int32_t>(v), indices));
  }

  HWY_INLINE vector<T> combine(vector<T> v) const { return where_active(sources(v), v); }

  HWY_INLINE vector<T> combine_within_blocks(vector<T> v) const {
    if constexpr (ignores_zero) {
      return apply<Op>(as<T>(hn::TableLookupBytesOr0(as<std::uint8_t>(v), bytes_or_zero_)), v);
    } else {
      return where_active(within_blocks(v), v);
    }
  }

  HWY_INLINE vector<T> within_blocks(vector<T> v) const {
    return as<T>(hn::TableLookupBytes(as<std::uint8_t>(v), bytes_));
  }

  HWY_INLINE vector<T> where_active(vector<T> earlier, vector<T> v) const {
    return hn::IfThenElse(hn::MaskFromVec(active_), apply<Op>(earlier, v), v);
  }

 private:
  using byte_tag = hn::ScalableTag<std::uint8_t>;
  static constexpr bool ignores_zero =
      std::is_unsigned_v<T> && is_one_of<Op, plus, maximum, bit_or, bit_xor>;

  vector<std::uint8_t> bytes_;
  vector<std::uint8_t> bytes_or_zero_;
  vector<std::int32_t> words_;
  vector<T> active_;
};

/// A whole vector as one line.
template <class T, class Op>
class line_network {
 public:
  HWY_INLINE explicit line_network(bool reverse)
      : line_network(tables[reverse ? 1 : 0], std::make_index_sequence<levels + 1>{}) {}

  /// Turns consecutive vectors of items into results, and moves `running` on to the last of them.
  /// It does not wait for those results, so one vector follows another by a single operation.
  template <class... Vectors>
  HWY_INLINE void scan_together(vector<T>& running, Vectors&... items) const {
    scan_from<0>(running, items...);
  }

  HWY_INLINE vector<T> scan(vector<T> items, vector<T>& running) const {
    scan_together(running, items);
    return items;
  }

 protected:
  static constexpr int levels = __builtin_ctz(lanes_of<T>);

  /// After the last level comes the step that gives each lane the vector's total.
  HWY_INLINE const step<T, Op>& step_at(int level) const { return steps_[level]; }

 private:
  /// Two blocks swap faster than words permute, on AMD's cores, and each then has both totals. Only
  /// a real minimum or maximum could tell their order, by the sign of a zero.
  static constexpr bool swaps_blocks = lanes_of<T> * sizeof(T) == 2 * block_bytes &&
                                       !(is_real<T> && is_one_of<Op, minimum, maximum>);
  using table = std::array<shuffle, levels + 1>;

  static constexpr table table_for(bool reverse) {
    const vector_shape shape{sizeof(T), lanes_of<T>, reverse};
    table steps{};
    for (int i = 0; i < levels; ++i) steps[i] = sklansky_level(shape, 1 << i, shape.lanes, 1);
    steps[levels] = last_of_line(shape, shape.lanes, 1);
    return steps;
  }

  static constexpr table tables[2] = {table_for(false), table_for(true)};

  template <std::size_t... Level>
  HWY_INLINE line_network(const table& from, std::index_sequence<Level...> /*levels*/)
      : steps_{step<T, Op>(from[Level])...} {}

  template <int Level, class... Vectors>
  HWY_INLINE void scan_from(vector<T>& running, Vectors&... v) const {
    const step<T, Op>& next = steps_[Level];
    if constexpr (Level == levels) {
      (join(running, v, next.sources(v)), ...);
    } else if constexpr (sizeof(T) << Level < block_bytes) {
      ((v = next.combine_within_blocks(v)), ...);
      scan_from<Level + 1>(running, v...);
    } else if constexpr (swaps_blocks) {
      (join_blocks(running, v, next), ...);
    } else {
      ((v = next.combine(v)), ...);
      scan_from<Level + 1>(running, v...);
    }
  }

  static HWY_INLINE void join_blocks(vector<T>& running, vector<T>& v, const step<T, Op>& last) {
    const vector<T> own = last.within_blocks(v);
    const vector<T> other = hn::ConcatLowerUpper(hn::ScalableTag<T>{}, own, own);
    v = last.where_active(other, v);
    join(running, v, apply<Op>(other, own));
  }

  static HWY_INLINE void join(vector<T>& running, vector<T>& v, vector<T> total) {
    v = apply<Op>(running, v);
    running = apply<Op>(running, total);
  }

  step<T, Op> steps_[levels + 1];
};

/// The same network over segments, in which an operand reaches a lane only if no head lies between.
template <class T, class Op>
class segment_network : line_network<T, Op> {
 public:
  /// So many vectors fill the waits between one's steps.
  static constexpr int together = 4;

  HWY_INLINE explicit segment_network(bool reverse)
      : line_network<T, Op>(reverse), spans_(spans[reverse ? 1 : 0]) {}

  /// Turns consecutive vectors of items into results. `heads` has a bit for each of their
  /// positions. `running` is the result before them, and moves on to the last.
  HWY_INLINE void scan(vector<T> (&v)[together], std::uint64_t heads, vector<T>& running) const {
    vector<word> stops[together];
#pragma GCC unroll 4
    for (int k = 0; k < together; ++k) {
      stops[k] = hn::Set(word_tag{}, static_cast<word>(heads >> k * lanes_of<T>) | always_set);
    }
#pragma GCC unroll 4
    for (int level = 0; level < levels; ++level) {
      const step<T, Op>& next = this->step_at(level);
      const bool is_within_blocks = sizeof(T) << level < block_bytes;
#pragma GCC unroll 4
      for (int k = 0; k < together; ++k) {
        const vector<T> earlier = is_within_blocks ? next.within_blocks(v[k]) : next.sources(v[k]);
        v[k] = join(earlier, v[k], stops[k], level);
      }
    }
#pragma GCC unroll 4
    for (int k = 0; k < together; ++k) {
      const vector<T> total = this->step_at(levels).sources(v[k]);
      v[k] = join(running, v[k], stops[k], from_running);
      running = join(running, total, stops[k], whole_vector);
    }
  }

 private:
  using word = hwy::MakeUnsigned<T>;
  using word_tag = hn::ScalableTag<word>;
  using line_network<T, Op>::levels;
  /// The two joins that follow the levels.
  static constexpr int from_running = levels;
  static constexpr int whole_vector = levels + 1;
  /// The span of a lane that sits a level out.
  static constexpr word always_set = word{1} << 31;

  /// For each join and lane, the positions after its earlier operand, up to and including its own.
  struct alignas(most_vector_bytes) span_table {
    word of[levels + 2][lanes_of<T>];
  };

  static constexpr span_table spans_for(bool reverse) {
    const vector_shape shape{sizeof(T), lanes_of<T>, reverse};
    span_table table{};
    for (int position = 0; position < shape.lanes; ++position) {
      const int lane = shape.lane_at(position);
      const word through = (word{2} << position) - 1;
      for (int level = 0; level < levels; ++level) {
        const int first = position >> level << level;
        table.of[level][lane] =
            (position >> level) % 2 == 1 ? through >> first << first : always_set;
      }
      table.of[from_running][lane] = through;
      table.of[whole_vector][lane] = (word{1} << shape.lanes) - 1;
    }
    return table;
  }

  static constexpr span_table spans[2] = {spans_for(false), spans_for(true)};

  HWY_INLINE vector<T> join(vector<T> earlier, vector<T> v, vector<word> stops, int which) const {
    const vector<word> between = hn::And(stops, hn::Load(word_tag{}, spans_.of[which]));
    const auto is_clear = hn::Eq(between, hn::Zero(word_tag{}));
    return hn::IfThenElse(hn::RebindMask(hn::ScalableTag<T>{}, is_clear), apply<Op>(earlier, v), v);
  }

  const span_table& spans_;
};

}  // namespace upsweep::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
