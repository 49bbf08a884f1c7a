// Seeded random cases, to find the shapes that the named ones miss.

#include "draws.cuh"
#include "job.cuh"

namespace bench::sweep {
namespace {

constexpr std::int64_t least_items = 1 << 10;
constexpr std::int64_t most_items = 1 << 30;
constexpr std::int64_t most_bytes = 4 * gibibyte;
constexpr std::int64_t large_bytes = gibibyte / 4;
constexpr int guard_bytes = 256;
constexpr int copy_threads = 256;
constexpr int copy_batch = 16;

/// Outputs are checked against the flags, which checks the other two forms as well.
segments draw_segments(const draw& drawn, owners& owned) {
  const auto n = static_cast<int>(drawn.size.length);
  const std::uint8_t* const flags = draw_flags(drawn, owned);
  if (drawn.layout == form::flags) return {n, 0, nullptr, flags, nullptr};

  int* const numbers = allocate<int>(owned, n + 1, drawn.in_shift);
  if (drawn.layout == form::keys) {
    upsweep::inclusive_scan(upsweep::gpu{stream()}, flags, numbers, n);
    return {n, 0, nullptr, flags, numbers};
  }
  return {n, list_starts(flags, n, numbers), numbers, flags, nullptr};
}

/// `guarded` has a guard, the output's bytes, and another guard.
void require_guards(const std::string& who, const unsigned char* guarded, std::int64_t bytes) {
  require_for_all(guard_bytes, who + ", outside the output", [=] __device__(std::int64_t i) {
    return guarded[i] == poison && guarded[guard_bytes + bytes + i] == poison;
  });
}

/// Threads keep to consecutive units, padding included, so that none has to divide.
template <class Unit>
__global__ void copy_rows(const Unit* in, Unit* out, std::int64_t span, unsigned width,
                          unsigned pitch) {
  const std::int64_t first = std::int64_t{blockIdx.x} * copy_batch * copy_threads + threadIdx.x;
  Unit held[copy_batch] = {};
  for (int i = 0; i < copy_batch; ++i) {
    if (first + i * copy_threads < span) held[i] = in[first + i * copy_threads];
  }
  const unsigned advance = copy_threads % pitch;
  auto column = static_cast<unsigned>(first % pitch);
  for (int i = 0; i < copy_batch; ++i) {
    if (first + i * copy_threads < span && column < width) out[first + i * copy_threads] = held[i];
    column = min(column + advance, column + advance - pitch);
  }
}

action padded_copy(const job& given, const harness& kind) {
  const auto in_units = [&](auto unit) -> action {
    using Unit = decltype(unit);
    const int units = kind.item_bytes / sizeof unit;
    return [=] {
      const std::int64_t span = given.span() * units;
      copy_rows<<<span / (copy_batch * copy_threads) + 1, copy_threads, 0, stream()>>>(
          static_cast<const Unit*>(given.in), static_cast<Unit*>(given.out), span,
          given.row_items() * units, given.pitch() * units);
      check(cudaGetLastError());
    };
  };
  switch (kind.item_alignment) {
    case 1: return in_units(std::uint8_t{});
    case 2: return in_units(std::uint16_t{});
    case 4: return in_units(std::uint32_t{});
    default: return in_units(std::uint64_t{});
  }
}

trial prepare(const draw& drawn, scan_call scan, const harness& kind) {
  owners owned;
  job given{drawn.size, drawn.padding, nullptr, nullptr, {}};
  const std::int64_t span_bytes = given.span() * kind.item_bytes;
  given.in = allocate<char>(owned, span_bytes, drawn.in_shift * kind.item_alignment);
  auto* const guarded = allocate<unsigned char>(owned, span_bytes + 2 * guard_bytes,
                                                drawn.out_shift * kind.item_alignment);
  given.out = guarded + guard_bytes;
  if (drawn.mean_segment > 0) given.lines = draw_segments(drawn, owned);
  kind.fill(given);

  const std::int64_t n = drawn.size.items();
  const std::int64_t layout_bytes = drawn.layout == form::flags  ? n
                                    : drawn.layout == form::keys ? 4 * n
                                                                 : 4 * given.lines.count;
  return {[given, scan, owned](upsweep::gpu& gpu) { scan(gpu, given); },
          kind.rivals(given),
          copy_moving(2 * n * kind.item_bytes + layout_bytes),
          [=](const std::string& who, const action& run) {
            check(cudaMemsetAsync(guarded, poison, span_bytes + 2 * guard_bytes, stream()));
            run();
            kind.check(who, given);
            require_guards(who, guarded, span_bytes);
          },
          0,
          drawn.padding > 0 ? padded_copy(given, kind) : nullptr};
}

/// Each kind gets four sizes from the whole range, and two more among the large ones.
template <form Form>
void add_form(std::vector<benchmark_case>& cases) {
  const std::vector<scan_call> calls = scans<Form>();
  const std::vector<harness> kinds = harnesses<Form>();
  dice roll(static_cast<std::uint64_t>(Form) + 1);
  for (std::size_t item = 0; item < kinds.size(); ++item) {
    const harness& kind = kinds[item];
    for (int turn = 0; turn < 6; ++turn) {
      const std::int64_t items = roll.size(turn < 4 ? least_items : large_bytes / kind.item_bytes,
                                           std::min(most_items, most_bytes / kind.item_bytes));
      const draw drawn = draw_case(Form, items, roll);
      const std::int64_t bytes = drawn.size.items() * kind.item_bytes;
      const std::string name = std::string(form_names[static_cast<std::size_t>(Form)]) + ", " +
                               item_names[item] + " " + kind.name + ", " + drawn.describe();
      cases.push_back({"sweep", name, false,
                       [=, scan = calls[item]] { return prepare(drawn, scan, kind); }, bytes});
    }
  }
  add_options<Form>(cases);
}

}  // namespace
}  // namespace bench::sweep

void bench::add_sweep_cases(std::vector<benchmark_case>& cases) {
  using namespace sweep;
  add_form<form::line>(cases);
  add_form<form::rows>(cases);
  add_form<form::columns>(cases);
  add_form<form::axis>(cases);
  add_form<form::offsets>(cases);
  add_form<form::flags>(cases);
  add_form<form::keys>(cases);
}
