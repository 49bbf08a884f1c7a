// The loops that src/simd compiles for each instruction set, and the jobs that can use them.
#pragma once

#include <upsweep/cpu/access.hpp>
#include <upsweep/cpu/grouping.hpp>
#include <upsweep/cpu/simd/shuffles.hpp>

namespace upsweep::detail::simd {

using host::is_rounded_sum;
using host::slice_items;

inline constexpr index_t cache_line_bytes = 64;

/// How far ahead of its loads a thread asks for input.
inline constexpr index_t prefetch_bytes = 4096;

/// The values are `__builtin_prefetch`'s degrees of locality.
enum cache_level { second_level = 2, first_level = 3 };

/// The place may lie outside the array, which a prefetch allows and a pointer does not. g++ drops a
/// call that only prefetches, unless it is inlined first.
template <cache_level Into = second_level>
[[gnu::always_inline]] inline void prefetch(const void* pointer, index_t bytes_on) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(pointer) + bytes_on;
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, Into);  // NOLINT(*-no-int-to-ptr)
}

/// Narrower lanes cannot move freely across a vector, and products of reals must keep range.
template <class T, class Op>
inline constexpr bool scans_segments = sizeof(T) >= 4 && !has_wide_stretches<Op, T>;

/// Items are Ts, or any type that behaves as T does under Op. Pointers give the lowest address of
/// `count` items, whichever way they are scanned.
template <class T, class Op>
struct kernels {
  int lanes;

  /// Scans on from `*running`, and updates it. `out` may be `in`, unless `drops_last` makes it one
  /// item shorter for an exclusive scan.
  void (*scan)(const void* in, void* out, index_t count, bool reverse, bool drops_last,
               void* running);

  void (*reduce)(const void* in, index_t count, bool reverse, void* running);

  /// Scans a multiple of 64 items from a head. `ends` has a bit for each in scan order, which is
  /// set for the last of a segment. Any `init` joins each result. Null unless `scans_segments`.
  void (*scan_segments)(const void* in, void* out, index_t count, bool reverse,
                        const std::uint64_t* ends, const void* init);

  /// Scans each row of a dense matrix. Both arrays are overrun by up to a vector in the direction
  /// of the scan. Null for products of reals.
  void (*scan_rows)(const void* in, void* out, index_t count, const packing& shape);

  /// Likewise for each column, going on from the row that precedes `out`. A vector before that row
  /// must be readable too.
  void (*scan_columns)(const void* in, void* out, index_t count, const packing& shape);

  /// `out[i] = op(above[i], in[i])`. As it goes, it asks for the inputs that lie `bytes_ahead`.
  void (*scan_row)(const void* above, const void* in, void* out, index_t count,
                   index_t bytes_ahead);

  /// `out[i] = op(earlier[i], later[i])`, or `later[i]` if `earlier` is null. With `streams`, whole
  /// cache lines go round the caches.
  void (*combine)(const void* earlier, const void* later, void* out, index_t count, bool streams);

  /// The same, except that in a rounded sum of floats the earlier operands are doubles.
  void (*join_carries)(const void* earlier, const void* later, void* out, index_t count,
                       bool streams);

  // The rest are only for products of reals.

  /// As `scan`, with a running value of more digits. False, with the results unspecified, if any is
  /// not finite or comes near the ends of the range.
  bool (*try_scan)(const void* in, void* out, index_t count, bool reverse, double* running);

  /// Multiplies each of `width` columns, a multiple of 8, into its
  /// `significand * 2^exponent`. A significand at most doubles with each row.
  void (*multiply_rows)(const void* in, index_t rows, index_t width, index_t pitch,
                        double* significands, std::int64_t* exponents);
};

template <class T, class... Ops>
struct kernels_of : kernels<T, Ops>... {};

template <class... Entries>
struct table_of : Entries... {};

using kernel_table = table_of<
    kernels_of<std::uint8_t, plus>, kernels_of<std::uint16_t, plus>,
    kernels_of<std::uint32_t, plus, multiplies, minimum, maximum, bit_and, bit_or, bit_xor>,
    kernels_of<std::uint64_t, plus, multiplies, minimum, maximum, bit_and, bit_or, bit_xor>,
    kernels_of<std::int32_t, minimum, maximum>, kernels_of<std::int64_t, minimum, maximum>,
    kernels_of<float, plus, multiplies, minimum, maximum, log_add_exp>,
    kernels_of<double, plus, multiplies, minimum, maximum, log_add_exp>>;

/// For the best instruction set that this machine has, or null if it has none.
const kernel_table* best_kernels();

/// Orders this thread's streamed stores before its later ones.
void end_streaming();

template <std::size_t Bytes>
using unsigned_of_size = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t,
                       std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>>;

/// Integers of one size share their kernels, except where the sign orders them.
template <class T, class Op, class Bits = unsigned_of_size<sizeof(T)>>
using lane_of = std::conditional_t<
    !std::is_integral_v<T> || std::is_same_v<T, bool> || sizeof(T) != sizeof(Bits), T,
    std::conditional_t<std::is_signed_v<T> && is_one_of<Op, minimum, maximum>,
                       std::make_signed_t<Bits>, Bits>>;

template <class Job>
using kernels_for =
    kernels<lane_of<typename Job::accumulator, typename Job::op_type>, typename Job::op_type>;

/// Other inputs are converted on the way in, but results go out as they are.
template <class Job>
inline constexpr bool has_kernels =
    std::is_base_of_v<kernels_for<Job>, kernel_table> && !Job::compacts && !Job::in_order &&
    !Job::has_projection && std::is_pointer_v<typename Job::in_type> &&
    (!Job::has_out || std::is_same_v<typename Job::out_type, typename Job::accumulator*>);

template <class Job>
const kernels_for<Job>& best_kernels_for() {
  return *best_kernels();
}

/// What leaves every later operand as it is, the sign of a zero included.
template <class Op, class T>
T neutral() {
  return is_real_sum<Op, T> ? static_cast<T>(-0.0) : number_identity<Op, T>();
}

/// What a line's running value is before its first item.
template <class Job>
typename Job::accumulator start_of([[maybe_unused]] Job& job, [[maybe_unused]] index_t line) {
  if constexpr (Job::has_init) {
    return host::init_of(job, line);
  } else {
    return neutral<typename Job::op_type, typename Job::accumulator>();
  }
}

}  // namespace upsweep::detail::simd
