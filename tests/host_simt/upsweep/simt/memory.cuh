// Stands in for the library's header of this name.
#pragma once

#include <upsweep/simt/threads.cuh>

namespace upsweep::detail::simt {

inline std::uint64_t load_relaxed(const std::uint64_t* from) {
  host_simt::before_poll(from);
  return *from;
}

inline void load_relaxed(const std::uint64_t* from, std::uint64_t& first, std::uint64_t& second) {
  assert(reinterpret_cast<std::uintptr_t>(from) % 16 == 0);
  first = load_relaxed(from);
  second = load_relaxed(from + 1);
}

inline void store_relaxed(std::uint64_t* to, std::uint64_t word) {
  *to = word;
  host_simt::after_publish();
}

inline void fence_device() { host_simt::fence(); }

inline std::uint64_t load_from_host(const std::uint64_t* from) { return *from; }
inline void release_to_host(std::uint64_t* to, std::uint64_t word) { *to = word; }

inline std::uint64_t add_relaxed(std::uint64_t* counter, std::uint64_t amount) {
  host_simt::yield();
  return std::exchange(*counter, *counter + amount);
}

inline void raise_relaxed(std::uint64_t* word, std::uint64_t at_least) {
  *word = max_of(*word, at_least);
}

inline void set_bits_relaxed(unsigned* word, unsigned bits) { *word |= bits; }

inline index_t global_address(const volatile void* global) {
  return reinterpret_cast<index_t>(global);
}
inline unsigned char* global_at(index_t address) {
  return reinterpret_cast<unsigned char*>(address);  // NOLINT(performance-no-int-to-ptr)
}

inline bool has_async_copy() { return host_simt::architecture >= 80; }
inline bool has_bulk_copy() { return host_simt::architecture >= 90; }

using host_simt::await_async_copies;

template <int Bytes>
void start_async_copy(void* shared, const void* global) {
  host_simt::start_async_copy(shared, global, Bytes);
}

using mbarrier = std::uint64_t;
using host_simt::await_bulk_load;
using host_simt::await_bulk_stores;

template <int Number>
void init_mbarrier(mbarrier& counter) {
  counter = 0;
}
inline void invalidate_mbarrier(mbarrier& counter) { counter = ~mbarrier{0}; }
inline void fence_before_bulk() {}

inline void start_bulk_load(void* shared, const void* global, int bytes, mbarrier& counter,
                            bool /*evict_first*/) {
  host_simt::start_bulk_load(shared, global, bytes, counter);
}

inline void start_bulk_store(void* global, const void* shared, int bytes, bool /*evict_first*/) {
  host_simt::start_bulk_store(global, shared, bytes);
}

/// Reads both ends, so that AddressSanitizer sees a prefetch outside the input.
inline void prefetch(const void* global, int bytes) {
  if (bytes == 0) return;
  const auto* const ends = static_cast<const volatile unsigned char*>(global);
  [[maybe_unused]] const int touched = ends[0] + ends[bytes - 1];
}

inline void prefetch_line(const void* global) { prefetch(global, 1); }
inline void prefetch_to_l1(const void* global) { prefetch(global, 1); }

}  // namespace upsweep::detail::simt
