#pragma once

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

}  // namespace test

#define EXPECT_ERROR(cause, ...) EXPECT_TRUE(::test::throws_naming(cause, [&] { __VA_ARGS__; }))
