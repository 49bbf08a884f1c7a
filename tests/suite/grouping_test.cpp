// A GPU's results are those of the serial model, bit for bit, however it is tuned.

#include "support/grouping_model.hpp"
#include "support/random_layouts.hpp"
#include "support/recipe.hpp"

namespace test {
namespace {

using Grouping = OnBackend;

/// Calls `check(site)` with each table of sizes, under the tuning of each of several GPUs.
template <class Check>
void as_any_gpu(Check check) {
  struct model {
    const char* name;
    int multiprocessors;
    int shared_kibibytes;
    int l2_mebibytes;
  };
  on_every_site([&](site& on) {
    for (const model& gpu :
         {model{"T4", 40, 64, 4}, model{"A100", 108, 164, 40}, model{"RTX 4090", 128, 100, 72},
          model{"H100", 132, 228, 50}, model{"H200", 132, 228, 60}}) {
      SCOPED_TRACE(gpu.name);
      internals(on.where()).tuned = upsweep::detail::tuning_for(
          gpu.multiprocessors, gpu.shared_kibibytes << 10, gpu.l2_mebibytes << 20);
      check(on);
      if (is_brief() || ::testing::Test::HasFailure()) return;
    }
  });
}

template <class T, class Op, bool Reverse>
class modelled_scan {
 public:
  /// Lines is `counted_line`, `matrix_lines` or `axis_lines`.
  template <class Lines>
  static void check(site& on, const Lines& listed, std::int64_t inner, random_bits& bits) {
    const std::vector<T> items = random_items_that_round<T>(listed.in_items, bits);
    std::vector<T> expected = poisoned<T>(listed.out_items);
    for (std::vector<item_place> line : listed.lines) {
      if (Reverse) std::reverse(line.begin(), line.end());
      std::vector<T> own;
      own.reserve(line.size());
      for (const item_place& item : line) own.push_back(items[item.in]);
      const std::vector<T> results = model(on, own, inner);
      for (std::size_t i = 0; i < line.size(); ++i) expected[line[i].out] = results[i];
    }

    const placement at = random_placement(bits);
    const buffer<T> in(items, at.in_shift);
    const buffer<T> out(poisoned<T>(listed.out_items), at.out_shift);
    if constexpr (Reverse) {
      upsweep::inclusive_scan(on.where(), in.data(), out.data(), listed.layout(), Op{},
                              upsweep::reverse);
    } else {
      upsweep::inclusive_scan(on.where(), in.data(), out.data(), listed.layout(), Op{});
    }
    on.wait();
    EXPECT_TRUE(same_bits(out.read(), expected))
        << listed.lines.size() << " lines of " << listed.lines[0].size() << ", inner " << inner;
  }

 private:
  static std::vector<T> model(site& on, const std::vector<T>& items, std::int64_t inner) {
    using namespace upsweep::detail;
    constexpr job_sizes job = sizes_of_job<scan_job<verb::inclusive_scan, Reverse, T, const T*, T*,
                                                    one_line, Op, absent, absent, absent>>;
    const grouping_table& table = internals(on.where()).grouping;
    const auto length = static_cast<std::int64_t>(items.size());
    const grouping_model<T, Op> serial(items, Reverse);
    return inner == 1 ? serial.of_line(group_line(job, length, table), job.threads)
                      : serial.of_column(group_columns(job, length, inner, table));
  }
};

using sums_of_floats = modelled_scan<float, upsweep::plus, false>;
/// Any other grouping would change every result.
using scrambles = modelled_scan<affine, scramble, true>;

/// Anything from 1 to `most`, with short ones as likely as long.
std::int64_t any_length(std::int64_t most, random_bits& bits) {
  return 1 + below(std::max<std::int64_t>(most >> below(13, bits), 1), bits);
}

TEST_F(Grouping, OneLineAtEveryLevel) {
  random_bits bits(1);
  on_every_site([&](site& on) {
    for (const std::int64_t n : boundary_lengths(on.tile_items<float>(), on.most_tiles() * 2)) {
      if (n > 0) sums_of_floats::check(on, counted_line(n, bits), 1, bits);
    }
    const std::int64_t n = (on.most_tiles() + 40) * on.tile_items<affine>();
    scrambles::check(on, counted_line(is_brief() ? n / 20 : n, bits), 1, bits);
  });
}

TEST_F(Grouping, RowsOnAnyGpu) {
  random_bits bits(2);
  as_any_gpu([&](site& on) {
    for (int draw = 0; draw < 4; ++draw) {
      const std::int64_t width = any_length(40000, bits);
      const upsweep::rows shape{1 + below(30000 / width + 3, bits), width,
                                width + below(2, bits) * below(9, bits), width + below(3, bits)};
      sums_of_floats::check(on, matrix_lines<upsweep::rows>(shape), 1, bits);
      scrambles::check(on, matrix_lines<upsweep::rows>(shape), 1, bits);
    }
  });
}

TEST_F(Grouping, ColumnsOnAnyGpu) {
  random_bits bits(3);
  as_any_gpu([&](site& on) {
    for (int draw = 0; draw < 3; ++draw) {
      const std::int64_t inner = 1 + any_length(600, bits);
      const std::int64_t length = draw == 0 ? 40000 / inner : any_length(60000 / inner, bits);
      const upsweep::axis slabs{1 + below(20000 / (length * inner) + 2, bits), length, inner};
      sums_of_floats::check(on, axis_lines(slabs), inner, bits);
      const upsweep::columns padded{length, inner, inner + below(9, bits), inner + below(3, bits)};
      scrambles::check(on, matrix_lines<upsweep::columns>(padded), inner, bits);
    }
  });
}

}  // namespace
}  // namespace test
