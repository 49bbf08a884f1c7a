import itertools

import numpy as np
import pytest
from hypothesis import strategies as st

import problems
import reference
import upsweep
from places import BFLOAT16, FLOATS, TYPES, NumPy, place_named
from reference import assert_same, random_items
from views import generators, recipes, shapes


def random_factors(generator, dtype, shape):
    if dtype in FLOATS:
        return generator.choice([-1, 1, 1, 0], shape, p=[0.3, 0.3, 0.399, 0.001]).astype(dtype)
    return random_items(generator, "cumprod", dtype, shape)


@pytest.mark.parametrize("dtype", [*FLOATS, np.dtype("i8")], ids=str)
@pytest.mark.parametrize("shape", [(9, 3001), (2, 3001, 5)], ids=["rows", "columns"])
def test_every_kernel_across_tiles(kernel_place, dtype, shape):
    place, generator = kernel_place, np.random.default_rng(5)
    factors = random_factors(generator, dtype, shape)
    b = random_items(generator, "cumsum", dtype, shape)
    cases = itertools.product((factors, -1), (None, b[:, 7]), (False, True))
    for a, initial, reverse in place.sample(cases, 3, (dtype, shape)):
        h = upsweep.linear_recurrence(
            place.put(a) if a is factors else a,
            place.put(b),
            1,
            initial=None if initial is None else place.put(initial),
            reverse=reverse,
        )
        assert_same(place.get(h), reference.recurrence(a, b, 1, dtype, initial, reverse))


def check_random_views(place, data):
    dtype, shape = data.draw(st.tuples(st.sampled_from(TYPES), shapes))
    axis, reverse = data.draw(st.integers(-len(shape), len(shape) - 1)), data.draw(st.booleans())
    generator = data.draw(generators)

    def operand(full_shape, is_factor=False, may_be_smaller=True):
        """In NumPy and in the place."""
        shape = full_shape
        if may_be_smaller and data.draw(st.booleans()):
            kept = full_shape[data.draw(st.integers(0, len(full_shape))) :]
            shape = tuple(data.draw(st.sampled_from([size, 1])) for size in kept)
        recipe = data.draw(recipes(place, shape))
        if is_factor:
            base = np.asarray(random_factors(generator, dtype, recipe.base_shape))
        else:
            base = np.asarray(random_items(generator, "cumsum", dtype, recipe.base_shape))
        array = place.put(base)
        return (recipe.view(NumPy(), base), recipe.view(place, array)) if shape else (base, array)

    a_is_number = data.draw(st.integers(0, 3)) == 3
    a_is_full = not a_is_number and data.draw(st.booleans())
    a = (1, 1) if a_is_number else operand(shape, True, not a_is_full)
    b = operand(shape, may_be_smaller=a_is_full)
    initial = data.draw(st.sampled_from([(None, None), (3, 3), None]))
    initial = initial or operand(tuple(np.delete(shape, axis).tolist()))

    h = upsweep.linear_recurrence(a[1], b[1], axis, initial=initial[1], reverse=reverse)
    result = reference.result_type("cumsum", dtype, place)
    assert_same(place.get(h), reference.recurrence(a[0], b[0], axis, result, initial[0], reverse))


def test_views_and_broadcasts(mutable_place):
    mutable_place.check(check_random_views, 400, on_gpu=25)


def test_broadcasts_of_jax(jax_place):
    jax_place.check(check_random_views, 25, on_gpu=10)


def test_a_number_keeps_its_precision_beside_halves(place):
    b = np.ones(2000, BFLOAT16)
    h = place.get(upsweep.linear_recurrence(np.float64(0.999), place.put(b)))
    assert h.dtype == BFLOAT16
    assert float(h[-1]) == pytest.approx((1 - 0.999**2000) / 0.001, rel=2**-8)


def test_halves_start_from_a_float_state(place):
    b = place.put(np.array([-256, 0], BFLOAT16))
    h = upsweep.linear_recurrence(1, b, initial=place.put(np.float32(256.5)))
    assert place.get(h).tolist() == [0.5, 0.5]


def test_a_float_makes_integers_floats(place):
    assert place.get(upsweep.linear_recurrence(0.5, place.put([1, 1]))).tolist() == [1, 1.5]


