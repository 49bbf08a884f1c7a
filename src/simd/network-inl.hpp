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

 private:
  static constexpr int levels = __builtin_ctz(lanes_of<T>);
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

}  // namespace upsweep::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
