import itertools

import numpy as np
import pytest
from hypothesis import strategies as st

import reference
import upsweep
from places import BFLOAT16, COMPLEX, FLOATS, TYPES, NumPy
from reference import UFUNCS, assert_same, random_items
from views import directions, generators, recipes, shapes

names = st.sampled_from(list(UFUNCS))


@pytest.mark.parametrize("dtype", TYPES, ids=str)
@pytest.mark.parametrize("name", UFUNCS)
def test_every_kernel_across_tiles(kernel_place, name, dtype):
    generator = np.random.default_rng(1)
    x = random_items(generator, name, dtype, (2, 20_011, 3))
    offsets = np.array([0, 1, 1, 33, 64, 90_000, x.size])
    flat = x.reshape(-1)
    results = {reference.result_type(name, dtype)}
    if name != "logcumsumexp":
        results.add(dtype)
    cases = itertools.product(sorted(results, key=str), (False, True), (False, True))
    for result, exclusive, reverse in kernel_place.sample(cases, 1, (name, dtype)):
        options = {"exclusive": exclusive, "reverse": reverse}

        def scanned(items, options=options, result=result, **more):
            array, dtype = kernel_place.put(items), kernel_place.dtype(result)
            return kernel_place.get(getattr(upsweep, name)(array, dtype=dtype, **options, **more))

        for items in (x, x.reshape(2, -1)):
            expected = reference.scan(name, items, 1, dtype=result, **options)
            assert_same(scanned(items, axis=1), expected, name)
        expected = reference.segmented_scan(name, flat, offsets, dtype=result, **options)
        assert_same(scanned(flat, offsets=kernel_place.put(offsets)), expected, name)


def check_random_view(place, data):
    name, dtype, shape = data.draw(st.tuples(names, st.sampled_from(TYPES), shapes))
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    options = data.draw(directions)
    recipe = data.draw(recipes(place, shape))
    base = random_items(data.draw(generators), name, dtype, recipe.base_shape)
    if name == "cumprod" and dtype in FLOATS:
        # A broadcast would repeat a 2 until it overflowed.
        base = np.sign(base)
    array = place.put(base)
    result = getattr(upsweep, name)(recipe.view(place, array), axis, **options)
    wanted = reference.result_type(name, dtype, place)
    expected = reference.scan(name, recipe.view(NumPy(), base), axis, dtype=wanted, **options)
    assert_same(place.get(result), expected, name)
    assert_same(place.get(array), base)


def test_views(mutable_place):
    mutable_place.check(check_random_view, 500, on_gpu=30)


def test_jax_arrays(jax_place):
    jax_place.check(check_random_view, 40, on_gpu=12)


# The shape of a base, its view, the shape that this is broadcast to if any, and the axis.
LARGE_SLABS = [
    ((3, 301, 130), np.s_[:, 1:], None, 1),
    ((3, 301, 130), np.s_[:, 1:-1, 1:-2], None, 2),
    ((1, 40_001), np.s_[:], (3, 40_001), 1),
    ((5, 301, 130), np.s_[::2, 1:-1, 1:-2], None, 1),
    ((2, 3, 41, 1001), np.s_[:, 1:, 1:], None, 1),
    ((1, 8, 70, 64), np.s_[:], (3, 8, 70, 64), 2),
]
REPEATS_ALONG_THE_LINE = [
    ((1, 133), np.s_[:], (700, 133), 0),
    ((5, 1), np.s_[:], (5, 20_001), 1),
    ((9000, 1), np.s_[:], (9000, 3), 1),
    ((1,), np.s_[:], (50_000,), 0),
]


def check_large_views(place, dtype, views, **options):
    generator = np.random.default_rng(3)
    for base_shape, view, shape, axis in views:
        base = random_items(generator, "cumsum", np.dtype(dtype), base_shape)
        shape = shape or base[view].shape
        x = place.module.broadcast_to(place.put(base)[view], shape)
        found = place.get(upsweep.cumsum(x, axis, **options))
        items = np.broadcast_to(base[view], shape)
        reverse = options.get("reverse", False)
        assert_same(
            found, reference.scan("cumsum", items, axis, dtype=found.dtype, reverse=reverse)
        )


