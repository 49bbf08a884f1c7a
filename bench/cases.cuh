// What is measured.
#pragma once

#include <regex>

#include <upsweep/gpu.cuh>

#include "peers.cuh"

namespace bench {

/// A case with its memory allocated and its input drawn.
struct trial {
  std::function<void(upsweep::gpu&)> run;
  peers rivals;
  /// Moves as many bytes as the case must read and write. A scan inside a kernel has none.
  action copy;
  /// Poisons the output, runs the action, and throws unless every item is right.
  std::function<void(const std::string& who, const action&)> verify;
  /// Given only where the case is measured against its peer.
  double items_scanned = 0;
  /// Where rows are padded: a copy that leaves the padding alone, as a scan must.
  action padded_copy = nullptr;
};

struct benchmark_case {
  std::string group;
  std::string name;
  bool back_to_back;
  std::function<trial()> prepare;
  /// The size of the input, where the name does not fix it.
  std::int64_t bytes = 0;

  std::string title() const { return group + "/" + name; }
  timing time(const action& run) const {
    return back_to_back ? time_back_to_back(run) : time_cold(run);
  }
};

void add_one_line_cases(std::vector<benchmark_case>& cases);
void add_row_cases(std::vector<benchmark_case>& cases);
void add_axis_cases(std::vector<benchmark_case>& cases);
void add_product_cases(std::vector<benchmark_case>& cases);
void add_sequential_cases(std::vector<benchmark_case>& cases);
void add_segment_cases(std::vector<benchmark_case>& cases);
void add_array_cases(std::vector<benchmark_case>& cases);
void add_packed_cases(std::vector<benchmark_case>& cases);
void add_compact_cases(std::vector<benchmark_case>& cases);
void add_awkward_cases(std::vector<benchmark_case>& cases);
void add_runs_cases(std::vector<benchmark_case>& cases);
void add_in_kernel_cases(std::vector<benchmark_case>& cases);
void add_taskflow_layer_cases(std::vector<benchmark_case>& cases);
void add_cub_layer_cases(std::vector<benchmark_case>& cases);
void add_cudpp_layer_cases(std::vector<benchmark_case>& cases);
void add_sweep_cases(std::vector<benchmark_case>& cases);

/// The cases whose title contains a match for `pattern`.
inline std::vector<benchmark_case> cases_matching(const std::regex& pattern) {
  std::vector<benchmark_case> cases;
  add_one_line_cases(cases);
  add_row_cases(cases);
  add_axis_cases(cases);
  add_product_cases(cases);
  add_sequential_cases(cases);
  add_segment_cases(cases);
  add_array_cases(cases);
  add_packed_cases(cases);
  add_compact_cases(cases);
  add_awkward_cases(cases);
  add_runs_cases(cases);
  add_in_kernel_cases(cases);
  add_taskflow_layer_cases(cases);
  add_cub_layer_cases(cases);
  add_cudpp_layer_cases(cases);
  add_sweep_cases(cases);
  const auto is_unwanted = [&](const benchmark_case& each) {
    return !std::regex_search(each.title(), pattern);
  };
  cases.erase(std::remove_if(cases.begin(), cases.end(), is_unwanted), cases.end());
  return cases;
}

inline constexpr std::int64_t gibibyte = std::int64_t{1} << 30;

}  // namespace bench
