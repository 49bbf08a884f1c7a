// Calls that nvcc must reject, selected as in misuse.cpp, beside host calls that it must not warn
// of.

#include <complex>
#include <functional>
#include <vector>

#include <cuComplex.h>
#include <cuda_fp16.h>

#include <upsweep/upsweep.hpp>

using namespace upsweep;
using pair = std::pair<int, int>;

struct alignas(256) over_aligned {
  int value;
  __device__ over_aligned operator+(over_aligned other) const { return {value + other.value}; }
};

struct on_host {
  int value;
  on_host operator+(on_host other) const { return {value + other.value}; }
  on_host operator*(on_host other) const { return {value * other.value}; }
};

__host__ __device__ int add(int a, int b) { return a + b; }

void misuse(int* ints, pair* pairs, [[maybe_unused]] std::complex<float>* complexes,
            [[maybe_unused]] on_host* hosts) {
#if defined(HOST_ONLY_PLUS)  // error: calling a .*__host__ function
  inclusive_scan(gpu{}, hosts, hosts, 4);
#elif defined(HOST_ONLY_LESS)            // error: calling a .*__host__ function
  inclusive_scan(gpu{}, pairs, pairs, 4, maximum{});
#elif defined(PLAIN_FUNCTION)            // upsweep: a GPU cannot call a function
  inclusive_scan(gpu{}, ints, ints, 4, add);
#elif defined(HOST_ONLY_STATE)           // error: calling a .*__host__ function
  linear_recurrence(gpu{}, hosts, hosts, hosts, 4);
#elif defined(PLAIN_EQUAL)               // upsweep: a GPU cannot call a function
  inclusive_scan(gpu{}, ints, ints, by_keys(4, ints, add));
#elif defined(GPU_INITS_BY_FLAGS)        // upsweep: init_from needs segments that are numbered
  reduce(gpu{}, ints, ints, by_flags(4, ints), init_from(ints));
#elif defined(HOST_LAMBDA)               // upsweep: .* a lambda without __device__
  inclusive_scan(gpu{}, ints, ints, 4, [](int a, int b) { return a + b; });
#elif defined(HOST_LAMBDA_AS_INPUT)      // upsweep: .* a lambda without __device__
  inclusive_scan(gpu{}, from_index([](std::int64_t /*i*/) { return 1; }), ints, 4);
#elif defined(STATE_WITHOUT_ARITHMETIC)  // upsweep: linear_recurrence needs
  cuFloatComplex* const states = nullptr;
  linear_recurrence(gpu{}, states, states, states, 4);
#elif defined(ITEMS_WITHOUT_A_SUM)       // upsweep: this type lacks the operation
  inclusive_scan(gpu{}, pairs, pairs, 4);
#elif defined(GPU_UNARY_OPERATOR)        // upsweep: the operator must take two accumulators
  inclusive_scan(gpu{}, ints, ints, 4, [] __device__(int item) { return item; });
#elif defined(GPU_BINARY_PREDICATE)      // upsweep: the predicate must take one item
  compact(gpu{}, ints, ints, 4, plus{}, ints);
#elif defined(GPU_STRINGS)               // upsweep: the accumulator must be safe to copy by bytes
  inclusive_scan(gpu{}, static_cast<std::string*>(nullptr), static_cast<std::string*>(nullptr), 4);
#elif defined(OVER_ALIGNED)              // upsweep: shared memory is aligned to 128
  inclusive_scan(gpu{}, static_cast<over_aligned*>(nullptr), static_cast<over_aligned*>(nullptr),
                 0);
#elif defined(WIDER_DEVICE_CALLBACK)     // upsweep: to_index takes a wider type
  inclusive_scan(gpu{}, ints, to_index([] __device__(std::int64_t /*i*/, long /*sum*/) {}), 4);
#elif defined(REAL_DEVICE_TRANSFORM)     // upsweep: .* has values that the accumulator cannot hold
  inclusive_scan(gpu{}, ints, ints, 4, transform([] __device__(int item) { return item / 2.0; }));
#elif defined(REAL_DEVICE_FACTORS)       // upsweep: .* has values that the accumulator cannot hold
  linear_recurrence(gpu{}, from_index([] __device__(std::int64_t /*i*/) { return 0.5F; }), ints,
                    ints, 4);
#else
  const std::vector<int> table{1, 2, 3, 4};
  exclusive_scan(cpu{}, complexes, complexes, 4);
  inclusive_scan(cpu{}, static_cast<const float*>(nullptr),
                 to_index([](long /*i*/, __half /*sum*/) {}), 0);
  inclusive_scan(cpu{}, pairs, pairs, 4, maximum{});
  linear_recurrence(cpu{}, complexes, complexes, complexes, columns{2, 2});
  inclusive_scan(cpu{}, ints, ints, by_keys(4, table.rbegin(), std::function<int(int, int)>(add)));
  compact(cpu{}, pairs, pairs, 4, std::function<bool(pair)>(), ints);
  inclusive_scan(cpu{}, from_index([&table](std::int64_t i) { return table[i]; }), ints, 4,
                 std::function<int(int, int)>(add));
#endif
}
