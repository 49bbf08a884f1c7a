// What the CUDPP layer computes.

#include <cfloat>
#include <cmath>
#include <thread>

#include "cudpp_plan.hpp"
#include "support/items.hpp"
#include "support/reference.hpp"

// CUDPP's callers define such names themselves.
struct OperatorAdd {};
#ifdef CUDA_SAFE_CALL
#error "cudpp.h must leave CUDA_SAFE_CALL to its callers"
#endif

namespace test {
namespace {

using Cudpp = OnBackend;

constexpr unsigned forward = CUDPP_OPTION_FORWARD;
constexpr unsigned backward = CUDPP_OPTION_BACKWARD;
constexpr unsigned exclusive = CUDPP_OPTION_EXCLUSIVE;
constexpr unsigned inclusive = CUDPP_OPTION_INCLUSIVE;

template <class T>
T identity_of(CUDPPOperator op) {
  if (op == CUDPP_MIN) return std::numeric_limits<T>::max();
  if (op == CUDPP_MAX) return std::numeric_limits<T>::lowest();
  return op == CUDPP_ADD ? 0 : 1;
}

template <class T>
T apply(CUDPPOperator op, T a, T b) {
  using wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  if (op == CUDPP_MIN) return std::min(a, b);
  if (op == CUDPP_MAX) return std::max(a, b);
  return static_cast<T>(op == CUDPP_ADD ? wrapping(a) + wrapping(b) : wrapping(a) * wrapping(b));
}

/// Products of these never vanish or round.
template <class T>
std::vector<T> operands_for(CUDPPOperator op, std::int64_t count, random_bits& bits) {
  std::vector<T> items = random_items<T>(count, bits);
  for (T& item : items) {
    if constexpr (std::is_integral_v<T>) {
      if (op == CUDPP_MULTIPLY) item |= 1;
    } else if (op != CUDPP_ADD) {
      item = op == CUDPP_MULTIPLY ? (item < 0 ? -1 : 1) : static_cast<T>(std::int32_t(bits()));
    }
  }
  return items;
}

std::vector<unsigned> random_flags(std::int64_t count, unsigned one_in, random_bits& bits) {
  std::vector<unsigned> flags(count);
  for (unsigned& flag : flags) flag = bits() % one_in == 0 ? 1 : 0;
  return flags;
}

/// Scans one line into `out`, and returns its total.
template <class T>
T scan_serially(CUDPPOperator op, unsigned options, const T* in, T* out, std::int64_t n) {
  T total{};
  serial_scan<T>(
      {1, n}, (options & backward) != 0, {identity_of<T>(op)},
      [&](std::int64_t i) { return in[i]; }, [&](T a, T b) { return apply(op, a, b); },
      [&](std::int64_t i, const std::optional<T>& before, T through) {
        out[i] = (options & exclusive) != 0 ? before.value_or(T{}) : through;
      },
      [&](std::int64_t /*row*/, const std::optional<T>& last) { total = last.value_or(T{}); });
  return total;
}

template <class T>
void check_scan_and_reduce(CUDPPOperator op, CUDPPDatatype type, unsigned options, std::int64_t n,
                           random_bits& bits) {
  const std::vector<T> items = operands_for<T>(op, n, bits);
  std::vector<T> expected(n);
  const T total = scan_serially(op, options, items.data(), expected.data(), n);
  const buffer<T> in(items, bits() % 2);
  const buffer<T> out(poisoned<T>(n), bits() % 2);
  const buffer<T> result(poisoned<T>(1));

  const cudpp_plan reduction(CUDPP_REDUCE, op, type, options, n);
  EXPECT_SUCCESS(cudppReduce(reduction, result.data(), in.data(), n));
  EXPECT_EQ(result.read()[0], total);
  const buffer<T> shared(items);
  const std::int64_t place = bits() % 2 == 0 ? 0 : n - 1;
  EXPECT_SUCCESS(cudppReduce(reduction, shared.data() + place, shared.data(), n));
  EXPECT_EQ(shared.read()[place], total);

  const cudpp_plan scan(CUDPP_SCAN, op, type, options, n + bits() % 2);
  for (const buffer<T>* target : {&out, &in}) {
    EXPECT_SUCCESS(cudppScan(scan, target->data(), in.data(), n));
    EXPECT_TRUE(same_bits(target->read(), expected));
  }
}

template <class T>
void check_multi_scan(CUDPPOperator op, CUDPPDatatype type, unsigned options, std::int64_t n,
                      random_bits& bits) {
  const std::int64_t rows = 1 + bits() % (2 + 20000 / n);
  const matrix shape{rows, n, n + static_cast<std::int64_t>(bits() % 6)};
  const std::vector<T> items = operands_for<T>(op, shape.span(shape.pitch), bits);
  std::vector<T> expected = poisoned<T>(items.size());
  for (std::int64_t row = 0; row < rows; ++row) {
    scan_serially(op, options, &items[row * shape.pitch], &expected[row * shape.pitch], n);
  }
  const buffer<T> in(items);
  const buffer<T> out(poisoned<T>(items.size()));
  const cudpp_plan plan(CUDPP_SCAN, op, type, options, n, rows + bits() % 2, shape.pitch);
  EXPECT_SUCCESS(cudppMultiScan(plan, out.data(), in.data(), n, rows));
  EXPECT_TRUE(same_bits(out.read(), expected));
}

template <class T>
void check_segmented_scan(CUDPPOperator op, CUDPPDatatype type, unsigned options, std::int64_t n,
                          random_bits& bits) {
  const std::vector<T> items = operands_for<T>(op, n, bits);
  const std::vector<unsigned> heads = random_flags(n, 1U << bits() % 16, bits);
  std::vector<T> expected(n);
  for (std::int64_t begin = 0, end = 1; end <= n; ++end) {
    if (end < n && heads[end] == 0) continue;
    scan_serially(op, options, &items[begin], &expected[begin], end - begin);
    begin = end;
  }
  const buffer<T> in(items);
  const buffer<T> out(poisoned<T>(n));
  const buffer<unsigned> flags(heads);
  const cudpp_plan plan(CUDPP_SEGMENTED_SCAN, op, type, options, n);
  for (const buffer<T>* target : {&out, &in}) {
    EXPECT_SUCCESS(cudppSegmentedScan(plan, target->data(), in.data(), flags.data(), n));
    EXPECT_TRUE(same_bits(target->read(), expected));
  }
}

template <class T>
void check_compact(CUDPPOperator op, CUDPPDatatype type, unsigned options, std::int64_t n,
                   random_bits& bits) {
  const std::vector<T> items = operands_for<T>(CUDPP_MAX, n, bits);
  const std::vector<unsigned> keep = random_flags(n, 1 + bits() % 4, bits);
  std::vector<T> kept;
  for (std::int64_t i = 0; i < n; ++i) {
    if (keep[i] != 0) kept.push_back(items[i]);
  }
  if ((options & backward) != 0) std::reverse(kept.begin(), kept.end());
  const buffer<T> in(items);
  const buffer<T> out(poisoned<T>(n));
  const buffer<unsigned> flags(keep);
  const cudpp_plan plan(CUDPP_COMPACT, op, type, options, n);
  for (const buffer<T>* target : {&out, &in}) {
    std::vector<T> expected = target->read();
    std::copy(kept.begin(), kept.end(), expected.begin());
    const buffer<std::size_t> count(poisoned<std::size_t>(1));
    EXPECT_SUCCESS(cudppCompact(plan, target->data(), count.data(), in.data(), flags.data(), n));
    EXPECT_EQ(count.read()[0], kept.size());
    EXPECT_TRUE(same_bits(target->read(), expected));
  }
}

using check = void (*)(CUDPPOperator, CUDPPDatatype, unsigned, std::int64_t, random_bits&);

/// False for the configurations that only repeat another's kernels.
bool has_own_kernels(CUDPPAlgorithm algorithm, int type, CUDPPOperator op, unsigned options) {
  if (type == CUDPP_UCHAR || type == CUDPP_USHORT || type == CUDPP_UINT ||
      type == CUDPP_ULONGLONG) {
    return false;
  }
  if (algorithm != CUDPP_COMPACT) return op != CUDPP_MAX;
  // A backward compaction starts with a forward one, and reals move as integers.
  return op == CUDPP_ADD && options == (backward | inclusive) && type != CUDPP_FLOAT &&
         type != CUDPP_DOUBLE;
}

/// The checks are in the order of CUDPPDatatype.
void check_every_configuration(CUDPPAlgorithm algorithm, std::initializer_list<check> checks) {
  random_bits bits(5);
  int type = 0;
  for (const check each : checks) {
    for (const CUDPPOperator op : {CUDPP_ADD, CUDPP_MULTIPLY, CUDPP_MIN, CUDPP_MAX}) {
      for (const unsigned options : {0U, exclusive, backward | inclusive, backward | exclusive}) {
        if (is_brief() && !has_own_kernels(algorithm, type, op, options)) continue;
        for (const std::int64_t n :
             all_or_brief({1 + bits() % 70, 20000 + bits() % 80000}, {20000 + bits() % 100})) {
          SCOPED_TRACE(::testing::Message() << "type " << type << ", op " << op << ", options "
                                            << options << ", n " << n);
          each(op, static_cast<CUDPPDatatype>(type), options, n, bits);
          if (::testing::Test::HasFailure()) return;
        }
      }
    }
    ++type;
  }
  EXPECT_EQ(type, CUDPP_DATATYPE_INVALID);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a template.
#define FOR_EVERY_TYPE(f)                                               \
  {f<char>,     f<unsigned char>, f<short>,  f<unsigned short>, f<int>, \
   f<unsigned>, f<float>,         f<double>, f<long long>,      f<unsigned long long>}
// NOLINTEND(bugprone-macro-parentheses)

TEST_F(Cudpp, ScanAndReduce) {
  check_every_configuration(CUDPP_SCAN, FOR_EVERY_TYPE(check_scan_and_reduce));
}
TEST_F(Cudpp, MultiScan) {
  check_every_configuration(CUDPP_SCAN, FOR_EVERY_TYPE(check_multi_scan));
}
TEST_F(Cudpp, SegmentedScan) {
  check_every_configuration(CUDPP_SEGMENTED_SCAN, FOR_EVERY_TYPE(check_segmented_scan));
}
TEST_F(Cudpp, Compact) { check_every_configuration(CUDPP_COMPACT, FOR_EVERY_TYPE(check_compact)); }

TEST_F(Cudpp, KnownAnswers) {
  struct example {
    unsigned options;
    std::vector<int> plain;
    std::vector<int> segmented;
  };
  const example examples[] = {{forward | exclusive, {0, 1, 3, 6, 10, 15}, {0, 1, 3, 0, 4, 9}},
                              {forward | inclusive, {1, 3, 6, 10, 15, 21}, {1, 3, 6, 4, 9, 15}},
                              {backward | exclusive, {20, 18, 15, 11, 6, 0}, {5, 3, 0, 11, 6, 0}},
                              {backward | inclusive, {21, 20, 18, 15, 11, 6}, {6, 5, 3, 15, 11, 6}},
                              {CUDPP_OPTION_CTA_LOCAL, {1, 3, 6, 10, 15, 21}, {1, 3, 6, 4, 9, 15}}};
  const buffer<int> in{1, 2, 3, 4, 5, 6};
  for (const auto& [options, plain, segmented] : examples) {
    const cudpp_plan scan(CUDPP_SCAN, CUDPP_ADD, CUDPP_INT, options, 6);
    const cudpp_plan by_flags(CUDPP_SEGMENTED_SCAN, CUDPP_ADD, CUDPP_INT, options, 6);
    for (const unsigned first_flag : {0U, 1U}) {
      const buffer<unsigned> flags{first_flag, 0, 0, 1, 0, 0};
      const buffer<int> out(poisoned<int>(6));
      EXPECT_SUCCESS(cudppScan(scan, out.data(), in.data(), 6));
      EXPECT_EQ(out.read(), plain);
      EXPECT_SUCCESS(cudppSegmentedScan(by_flags, out.data(), in.data(), flags.data(), 6));
      EXPECT_EQ(out.read(), segmented);
    }
  }
}

TEST_F(Cudpp, RealExtremesStartFiniteAndPassOverNan) {
  const auto scanned = [](CUDPPOperator op, const std::vector<float>& items) {
    const buffer<float> data(items);
    const cudpp_plan plan(CUDPP_SCAN, op, CUDPP_FLOAT, exclusive, items.size());
    EXPECT_SUCCESS(cudppScan(plan, data.data(), data.data(), items.size()));
    return data.read();
  };
  EXPECT_EQ(scanned(CUDPP_MIN, {INFINITY, 2, NAN, 0}),
            (std::vector<float>{FLT_MAX, FLT_MAX, 2, 2}));
  EXPECT_EQ(scanned(CUDPP_MAX, {NAN, -2, 1, 0}), (std::vector<float>{-FLT_MAX, -FLT_MAX, -2, 1}));
}

TEST_F(Cudpp, NoItems) {
  const buffer<int> result{-1};
  const buffer<std::size_t> count{9};
  const cudpp_plan scan(CUDPP_SCAN, CUDPP_ADD, CUDPP_INT, 0, 0, 0);
  const cudpp_plan product(CUDPP_REDUCE, CUDPP_MULTIPLY, CUDPP_INT, 0, 0);
  const cudpp_plan compaction(CUDPP_COMPACT, CUDPP_ADD, CUDPP_INT, backward, 0);
  EXPECT_SUCCESS(cudppScan(scan, nullptr, nullptr, 0));
  EXPECT_SUCCESS(cudppMultiScan(scan, nullptr, nullptr, 0, 0));
  EXPECT_SUCCESS(cudppReduce(product, result.data(), nullptr, 0));
  EXPECT_SUCCESS(cudppCompact(compaction, nullptr, count.data(), nullptr, nullptr, 0));
  EXPECT_EQ(result.read()[0], 1);
  EXPECT_EQ(count.read()[0], 0U);
}

TEST_F(Cudpp, PastFourBillionItems) {
  constexpr std::size_t n = (std::size_t{1} << 32) + 1000;
  std::size_t free_bytes = 0;
  std::size_t all_bytes = 0;
  check_cuda(cudaMemGetInfo(&free_bytes, &all_bytes));
  if (free_bytes < n + n / 4) GTEST_SKIP() << "needs 5 GiB of GPU memory";
  const std::shared_ptr<unsigned char> items = allocate(n);
  check_cuda(cudaMemset(items.get(), 3, n));
  check_cuda(cudaMemset(items.get(), 10, 1));
  const cudpp_plan plan(CUDPP_SCAN, CUDPP_ADD, CUDPP_UCHAR, 0, n);
  EXPECT_SUCCESS(cudppScan(plan, items.get(), items.get(), n));
  std::vector<unsigned char> last(2000);
  std::vector<unsigned char> expected;
  copy_bytes(last.data(), items.get() + n - last.size(), last.size());
  for (std::size_t i = n - last.size(); i < n; ++i) expected.push_back(10 + 3 * i);
  EXPECT_EQ(last, expected);
}

TEST_F(Cudpp, ThreadsShareAPlan) {
  const cudpp_plan plan(CUDPP_SCAN, CUDPP_ADD, CUDPP_INT, 0, 1 << 20);
  std::vector<std::thread> threads;
  for (const int seed : {1, 2, 3, 4}) {
    threads.emplace_back([&plan, seed] {
      random_bits bits(seed);
      for (int n = 1 << 14; n < (is_brief() ? 1 << 15 : 1 << 20); n += n / 2 + seed) {
        const std::vector<unsigned> items = random_items<unsigned>(n, bits);
        const buffer<unsigned> data(items);
        EXPECT_SUCCESS(cudppScan(plan, data.data(), data.data(), n));
        EXPECT_TRUE(same_bits(data.read(), serial_sums(items)));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace
}  // namespace test
