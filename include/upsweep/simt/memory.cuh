// Words that blocks exchange, and the copy engine between global and shared memory.
#pragma once

#include <upsweep/simt/threads.cuh>

#ifdef __CUDA_ARCH__
#define UPSWEEP_ARCHITECTURE __CUDA_ARCH__
#else
#define UPSWEEP_ARCHITECTURE 0
#endif

// On sm_120 a copy to a cluster's shared memory becomes a call into the driver, which reserves a
// large stack for it. The form for a block's own memory needs PTX 8.6, which came with CUDA 12.8.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define UPSWEEP_BULK_TARGET "shared::cta"
#else
#define UPSWEEP_BULK_TARGET "shared::cluster"
#endif

namespace upsweep::detail::simt {

UPSWEEP_DEVICE std::uint64_t load_relaxed(const std::uint64_t* from) {
  std::uint64_t word;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];"
               : "=l"(word)
               : "l"(__cvta_generic_to_global(from))
               : "memory");
  return word;
}

/// Two words on a 16-byte boundary. Each is indivisible, but the pair is not.
UPSWEEP_DEVICE void load_relaxed(const std::uint64_t* from, std::uint64_t& first,
                                 std::uint64_t& second) {
  asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
               : "=l"(first), "=l"(second)
               : "l"(__cvta_generic_to_global(from))
               : "memory");
}

UPSWEEP_DEVICE void store_relaxed(std::uint64_t* to, std::uint64_t word) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(to)), "l"(word)
               : "memory");
}

/// After a relaxed load it acquires, and before a relaxed store it releases, across the device. The
/// order extends to the copy engine.
UPSWEEP_DEVICE void fence_device() {
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
#if UPSWEEP_ARCHITECTURE >= 900
  asm volatile("fence.proxy.async.global;" ::: "memory");
#endif
}

/// For a word of host memory.
UPSWEEP_DEVICE std::uint64_t load_from_host(const std::uint64_t* from) {
  std::uint64_t word;
  asm volatile("ld.acquire.sys.u64 %0, [%1];" : "=l"(word) : "l"(from) : "memory");
  return word;
}

/// The host sees this thread's earlier stores before it sees this one.
UPSWEEP_DEVICE void release_to_host(std::uint64_t* to, std::uint64_t word) {
  asm volatile("st.release.sys.u64 [%0], %1;" ::"l"(to), "l"(word) : "memory");
}

/// Returns the counter as it was.
UPSWEEP_DEVICE std::uint64_t add_relaxed(std::uint64_t* counter, std::uint64_t amount) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(counter), amount);
}

UPSWEEP_DEVICE void raise_relaxed(std::uint64_t* word, std::uint64_t at_least) {
  atomicMax(reinterpret_cast<unsigned long long*>(word), at_least);
}

UPSWEEP_DEVICE void set_bits_relaxed(unsigned* word, unsigned bits) { atomicOr(word, bits); }

/// Arithmetic on these is cheaper than on pointers, whose base the compiler adds at every access.
UPSWEEP_DEVICE index_t global_address(const volatile void* global) {
  return static_cast<index_t>(__cvta_generic_to_global(const_cast<const void*>(global)));
}
UPSWEEP_DEVICE unsigned char* global_at(index_t address) {
  return static_cast<unsigned char*>(__cvta_global_to_generic(address));
}

UPSWEEP_DEVICE void prefetch_line(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(global)));
}

/// Reads a sector into the multiprocessor's own cache, which `prefetch.L1` does not do. The
/// assembler drops a load that nothing uses, so this one's lowest bit is a time to sleep.
UPSWEEP_DEVICE void prefetch_to_l1(const void* global) {
  asm volatile(
      "{ .reg .u32 byte; ld.global.ca.u8 byte, [%0]; and.b32 byte, byte, 1; nanosleep.u32 byte; "
      "}" ::"l"(__cvta_generic_to_global(global)));
}

UPSWEEP_DEVICE unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Whether the two functions below may be called.
UPSWEEP_DEVICE constexpr bool has_async_copy() { return UPSWEEP_ARCHITECTURE >= 800; }

/// Copies 4, 8 or 16 aligned bytes without holding them in a register.
template <int Bytes>
UPSWEEP_DEVICE void start_async_copy([[maybe_unused]] void* shared,
                                     [[maybe_unused]] const void* global) {
#if UPSWEEP_ARCHITECTURE >= 800
  const unsigned to = shared_address(shared);
  const std::size_t from = __cvta_generic_to_global(global);
  // Only whole vectors may bypass the L1 cache.
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(from), "n"(Bytes)
                 : "memory");
  }
#endif
}

