// The Python package's iterators, here so that the stand-in and compute-sanitizer run them.

#include "../../python/upsweep/_kernels/arrays.hpp"
#include "support/backend.hpp"
#include "support/buffer.hpp"
#include "support/items.hpp"

namespace test {
namespace {

namespace python = upsweep::detail::python;

using PythonArrays = OnBackend;

template <class Index>
python::divisor<Index> divisor_of(Index value) {
  int shift = 0;
  while (std::int64_t{1} << shift < value) ++shift;
  const auto reciprocal = ((__uint128_t{1} << (8 * sizeof(Index) - 1 + shift)) - 1) / value + 1;
  return {value, static_cast<std::make_unsigned_t<Index>>(reciprocal), shift};
}

template <class T>
python::strided<T, int, 3> with_strides(T* items, upsweep::axis shape, int outer, int step,
                                        int inner) {
  return {items,
          {divisor_of<int>(shape.length * shape.inner),
           outer,
           {divisor_of<int>(shape.inner), step, {inner}}}};
}

template <class Index>
void expect_exact_quotients() {
  constexpr int width = 8 * sizeof(Index);
  random_bits bits(1);
  const auto draw = [&](int digits) { return static_cast<Index>(bits() >> (64 - digits)); };
  for (int turn = 0; turn < 20000; ++turn) {
    const Index value = draw(1 + bits() % (width - 2)) + 1;
    const Index multiple = draw(width - 1) / value * value;
    ASSERT_EQ(divisor_of(value).quotient(multiple), multiple / value) << value;
    if (multiple > 0) {
      ASSERT_EQ(divisor_of(value).quotient(multiple - 1), multiple / value - 1) << value;
    }
  }
}

TEST_F(PythonArrays, ADivisorIsExactOverTheWholeRange) {
  expect_exact_quotients<std::int32_t>();
  expect_exact_quotients<std::int64_t>();
}

/// `a` is broadcast along some axes, `h` is written with its axes reversed, and the first and last
/// segments lie outside the offsets.
TEST_F(PythonArrays, StridesAndEnclosedOffsets) {
  random_bits bits(2);
  const std::vector<short> offsets{3, 3, 40, 641, 650};
  const buffer<short> marks(offsets);
  on_every_site([&](site& on) {
    for (int kept = 0; kept < 8; ++kept) {
      const upsweep::axis shape{3, 700, kept % 3 == 0 ? 1 : 5};
      const std::int64_t n = shape.outer * shape.length * shape.inner;
      const std::vector<unsigned> factors = random_items<unsigned>(n, bits);
      const std::vector<unsigned> terms = random_items<unsigned>(n, bits);
      const std::int64_t outer_stride = (kept & 4) != 0 ? shape.length * shape.inner : 0;
      const std::int64_t step_stride = (kept & 2) != 0 ? shape.inner : 0;
      const std::int64_t inner_stride = kept & 1;

      std::vector<unsigned> expected(n);
      for (std::int64_t i = 0; i < n; ++i) {
        const std::int64_t column = i % shape.inner;
        const std::int64_t step = i / shape.inner % shape.length;
        const std::int64_t outer = i / shape.inner / shape.length;
        const std::int64_t at = (column * shape.length + step) * shape.outer + outer;
        expected[at] = terms[i];
        if (step == 0 || std::count(offsets.begin(), offsets.end(), step) > 0) continue;
        expected[at] += expected[at - shape.outer] *
                        factors[outer * outer_stride + step * step_stride + column * inner_stride];
      }

      const buffer<unsigned> a(factors);
      const buffer<unsigned> b(terms);
      const buffer<unsigned> h(poisoned<unsigned>(n));
      const auto count = static_cast<std::int64_t>(offsets.size());
      const auto enclosed = python::enclosed(marks.data(), count, shape.length);
      upsweep::linear_recurrence(
          on.where(),
          with_strides<const unsigned>(a.data(), shape, outer_stride, step_stride, inner_stride),
          b.data(), with_strides(h.data(), shape, 1, shape.outer, shape.outer * shape.length),
          upsweep::by_offsets(shape, enclosed, count + 1));
      on.wait();
      EXPECT_TRUE(same_bits(h.read(), expected)) << kept;
    }
  });
}

/// The input is `source[:, 1:]`, or has one slab for all. Tiles lie within slabs and across them.
template <class In, class Out>
void expect_sums_of_slices(site& on, upsweep::axis shape, bool is_broadcast) {
  random_bits bits(4);
  const std::int64_t slab = shape.length * shape.inner;
  const std::int64_t stride = is_broadcast ? 0 : slab + shape.inner;
  const std::int64_t first = is_broadcast ? 0 : shape.inner;
  const std::vector<In> source = random_items<In>(first + (shape.outer - 1) * stride + slab, bits);
  std::vector<Out> expected(shape.outer * slab);
  for (std::int64_t i = 0; i < shape.outer * slab; ++i) {
    const Out before = i % slab < shape.inner ? 0 : expected[i - shape.inner];
    expected[i] = static_cast<Out>(before + source[first + i / slab * stride + i % slab]);
  }

  const buffer<In> in(source);
  const buffer<Out> out(poisoned<Out>(shape.outer * slab));
  const auto slice = with_strides<const In>(in.data() + first, shape, stride, shape.inner, 1);
  upsweep::inclusive_scan(on.where(), python::in_pieces_of(slice, slab), out.data(), shape,
                          upsweep::accumulate_as<Out>);
  on.wait();
  EXPECT_TRUE(same_bits(out.read(), expected)) << shape.length << " x " << shape.inner;
}

TEST_F(PythonArrays, SlicesAreCopiedInPieces) {
  on_every_site([&](site& on) {
    for (const upsweep::axis shape :
         {upsweep::axis{3, 30011, 1}, {3, 70, 640}, {2, 150, 601}, {3, 5000, 3}, {90, 7, 5}}) {
      for (const bool is_broadcast : all_or_brief({false, true}, {false})) {
        expect_sums_of_slices<std::uint8_t, unsigned>(on, shape, is_broadcast);
        expect_sums_of_slices<std::uint16_t, std::uint16_t>(on, shape, is_broadcast);
      }
    }
  });
}

/// For a scan in reverse.
struct find_place {
  TEST_CALLABLE upsweep::detail::item_place operator()(std::int64_t offset) const {
    const std::int64_t step = offset / shape.inner % shape.length;
    return {offset, step == shape.length - 1, step == 0};
  }

