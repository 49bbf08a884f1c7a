// The kernels for products of reals, which must not leave the range where a plain loop would not.
// Most compute in doubles. See core/stretch.hpp.

// Highway includes this once for each instruction set.
#if defined(UPSWEEP_SIMD_PRODUCTS) == defined(HWY_TARGET_TOGGLE)
#ifdef UPSWEEP_SIMD_PRODUCTS
#undef UPSWEEP_SIMD_PRODUCTS
#else
#define UPSWEEP_SIMD_PRODUCTS
#endif

#include "loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace upsweep::detail::simd::HWY_NAMESPACE {

template <class T>
struct product_loops {
  using tag = hn::ScalableTag<double>;
  using integers = hn::ScalableTag<std::int64_t>;
  static constexpr index_t lanes = lanes_of<double>;

  static void scan(const void* in, void* out, index_t count, bool reverse, bool drops_last,
                   void* running) {
    scan_items(in, out, count, count - (drops_last ? 1 : 0), reverse, running);
  }

  static void reduce(const void* in, index_t count, bool reverse, void* running) {
    scan_items(in, nullptr, count, 0, reverse, running);
  }

  /// Computes in T. The running value of floats is formed apart, in doubles, so that it cannot
  /// drift.
  static bool try_scan(const void* in, void* out, index_t count, bool reverse, double* running) {
    const hn::ScalableTag<T> own;
    const line_network<T, multiplies> network(reverse);
    const index_t by_vectors = count - count % lanes_of<T>;
    vector<T> carry = hn::Set(own, static_cast<T>(*running));
    vector<T> least = hn::Set(own, T{1});
    vector<T> most = least;
    vector<double> factors = hn::Set(tag{}, 1.0);
    for (index_t i = 0; i < by_vectors; i += lanes_of<T>) {
      const index_t place = reverse ? count - i - lanes_of<T> : i;
      const T* const items = static_cast<const T*>(in) + place;
      prefetch(items, reverse ? -prefetch_bytes : prefetch_bytes);
      const vector<T> results = network.scan(hn::LoadU(own, items), carry);
      hn::StoreU(results, own, static_cast<T*>(out) + place);
      least = hn::Min(least, hn::Abs(results));
      most = hn::Max(most, hn::Abs(results));
      if constexpr (is_float) factors = hn::Mul(factors, hn::Mul(load(items), load(items + lanes)));
    }
    const double scanned = hn::GetLane(carry);
    HWY_ALIGN double each[lanes];
    hn::Store(factors, tag{}, each);
    for (const double factor : each) *running *= factor;
    // A lane's factors are not neighbours, so their product may have left even a double's range.
    if (!is_float || !(std::abs(*running / scanned - 1) < 0x1p-12)) *running = scanned;

    // Each result was formed from ratios of two others, which must be in range as well.
    constexpr double limit = is_float ? 0x1p62 : 0x1p500;
    const auto is_moderate = [](double size) { return size >= 1 / limit && size <= limit; };
    bool succeeded = is_moderate(hn::GetLane(hn::MinOfLanes(own, least))) &&
                     is_moderate(hn::GetLane(hn::MaxOfLanes(own, most))) &&
                     is_moderate(std::abs(scanned));
    for (index_t i = by_vectors; i < count && succeeded; ++i) {
      const index_t place = reverse ? count - i - 1 : i;
      *running *= static_cast<const T*>(in)[place];
      static_cast<T*>(out)[place] = static_cast<T>(*running);
      succeeded = is_moderate(std::abs(*running));
    }
    return succeeded;
  }

  static void multiply_rows(const void* in, index_t rows, index_t width, index_t pitch,
                            double* significands, std::int64_t* exponents) {
    const T* const items = static_cast<const T*>(in);
    for (index_t byte = 0; byte < rows * pitch * index_t{sizeof(T)}; byte += cache_line_bytes) {
      prefetch(in, prefetch_bytes + byte);
    }
    for (index_t column = 0; column < width; column += lanes) {
      vector<double> significand = hn::LoadU(tag{}, significands + column);
      vector<std::int64_t> exponent = hn::LoadU(integers{}, exponents + column);
      const auto at = [&](index_t row) HWY_ATTR { return load(items + row * pitch + column); };
      index_t row = 0;
      // The product of four floats is a normal double.
      for (; is_float && row + 4 <= rows; row += 4) {
        multiply(significand, exponent,
                 hn::Mul(hn::Mul(at(row), at(row + 1)), hn::Mul(at(row + 2), at(row + 3))));
      }
      for (; row < rows; ++row) multiply(significand, exponent, at(row));
      hn::StoreU(significand, tag{}, significands + column);
      hn::StoreU(exponent, integers{}, exponents + column);
    }
  }

