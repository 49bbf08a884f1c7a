// Times cases under variations of the tuning and grouping tables, with no rebuild between them.
//
//   upsweep_tune PATTERN VARIANT...     A variant is like resident_blocks=792,grouping.run_packs=7.
//
// Cold cases print percent of copy speed, and back-to-back ones microseconds.

#include <cstdio>
#include <map>
#include <regex>

#include "cases.cuh"

namespace bench {
namespace {

void apply(const std::string& variant, upsweep::detail::launcher& launcher) {
  upsweep::detail::tuning& tuned = launcher.tuned;
  upsweep::detail::grouping_table& table = launcher.grouping;
  const std::map<std::string, int*> fields = {
      {"tile_bytes", &tuned.tile_bytes},
      {"spread_tiles", &tuned.spread_tiles},
      {"resident_blocks", &tuned.resident_blocks},
      {"prefetch_bytes", &tuned.prefetch_bytes},
      {"strip_prefetch_bytes", &tuned.strip_prefetch_bytes},
      {"small_job_bytes", &tuned.small_job_bytes},
      {"streaming_bytes", &tuned.streaming_bytes},
      {"steady_job_bytes", &tuned.steady_job_bytes},
      {"start_bytes_a_cycle", &tuned.start_bytes_a_cycle},
      {"group_delay_cycles", &tuned.group_delay_cycles},
      {"sequential_blocks", &tuned.sequential_blocks},
      {"least_overlap_ratio", &tuned.least_overlap_ratio},
      {"grouping.tile_bytes", &table.tile_bytes},
      {"grouping.least_band_rows", &table.least_band_rows},
      {"grouping.spread_tiles", &table.spread_tiles},
      {"grouping.short_line_bytes", &table.short_line_bytes},
      {"grouping.single_tile_items", &table.single_tile_items},
      {"grouping.least_chained_tile_items", &table.least_chained_tile_items},
      {"grouping.least_row_tile_items", &table.least_row_tile_items},
      {"grouping.run_packs", &table.run_packs},
      {"grouping.strip_bytes", &table.strip_bytes},
      {"grouping.supergroup_tiles", &table.supergroup_tiles}};
  const std::regex setting(R"(([\w.]+)=(\d+))");
  for (std::sregex_iterator match(variant.begin(), variant.end(), setting), end; match != end;
       ++match) {
    const auto field = fields.find((*match)[1]);
    if (field == fields.end()) throw std::runtime_error("no tuning field " + (*match)[1].str());
    *field->second = std::stoi((*match)[2]);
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
      apply(variant, upsweep::detail::backend<upsweep::gpu>::launcher_of(gpu));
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
