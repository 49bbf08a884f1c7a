// What is measured.
#pragma once

#include <upsweep/gpu.cuh>

#include "peers.cuh"

namespace bench {

/// A case with its memory allocated and its input drawn.
struct trial {
  std::function<void(upsweep::gpu&)> run;
  peers rivals;
  /// Moves as many bytes as the case must read and write.
  action copy;
  /// Poisons the output, runs the action, and throws unless every item is right.
  std::function<void(const std::string& who, const action&)> verify;
};

struct benchmark_case {
  std::string group;
  std::string name;
  /// The target in percent of copy speed, or 0 for none.
  int floor;
  bool back_to_back;
  std::function<trial()> prepare;
};

void add_one_line_cases(std::vector<benchmark_case>& cases);
void add_row_cases(std::vector<benchmark_case>& cases);

inline constexpr std::int64_t gibibyte = std::int64_t{1} << 30;

}  // namespace bench
