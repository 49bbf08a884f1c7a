// All ranks as one place. Every rank draws the same data for the whole array, and scans its piece.
#pragma once

#include <upsweep/mpi.hpp>

#include "support/backend.hpp"
#include "support/buffer.hpp"

#ifndef TEST_ON_CPU
// The stand-in has no nvcc to bring this in.
#include <upsweep/mpi/on_gpu.cuh>
#endif

namespace test {

inline int own_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int rank_count() {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return ranks;
}

inline bool is_last_rank() { return own_rank() == rank_count() - 1; }

class OnSeveralRanks : public OnBackend {
 protected:
  void SetUp() override {
    OnBackend::SetUp();
    if (!IsSkipped() && rank_count() == 1) GTEST_SKIP() << "needs two ranks";
  }
};

/// Variant 1 has small tiles or one thread, and limits so low that small problems are sent in
/// shares and rounds and searched in several windows.
struct world {
  explicit world(int variant = 0) : own(variant), all{MPI_COMM_WORLD, own.where()} {
    if (variant == 1) upsweep::detail::backend<decltype(all)>::group_of(all).limited = {0, 1500, 2};
  }

  site own;
  decltype(upsweep::mpi{MPI_COMM_WORLD, own.where()}) all;
};

/// Completes an array of which each rank has written the items from `starts[rank]` to the next.
/// Fails if this rank has changed any others from what they were `before`.
template <class T>
std::vector<T> gather_pieces(T* array, const std::vector<T>& before,
                             const std::vector<std::int64_t>& starts) {
  if (before.empty()) return {};
  std::vector<T> whole = before;
  copy_bytes(whole.data(), array, whole.size() * sizeof(T));
  std::vector<T> with_own_piece = before;
  const auto [first, end] = std::pair(starts[own_rank()], starts[own_rank() + 1]);
  std::copy(whole.begin() + first, whole.begin() + end, with_own_piece.begin() + first);
  EXPECT_TRUE(same_bits(whole, with_own_piece)) << "outside this rank's piece";

  std::vector<int> places;
  std::vector<int> sizes;
  for (int rank = 0; rank < rank_count(); ++rank) {
    places.push_back(static_cast<int>(starts[rank] * sizeof(T)));
    sizes.push_back(static_cast<int>((starts[rank + 1] - starts[rank]) * sizeof(T)));
  }
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, static_cast<void*>(whole.data()), sizes.data(),
                 places.data(), MPI_BYTE, MPI_COMM_WORLD);
  copy_bytes(array, whole.data(), whole.size() * sizeof(T));
  return whole;
}

template <class T>
std::vector<T> copy_of(const T* array, std::int64_t count) {
  std::vector<T> copy = poisoned<T>(count);
  if (count > 0) copy_bytes(copy.data(), array, count * sizeof(T));
  return copy;
}

}  // namespace test
