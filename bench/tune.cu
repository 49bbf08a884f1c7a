// Times cases under variations of the tuning table, with no rebuild between them.
//
//   upsweep_tune PATTERN VARIANT...     A variant is like tile_bytes=35000,resident_blocks=792.
//
// Cold cases print percent of copy speed, and back-to-back ones microseconds.

#include <cstdio>
#include <map>
#include <regex>

#include "cases.cuh"

namespace bench {
namespace {

using upsweep::detail::tuning;

void apply(const std::string& variant, tuning& tuned) {
  static const std::map<std::string, int tuning::*> fields = {
      {"tile_bytes", &tuning::tile_bytes},
      {"spread_tiles", &tuning::spread_tiles},
      {"single_tile_items", &tuning::single_tile_items},
      {"least_chained_tile_items", &tuning::least_chained_tile_items},
      {"resident_blocks", &tuning::resident_blocks},
      {"row_alignment_bytes", &tuning::row_alignment_bytes},
      {"prefetch_bytes", &tuning::prefetch_bytes},
      {"small_job_bytes", &tuning::small_job_bytes},
      {"streaming_bytes", &tuning::streaming_bytes},
      {"start_bytes_a_cycle", &tuning::start_bytes_a_cycle},
      {"group_delay_cycles", &tuning::group_delay_cycles},
      {"strip_prefetch_bytes", &tuning::strip_prefetch_bytes},
      {"least_band_rows", &tuning::least_band_rows},
      {"strip_bytes", &tuning::strip_bytes},
      {"supergroup_tiles", &tuning::supergroup_tiles}};
  const std::regex setting("(\\w+)=(\\d+)");
  for (std::sregex_iterator match(variant.begin(), variant.end(), setting), end; match != end;
       ++match) {
    const auto field = fields.find((*match)[1]);
    if (field == fields.end()) throw std::runtime_error("no tuning field " + (*match)[1].str());
    tuned.*field->second = std::stoi((*match)[2]);
  }
}

void tune(const std::regex& pattern, const std::vector<std::string>& variants) {
  std::printf("%-40s %7s", "variant", "copy us");
  for (std::size_t i = 0; i < variants.size(); ++i) std::printf(" %5zu", i);

  for (const benchmark_case& what : cases_matching(pattern)) {
    const trial prepared = what.prepare();
    // Scans inside a kernel have no copy, and no tuning.
    if (!prepared.copy) continue;
    const double copy = what.time(prepared.copy).microseconds;
    std::printf("\n%-40s %7.1f", what.title().c_str(), copy);
    for (const std::string& variant : variants) {
      upsweep::gpu gpu{stream()};
      apply(variant, upsweep::detail::backend<upsweep::gpu>::launcher_of(gpu).tuned);
      const action run = [&] { prepared.run(gpu); };
      prepared.verify(variant, run);
      const double taken = what.time(run).microseconds;
      std::printf(" %5.1f", what.back_to_back ? taken : 100 * copy / taken);
      std::fflush(stdout);
    }
  }
  std::printf("\n");
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  if (argc < 3) throw std::runtime_error("usage: upsweep_tune PATTERN VARIANT...");
  bench::tune(std::regex(argv[1]), {argv + 2, argv + argc});
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