def test_the_first_a_has_no_effect_without_initial(place):
    a = place.put([[np.nan, 2, np.inf], [np.inf, 2, 2]])
    h = upsweep.linear_recurrence(a, place.put(np.ones((2, 3))))
    assert place.get(h).tolist() == [[1, 3, np.inf], [1, 3, 7]]


@pytest.mark.parametrize("name", ["numpy", "cupy-gpu"])
@pytest.mark.parametrize("part", range(4))
def test_segments_and_states(name, part):
    place = place_named(name)
    for seed in place.sample(range(1000 + part, 1300, 4), 3, part):
        problems.check(place, problems.problem("linear_recurrence", seed))


@pytest.mark.parametrize("marking", problems.MARKINGS)
def test_segments_and_states_in_any_order_of_memory(marking):
    for seed, order in enumerate(itertools.permutations(range(3))):
        fixed = {"marking": marking, "initial": True, "final": True}
        problem = problems.problem("linear_recurrence", seed, (3, 9, 4), 1, **fixed)

        def put(x, order=order):
            return x.transpose(order).copy().transpose(np.argsort(order)) if x.ndim == 3 else x

        problems.check(NumPy(), problem, put)


def test_streaming_in_halves_keeps_a_float_state(place):
    """A state in bfloat16 would stop at 0.25, where a step adds under half of its last place."""
    b, state = place.put(np.full((2, 1), 0.001, BFLOAT16)), None
    for _ in range(2048):
        h, state = upsweep.linear_recurrence(0.999, b, initial=state, return_final=True)
    assert (place.get(h).dtype, place.get(state).dtype) == (BFLOAT16, np.float32)
    np.testing.assert_allclose(place.get(state), 0.871, atol=1e-3)


def test_items_outside_the_offsets_start_from_nothing(place):
    a, b = place.put([np.nan, 2, 2, 2, np.inf, 2]), place.put([-0.0, 1, 1, 1, 1, 1])
    offsets, initial = place.put([2, 2, 4]), place.put([np.inf, 10])
    h, final = upsweep.linear_recurrence(a, b, offsets=offsets, initial=initial, return_final=True)
    assert place.get(h).tolist() == [0, 1, 21, 43, 1, 3] and np.signbit(place.get(h)[0])
    assert place.get(final).tolist() == [np.inf, 43]


def test_dtype_leaves_the_gates_their_precision(place):
    a, b = place.put(np.full(2000, 0.999, "f4")), place.put(np.ones(2000, BFLOAT16))
    h = place.get(upsweep.linear_recurrence(a, b, dtype=b.dtype))
    assert h.dtype == BFLOAT16 and float(h[-1]) == pytest.approx(864.8, rel=2**-8)
    small = upsweep.linear_recurrence(2, place.put([100, 100]), dtype=place.dtype(np.dtype("i1")))
    assert_same(place.get(small), np.array([100, 44], "i1"))


def test_a_complex_number_makes_reals_complex(place):
    h = upsweep.linear_recurrence(1j, place.put(np.ones(3, "f4")), initial=2j)
    assert_same(place.get(h), np.array([-1, 1 - 1j, 2 + 1j], "c8"))


@pytest.mark.parametrize("target", ["a", "b", "shifted", "strided", "initial"])
def test_out(mutable_place, target):
    items = np.random.default_rng(4).integers(-1, 2, (4, 3, 3001)).astype("f8")
    room = mutable_place.put(items)
    a, b, initial = room[0, :, 1:], room[1, :, 1:], room[2, :, 1]
    a = a if target == "a" else a[:1]
    outs = {"a": a, "b": b, "shifted": room[1, :, :-1], "initial": room[2, :, 1:]}
    out = outs.get(target, mutable_place.put(np.zeros((3, 6000)))[:, ::2])
    assert upsweep.linear_recurrence(a, b, initial=initial, out=out) is out
    factors = items[0, : len(a), 1:]
    expected = reference.recurrence(factors, items[1, :, 1:], 1, items.dtype, items[2, :, 1])
    assert_same(mutable_place.get(out), expected)


def test_out_may_be_a_dense_b_beside_a_broadcast(mutable_place):
    b = mutable_place.put(np.ones((3, 2)))
    upsweep.linear_recurrence(mutable_place.put([2.0, 3.0]), b, 0, out=b)
    assert mutable_place.get(b).tolist() == [[1, 1], [3, 4], [7, 13]]
