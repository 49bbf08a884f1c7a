// Times every case beside a copy and beside CUB, prints a table, and writes the figures as JSON.
//
//   upsweep_bench RESULTS.json [PATTERN]     PATTERN is a regular expression on "group/name".

#include <cstdio>
#include <fstream>
#include <regex>
#include <sstream>

#include "cases.cuh"

namespace bench {
namespace {

struct measurement {
  timing copy;
  timing padded_copy;
  timing upsweep;
  timing best_peer;
  std::string peer_name;
  double items_scanned;
};

measurement measure(const benchmark_case& what, upsweep::gpu& gpu) {
  const trial prepared = what.prepare();
  const action run = [&] { prepared.run(gpu); };
  prepared.verify("Upsweep", run);
  measurement result{prepared.copy ? what.time(prepared.copy) : timing{},
                     prepared.padded_copy ? what.time(prepared.padded_copy) : timing{},
                     what.time(run),
                     {},
                     "",
                     prepared.items_scanned};
  for (const peer& rival : prepared.rivals) {
    prepared.verify(rival.name, rival.run);
    const timing taken = what.time(rival.run);
    if (result.peer_name.empty() || taken.microseconds < result.best_peer.microseconds) {
      result.best_peer = taken;
      result.peer_name = rival.name;
    }
  }
  return result;
}

void print_row(const benchmark_case& what, const measurement& result) {
  const timing& standard = result.items_scanned > 0 ? result.best_peer : result.copy;
  const auto percent = [&](const timing& taken) {
    return taken.microseconds > 0 ? 100 * standard.microseconds / taken.microseconds : 0;
  };
  std::printf("%-16s %-22s %8.1f %8.1f %9.1f %7.1f %7.1f  %s", what.group.c_str(),
              what.name.c_str(), result.copy.microseconds, result.upsweep.microseconds,
              result.best_peer.microseconds, percent(result.upsweep), percent(result.best_peer),
              result.peer_name.c_str());
  if (result.padded_copy.microseconds > 0) {
    std::printf(", padded copy %.1f", percent(result.padded_copy));
  }
  std::printf("\n");
  std::fflush(stdout);
}

void write_json(std::ostream& json, const benchmark_case& what, const measurement& result) {
  json << R"(    {"group": ")" << what.group << R"(", "name": ")" << what.name
       << R"(", "copy_us": )" << result.copy.microseconds << R"(, "upsweep_us": )"
       << result.upsweep.microseconds << R"(, "noise": )" << result.upsweep.noise
       << R"(, "peer": ")" << result.peer_name << R"(", "peer_us": )"
       << result.best_peer.microseconds;
  if (result.items_scanned > 0) json << R"(, "items": )" << result.items_scanned;
  if (result.padded_copy.microseconds > 0) {
    json << R"(, "padded_copy_us": )" << result.padded_copy.microseconds;
  }
  if (what.bytes > 0) json << R"(, "bytes": )" << what.bytes;
  json << "}";
}

void run_all(const std::string& json_path, const std::regex& pattern) {
  upsweep::gpu gpu{stream()};
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));

  std::ostringstream json;
  json.precision(5);
  json << "{\n  \"gpu\": \"" << device.name << "\",\n  \"cuda\": \"" << CUDART_VERSION / 1000 << "."
       << CUDART_VERSION % 1000 / 10 << "\",\n  \"cub\": \"" << cub_version()
       << "\",\n  \"cases\": [";
  std::printf(
      "%s, CUB %s. Times in microseconds, then percent of copy speed, or for runs and inside a "
      "kernel of the peer's speed.\n",
      device.name, cub_version().c_str());
  std::printf("%-39s %8s %8s %9s %7s %7s\n", "", "copy", "Upsweep", "peer", "Upsweep", "peer");
  const char* separator = "\n";
  for (const benchmark_case& what : cases_matching(pattern)) {
    const measurement result = measure(what, gpu);
    print_row(what, result);
    write_json(json << std::exchange(separator, ",\n"), what, result);
  }
  if (!(std::ofstream(json_path) << json.str() << "\n  ]\n}\n" << std::flush)) {
    throw std::runtime_error("cannot write " + json_path);
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3) throw std::runtime_error("usage: upsweep_bench RESULTS.json [PATTERN]");
  bench::run_all(argv[1], std::regex(argc > 2 ? argv[2] : ""));
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