@pytest.mark.parametrize("views", [LARGE_SLABS, REPEATS_ALONG_THE_LINE], ids=["slabs", "repeats"])
@pytest.mark.parametrize(
    ("dtype", "options"), [("u1", {}), ("f2", {"reverse": True}), ("f4", {"sequential": True})]
)
def test_views_of_many_tiles(kernel_place, views, dtype, options):
    check_large_views(kernel_place, dtype, views, **options)


def check_random_out(place, data):
    name, dtype, shape = data.draw(st.tuples(names, st.sampled_from(TYPES), shapes))
    axis = data.draw(st.integers(0, len(shape) - 1))
    options, generator = data.draw(directions), data.draw(generators)
    x = random_items(generator, name, dtype, shape)
    wanted = reference.result_type(name, dtype, place)
    expected = reference.scan(name, x, axis, dtype=wanted, **options)
    recipe = data.draw(recipes(place, expected.shape, may_broadcast=False))
    poison = random_items(generator, "cummax", expected.dtype, recipe.base_shape)
    base = place.put(poison)
    out = recipe.view(place, base)

    assert getattr(upsweep, name)(place.put(x), axis, out=out, **options) is out
    recipe.view(NumPy(), poison)[...] = expected
    assert_same(place.get(base), poison, name)


def test_out_is_written_and_its_neighbours_are_not(mutable_place):
    mutable_place.check(check_random_out, 500, on_gpu=30)


def check_overlap(place, data):
    dtype = data.draw(st.sampled_from([np.dtype("i4"), BFLOAT16]))
    base = random_items(data.draw(generators), "cumsum", dtype, (12, 12))
    squares = st.sampled_from([np.s_[:6, :6], np.s_[1:7, 2:8], np.s_[::2, ::2], np.s_[1::2, ::2]])
    read, written = data.draw(squares), data.draw(squares)
    axes = data.draw(st.permutations([0, 1]))
    axis, exclusive = data.draw(st.integers(0, 1)), data.draw(st.booleans())
    array = place.put(base)

    upsweep.cumsum(place.permute(array[read], axes), axis, exclusive=exclusive, out=array[written])
    x = base[read].transpose(axes)
    base[written] = reference.scan("cumsum", x, axis, exclusive=exclusive, dtype=dtype)
    assert_same(place.get(array), base)


def test_out_may_overlap_x(mutable_place):
    mutable_place.check(check_overlap, 200, on_gpu=25)


@pytest.mark.parametrize("name", ["cumsum", "cummax"])
def test_x_is_cast_to_dtype_first(kernel_place, name):
    for source, result in kernel_place.sample(itertools.product(TYPES, TYPES), 25, name):
        # A negative float has no defined cast to an unsigned integer.
        x = np.array([3.5, 0, 100, 2.25, 90] if source in FLOATS else [3, 0, -100, 2, 90])
        x = x.astype(source)
        if result == np.float16 and source.kind == "u" and source.itemsize > 1:
            continue
        actual = getattr(upsweep, name)(kernel_place.put(x), dtype=kernel_place.dtype(result))
        if result in FLOATS and source.kind == "u" and source.itemsize > 2:
            expected = reference.scan(name, x, dtype=result).astype("f8")
            np.testing.assert_allclose(kernel_place.get(actual).astype("f8"), expected, 1e-6)
        else:
            assert_same(kernel_place.get(actual), reference.scan(name, x, dtype=result))


def test_halves_accumulate_as_floats(place):
    ones = place.put(np.ones((4096, 3), BFLOAT16))
    assert place.get(upsweep.cumsum(ones, 0))[-1].tolist() == [4096] * 3
    sums = upsweep.cumsum(place.put(np.array([256, 1, 1, 1, 1], BFLOAT16)))
    assert place.get(sums).tolist() == [256, 256, 258, 260, 260]


@pytest.mark.parametrize("dtype", FLOATS[:2], ids=str)
def test_every_half_converts_and_rounds(kernel_place, dtype):
    every = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    pairs = np.stack([every, np.random.default_rng(2).permutation(every)], axis=1)
    for name in ("cumsum", "cumprod"):
        with np.errstate(all="ignore"):
            expected = UFUNCS[name].accumulate(pairs.astype("f4"), axis=1).astype(dtype)
            actual = kernel_place.get(getattr(upsweep, name)(kernel_place.put(pairs), 1))
            assert_same(actual, expected)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_special_values(place, dtype):
    def scanned(function, *items, **options):
        result = function(place.put(np.array(items, dtype)), **options)
        return place.get(result).astype("f8")

    same, nan, inf = np.testing.assert_array_equal, np.nan, np.inf
    same(scanned(upsweep.cummax, 2, nan, 7, 1), [2, nan, nan, nan])
    same(scanned(upsweep.cummin, 2, nan, 7, 1, reverse=True), [nan, nan, 1, 1])
    same(scanned(upsweep.cummax, -inf, 2, exclusive=True), [-inf, -inf])
    same(scanned(upsweep.logcumsumexp, -inf, -inf, 1000, inf, inf), [-inf, -inf, 1000, inf, inf])
    same(np.signbit(scanned(upsweep.cumsum, -0.0, -0.0, include_initial=True)), [0, 1, 1])


