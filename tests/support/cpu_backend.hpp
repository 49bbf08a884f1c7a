#pragma once

#include <upsweep/upsweep.hpp>

#include "host_memory.hpp"

namespace test {

using place = upsweep::cpu;

inline constexpr int site_count = 3;

/// The default number of threads, one, and five.
class site {
 public:
  explicit site(int variant = 0) : where_(variant == 2 ? 5 : variant) {}

  place& where() { return where_; }
  void wait() {}

  template <class T>
  std::int64_t tile_items() const {
    return upsweep::detail::host::chunk_items<T>;
  }

  /// Chunks form a chain with no levels, so a few are as good as a thousand.
  static std::int64_t most_tiles() { return 6; }

 private:
  place where_;
};

}  // namespace test
