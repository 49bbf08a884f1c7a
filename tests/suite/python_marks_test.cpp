// The Python package's own two kernels, here so that the stand-in and compute-sanitizer run them.

#include "../../python/src/marks.cuh"
#include "support/backend.hpp"
#include "support/buffer.hpp"
#include "support/errors.hpp"
#include "support/items.hpp"

#ifdef __CUDACC__
#include "../../python/src/on_gpu.cuh"
#else
#include "../../python/src/on_cpu.hpp"
#endif

namespace test {
namespace {

namespace python = upsweep::python;
using python::item_kind;
using python::marking;

using PythonMarks = OnBackend;

#ifdef __CUDACC__
using marking_place = python::foreign_stream;
#else
using marking_place = upsweep::cpu;
#endif

/// The lengths at which a word, a warp and a block fill.
std::vector<int> marked_lengths() {
  return all_or_brief({1, 31, 32, 33, 1023, 1024, 1025, 8192, 8193, 20001}, {8225});
}

/// The marks lie `stride` apart, with poison between them. Item 0 is a head whatever its bit.
template <class T>
void expect_heads(marking kind, item_kind type, const std::vector<T>& marks, int stride,
                  const std::vector<bool>& expected) {
  const auto count = static_cast<std::int64_t>(marks.size());
  const auto items = static_cast<std::int64_t>(expected.size());
  const std::int64_t span = (count - 1) * std::abs(stride);
  const std::int64_t first = stride < 0 ? span : 0;
  std::vector<T> spread = poisoned<T>(span + 1);
  for (std::int64_t i = 0; i < count; ++i) spread[first + i * stride] = marks[i];
  const buffer<T> source(spread);
  const python::view array{
      reinterpret_cast<char*>(source.data() + first), {type, sizeof(T)}, 0, {{count, stride}}};
  const buffer<std::uint32_t> words(poisoned<std::uint32_t>((items + 31) / 32));

  site on;
  python::mark_heads<marking_place>({kind, &array}, items, words.data(), on.queue.get());
  on.wait();
  const std::vector<std::uint32_t> found = words.read();
  for (std::int64_t i = 1; i < items; ++i) {
    ASSERT_EQ((found[i / 32] >> i % 32 & 1) != 0, expected[i])
        << "item " << i << " of " << items << ", with marks of " << sizeof(T) << " bytes, "
        << stride << " apart";
  }
}

int random_stride(random_bits& bits) { return std::array{1, 3, -1, -2}[bits() % 4]; }

template <class T>
void check_marks_by_flags(random_bits& bits) {
  for (const int items : marked_lengths()) {
    std::vector<T> flags(items);
    for (T& flag : flags) flag = bits() % 3 == 0 ? T{1} << bits() % (8 * sizeof(T)) : 0;
    expect_heads(marking::flags, item_kind::unsigned_integer, flags, random_stride(bits),
                 {flags.begin(), flags.end()});
  }
}

/// Each key is one of `values`, which compare as their T does.
template <class T, class Value = T>
void check_marks_by_keys(item_kind type, const std::vector<Value>& values, random_bits& bits) {
  for (const int items : marked_lengths()) {
    std::vector<T> keys;
    std::vector<bool> expected;
    Value previous{};
    for (int i = 0; i < items; ++i) {
      const Value key = values[bits() % values.size()];
      keys.push_back(T(key));
      expected.push_back(key != std::exchange(previous, key));
    }
    expect_heads(marking::keys, type, keys, random_stride(bits), expected);
  }
}

/// They repeat, come in any order, and reach past both ends of the line.
template <class T>
void check_marks_by_offsets(random_bits& bits) {
  const auto type = std::is_signed_v<T> ? item_kind::signed_integer : item_kind::unsigned_integer;
  for (const int items : marked_lengths()) {
    std::vector<T> offsets{static_cast<T>(items), static_cast<T>(-1)};
    for (int i = 0; i < items / 8; ++i) offsets.push_back(T(bits() % (items + 80) - 40));
    std::vector<bool> expected(items);
    for (const T offset : offsets) {
      if (static_cast<std::uint64_t>(offset) < expected.size()) expected[offset] = true;
    }
    expect_heads(marking::offsets, type, offsets, random_stride(bits), expected);
    std::size_t bad = 0;
    while (static_cast<std::uint64_t>(offsets[bad]) <= expected.size() &&
           offsets[bad] >= offsets[bad > 0 ? bad - 1 : 0] && bad + 1 < offsets.size()) {
      ++bad;
    }
    const auto take_report = [] {
      upsweep::detail::offset_reports::of_process().throw_if_any(python::report_key(0));
    };
    EXPECT_ERROR("offsets[" + std::to_string(bad) + "] is " + std::to_string(offsets[bad]),
                 take_report());
  }
}

TEST_F(PythonMarks, AnyBitMakesAFlag) {
  random_bits bits(1);
  check_marks_by_flags<std::uint8_t>(bits);
  check_marks_by_flags<std::uint16_t>(bits);
  check_marks_by_flags<std::uint32_t>(bits);
  check_marks_by_flags<std::uint64_t>(bits);
}

TEST_F(PythonMarks, KeysCompareByValue) {
  using halves = python::halves<marking_place>;
  random_bits bits(2);
  const auto integer = item_kind::unsigned_integer;
  check_marks_by_keys<std::uint8_t>(integer, {0, 1, 0x80}, bits);
  check_marks_by_keys<std::uint16_t>(integer, {0, 1, 0x8000}, bits);
  check_marks_by_keys<std::uint32_t>(integer, {0, 1, 1U << 31}, bits);
  check_marks_by_keys<std::uint64_t>(integer, {0, 1, 1ULL << 63}, bits);
  const std::vector<float> reals{0.0F, -0.0F, 1.5F, NAN};
  check_marks_by_keys<halves::float16>(item_kind::real, reals, bits);
  check_marks_by_keys<halves::bfloat16>(item_kind::brain_real, reals, bits);
  check_marks_by_keys<float>(item_kind::real, reals, bits);
  check_marks_by_keys<double>(item_kind::real, reals, bits);
}

TEST_F(PythonMarks, OffsetsOutsideTheLineMarkNothingAndAreReported) {
  random_bits bits(3);
  check_marks_by_offsets<std::int8_t>(bits);
  check_marks_by_offsets<std::uint8_t>(bits);
  check_marks_by_offsets<std::int16_t>(bits);
  check_marks_by_offsets<std::int32_t>(bits);
  check_marks_by_offsets<std::uint64_t>(bits);
}

}  // namespace
}  // namespace test