def test_logcumsumexp_of_two_is_as_exact_as_a_float(kernel_place):
    """Beside 0, so that the result shows every digit of the logarithm."""
    x = np.stack([np.zeros(100_001), np.linspace(-80, 0, 100_001)], 1).astype("f4")
    sums = kernel_place.get(upsweep.logcumsumexp(kernel_place.put(x), 1, sequential=True))
    np.testing.assert_allclose(sums[:, 1], np.logaddexp(0, x[:, 1].astype("f8")), 4e-7)


def test_float_sums_repeat_and_never_decrease(place):
    x = place.put(np.random.default_rng(3).random(1 << 21, np.float32) ** 9)
    sums = place.get(upsweep.cumsum(x))
    assert (np.diff(sums) >= 0).all()
    assert_same(place.get(upsweep.cumsum(x)), sums)
    assert_same(place.get(upsweep.cumsum(x, exclusive=True))[1:], sums[:-1])


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
@pytest.mark.parametrize("name", ["cumsum", "cumprod"])
def test_complex_sums_and_products(place, name, dtype):
    generator = np.random.default_rng(4)
    shape, function = (2, 9001, 3), getattr(upsweep, name)
    x = np.exp(generator.normal(0, 0.01, shape) + 1j * generator.uniform(-3, 3, shape)).astype(
        dtype
    )
    tolerance = 3000 * np.finfo(dtype).eps

    def assert_close(actual, expected):
        assert place.get(actual).dtype == dtype
        np.testing.assert_allclose(place.get(actual), expected, tolerance, tolerance)

    assert_close(function(place.put(x), 1), reference.scan(name, x, 1))
    rows, options = x.reshape(2, -1), {"reverse": True, "include_initial": True}
    assert_close(function(place.put(rows), 1, **options), reference.scan(name, rows, 1, **options))
    cut = function(place.put(x), 1, offsets=place.put([5, 8000]), exclusive=True)
    assert_close(cut, reference.segmented_scan(name, x, [5, 8000], 1, exclusive=True))
    in_order = place.get(function(place.put(x), 1, sequential=True))
    if name == "cumsum":
        np.testing.assert_array_equal(in_order, np.cumsum(x, 1))
    np.testing.assert_allclose(in_order, reference.scan(name, x, 1), tolerance, tolerance)


def test_reals_may_be_summed_as_complex(place):
    sums = upsweep.cumsum(place.put([1, 2]), dtype=place.dtype(COMPLEX[0]))
    assert place.get(sums).tolist() == [1 + 0j, 3 + 0j]


def test_complex_products_stay_in_range(place):
    x = np.ones(3000, "c8")
    x[[0, 1500, 1501]] = 1e30j, 1e-30, 1e-30j
    assert place.get(upsweep.cumprod(place.put(x)))[-1] == pytest.approx(-1e-30, rel=1e-5, abs=0)


def test_complex_members_of_records():
    records = np.zeros(3, [("tag", "f8"), ("value", "c16")])
    records["value"] = [1j, 2, 3j]
    assert upsweep.cumsum(records["value"]).tolist() == [1j, 2 + 1j, 2 + 4j]


def test_numpy_arrays_that_dlpack_cannot_describe():
    records = np.zeros(5, [("tag", "u1"), ("value", "f8")])
    records["value"] = [1, 2, 3, 4, 5]
    for x in (records["value"], records["value"].astype(">f8")):
        assert upsweep.cumsum(x).tolist() == [1, 3, 6, 10, 15]
    windows = np.lib.stride_tricks.sliding_window_view(np.arange(9), 4)
    for axis in (0, 1):
        assert_same(upsweep.cumsum(windows, axis), np.cumsum(windows, axis))
