import numpy as np
import pytest
from hypothesis import strategies as st

import reference
import upsweep
from places import FLOATS, INTEGERS, TYPES, NumPy, place_named
from reference import UFUNCS, assert_same, random_items
from views import generators, recipes, shapes


def random_marks(generator, kind, dtype, n, chance):
    """The marks, and the first index of each segment."""
    is_head = generator.random(n) < chance
    heads = np.flatnonzero(is_head)
    if kind == "offsets":
        heads = heads[heads <= np.iinfo(dtype).max]
        return np.sort([0, *heads, *heads[::3]]).astype(dtype), heads
    if kind == "flags":
        return (is_head << (8 * dtype.itemsize - 1)).astype(dtype), heads
    return (np.cumsum(is_head) % 2).astype(dtype), heads


MARKS = [
    *(("offsets", dtype) for dtype in INTEGERS),
    *(("flags", dtype) for dtype in TYPES if dtype not in FLOATS),
    *(("keys", dtype) for dtype in TYPES),
]


def check_random_segments(place, data):
    name, dtype = data.draw(st.sampled_from(list(UFUNCS))), data.draw(st.sampled_from(TYPES))
    kind, mark_type = data.draw(st.sampled_from(MARKS))
    n = data.draw(st.sampled_from([1, 2, 31, 32, 33, 1023, 1025, 8193, 0]))
    options = {"exclusive": data.draw(st.booleans()), "reverse": data.draw(st.booleans())}
    generator = data.draw(generators)
    chance = data.draw(st.sampled_from([0, 0.01, 0.3, 1] if n < 100 else [0, 0.01]))
    marks, heads = random_marks(generator, kind, mark_type, n, chance)
    x = random_items(generator, name, dtype, (n,))

    def strided(items):
        step = data.draw(st.sampled_from([1, 2, -1] if place.has_negative_strides else [1, 2]))
        return place.put(items[::-1] if step < 0 else np.repeat(items, step))[::step]

    result = getattr(upsweep, name)(strided(x), **{kind: strided(marks)}, **options)
    wanted = reference.result_type(name, dtype, place)
    expected = reference.segmented_scan(name, x, heads, dtype=wanted, **options)
    assert_same(place.get(result), expected, name)


def test_random_segments(mutable_place):
    mutable_place.check(check_random_segments, 300, on_gpu=30)


def test_random_segments_of_jax(jax_place):
    jax_place.check(check_random_segments, 25, on_gpu=12)


@pytest.mark.parametrize(("kind", "dtype"), MARKS, ids=str)
def test_every_type_of_mark(kernel_place, kind, dtype):
    generator = np.random.default_rng(4)
    x = random_items(generator, "cumsum", np.dtype("i8"), (100_003,))
    marks, heads = random_marks(generator, kind, dtype, len(x), 0.01)
    sums = upsweep.cumsum(kernel_place.put(x), **{kind: kernel_place.put(marks)})
    assert_same(kernel_place.get(sums), reference.segmented_scan("cumsum", x, heads))


def check_segments_along_an_axis(place, data):
    name = data.draw(st.sampled_from(["cumsum", "cummax"]))
    dtype, shape = data.draw(st.tuples(st.sampled_from([INTEGERS[2], *FLOATS[1:3]]), shapes))
    axis, generator = data.draw(st.integers(0, len(shape) - 1)), data.draw(generators)
    options = {"exclusive": data.draw(st.booleans()), "reverse": data.draw(st.booleans())}
    kind = data.draw(st.sampled_from(["offsets", "flags", "keys"]))
    recipe = data.draw(recipes(place, shape))
    base = random_items(generator, name, dtype, recipe.base_shape)
    x, steps = recipe.view(NumPy(), base), shape[: axis + 1]
    if kind == "offsets":
        offsets = np.sort(generator.integers(0, shape[axis], 3, endpoint=True))
        marks, is_head = place.put(offsets), np.isin(np.arange(shape[axis]), offsets)
    else:
        of_marks = data.draw(recipes(place, data.draw(st.sampled_from([steps, steps[-1:]]))))
        values = generator.integers(0, 2, of_marks.base_shape, "u1")
        marks, values = of_marks.view(place, place.put(values)), of_marks.view(NumPy(), values)
        is_head = values != (0 if kind == "flags" else np.roll(values, 1, -1))

    scan = getattr(upsweep, name)
    result = scan(recipe.view(place, place.put(base)), axis, **{kind: marks}, **options)
    expected = np.empty(shape, reference.result_type(name, dtype))
    for outer in np.ndindex(is_head.shape[:-1]):
        heads, own_axis = np.flatnonzero(is_head[outer]), axis - len(outer)
        expected[outer] = reference.segmented_scan(name, x[outer], heads, own_axis, **options)
    assert_same(place.get(result), expected, name)


