"""associative_scan: its structures, options and types, against a plain loop."""

import collections
import gc
import weakref

import numpy as np
import pytest
from hypothesis import strategies as st

import reference
import upsweep
from places import BFLOAT16, NumPy, place_named
from reference import assert_same
from views import generators, recipes, shapes


def compose(earlier, later):
    """Affine maps. On integers that wrap, every grouping is exact and every order shows."""
    return earlier[0] * later[0], later[0] * earlier[1] + later[1]


def random_maps(generator, shape, b_shape=None):
    a, b = (generator.integers(-(2**31), 2**31, each, "i4") for each in (shape, b_shape or shape))
    return np.asarray(a | 1), np.asarray(b)


def assert_all_same(place, actual, expected):
    assert type(actual) is tuple
    for own, wanted in zip(actual, expected, strict=True):
        assert_same(place.get(own), wanted)


def scanned(place, fn, elems, *arguments, **options):
    def put(value):
        if isinstance(value, tuple):
            return tuple(map(put, value))
        return place.put(value) if isinstance(value, np.ndarray) else value

    options = {name: put(value) for name, value in options.items()}
    return upsweep.associative_scan(fn, put(elems), *arguments, **options)


@pytest.mark.parametrize("shape", [(30_011,), (3, 9001), (2, 3001, 5)], ids=str)
def test_across_tiles(optimised, place, shape):
    elems, axis = random_maps(np.random.default_rng(1), shape), min(len(shape) - 1, 1)
    expected = reference.fold(compose, elems, axis)
    assert_all_same(place, scanned(place, compose, elems, axis), expected)


# Each way to start meets each kind of marks, and each of those every other option.
OPTIONS = [
    # marks, initial, exclusive, reverse, sequential, inner
    (None, "numbers", True, False, False, 1),
    (None, "arrays", False, True, False, 3),
    (None, "arrays", True, False, True, 1),
    ("offsets", None, False, True, False, 1),
    ("offsets", "numbers", False, False, False, 3),
    ("offsets", "numbers", True, True, False, 1),
    ("offsets", "arrays", False, True, True, 3),
    ("offsets", "arrays", False, False, False, 1),
    ("offsets", "arrays", True, False, False, 3),
    ("flags", None, False, False, True, 3),
    ("flags", "numbers", True, True, False, 3),
    ("flags", "arrays", False, True, False, 1),
    ("flags", "arrays", True, False, True, 3),
    ("keys", "numbers", False, False, False, 1),
    ("keys", "arrays", True, True, False, 1),
    ("keys", "arrays", False, False, False, 3),
]


@pytest.mark.parametrize("case", OPTIONS, ids=lambda case: "-".join(map(str, case)))
def test_every_option(place, case):
    kind, start, exclusive, reverse, sequential, inner = case
    generator, length = np.random.default_rng(2), 6007
    elems = random_maps(generator, (3, length, inner)[: 2 + (inner > 1)])
    lift = (..., *[None] * (inner > 1))
    options, is_head = {"exclusive": exclusive, "reverse": reverse}, False
    marks, segment, is_outside = {}, np.zeros(length, int), False
    if kind == "offsets":
        marks[kind] = offsets = np.array([7, 7, 8, 100, 4000, 4000, 5990])
        is_head = np.isin(np.arange(length), offsets)[lift]
        segment = np.searchsorted(offsets, np.arange(length), "right") - 1
        is_outside = ((segment < 0) | (segment > 5))[lift] & (not exclusive)
    elif kind is not None:
        flags = generator.random((3, length)) < 0.002
        marks[kind], is_head = flags if kind == "flags" else np.cumsum(flags, 1), flags[lift]

    initial = starts = None
    if start == "numbers":
        initial, starts = (3, -5), (np.int32(3), np.int32(-5))
    elif start == "arrays":
        starts = random_maps(generator, (3, 6 if kind == "offsets" else 1, *elems[0].shape[2:]))
        initial = starts if kind == "offsets" else tuple(each[:, 0] for each in starts)
        starts = tuple(each[:, segment.clip(0, 5)] for each in starts)
    if starts is not None:
        starts = [np.ma.masked_array(*np.broadcast_arrays(each, is_outside)) for each in starts]

    actual = scanned(
        place, compose, elems, 1, initial=initial, sequential=sequential, **marks, **options
    )
    assert_all_same(place, actual, reference.fold(compose, elems, 1, is_head, starts, **options))