 private:
  static constexpr bool is_float = std::is_same_v<T, float>;

  static HWY_INLINE vector<double> load(const T* items) {
    if constexpr (std::is_same_v<T, double>) {
      return hn::LoadU(tag{}, items);
    } else {
      return hn::PromoteTo(tag{}, hn::LoadU(hn::Rebind<T, tag>{}, items));
    }
  }

  static HWY_INLINE void store(vector<double> v, T* items) {
    if constexpr (std::is_same_v<T, double>) {
      hn::StoreU(v, tag{}, items);
    } else {
      hn::StoreU(hn::DemoteTo(hn::Rebind<T, tag>{}, v), hn::Rebind<T, tag>{}, items);
    }
  }

  /// Zeros, infinities and NaN go into the significand whole.
  static HWY_INLINE void multiply(vector<double>& significand, vector<std::int64_t>& exponent,
                                  vector<double> factor) {
    const auto exponent_bits = hn::Set(tag{}, std::numeric_limits<double>::infinity());
    vector<std::int64_t> bias = hn::Set(integers{}, 1023);
    if constexpr (std::is_same_v<T, double>) {
      const auto is_subnormal = hn::Eq(hn::And(factor, exponent_bits), hn::Zero(tag{}));
      factor = hn::Mul(factor,
                       hn::IfThenElse(is_subnormal, hn::Set(tag{}, 0x1p64), hn::Set(tag{}, 1.0)));
      bias = hn::IfThenElse(hn::RebindMask(integers{}, is_subnormal),
                            hn::Set(integers{}, 1023 + 64), bias);
    }
    const vector<double> power = hn::And(factor, exponent_bits);
    const auto is_whole = hn::Or(hn::Eq(power, hn::Zero(tag{})), hn::Eq(power, exponent_bits));
    const vector<double> fraction = hn::Or(hn::Xor(factor, power), hn::Set(tag{}, 1.0));
    significand = hn::Mul(significand, hn::IfThenElse(is_whole, factor, fraction));
    const auto biased = as<std::int64_t>(hn::ShiftRight<52>(as<std::uint64_t>(power)));
    exponent = hn::Add(exponent, hn::Sub(biased, bias));
  }

  /// Whether the product of eight such doubles could overflow or underflow.
  static HWY_INLINE auto are_extreme(vector<double> items) {
    const vector<double> size = hn::Abs(items);
    const auto is_tiny =
        hn::And(hn::Lt(size, hn::Set(tag{}, 0x1p-126)), hn::Gt(size, hn::Zero(tag{})));
    return hn::Or(is_tiny, hn::Gt(size, hn::Set(tag{}, 0x1p126)));
  }

  /// Writes the first `stored` results. Extreme items, and the last few, go one at a time.
  static HWY_INLINE void scan_items(const void* in, void* out, index_t count, index_t stored,
                                    bool reverse, void* running) {
    const line_network<double, multiplies> network(reverse);
    const auto place = [&](index_t size, index_t position, index_t items) {
      return reverse ? size - position - items : position;
    };
    const T* const inputs = static_cast<const T*>(in);
    T* const results = static_cast<T*>(out);
    const index_t by_vectors = out == nullptr ? count : stored;
    double product = *static_cast<T*>(running);
    for (index_t i = 0; i < count;) {
      vector<double> carry = hn::Set(tag{}, product);
      for (; i + 2 * lanes <= by_vectors; i += 2 * lanes) {
        prefetch(inputs + place(count, i, lanes), reverse ? -prefetch_bytes : prefetch_bytes);
        vector<double> first = load(inputs + place(count, i, lanes));
        vector<double> second = load(inputs + place(count, i + lanes, lanes));
        const auto has_extremes = hn::Or(are_extreme(first), are_extreme(second));
        vector<double> next = carry;
        network.scan_together(next, first, second);
        // Floats leave the range of a double only if eight are subnormal. The loop would then be at
        // zero as well, unless it was infinite, which shows as NaN.
        if (!hn::AllFalse(tag{}, std::is_same_v<T, double> ? has_extremes : hn::IsNaN(next))) break;
        carry = next;
        if (out == nullptr) continue;
        store(first, results + place(stored, i, lanes));
        store(second, results + place(stored, i + lanes, lanes));
      }
      product = hn::GetLane(carry);
      for (const index_t end = min_of(i + 2 * lanes, count); i < end; ++i) {
        product *= inputs[place(count, i, 1)];
        if (i < stored) results[place(stored, i, 1)] = static_cast<T>(product);
      }
    }
    *static_cast<T*>(running) = static_cast<T>(product);
  }
};

}  // namespace upsweep::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
