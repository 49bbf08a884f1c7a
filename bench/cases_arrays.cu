// Scans of several arrays at once, on real fractions.

#include <array>

#include "arrays.cuh"
#include "trial.cuh"

namespace bench {

template <class T, class Make>
std::shared_ptr<T> array_of(std::int64_t n, Make make) {
  const auto array = device_array<T>(n);
  require_for_all(n, "input", [=, items = array.get()] __device__(std::int64_t i) {
    items[i] = make(i);
    return true;
  });
  return array;
}

/// From `low` up to `low + 1`, and different for each `seed`.
struct fractions {
  __device__ float operator()(std::int64_t i) const {
    return low + static_cast<float>(random_fraction(8 * i + seed));
  }

  int seed;
  float low;
};

struct own_index {
  __device__ int operator()(std::int64_t i) const { return static_cast<int>(i); }
};

/// Each result is its own item, or else the result before it.
trial running_arg_max() {
  constexpr int n = 1 << 28;
  const auto input = array_of<float>(n, [] __device__(std::int64_t i) {
    return fractions{0, 0}(i) + static_cast<float>(i) / 4096;
  });
  const auto output = device_array<int>(std::int64_t{2} * n);
  const float* const x = input.get();
  int* const where = output.get();
  auto* const best = reinterpret_cast<float*>(where + n);
  return {[=, owned = input](upsweep::gpu& gpu) {
            upsweep::inclusive_scan(gpu, upsweep::zip(x, upsweep::from_index(own_index{})),
                                    upsweep::zip(best, where), n, arg_max{},
                                    upsweep::accumulate_as<candidate>);
          },
          cub_arg_max(x, best, where, n), copy_moving(3 * sizeof(float) * n),
          verifier(output, std::int64_t{2} * n, [=] __device__(std::int64_t i) {
            if (i >= n) return true;
            const bool is_new = i == 0 || x[i] > best[i - 1];
            return best[i] == (is_new ? x[i] : best[i - 1]) &&
                   where[i] == (is_new ? i : where[i - 1]);
          })};
}

/// A thread checks a whole row, in doubles.
template <bool Weighted>
trial running_statistics() {
  constexpr std::int64_t width = 4096;
  constexpr std::int64_t n = 1 << (Weighted ? 27 : 28);
  const auto samples = array_of<float>(n, fractions{0, 3});
  const auto masses = Weighted ? array_of<float>(n, fractions{1, 0.5F}) : nullptr;
  const auto output = device_array<float>(2 * n);
  const float* const x = samples.get();
  const float* const weights = masses.get();
  float* const means = output.get();
  float* const variances = means + n;
  const auto is_right = [=] __device__(std::int64_t first) {
    if (first >= n || first % width != 0) return true;
    double total = 0;
    double sum = 0;
    double squares = 0;
    for (std::int64_t i = first; i < first + width; ++i) {
      const double weight = weights != nullptr ? weights[i] : 1;
      total += weight;
      sum += weight * x[i];
      squares += weight * x[i] * x[i];
      const double mean = sum / total;
      if (!(fabs(means[i] - mean) + fabs(variances[i] - (squares / total - mean * mean)) < 1e-4)) {
        return false;
      }
    }
    return true;
  };
  const auto scan = [=, owned = std::array{samples, masses}](upsweep::gpu& gpu) {
    const auto scan_from = [&](auto in) {
      upsweep::inclusive_scan(gpu, in, upsweep::zip(means, variances),
                              upsweep::rows{n / width, width}, merge_moments{},
                              upsweep::accumulate_as<moments>, upsweep::transform(to_moments{}),
                              upsweep::project(to_statistics{}));
    };
    if constexpr (Weighted) {
      scan_from(upsweep::zip(x, weights));
    } else {
      scan_from(x);
    }
  };
  return {scan, cub_statistics(x, weights, means, variances, {n / width, width}),
          copy_moving((Weighted ? 4 : 3) * sizeof(float) * n), verifier(output, 2 * n, is_right)};
}

/// A rotation that shrinks by up to a tenth.
__device__ inline complex random_turn(std::int64_t i) {
  return cuda::std::polar(fractions{2, 9}(i) / 10, 7 * fractions{3, 0}(i));
}

__device__ inline float distance(complex a, complex b) { return abs(a - b); }
__device__ inline float distance(vector2 a, vector2 b) { return hypotf(a.x - b.x, a.y - b.y); }

struct turns {
  __device__ complex operator()(std::int64_t i) const { return random_turn(i); }
};

struct turn_matrices {
  __device__ matrix2 operator()(std::int64_t i) const {
    const complex turn = random_turn(i);
    return {{turn.real(), turn.imag()}, {-0.9F * turn.imag(), 0.9F * turn.real()}};
  }
};

template <class State>
struct points {
  __device__ State operator()(std::int64_t i) const {
    return {fractions{4, -0.5F}(i), fractions{5, -0.5F}(i)};
  }
};

template <class Factor, class State, class MakeFactor>
trial recurrence_of() {
  constexpr int n = 1 << 26;
  const auto factors = array_of<Factor>(n, MakeFactor{});
  const auto input = array_of<State>(n, points<State>{});
  const auto output = device_array<State>(n);
  const Factor* const a = factors.get();
  const State* const b = input.get();
  State* const h = output.get();
  return {[=, owned = std::pair{factors, input}](upsweep::gpu& gpu) {
            upsweep::linear_recurrence(gpu, a, b, h, n);
          },
          cub_recurrence_of(a, b, h, n), copy_moving((sizeof(Factor) + 2 * sizeof(State)) * n),
          verifier(output, n, [=] __device__(std::int64_t i) {
            return distance(h[i], i == 0 ? b[i] : a[i] * h[i - 1] + b[i]) < 1e-4F;
          })};
}

void add_array_cases(std::vector<benchmark_case>& cases) {
  const auto add = [&](const std::string& name, trial (*prepare)()) {
    cases.push_back({"arrays", name, false, prepare});
  };
  add("argmax", running_arg_max);
  add("mean and variance", running_statistics<false>);
  add("the same, weighted", running_statistics<true>);
  add("complex recurrence", recurrence_of<complex, complex, turns>);
  add("2 x 2 recurrence", recurrence_of<matrix2, vector2, turn_matrices>);
}

}  // namespace bench