def test_one_offset_leaves_no_segment_with_a_state(kernel_place):
    elems, options = (np.full(4, 2, "i4"), np.ones(4, "i4")), {"offsets": np.array([2])}
    empty = np.zeros(0, "i4"), np.zeros(0, "i4")
    _, h = scanned(kernel_place, compose, elems, initial=empty, **options)
    assert h.tolist() == [1, 3, 1, 3]
    with pytest.raises(ValueError, match=r"^initial\[0\] is empty"):
        scanned(kernel_place, compose, elems, initial=empty, exclusive=True, **options)


def check_random_views(place, data):
    shape, generator = data.draw(shapes), data.draw(generators)
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    smaller = shape[data.draw(st.integers(0, len(shape) - 1)) :]
    views = data.draw(recipes(place, smaller)), data.draw(recipes(place, shape))
    bases = random_maps(generator, *(each.base_shape for each in views))
    pairs = list(zip(views, bases, strict=True))
    actual = upsweep.associative_scan(
        compose, tuple(recipe.view(place, place.put(base)) for recipe, base in pairs), axis
    )
    elems = tuple(recipe.view(NumPy(), base) for recipe, base in pairs)
    assert_all_same(place, actual, reference.fold(compose, elems, axis))


def test_views_and_broadcasts(kernel_place):
    kernel_place.check(check_random_views, 20, on_gpu=20)


Pair = collections.namedtuple("Pair", "scale shift")


def test_the_result_has_the_structure_of_elems(place):
    a, b = place.put(np.full(3, 2, "i4")), place.put(np.ones(3, "i4"))
    scan = upsweep.associative_scan
    assert scan(lambda x, y: x + y, b).tolist() == [1, 2, 3]
    assert [each.tolist() for each in scan(compose, [a, b])] == [[2, 4, 8], [1, 3, 7]]
    assert type(scan(compose, [a, b])) is list
    assert scan(lambda x, y: compose(Pair(x.scale, x.shift), y), Pair(a, b)).shift[2] == 7

    def by_name(earlier, later):
        scale, shift = compose(*((each["a"], each['"; }'][0]) for each in (earlier, later)))
        return {'"; }': [shift], "a": scale}

    result = scan(by_name, {"a": a, '"; }': (b,)})
    assert list(result) == ["a", '"; }']
    assert (result["a"].tolist(), result['"; }'][0].tolist()) == ([2, 4, 8], [1, 3, 7])


def test_eight_arrays_of_any_types(place):
    generator, xp, shape = np.random.default_rng(3), place.module, (2, 5003)
    small = generator.integers(-3, 4, shape)
    elems = (
        generator.random(shape) < 0.001,
        *(small.astype(each) for each in ("i1", "i8", "f2", BFLOAT16, "f8")),
        generator.normal(size=shape).astype("f4"),
        (small + 1j * small[::-1]).astype("c8"),
    )

    def fn(x, y):
        sums = (one + other for one, other in zip(x[1:6], y[1:6], strict=True))
        return x[0] | y[0], *sums, xp.maximum(x[6], y[6]), x[7] + y[7]

    actual = [place.get(each) for each in scanned(place, fn, elems, 1)]
    assert_same(actual[0], np.maximum.accumulate(elems[0], 1))
    assert_same(actual[6], np.maximum.accumulate(elems[6], 1))
    for index in (1, 2, 3, 4, 5, 7):
        wide = elems[index].astype("c16" if index == 7 else "i8")
        assert_same(actual[index], np.cumsum(wide, 1).astype(elems[index].dtype))


