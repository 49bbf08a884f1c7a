#include <vector>

#include <upsweep/upsweep.hpp>

int main() try {
  std::vector<int> items{1, 2, 3, 4};
  upsweep::inclusive_scan(upsweep::cpu{}, items.begin(), items.begin(), upsweep::rows{2, 2});
  return items == std::vector<int>{1, 3, 3, 7} ? 0 : 1;
} catch (...) {
  return 2;
}