def test_segments_along_any_axis(place):
    place.check(check_segments_along_an_axis, 400 if place.is_mutable else 40, on_gpu=30)


@pytest.mark.parametrize("kind", ["offsets", "flags", "keys"])
@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1), (1, 0, 2)], ids=str)
def test_packed_sequences_across_tiles(kernel_place, kind, order):
    """`order` is that of batch, time and channels in memory."""
    place, generator = kernel_place, np.random.default_rng(9)
    x = generator.normal(size=(3, 20_011, 5)).astype("f4")
    lines = [random_marks(generator, kind, np.dtype("i4"), x.shape[1], 0.002) for _ in x]
    marks = lines[0][0] if kind == "offsets" else np.stack([each for each, _ in lines])
    array = place.permute(place.put(x.transpose(order).copy()), np.argsort(order).tolist())
    sums = place.get(upsweep.cumsum(array, 1, **{kind: place.put(marks)}))
    for batch, items in enumerate(x):
        heads = lines[0 if kind == "offsets" else batch][1]
        expected = reference.segmented_scan("cumsum", items, heads)
        np.testing.assert_allclose(sums[batch], expected, atol=1e-3)


def test_items_outside_the_offsets_are_segments(place):
    sums = upsweep.cumsum(place.put([1] * 7), offsets=place.put([2, 2, 5]))
    assert place.get(sums).tolist() == [1, 2, 1, 2, 3, 1, 2]


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_float_keys_compare_as_numbers(place, dtype):
    keys = place.put(np.array([0.0, -0.0, np.nan, np.nan, 1, 1], dtype))
    assert place.get(upsweep.cumsum(place.put([1] * 6), keys=keys)).tolist() == [1, 2, 1, 1, 1, 2]


@pytest.mark.parametrize("reverse", [False, True])
def test_each_nan_key_is_a_segment(place, reverse):
    keys = place.put(np.tile(np.array([np.nan, np.nan, 0, 0], "f4"), 25_001))
    sums = upsweep.cumsum(place.put(np.ones(100_004, "f4")), keys=keys, reverse=reverse)
    assert place.get(sums).tolist() == ([1, 1, 2, 1] if reverse else [1, 1, 1, 2]) * 25_001


@pytest.mark.parametrize("dtype", ["i8", "f4"])
def test_out_may_be_the_keys(mutable_place, dtype):
    keys = mutable_place.put([5, 5, 5, 9, 9])
    upsweep.cumsum(mutable_place.put(np.ones(5, dtype)), keys=keys, dtype=keys.dtype, out=keys)
    assert mutable_place.get(keys).tolist() == [1, 2, 3, 1, 2]


BAD_OFFSETS = [
    ([0, 4, 3, 5], r"offsets\[2\] is 3, which is less than the 4"),
    ([0, 6], r"offsets\[1\] is 6, which is outside \[0, 5\]"),
    (np.array([-1, 2], "i1"), r"offsets\[0\] is -1,"),
    (np.array([0, 2**64 - 1], "u8"), r"offsets\[1\] is 18446744073709551615,"),
]


@pytest.mark.parametrize(("offsets", "message"), BAD_OFFSETS)
def test_bad_offsets(place, offsets, message):
    x, offsets = place.put([1] * 5), place.put(offsets)
    with pytest.raises(ValueError, match=message):
        upsweep.validate_offsets(offsets, 5)
    if place.on_gpu:
        assert set(place.get(upsweep.cumsum(x, offsets=offsets))) <= {1, 2, 3, 4, 5}
        with pytest.raises(ValueError, match=message + ".* in an earlier call"):
            upsweep.cummax(x)
        assert place.get(upsweep.cumsum(x)).tolist() == [1, 2, 3, 4, 5]
    else:
        with pytest.raises(ValueError, match=message):
            upsweep.cumsum(x, offsets=offsets)
    assert upsweep.validate_offsets(place.put([0, 0, 5]), 5) is None


def test_bad_offsets_leave_out_alone():
    out = np.full(3, 7.0)
    with pytest.raises(ValueError, match="offsets"):
        upsweep.cumsum(np.ones(3, "f4"), offsets=np.array([2, 1]), dtype="f8", out=out)
    assert out.tolist() == [7, 7, 7]


@pytest.mark.parametrize(
    ("of_x", "of_marks"),
    [
        ("torch-cpu", "numpy"),
        ("numpy", "torch-cpu"),
        ("jax-cpu", "numpy"),
        ("jax-gpu", "numpy"),
        ("torch-gpu", "cupy-gpu"),
        ("cupy-gpu", "torch-gpu"),
    ],
)
def test_marks_of_another_library(of_x, of_marks):
    place, other = place_named(of_x), place_named(of_marks)
    flags = other.put([0, 0, 1, 0, 0])
    assert place.get(upsweep.cumsum(place.put([1] * 5), flags=flags)).tolist() == [1, 2, 1, 2, 3]
