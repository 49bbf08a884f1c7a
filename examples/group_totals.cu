// Each account's balance and largest entry, from a table that is sorted by account, as SQL's
// SELECT account, SUM(cents), MAX(cents) GROUP BY account gives. It is one pass over the table.

#include <limits>
#include <random>

#include <upsweep/upsweep.hpp>

#include "device.cuh"

namespace {

constexpr int n = 5000000;

struct statement {
  std::int64_t balance;
  int largest;
};

struct merge_statements {
  __device__ statement operator()(statement earlier, statement later) const {
    return {earlier.balance + later.balance, max(earlier.largest, later.largest)};
  }
};

void total_by_account(const int* accounts, const int* cents, int* found_accounts,
                      std::int64_t* balances, int* largest, int* count) {
  const auto of_entry = [] __device__(int amount) { return statement{amount, amount}; };
  upsweep::reduce(upsweep::gpu{}, cents, upsweep::zip(balances, largest),
                  upsweep::by_keys(n, accounts), merge_statements{}, upsweep::transform(of_entry),
                  upsweep::accumulate_as<statement>, upsweep::keys_to(found_accounts),
                  upsweep::count_to(count));
}

bool example() {
  std::mt19937 bits(1);
  std::vector<int> accounts;
  std::vector<int> cents;
  std::vector<int> expected_accounts;
  std::vector<std::int64_t> expected_balances;
  std::vector<int> expected_largest;
  for (int account = 1000; accounts.size() < n; account += 7) {
    // Most accounts have a few entries, and a few have a great many.
    const std::size_t entries =
        std::min<std::size_t>(100000 / (1 + bits() % 100000), n - accounts.size());
    accounts.insert(accounts.end(), entries, account);
    expected_accounts.push_back(account);
    expected_balances.push_back(0);
    expected_largest.push_back(std::numeric_limits<int>::min());
    while (cents.size() < accounts.size()) {
      cents.push_back(static_cast<int>(bits() % 2000000) - 500000);
      expected_balances.back() += cents.back();
      expected_largest.back() = std::max(expected_largest.back(), cents.back());
    }
  }

  // The outputs need room only for the accounts that there are.
  const std::size_t room = expected_accounts.size();
  const device_array<int> device_accounts(accounts);
  const device_array<int> device_cents(cents);
  const device_array<int> found_accounts(room);
  const device_array<std::int64_t> balances(room);
  const device_array<int> largest(room);
  const device_array<int> count(1);
  total_by_account(device_accounts.data(), device_cents.data(), found_accounts.data(),
                   balances.data(), largest.data(), count.data());

  const std::size_t found = count.read()[0];
  std::printf("%d entries belong to %zu accounts.\n", n, found);
  return found == room && found_accounts.read() == expected_accounts &&
         balances.read() == expected_balances && largest.read() == expected_largest;
}

}  // namespace

int main() { return run_example(example); }
