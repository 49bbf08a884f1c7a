// A running balance for each account in a table that is sorted by account, as SQL's
// SUM(amount) OVER (PARTITION BY account) gives. Compaction then picks out the closing balances.

#include <random>

#include <upsweep/upsweep.hpp>

#include "device.cuh"

namespace {

constexpr int n = 5000000;

void total_by_account(const int* accounts, const int* cents, std::int64_t* balances,
                      std::int64_t* closing, int* account_count) {
  upsweep::gpu gpu;
  upsweep::inclusive_scan(gpu, cents, balances, upsweep::by_keys(n, accounts));
  const auto is_last = [=] __device__(std::int64_t i) {
    return i == n - 1 || accounts[i] != accounts[i + 1];
  };
  upsweep::compact(gpu, balances, closing, n, upsweep::from_index(is_last), account_count);
}

bool example() {
  std::mt19937 bits(1);
  std::vector<int> accounts;
  std::vector<int> cents;
  std::vector<std::int64_t> expected;
  std::vector<std::int64_t> expected_closing;
  while (accounts.size() < n) {
    // Most accounts have a few entries, and a few have a great many.
    const std::size_t entries =
        std::min<std::size_t>(100000 / (1 + bits() % 100000), n - accounts.size());
    accounts.insert(accounts.end(), entries, static_cast<int>(expected_closing.size()));
    expected_closing.push_back(0);
    while (cents.size() < accounts.size()) {
      cents.push_back(static_cast<int>(bits() % 2000000) - 500000);
      expected.push_back(expected_closing.back() += cents.back());
    }
  }

  const device_array<int> device_accounts(accounts);
  const device_array<int> device_cents(cents);
  const device_array<std::int64_t> balances(n);
  const device_array<std::int64_t> closing(expected_closing.size());
  const device_array<int> count(1);
  total_by_account(device_accounts.data(), device_cents.data(), balances.data(), closing.data(),
                   count.data());

  const std::size_t found = count.read()[0];
  std::printf("%d entries belong to %zu accounts.\n", n, found);
  return balances.read() == expected && found == expected_closing.size() &&
         closing.read() == expected_closing;
}

}  // namespace

int main() { return run_example(example); }
