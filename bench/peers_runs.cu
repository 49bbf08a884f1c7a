#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_copy.cuh>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "runs.cuh"

namespace bench {
namespace {

struct repeat_symbol {
  __host__ __device__ auto operator()(int symbol) const {
    return thrust::constant_iterator<int>(symbol);
  }
};

struct place_of_start {
  __host__ __device__ int* operator()(int start) const { return items + start; }

  int* items;
};

__global__ void scatter_differences(coded_items code) {
  const auto run = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (run >= code.runs) return;
  code.items[code.starts[run]] = code.symbols[run] - (run > 0 ? code.symbols[run - 1] : 0);
}

action sum_lengths(coded_items code) {
  return with_scratch("",
                      [=](void* scratch, std::size_t& bytes) {
                        return cub::DeviceScan::ExclusiveSum(scratch, bytes, code.amounts,
                                                             code.starts, code.runs, stream());
                      })
      .run;
}

}  // namespace

peers cub_reduce_by_key(const int* values, coded_items code) {
  return {with_scratch("CUB", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(scratch, bytes, static_cast<const int*>(code.items),
                                          code.symbols, values, code.amounts, code.count,
                                          cuda::std::plus<>{}, code.n, stream());
  })};
}

peers cub_encode(coded_items code) {
  return {with_scratch("CUB", [=](void* scratch, std::size_t& bytes) {
    return cub::DeviceRunLengthEncode::Encode(scratch, bytes, static_cast<const int*>(code.items),
                                              code.symbols, code.amounts, code.count, code.n,
                                              stream());
  })};
}

peers cub_decode(coded_items code) {
  const action starts = sum_lengths(code);
  const action copy =
      with_scratch("", [=](void* scratch, std::size_t& bytes) {
        return cub::DeviceCopy::Batched(
            scratch, bytes, thrust::make_transform_iterator(code.symbols, repeat_symbol{}),
            thrust::make_transform_iterator(code.starts, place_of_start{code.items}), code.amounts,
            code.runs, stream());
      }).run;
  const action sum = with_scratch("", [=](void* scratch, std::size_t& bytes) {
                       return cub::DeviceScan::InclusiveSum(scratch, bytes, code.items, code.items,
                                                            code.n, stream());
                     }).run;
  return {{"CUB batched copy",
           [=] {
             starts();
             copy();
           }},
          {"CUB scan of differences", [=] {
             starts();
             check(cudaMemsetAsync(code.items, 0, code.n * sizeof(int), stream()));
             scatter_differences<<<code.runs / 256 + 1, 256, 0, stream()>>>(code);
             sum();
           }}};
}

peers cub_partition(const int* in, int* kept, int n, low_byte_under keep, int* count) {
  return {with_scratch("CUB", [=](void* scratch, std::size_t& bytes) {
    return cub::DevicePartition::If(scratch, bytes, in, kept, count, n, keep, stream());
  })};
}

peers cub_find(int* places, int n, is_separator keep, int* count) {
  const thrust::counting_iterator<int> indices(0);
  return {with_scratch("CUB",
                       [=](void* scratch, std::size_t& bytes) {
                         return cub::DeviceSelect::If(scratch, bytes, indices, places, count, n,
                                                      keep, stream());
                       }),
          with_scratch("CUB flagged", [=](void* scratch, std::size_t& bytes) {
            return cub::DeviceSelect::Flagged(scratch, bytes, indices,
                                              thrust::make_transform_iterator(indices, keep),
                                              places, count, n, stream());
          })};
}

}  // namespace bench
