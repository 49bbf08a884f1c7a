// The arrays of the cases about runs, and CUB's ways of working on them.
#pragma once

#include "peers.cuh"

namespace bench {

/// `n` items as `runs` runs.
struct coded_items {
  int n;
  int runs;
  int* items;
  int* symbols;
  /// For each run, its length or its total.
  int* amounts;
  int* starts;
  int* count;
};

/// Whether a byte of a text ends a field, by its index.
struct is_separator {
  __host__ __device__ bool operator()(std::int64_t i) const {
    const std::uint8_t byte = text[i];
    return byte < 12 || byte == ',';
  }

  const std::uint8_t* text;
};

peers cub_reduce_by_key(const int* values, coded_items code);
peers cub_encode(coded_items code);
peers cub_decode(coded_items code);
/// It puts the rejected items at the back of `kept`, in reverse.
peers cub_partition(const int* in, int* kept, int n, low_byte_under keep, int* count);
peers cub_find(int* places, int n, is_separator keep, int* count);

}  // namespace bench