def test_fractions_with_infinities_and_nan(place):
    generator = np.random.default_rng(4)
    a = (1 - generator.random((3, 20_000)) / 1000).astype("f4")
    b = (generator.normal(size=a.shape) * 10.0 ** generator.integers(-3, 4, a.shape)).astype("f4")
    b[1, 9000], b[2, 15_000] = np.inf, np.nan
    _, exact = reference.fold(compose, (a.astype("f8"), b.astype("f8")), 1)
    np.testing.assert_allclose(place.get(scanned(place, compose, (a, b), 1)[1]), exact, 1e-4, 1)
    in_order = scanned(place, compose, (a, b), 1, sequential=True)
    assert_all_same(place, in_order, reference.fold(compose, (a, b), 1))


def test_sequential_needs_no_associativity(place):
    def leak(earlier, later):
        return (place.module.where(earlier[0] > 1, later[0], 0.9 * earlier[0] + later[0]),)

    x = np.random.default_rng(5).random((3000, 4), "f4") / 3
    expected = reference.fold(lambda x, y: (np.where(x[0] > 1, y[0], 0.9 * x[0] + y[0]),), (x,), 0)
    assert_all_same(place, scanned(place, leak, (x,), 0, sequential=True), expected)


def test_any_byte_but_0_is_true(mutable_place):
    bools = mutable_place.put(np.array([2, 255, 0, 4], "u1")).view(mutable_place.dtype(bool))
    assert upsweep.associative_scan(lambda x, y: x ^ y, bools).tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0)], ids=str)
def test_empty_arrays(place, shape):
    elems = random_maps(np.random.default_rng(6), shape)
    assert_all_same(place, scanned(place, compose, elems, 0), elems)


SETTINGS = {"rate": 0.0}


def test_captured_numbers_never_go_stale(place):
    x, held = place.put(np.ones(3, "f4")), [None]

    def fn(earlier, later):
        return earlier * SETTINGS["rate"] + later * held[0]

    for rate, weight in [(2.0, 1.0), (3.0, 1.0), (3.0, -2.0), (-0.0, 0.5), (np.inf, 1.0)]:
        SETTINGS["rate"] = rate
        for held[0] in (weight, place.put(np.array(weight, "f4"))):
            second = rate + weight
            sums = upsweep.associative_scan(fn, x, sequential=True)
            assert sums.tolist() == [1, second, second * rate + weight]


def test_a_captured_array_is_read_at_each_call_and_not_kept(mutable_place):
    x, weight = mutable_place.put(np.ones(2, "f4")), mutable_place.put(np.ones(1, "f4"))
    for value in (2, 5):
        weight[...] = value
        assert upsweep.associative_scan(lambda a, b, w=weight: a + w * b, x)[1] == 1 + value
    alive = weakref.ref(weight)
    del weight
    gc.collect()
    assert alive() is None


def test_under_jit_and_vmap(jax_place):
    jax, x = jax_place.jax, jax_place.put(np.ones((2, 3), "f4"))

    @jax.jit
    def sums(x, weight):
        return upsweep.associative_scan(lambda a, b: a + weight * b, x, sequential=True)

    for weight in (2.0, 3.0):
        assert sums(x[0], weight).tolist() == [1, 1 + weight, 1 + 2 * weight]
    assert jax.vmap(sums)(x, jax_place.put(np.array([1, 2], "f4"))).tolist() == [
        [1, 2, 3],
        [1, 3, 5],
    ]


def test_numbers_with_jit_disabled(jax_place):
    x = jax_place.put(np.ones(3, "i4"))
    with jax_place.jax.disable_jit():
        doubled = upsweep.associative_scan(lambda a, b: 2 * a + b, x, initial=1, sequential=True)
        assert doubled.tolist() == upsweep.linear_recurrence(2, x, initial=1).tolist() == [3, 7, 15]