/// Returns when this thread's copies have arrived.
UPSWEEP_DEVICE void await_async_copies() {
#if UPSWEEP_ARCHITECTURE >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/// Whether the bulk functions below may be called. Their addresses and sizes are multiples of 16.
UPSWEEP_DEVICE constexpr bool has_bulk_copy() { return UPSWEEP_ARCHITECTURE >= 900; }

/// Counts the bytes of a bulk load as they arrive. Lives in shared memory.
using mbarrier = std::uint64_t;

#if UPSWEEP_ARCHITECTURE >= 900

UPSWEEP_DEVICE std::uint64_t cache_policy(bool evict_first) {
  std::uint64_t first;
  std::uint64_t normal;
  asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(first));
  asm("createpolicy.fractional.L2::evict_normal.b64 %0, 1.0;" : "=l"(normal));
  return evict_first ? first : normal;
}

/// Each of a block's mbarriers needs its own Number, and so an instruction of its own. The compiler
/// counts those instructions, and compute-sanitizer fails a launch that has more mbarriers.
template <int Number>
UPSWEEP_DEVICE void init_mbarrier(mbarrier& counter) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared_address(&counter)) : "memory");
}

/// PTX asks for this before the memory has another use, and compute-sanitizer tracks it until then.
UPSWEEP_DEVICE void invalidate_mbarrier(mbarrier& counter) {
  asm volatile("mbarrier.inval.shared::cta.b64 [%0];" ::"r"(shared_address(&counter)) : "memory");
}

/// Orders this thread's earlier use of shared memory before the copy engine's later use.
UPSWEEP_DEVICE void fence_before_bulk() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// For one thread.
UPSWEEP_DEVICE void start_bulk_load(void* shared, const void* global, int bytes, mbarrier& counter,
                                    bool evict_first) {
  const unsigned barrier = shared_address(&counter);
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
  asm volatile("cp.async.bulk." UPSWEEP_BULK_TARGET
               ".global.mbarrier::complete_tx::bytes.L2::cache_hint"
               " [%0], [%1], %2, [%3], %4;" ::"r"(shared_address(shared)),
               "l"(__cvta_generic_to_global(global)), "r"(bytes), "r"(barrier),
               "l"(cache_policy(evict_first))
               : "memory");
}

/// For every thread that reads the bytes. `earlier_loads` counts those made on the same counter.
UPSWEEP_DEVICE void await_bulk_load(mbarrier& counter, unsigned earlier_loads) {
  unsigned done;
  do {
    asm volatile(
        "{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
        " selp.u32 %0, 1, 0, p;}"
        : "=r"(done)
        : "r"(shared_address(&counter)), "r"(earlier_loads % 2)
        : "memory");
  } while (done == 0);
}

/// For one thread.
UPSWEEP_DEVICE void start_bulk_store(void* global, const void* shared, int bytes,
                                     bool evict_first) {
  asm volatile(
      "cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint [%0], [%1], %2, %3;" ::"l"(
          __cvta_generic_to_global(global)),
      "r"(shared_address(shared)), "r"(bytes), "l"(cache_policy(evict_first))
      : "memory");
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

/// Returns when this thread's bulk stores have read their shared memory.
UPSWEEP_DEVICE void await_bulk_stores() {
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

/// For a whole warp: asks the L2 cache for these bytes, which may have any alignment. It gives no
/// evict-last hint, since such lines stay behind and slow the caller's next kernel.
UPSWEEP_DEVICE void prefetch(const void* global, int bytes) {
  const std::size_t address = __cvta_generic_to_global(global);
  const int skipped = static_cast<int>(-address % 16);
  const int whole = (bytes - skipped) & -16;
  if (thread_index() % 32 != 0 || whole <= 0) return;
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address + skipped), "r"(whole));
}

#else

template <int Number>
UPSWEEP_DEVICE void init_mbarrier(mbarrier&) {}
UPSWEEP_DEVICE void invalidate_mbarrier(mbarrier&) {}
UPSWEEP_DEVICE void fence_before_bulk() {}
UPSWEEP_DEVICE void start_bulk_load(void*, const void*, int, mbarrier&, bool) {}
UPSWEEP_DEVICE void await_bulk_load(mbarrier&, unsigned) {}
UPSWEEP_DEVICE void start_bulk_store(void*, const void*, int, bool) {}
UPSWEEP_DEVICE void await_bulk_stores() {}

UPSWEEP_DEVICE void prefetch(const void* global, int bytes) {
  constexpr int line_bytes = 128;
  UPSWEEP_UNROLL(1)
  for (int byte = thread_index() % 32 * line_bytes; byte < bytes; byte += 32 * line_bytes) {
    prefetch_line(static_cast<const char*>(global) + byte);
  }
}

#endif

}  // namespace upsweep::detail::simt

#undef UPSWEEP_ARCHITECTURE
#undef UPSWEEP_BULK_TARGET
