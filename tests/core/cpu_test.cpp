// What only the CPU back end promises.

#include <deque>
#include <numeric>
#include <random>
#include <vector>

#include <upsweep/cpu.hpp>

#include "support/errors.hpp"

namespace {

TEST(Cpu, FloatSumsIgnoreTheThreadCount) {
  std::mt19937 bits(1);
  std::vector<float> items(300000);
  for (float& item : items) item = std::uniform_real_distribution<float>(-1e6, 1e6)(bits);
  const auto sums = [&](int threads) {
    std::vector<float> out(items.size());
    upsweep::inclusive_scan(upsweep::cpu{threads}, items.cbegin(), out.begin(), items.size());
    return out;
  };
  const std::vector<float> alone = sums(1);
  for (const int threads : {0, 2, 3, 17}) EXPECT_TRUE(sums(threads) == alone) << threads;
}

TEST(Cpu, AnOperatorsExceptionReachesTheCaller) {
  std::vector<int> items(300000);
  items[100000] = 1;
  const auto refuses_ones = [](int a, int b) {
    return a + b == 0 ? 0 : throw std::domain_error("");
  };
  EXPECT_THROW(
      upsweep::inclusive_scan(upsweep::cpu{4}, items.data(), items.data(), 300000, refuses_ones),
      std::domain_error);
}

int add(int a, int b) { return a + b; }

TEST(Cpu, TakesStandardIteratorsAndFunctions) {
  const std::vector<bool> truths{true, true, false, true};
  std::deque<int> counts(4);
  upsweep::inclusive_scan(upsweep::cpu{}, truths.begin(), counts.rbegin(), 4U, add);
  EXPECT_EQ(counts, (std::deque{3, 2, 2, 1}));
}

TEST(Cpu, NegativeThreadCountIsAnError) { EXPECT_ERROR("threads is -2", upsweep::cpu{-2}); }

}  // namespace
