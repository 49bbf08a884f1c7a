// Threads, warps and blocks. A call that involves a warp needs every lane that it names and the
// block has.
#pragma once

#include <upsweep/core/config.hpp>

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "upsweep: this GPU architecture is too old, so compile with -arch=native, or sm_75 or later."
#endif

#define UPSWEEP_DEVICE __device__ UPSWEEP_INLINE
#define UPSWEEP_KERNEL(threads, resident_blocks) \
  __global__ __launch_bounds__(threads, resident_blocks)
#define UPSWEEP_PRAGMA(text) _Pragma(#text)
// With a name for `times`, nvcc 12.0 cannot skip over this in a branch of `if constexpr`.
#define UPSWEEP_UNROLL(times) UPSWEEP_PRAGMA(unroll times)
// For a loop that may have one turn. A count of 1 would forbid the compiler to remove that loop.
#define UPSWEEP_UNROLL_ALL UPSWEEP_PRAGMA(unroll)

namespace upsweep::detail::simt {

/// Along x alone, which is all that the library's own launches have.
UPSWEEP_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
UPSWEEP_DEVICE unsigned block_index() { return blockIdx.x; }
UPSWEEP_DEVICE unsigned block_count() { return gridDim.x; }

/// Over all three dimensions, in the order that forms warps.
UPSWEEP_DEVICE int thread_rank() {
  return static_cast<int>(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
}
UPSWEEP_DEVICE int block_size() { return static_cast<int>(blockDim.x * blockDim.y * blockDim.z); }
UPSWEEP_DEVICE std::uint64_t grid_size() {
  return std::uint64_t{gridDim.x} * gridDim.y * gridDim.z;
}

/// Before CUDA 12.4, a kernel that has an assertion gets up to 20 more registers.
#if __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ < 4 && !defined(NDEBUG)
inline constexpr bool wastes_registers = true;
#else
inline constexpr bool wastes_registers = false;
#endif

UPSWEEP_DEVICE void sync_block() { __syncthreads(); }
UPSWEEP_DEVICE void sync_warp() { __syncwarp(); }

/// Sleeps for at least this long.
UPSWEEP_DEVICE void pause(int cycles) {
  const auto now = [] { return static_cast<unsigned>(clock()); };
  for (const unsigned start = now(); static_cast<int>(now() - start) < cycles;) __nanosleep(50);
}

/// Comes first in a kernel, since `launch` may start it before the one ahead of it has ended.
UPSWEEP_DEVICE void await_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Bit `i` is lane `i`'s vote, or zero if it is not among `lanes`.
UPSWEEP_DEVICE unsigned ballot(unsigned lanes, bool vote) {
  return __ballot_sync(lanes, vote) & lanes;
}

/// The word that `source_lane` passes, counting within the caller's span of `width` lanes.
UPSWEEP_DEVICE std::uint32_t shuffle(unsigned lanes, std::uint32_t word, int source_lane,
                                     int width) {
  return __shfl_sync(lanes, word, source_lane, width);
}

/// -1 if there is none.
UPSWEEP_DEVICE int highest_bit(unsigned mask) {
  int bit;
  asm("bfind.u32 %0, %1;" : "=r"(bit) : "r"(mask));
  return bit;
}

UPSWEEP_DEVICE int count_bits(unsigned mask) { return __popc(mask); }

/// The 32 bits of `high` and `low` together that begin at bit `shift % 32`.
UPSWEEP_DEVICE unsigned shift_pair(unsigned low, unsigned high, int shift) {
  return __funnelshift_r(low, high, shift);
}

UPSWEEP_DEVICE std::uint64_t multiply_high(std::uint64_t a, std::uint64_t b) {
  return __umul64hi(a, b);
}

UPSWEEP_DEVICE int bit_width(unsigned number) { return 32 - __clz(static_cast<int>(number)); }

UPSWEEP_DEVICE std::uint32_t reverse_bits(std::uint32_t mask) { return __brev(mask); }
UPSWEEP_DEVICE std::uint64_t reverse_bits(std::uint64_t mask) { return __brevll(mask); }

UPSWEEP_DEVICE std::uint32_t add_unless(unsigned condition, std::uint32_t amount,
                                        std::uint32_t sum) {
  asm("{.reg .pred p; setp.ne.u32 p, %1, 0; @!p add.u32 %0, %0, %2;}"
      : "+r"(sum)
      : "r"(condition), "r"(amount));
  return sum;
}

/// The sum of the products of their bytes, added to `sum`.
UPSWEEP_DEVICE std::uint32_t add_byte_products(std::uint32_t a, std::uint32_t b,
                                               std::uint32_t sum) {
  // NVRTC 12.0 declares `__dp4a` without defining it.
  asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

/// Within two units in the last place, in a few instructions.
UPSWEEP_DEVICE float divide_roughly(float a, float b) { return __fdividef(a, b); }

UPSWEEP_DEVICE std::uint32_t add_if(unsigned condition, std::uint32_t amount, std::uint32_t sum) {
  asm("{.reg .pred p; setp.ne.u32 p, %1, 0; @p add.u32 %0, %0, %2;}"
      : "+r"(sum)
      : "r"(condition), "r"(amount));
  return sum;
}

/// The same value, from a source that the compiler cannot see. It then keeps the value in a
/// register, where it would otherwise rebuild it from slow special registers on each turn of the
/// caller's loop.
UPSWEEP_DEVICE int optimizer_barrier(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

/// For an object in shared memory.
template <class T>
UPSWEEP_DEVICE T& optimizer_barrier_in_shared(T& object) {
  const auto address =
      static_cast<unsigned>(optimizer_barrier(static_cast<int>(__cvta_generic_to_shared(&object))));
  return *static_cast<T*>(__cvta_shared_to_generic(address));
}

/// Static, so that a kernel's launch bounds reach it in relocatable code too.
template <class Work>
static __device__ __noinline__ void call_out_of_line(Work work) {
  work();
}

UPSWEEP_DEVICE void assume(bool fact) { __builtin_assume(fact); }

UPSWEEP_DEVICE bool is_shared(const void* pointer) { return __isShared(pointer) != 0; }
UPSWEEP_DEVICE bool is_local(const void* pointer) { return __isLocal(pointer) != 0; }

/// The block's dynamic shared memory, on a 128-byte boundary.
UPSWEEP_DEVICE unsigned char* shared_memory() {
  extern __shared__ __align__(128) unsigned char upsweep_shared_memory[];
  return upsweep_shared_memory;
}

}  // namespace upsweep::detail::simt
