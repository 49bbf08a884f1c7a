#pragma once

#include <cstdlib>
#include <string>

#include <gtest/gtest.h>

#include <upsweep/core/error.hpp>

namespace test {

template <class Call>
::testing::AssertionResult throws_naming(const std::string& cause, Call call) {
  try {
    call();
  } catch (const upsweep::error& thrown) {
    if (std::string(thrown.what()).find(cause) != std::string::npos) {
      return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure() << "the message is: " << thrown.what();
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

/// For a call that hides or breaks the GPU.
template <class Call>
void expect_error_in_new_process(const char* cause, Call call) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::_Exit(throws_naming(cause, call) ? 0 : 1), ::testing::ExitedWithCode(0), "");
}

}  // namespace test

#define EXPECT_ERROR(cause, ...) EXPECT_TRUE(::test::throws_naming(cause, [&] { __VA_ARGS__; }))
