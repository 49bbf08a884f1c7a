// Runs a test of this program in several processes at once, so that they share the GPU.
#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

#include <gtest/gtest.h>

namespace test {

/// The repeats keep each one busy until the others have started.
inline void expect_to_pass_in_four_processes(const std::string& name, int repeats) {
  const std::string command = "env -u GTEST_TOTAL_SHARDS -u GTEST_SHARD_INDEX timeout 300 '" +
                              std::filesystem::read_symlink("/proc/self/exe").string() +
                              "' --gtest_color=no --gtest_brief=1 --gtest_filter=" + name +
                              " --gtest_repeat=" + std::to_string(repeats) + " 2>&1";
  std::vector<std::FILE*> processes(4);
  // NOLINTNEXTLINE(bugprone-command-processor): the command is this program.
  for (std::FILE*& process : processes) process = popen(command.c_str(), "r");
  for (std::FILE* const process : processes) {
    ASSERT_NE(process, nullptr);
    std::string output;
    for (int letter = 0; (letter = std::fgetc(process)) != EOF;)
      output += static_cast<char>(letter);
    EXPECT_EQ(pclose(process), 0) << output;
    EXPECT_PRED_FORMAT2(::testing::IsSubstring, "[  PASSED  ] 1 test", output);
  }
}

}  // namespace test