  upsweep::axis shape;
};

/// As a transform it uses all but the end of a line, and as a projection that too.
struct weigh {
  using item_place = upsweep::detail::item_place;

  TEST_CALLABLE unsigned operator()(item_place place, unsigned own, unsigned shared,
                                    unsigned /*below*/) const {
    return own * shared + (place.starts_line ? static_cast<unsigned>(place.offset) : 0);
  }

  TEST_CALLABLE unsigned operator()(unsigned sum, item_place place, unsigned own, unsigned shared,
                                    unsigned below) const {
    return sum + (place.ends_line ? own - shared : below);
  }
};

/// The guards show a read before the displaced array.
TEST_F(PythonArrays, InputsThatGoByTheirPlace) {
  random_bits bits(3);
  on_every_site([&](site& on) {
    for (const upsweep::axis shape : {upsweep::axis{2, 700, 160}, {3, 500, 133}, {90, 7, 5}}) {
      const std::int64_t n = shape.outer * shape.length * shape.inner;
      const std::vector<unsigned> items = random_items<unsigned>(n, bits);
      const find_place find{shape};
      std::vector<unsigned> expected(n);
      std::vector<unsigned> sums(shape.inner);
      for (std::int64_t i = n; i-- > 0;) {
        const std::int64_t row = i / shape.inner;
        const unsigned own = items[row / shape.length * shape.inner + i % shape.inner];
        unsigned& sum = sums[i % shape.inner];
        sum = (find(i).starts_line ? 0 : sum) + weigh{}(find(i), own, items[row], 0);
        expected[i] = weigh{}(sum, find(i), own, items[row], row > 0 ? items[i - shape.inner] : 0);
      }

      const buffer<unsigned> in(items);
      const buffer<unsigned> out(poisoned<unsigned>(n));
      const unsigned* const first = in.data();
      const auto inputs =
          upsweep::zip(upsweep::detail::item_places<find_place>{find},
                       python::along_line(with_strides(first, shape, shape.inner, 0, 1)),
                       python::across_lines(with_strides(first, shape, shape.length, 1, 0), 1),
                       python::displaced_by(first, -shape.inner, n));
      upsweep::inclusive_scan(on.where(), inputs, out.data(), shape, upsweep::reverse,
                              upsweep::accumulate_as<unsigned>, upsweep::transform(weigh{}),
                              upsweep::project(weigh{}));
      on.wait();
      EXPECT_TRUE(same_bits(out.read(), expected)) << shape.inner;
    }
  });
}

}  // namespace
}  // namespace test
