// CUB's BlockScan under each of its algorithms. It has no segmented form, so segments go through an
// operator on pairs of a flag and a value.

#include <cub/block/block_scan.cuh>

#include "in_kernel.cuh"

namespace bench {
namespace {

struct flagged {
  int value;
  int is_head;
};

struct add_within_segment {
  __device__ flagged operator()(flagged earlier, flagged later) const {
    return {later.is_head != 0 ? later.value : earlier.value + later.value,
            earlier.is_head | later.is_head};
  }
};

template <cub::BlockScanAlgorithm Algorithm, bool Segmented, bool Exclusive>
struct block_scan {
  using scanner =
      cub::BlockScan<std::conditional_t<Segmented, flagged, int>, block_threads, Algorithm>;
  using scratch = typename scanner::TempStorage;

  __device__ explicit block_scan(scratch& shared) : block(shared) {}

  template <int Count>
  __device__ void operator()(int (&items)[Count], [[maybe_unused]] unsigned heads) {
    if constexpr (Segmented) {
      flagged pairs[Count];
      for (int i = 0; i < Count; ++i) pairs[i] = {items[i], static_cast<int>(heads >> i & 1)};
      block.InclusiveScan(pairs, pairs, add_within_segment{});
      for (int i = 0; i < Count; ++i) items[i] = pairs[i].value;
    } else if constexpr (Exclusive) {
      block.ExclusiveSum(items, items);
    } else {
      block.InclusiveSum(items, items);
    }
    // CUB asks for this before its storage is used again.
    __syncthreads();
  }

  scanner block;
};

struct running_prefix {
  __device__ flagged operator()(flagged tile) {
    const flagged before = sum;
    sum = add_within_segment{}(sum, tile);
    return before;
  }

  flagged sum{0, 0};
};

/// Moves items and flags four at a time, and takes the length to be whole tiles.
template <cub::BlockScanAlgorithm Algorithm, int Count>
struct block_scan_loop {
  using scanner = cub::BlockScan<flagged, block_threads, Algorithm>;
  using scratch = typename scanner::TempStorage;
  static_assert(range_items % (block_threads * Count) == 0);

  __device__ explicit block_scan_loop(scratch& shared) : block(shared) {}

  __device__ void operator()(int* items, const std::uint8_t* flags, int n) {
    running_prefix prefix;
    for (int first = static_cast<int>(threadIdx.x) * Count; first < n;
         first += block_threads * Count) {
      flagged pairs[Count];
      for (int i = 0; i < Count; i += 4) {
        const int4 values = *reinterpret_cast<const int4*>(items + first + i);
        const uchar4 heads = *reinterpret_cast<const uchar4*>(flags + first + i);
        pairs[i] = flagged{values.x, heads.x};
        pairs[i + 1] = flagged{values.y, heads.y};
        pairs[i + 2] = flagged{values.z, heads.z};
        pairs[i + 3] = flagged{values.w, heads.w};
      }
      block.InclusiveScan(pairs, pairs, add_within_segment{}, prefix);
      for (int i = 0; i < Count; i += 4) {
        *reinterpret_cast<int4*>(items + first + i) = {pairs[i].value, pairs[i + 1].value,
                                                       pairs[i + 2].value, pairs[i + 3].value};
      }
      __syncthreads();
    }
  }

  scanner block;
};

template <int Count>
void add_loops(peers& rivals, block_load load) {
  const std::string items = ", " + std::to_string(Count) + " items";
  rivals.push_back(
      {"CUB raking" + items,
       in_shared_memory<block_scan_loop<cub::BLOCK_SCAN_RAKING_MEMOIZE, Count>>(load)});
  rivals.push_back({"CUB warp scans" + items,
                    in_shared_memory<block_scan_loop<cub::BLOCK_SCAN_WARP_SCANS, Count>>(load)});
}

}  // namespace

template <int Count, bool Segmented, bool Exclusive>
peers cub_block_scans(block_load load) {
  return {
      {"CUB raking",
       in_registers<block_scan<cub::BLOCK_SCAN_RAKING, Segmented, Exclusive>, Count>(load)},
      {"CUB memoized raking",
       in_registers<block_scan<cub::BLOCK_SCAN_RAKING_MEMOIZE, Segmented, Exclusive>, Count>(load)},
      {"CUB warp scans",
       in_registers<block_scan<cub::BLOCK_SCAN_WARP_SCANS, Segmented, Exclusive>, Count>(load)}};
}

template peers cub_block_scans<1, false, false>(block_load);
template peers cub_block_scans<8, false, false>(block_load);
template peers cub_block_scans<1, false, true>(block_load);
template peers cub_block_scans<8, false, true>(block_load);
template peers cub_block_scans<1, true, false>(block_load);
template peers cub_block_scans<8, true, false>(block_load);

peers cub_block_scan_loops(block_load load) {
  peers rivals;
  add_loops<4>(rivals, load);
  add_loops<8>(rivals, load);
  add_loops<12>(rivals, load);
  add_loops<16>(rivals, load);
  add_loops<24>(rivals, load);
  return rivals;
}

}  // namespace bench
