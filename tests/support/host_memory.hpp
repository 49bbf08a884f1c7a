// Memory for the back ends that run on the host. Guards are poisoned, so a read of one is caught.
#pragma once

#include <sanitizer/asan_interface.h>

#include <cstring>
#include <memory>

namespace test {

inline std::shared_ptr<unsigned char> allocate(std::size_t bytes) {
  constexpr std::align_val_t alignment{256};
  return {static_cast<unsigned char*>(::operator new(bytes, alignment)),
          [](unsigned char* memory) { ::operator delete(memory, alignment); }};
}

inline void copy_bytes(void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
}

inline void forbid(void* memory, std::size_t bytes) { ASAN_POISON_MEMORY_REGION(memory, bytes); }
inline void permit(void* memory, std::size_t bytes) { ASAN_UNPOISON_MEMORY_REGION(memory, bytes); }

inline void count_up(unsigned* counter) { __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED); }

inline bool is_backend_available() { return true; }

}  // namespace test

#define TEST_CALLABLE
