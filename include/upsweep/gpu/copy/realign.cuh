// Consecutive bytes whose source and target are aligned differently still move as vectors. Each
// vector of the target is spliced from two of the source in shared memory, and the few bytes at
// either end go one a lane.
#pragma once

#include <upsweep/gpu/copy/range.cuh>

namespace upsweep::detail {

using byte_vector = words<vector_bytes, vector_bytes>;

/// Cuts a copy so that no vector of either side reaches outside it.
struct vector_cut {
  vector_cut() = default;

  UPSWEEP_DEVICE vector_cut(const void* to, const void* from, int all_bytes) : bytes(all_bytes) {
    const auto low_bits = [](const void* pointer) {
      return static_cast<int>(reinterpret_cast<std::uintptr_t>(pointer) % vector_bytes);
    };
    skew = (low_bits(from) - low_bits(to)) & (vector_bytes - 1);
    const int to_boundary = -low_bits(to) & (vector_bytes - 1);
    lead_bytes = min_of(to_boundary + (to_boundary < skew ? vector_bytes : 0), bytes);
  }

  /// The source's vectors begin at byte `lead_bytes - skew`.
  UPSWEEP_DEVICE int source_bytes() const { return (bytes - lead_bytes) & -vector_bytes; }
  /// The target's vectors begin at byte `lead_bytes`.
  UPSWEEP_DEVICE int target_bytes() const {
    return max_of(source_bytes() - (skew != 0 ? vector_bytes : 0), 0);
  }

  /// Calls `visit(end, byte)` for the calling lane's byte before the vectors, and after them.
  template <class Visit>
  UPSWEEP_DEVICE void for_each_loose_byte(Visit visit) const {
    const int after = lead_bytes + target_bytes() + lane_index();
    if (lane_index() < lead_bytes) visit(0, lane_index());
    if (after < bytes) visit(1, after);
  }

  int bytes = 0;
  int lead_bytes = 0;
  int skew = 0;
};

/// The 16 bytes that begin `skew` bytes into an aligned pair of vectors, in word `FirstWord`.
/// `Unit` divides `skew`.
template <int Unit, int FirstWord>
UPSWEEP_DEVICE byte_vector splice(const unsigned char* pair, int skew) {
  const auto both = *reinterpret_cast<const words<2 * vector_bytes, vector_bytes>*>(pair);
  byte_vector spliced;
  UPSWEEP_UNROLL(4)
  for (int i = 0; i < 4; ++i) {
    const unsigned word = both.at[FirstWord + i];
    spliced.at[i] = Unit < 4 ? simt::shift_pair(word, both.at[FirstWord + i + 1], 8 * skew) : word;
  }
  return spliced;
}

/// Calls `use(word)` with the word that `skew` falls in, as a constant. A branch that the whole
/// warp takes is much cheaper than selecting each word.
template <int Unit, class Use>
UPSWEEP_DEVICE void with_first_word(int skew, Use use) {
  if constexpr (Unit < 8) {
    if (Unit < 4 && skew < 4) return use(std::integral_constant<int, 0>{});
    if (skew < 8) return use(std::integral_constant<int, 1>{});
    if (skew >= 12) return use(std::integral_constant<int, 3>{});
  }
  use(std::integral_constant<int, 2>{});
}

/// For a whole warp: calls `put(byte, vector)` for the first `bytes` bytes that lie `skew` past the
/// aligned `shared`. `put` may write over what has been read. Lane 0 starts at byte `first`, which
/// is not positive.
template <int Unit, class Put>
UPSWEEP_DEVICE void splice_vectors(const unsigned char* shared, int bytes, int skew, int first,
                                   Put put) {
  constexpr int batch = 4;
  constexpr int stride = warp_lanes * vector_bytes;
  UPSWEEP_UNROLL(1)
  for (int done = first; done < bytes; done += batch * stride) {
    const int own = done + lane_index() * vector_bytes;
    const auto is_wanted = [&](int i) {
      return static_cast<unsigned>(own + i * stride) < static_cast<unsigned>(bytes);
    };
    byte_vector held[batch] = {};
    detail::with_first_word<Unit>(skew, [&](auto word) {
      UPSWEEP_UNROLL(batch)
      for (int i = 0; i < batch; ++i) {
        if (!is_wanted(i)) continue;
        held[i] = detail::splice<Unit, decltype(word)::value>(shared + (own + i * stride), skew);
      }
    });
    simt::sync_warp();
    UPSWEEP_UNROLL(batch)
    for (int i = 0; i < batch; ++i) {
      if (is_wanted(i)) put(own + i * stride, held[i]);
    }
  }
}

/// For a whole warp: completes a load whose source's vectors lie from `shared + cut.lead_bytes` on,
/// given the lane's two loose bytes.
template <int Unit>
UPSWEEP_DEVICE void settle_in_place(unsigned char* shared, const vector_cut& cut,
                                    const unsigned (&loose_bytes)[2]) {
  if (Unit < vector_bytes && cut.skew != 0) {
    unsigned char* const vectors = shared + cut.lead_bytes;
    detail::splice_vectors<Unit>(vectors, cut.target_bytes(), cut.skew, 0,
                                 [&](int byte, const byte_vector& spliced) {
                                   *reinterpret_cast<byte_vector*>(vectors + byte) = spliced;
                                 });
  }
  cut.for_each_loose_byte(
      [&](int end, int byte) { shared[byte] = static_cast<unsigned char>(loose_bytes[end]); });
}

}  // namespace upsweep::detail
