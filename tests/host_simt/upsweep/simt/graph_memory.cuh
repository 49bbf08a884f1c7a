// Stands in for the library's header of this name.
#pragma once

#include <upsweep/simt/runtime.cuh>

namespace upsweep::detail::simt {

inline void* allocate_for_graph(std::size_t bytes, stream capturing) {
  void* const memory = std::memset(::operator new(bytes), 0xff, bytes);
  capturing->capture->owned.emplace_back(memory, [](void* owned) { ::operator delete(owned); });
  return memory;
}

}  // namespace upsweep::detail::simt
