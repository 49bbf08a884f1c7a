// The error that every place gives for a bad offset.
#pragma once

#include <upsweep/core/checks.hpp>

namespace upsweep::detail {

/// For the first bad offset. Offset is the type that it was stored in.
template <class Offset>
[[noreturn]] void fail_at_offset(index_t index, index_t offset, index_t previous, index_t items) {
  const auto stored = detail::printable(static_cast<Offset>(offset));
  if (offset < 0 || offset > items) {
    fail("offsets[", index, "] is ", stored, ", which is outside [0, ", items, "]");
  }
  fail("offsets[", index, "] is ", stored, ", which is less than the ", previous, " before it");
}

}  // namespace upsweep::detail
