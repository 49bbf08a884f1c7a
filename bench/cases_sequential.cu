// Scans under `sequential`, by the number of lines. Each result must follow exactly from the one
// before it. CUB has no such scan, so the peer gives each line to a thread.

#include <array>

#include "trial.cuh"

namespace bench {

template <bool Recurs>
__device__ float step(const float* a, const float* b, float state, std::int64_t i) {
  return __fadd_rn(Recurs ? __fmul_rn(a[i], state) : state, b[i]);
}

template <bool Recurs>
__global__ void loop_over_each_line(const float* __restrict__ a, const float* __restrict__ b,
                                    float* __restrict__ h, volume size) {
  const std::int64_t line = blockIdx.x * std::int64_t{blockDim.x} + threadIdx.x;
  if (line >= size.outer * size.inner) return;
  std::int64_t i = line / size.inner * size.length * size.inner + line % size.inner;
  float state = h[i] = b[i];
  for (std::int64_t done = 1; done < size.length; ++done) {
    i += size.inner;
    h[i] = state = step<Recurs>(a, b, state, i);
  }
}

template <bool Recurs>
trial in_order(volume size) {
  const std::int64_t n = size.items();
  const auto gates = device_array<float>(n);
  const auto input = device_array<float>(n);
  const auto output = device_array<float>(n);
  float* const a = gates.get();
  float* const b = input.get();
  float* const h = output.get();
  require_for_all(n, "input", [=] __device__(std::int64_t i) {
    a[i] = random_fraction(i);
    b[i] = random_fraction(n + i) - 0.5F;
    return true;
  });

  const action by_threads = [=] {
    const auto blocks = static_cast<unsigned>((size.outer * size.inner + 31) / 32);
    loop_over_each_line<Recurs><<<blocks, 32, 0, stream()>>>(a, b, h, size);
  };
  const upsweep::axis layout{size.outer, size.length, size.inner};
  return {[=, owned = std::array{gates, input}](upsweep::gpu& gpu) {
            if (Recurs)
              return upsweep::linear_recurrence(gpu, a, b, h, layout, upsweep::sequential);
            upsweep::inclusive_scan(gpu, b, h, layout, upsweep::sequential);
          },
          {{"a thread a line", by_threads}},
          copy_moving((Recurs ? 3 : 2) * n * sizeof(float)),
          verifier(output, n, [=] __device__(std::int64_t i) {
            return h[i] == (size.starts_line(i) ? b[i] : step<Recurs>(a, b, h[i - size.inner], i));
          })};
}

void add_sequential_cases(std::vector<benchmark_case>& cases) {
  const auto add = [&](const std::string& name, trial (*prepare)(volume), int lines) {
    const std::int64_t length = (1 << 27) / lines;
    const std::string title = name + ", " + std::to_string(lines);
    cases.push_back(
        {"sequential", title + " rows", false, [=] { return prepare({lines, length, 1}); }});
    cases.push_back(
        {"sequential", title + " columns", false, [=] { return prepare({1, length, lines}); }});
  };
  for (const int lines : {256, 2048, 4096, 8192, 65536}) {
    add("recurrence", in_order<true>, lines);
    add("sum", in_order<false>, lines);
  }
}

}  // namespace bench
