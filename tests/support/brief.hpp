// With UPSWEEP_BRIEF set, every test still runs its kernels over several tiles, but at few sizes.
// That is for compute-sanitizer, under which a kernel can be hundreds of times slower.
#pragma once

#include <cstdlib>
#include <initializer_list>
#include <vector>

namespace test {

inline bool is_brief() {
  static const bool is_set = std::getenv("UPSWEEP_BRIEF") != nullptr;
  return is_set;
}

template <class T>
std::vector<T> all_or_brief(std::initializer_list<T> all, std::initializer_list<T> few) {
  return is_brief() ? few : all;
}

}  // namespace test
