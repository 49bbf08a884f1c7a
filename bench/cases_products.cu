// Products and recurrences of reals. Their speed can depend on the magnitudes, so the inputs are
// real fractions, and each result must follow from the one before it to within rounding.

#include <array>

#include "trial.cuh"

namespace bench {

template <class T>
inline constexpr double tolerance = sizeof(T) == 2 ? 0.02 : 0.002;

/// Each item is the ratio of two random numbers, of which the next item cancels one. So the
/// products stay near 1.
template <class T>
trial product(volume size) {
  const std::int64_t n = size.items();
  const auto input = device_array<T>(n);
  const auto output = device_array<T>(n);
  T* const in = input.get();
  T* const out = output.get();
  require_for_all(n, "input", [=] __device__(std::int64_t i) {
    in[i] = (1 + random_fraction(i)) / (1 + random_fraction(i - size.inner));
    return true;
  });
  const upsweep::axis layout{size.outer, size.length, size.inner};
  return {[=, owned = input](upsweep::gpu& gpu) {
            if (n == size.length) {
              return upsweep::inclusive_scan(gpu, in, out, n, upsweep::multiplies{});
            }
            upsweep::inclusive_scan(gpu, in, out, layout, upsweep::multiplies{});
          },
          cub_products<T>(in, out, size), copy_moving(2 * n * sizeof(T)),
          verifier(output, n, [=] __device__(std::int64_t i) {
            const T expected = size.starts_line(i) ? in[i] : out[i - size.inner] * in[i];
            return expected > 0 && fabs(out[i] - expected) <= tolerance<T> * expected;
          })};
}

/// The gates are uniform in [0, 1).
template <class T>
trial recurrence(volume size) {
  const std::int64_t n = size.items();
  const auto gates = device_array<T>(n);
  const auto input = random_array<T>(n);
  const auto output = device_array<T>(n);
  T* const a = gates.get();
  T* const b = input.get();
  T* const h = output.get();
  require_for_all(n, "a", [=] __device__(std::int64_t i) {
    a[i] = static_cast<T>(random_fraction(i));
    return true;
  });

  peers rivals;
  if constexpr (std::is_same_v<T, float>) rivals = cub_recurrence(a, b, h, size);
  const upsweep::axis layout{size.outer, size.length, size.inner};
  return {[=, owned = std::array{gates, input}](upsweep::gpu& gpu) {
            if (n == size.length) return upsweep::linear_recurrence(gpu, a, b, h, n);
            upsweep::linear_recurrence(gpu, a, b, h, layout);
          },
          rivals, copy_moving(3 * n * sizeof(T)),
          verifier(output, n, [=] __device__(std::int64_t i) {
            const double kept = size.starts_line(i) ? 0 : double{a[i]} * double{h[i - size.inner]};
            const double added = b[i];
            return fabs(double{h[i]} - (kept + added)) <= tolerance<T> * (fabs(kept) + 7);
          })};
}

namespace {

template <class T>
void add_products(std::vector<benchmark_case>& cases, const std::string& type) {
  constexpr std::int64_t n = gibibyte / sizeof(T);
  const auto add = [&](const std::string& name, volume size) {
    cases.push_back({"products", type + name, false, [=] { return product<T>(size); }});
  };
  add(" one line", {1, n, 1});
  add(" rows of 128", {n / 128, 128, 1});
  add(" rows of 32768", {n / 32768, 32768, 1});
  add(" 3 columns", {1, n / 3, 3});
  add(" 64 columns", {1, n / 64, 64});
  add(" 16384 columns", {1, n / 16384, 16384});
}

template <class T>
void add_recurrences(std::vector<benchmark_case>& cases, const std::string& type) {
  const auto add = [&](const std::string& name, volume size) {
    cases.push_back({"recurrence", type + name, false, [=] { return recurrence<T>(size); }});
  };
  add(" one line", {1, 1 << 27, 1});
  add(" last axis", {8 * 2048, 8192, 1});
  add(" middle axis", {8, 2048, 8192});
  add(" 8 columns", {1, 1 << 24, 8});
  add(" 256 columns", {1, 1 << 19, 256});
}

}  // namespace

void add_product_cases(std::vector<benchmark_case>& cases) {
  add_products<float>(cases, "f32");
  add_products<double>(cases, "f64");
  add_recurrences<float>(cases, "f32");
  add_recurrences<double>(cases, "f64");
  add_recurrences<__nv_bfloat16>(cases, "bf16");
}

}  // namespace bench
