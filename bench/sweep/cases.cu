// Seeded random cases, to find the shapes that the named ones miss.

#include <cmath>
#include <sstream>

#include "../trial.cuh"
#include "job.cuh"

namespace bench::sweep {
namespace {

constexpr std::int64_t least_items = 1 << 10;
constexpr std::int64_t most_items = 1 << 30;
constexpr std::int64_t most_bytes = 4 * gibibyte;
/// From this size on, items of two bytes or more are held to a share of copy speed.
constexpr std::int64_t large_bytes = gibibyte / 4;
constexpr int large_floor = 70;
constexpr int guard_bytes = 256;

/// The standard distributions differ between libraries.
class dice {
 public:
  explicit dice(std::uint64_t seed) : state_(seed << 32) {}

  std::int64_t below(std::int64_t limit) {
    return static_cast<std::int64_t>(random_bits(state_++) % limit);
  }

  /// Uniform in its logarithm. Half are cut to their two highest bits, as programs' sizes often
  /// are.
  std::int64_t size(std::int64_t low, std::int64_t high) {
    const double share = static_cast<double>(below(1 << 20)) / (1 << 20);
    const auto drawn =
        std::llround(static_cast<double>(low) * std::pow(static_cast<double>(high) / low, share));
    const std::int64_t unit = std::int64_t{1} << std::max(std::ilogb(drawn) - 1, 0);
    return below(2) == 0 ? drawn : std::max<std::int64_t>(drawn / unit * unit, low);
  }

 private:
  std::uint64_t state_;
};

/// The part of a case that is drawn at run time.
struct draw {
  form layout;
  volume size;
  std::int64_t padding = 0;
  /// In units of each array's alignment.
  int in_shift = 0;
  int out_shift = 0;
  std::int64_t mean_segment = 0;
  /// Three quarters of the items are then in long segments, among stretches of the usual ones.
  bool uneven = false;

  std::string describe() const {
    std::ostringstream text;
    if (size.outer > 1) text << size.outer << " x ";
    text << size.length;
    if (size.inner > 1) text << " x " << size.inner;
    if (padding > 0) text << ", padded by " << padding;
    if (mean_segment > 0) text << ", mean " << mean_segment << (uneven ? ", uneven" : "");
    if (in_shift + out_shift > 0) text << ", shifted " << in_shift << " and " << out_shift;
    return text.str();
  }
};

draw draw_case(form layout, std::int64_t items, dice& roll) {
  draw made{layout, {1, items, 1}};
  const auto split = [&](std::int64_t& whole, std::int64_t least_rest) {
    const std::int64_t part = roll.size(2, whole / least_rest);
    whole = (whole + part - 1) / part;
    return part;
  };
  if (layout == form::rows || layout == form::columns) {
    const std::int64_t width = split(items, 2);
    made.size = layout == form::rows ? volume{items, width, 1} : volume{1, items, width};
    if (width >= 16 && roll.below(4) == 0) {
      made.padding = roll.size(1, std::min<std::int64_t>(width / 8, 128));
    }
  } else if (layout == form::axis) {
    made.size.inner = split(items, 4);
    made.size.length = split(items, 2);
    made.size.outer = items;
  } else if (layout != form::line) {
    made.mean_segment = roll.size(2, std::min<std::int64_t>(items / 2, 1 << 20));
    made.uneven = roll.below(3) == 0;
  }
  if (roll.below(2) == 0) {
    made.in_shift = static_cast<int>(roll.below(16));
    made.out_shift = roll.below(2) == 0 ? made.in_shift : static_cast<int>(roll.below(16));
  }
  return made;
}

using owners = std::vector<std::shared_ptr<void>>;

template <class T>
T* allocate(owners& owned, std::int64_t count, int shift) {
  return static_cast<T*>(owned.emplace_back(device_array<T>(count + shift)).get()) + shift;
}

/// Outputs are checked against the flags, which checks the other two forms as well.
segments draw_segments(const draw& drawn, owners& owned) {
  const auto n = static_cast<int>(drawn.size.length);
  auto* const flags = allocate<std::uint8_t>(owned, n, drawn.in_shift);
  require_for_all(n, "flags", [=] __device__(std::int64_t i) {
    const bool is_bare = drawn.uneven && random_bits(i / (8 * drawn.mean_segment)) % 4 != 0;
    flags[i] = i == 0 || (!is_bare && random_bits(~i) % drawn.mean_segment == 0);
    return true;
  });
  if (drawn.layout == form::flags) return {n, 0, nullptr, flags, nullptr};

  upsweep::gpu gpu{stream()};
  int* const numbers = allocate<int>(owned, n + 1, drawn.in_shift);
  if (drawn.layout == form::keys) {
    upsweep::inclusive_scan(gpu, flags, numbers, n);
    return {n, 0, nullptr, flags, numbers};
  }
  int* const counter = allocate<int>(owned, 1, 0);
  const auto index = upsweep::from_index([] __device__(std::int64_t i) { return i; });
  upsweep::compact(gpu, index, numbers, n, flags, counter);
  int count = 0;
  check(cudaMemcpyAsync(&count, counter, sizeof count, cudaMemcpyDeviceToHost, stream()));
  gpu.synchronize();
  check(cudaMemcpyAsync(numbers + count, &n, sizeof n, cudaMemcpyHostToDevice, stream()));
  gpu.synchronize();
  return {n, count, numbers, flags, nullptr};
}

/// `guarded` has a guard, the output's bytes, and another guard.
void require_guards(const std::string& who, const unsigned char* guarded, std::int64_t bytes) {
  require_for_all(guard_bytes, who + ", outside the output", [=] __device__(std::int64_t i) {
    return guarded[i] == poison && guarded[guard_bytes + bytes + i] == poison;
  });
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
  return {[given, scan, owned](upsweep::gpu& gpu) { scan(gpu, given); }, kind.rivals(given),
          copy_moving(2 * n * kind.item_bytes + layout_bytes),
          [=](const std::string& who, const action& run) {
            check(cudaMemsetAsync(guarded, poison, span_bytes + 2 * guard_bytes, stream()));
            run();
            kind.check(who, given);
            require_guards(who, guarded, span_bytes);
          }};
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
      cases.push_back({"sweep", name, bytes >= large_bytes && kind.item_bytes > 1 ? large_floor : 0,
                       false, [=, scan = calls[item]] { return prepare(drawn, scan, kind); },
                       bytes});
    }
  }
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