def test_a_function_written_for_jax(jax_place):
    """As the S5 layer has it."""
    jax, generator = jax_place.jax, np.random.default_rng(7)
    a = np.exp(-generator.random((500, 4)) / 100 + 1j * generator.normal(size=(500, 4)))
    elems = tuple(jax_place.put(each.astype("c8")) for each in (a, a[::-1]))
    for reverse in (False, True):
        own = upsweep.associative_scan(jax.vmap(compose), elems, 0, reverse=reverse)
        theirs = jax.lax.associative_scan(jax.vmap(compose), elems, reverse)
        np.testing.assert_allclose(own, theirs, 1e-4, 1e-4)


def test_numbers_change_under_torch_compile(torch_place):
    def model(x, rate):
        return upsweep.associative_scan(lambda a, b: rate * a + b, x + 1, sequential=True) - 1

    compiled = torch_place.module.compile(model, backend="aot_eager")
    for rate in (0.5, 0.25, 2.0, 4.0):
        assert compiled(torch_place.put([0.0, 0.0]), rate).tolist() == [0, rate]


def test_bad_offsets(place):
    elems, offsets = random_maps(np.random.default_rng(8), (2, 5)), np.array([0, 4, 3])
    with pytest.raises(ValueError, match=r"offsets\[2\] is 3, which is less than the 4"):
        place.get(scanned(place, compose, elems, 1, offsets=offsets)[0])
        upsweep.cumsum(place.put([1]))


LINE = np.ones(4, "i4")
BAD_CALLS = [
    (TypeError, "fn must be a function", {"fn": 3}),
    (TypeError, r"elems\[1\] must be an array", {"elems": (LINE, 1)}),
    (ValueError, "elems has 9 arrays", {"elems": (LINE,) * 9}),
    (ValueError, "elems has 0 arrays", {"elems": ()}),
    (ValueError, r"elems\[1\] has shape \(3,\)", {"elems": (LINE, LINE[:3])}),
    (ValueError, "axis must be given", {"elems": (LINE, LINE[None])}),
    (ValueError, "exclusive needs initial", {"exclusive": True}),
    (TypeError, "there is one value for initial, which is a sequence of 2", {"initial": 0}),
    (TypeError, r"initial\[0\] is 0.5, but its array holds int32", {"initial": (0.5, 0)}),
    (ValueError, r"initial\[1\] is 4294967296, which is out", {"initial": (0, 2**32)}),
    (TypeError, r"initial\[0\] holds int64", {"initial": (np.array(1), 0)}),
    (ValueError, r"initial\[0\] has shape \(4,\)", {"initial": (LINE, 0)}),
    (ValueError, r"flags has shape \(3,\)", {"flags": LINE[:3]}),
    (ValueError, "flags and keys cannot", {"flags": LINE, "keys": LINE}),
]


@pytest.mark.parametrize(("error", "message", "arguments"), BAD_CALLS)
def test_bad_call(place, error, message, arguments):
    with pytest.raises(error, match=f"^{message}"):
        scanned(place, **{"fn": compose, "elems": (LINE, LINE), **arguments})


def test_initial_in_other_forms():
    x = np.ones(2, BFLOAT16)
    assert upsweep.associative_scan(np.add, x, initial=x[0]).tolist() == [2, 3]
    with pytest.raises(ValueError, match="^initial has an item that is out of range"):
        upsweep.associative_scan(np.add, x, initial=np.array(1e300))


def test_arrays_of_another_library():
    torch = place_named("torch-cpu")
    _, h = upsweep.associative_scan(compose, (LINE, torch.put(LINE)), flags=LINE * 0)
    assert torch.get(h).tolist() == [1, 2, 3, 4]
