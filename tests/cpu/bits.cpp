// Prints digests of scans that round. Every level of optimisation must print the same.

#include <cmath>
#include <complex>
#include <cstdio>
#include <string_view>
#include <vector>

#include <upsweep/cpu.hpp>

namespace {

constexpr int n = 150000;

template <class T>
void print_digest(const std::vector<T>& items) {
  const std::string_view bytes(reinterpret_cast<const char*>(items.data()), n * sizeof(T));
  std::printf(" %zx", std::hash<std::string_view>{}(bytes));
}

/// A pointer takes the vector loops where there are any, and an index the generic ones.
template <class Layout>
void print_digests(const std::vector<float>& factors, const std::vector<float>& items,
                   Layout layout) {
  const upsweep::cpu cpu;
  const auto scaled = upsweep::transform([](float item) { return item * 0.333F; });
  const auto indexed = upsweep::from_index([&](std::int64_t i) { return items[i]; });
  std::vector<float> out(n);
  upsweep::inclusive_scan(cpu, items.data(), out.data(), layout, scaled);
  print_digest(out);
  upsweep::inclusive_scan(cpu, indexed, out.data(), layout, scaled);
  print_digest(out);
  upsweep::inclusive_scan(cpu, factors.data(), out.data(), layout, upsweep::multiplies{});
  print_digest(out);
  upsweep::linear_recurrence(cpu, factors.data(), items.data(), out.data(), layout);
  print_digest(out);
  upsweep::linear_recurrence(cpu, factors.data(), items.data(), out.data(), layout,
                             upsweep::sequential);
  print_digest(out);
  upsweep::inclusive_scan(cpu, items.data(), out.data(), layout, scaled, upsweep::sequential);
  print_digest(out);
  upsweep::inclusive_scan(cpu, indexed, out.data(), layout, upsweep::accumulate_as<double>,
                          upsweep::transform([](float item) { return item * 1e8 / 3 * 0.333; }),
                          upsweep::project([](double sum) { return std::fmod(sum, 1); }));
  print_digest(out);
}

}  // namespace

int main() try {
  std::vector<float> items(n);
  std::vector<float> factors(n);
  std::vector<std::complex<double>> turns(n);
  for (int i = 0; i < n; ++i) {
    // Quotients, since a product here could itself be fused.
    const auto number = static_cast<int>(i * 2654435761U % 20011) - 10005;
    items[i] = static_cast<float>(number) / 7;
    factors[i] = static_cast<float>(3000001 + number) / 3000001;
    turns[i] = {factors[i], number / 3e6};
  }
  std::printf("digest");
  for (const int width : {n, 3, 100, 5000}) {
    print_digests(factors, items, upsweep::rows{n / width, width});
    print_digests(factors, items, upsweep::columns{n / width, width});
  }
  std::vector<std::complex<double>> states(n);
  upsweep::linear_recurrence(upsweep::cpu{}, turns.data(), turns.data(), states.data(), n);
  print_digest(states);
  upsweep::inclusive_scan(upsweep::cpu{}, turns.data(), states.data(), n, upsweep::multiplies{});
  print_digest(states);
  upsweep::inclusive_scan(upsweep::cpu{}, turns.data(), states.data(), n, upsweep::multiplies{},
                          upsweep::sequential);
  print_digest(states);
  std::printf("\n");
  return 0;
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
