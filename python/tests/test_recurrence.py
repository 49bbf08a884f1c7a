import itertools

import numpy as np
import pytest
from hypothesis import strategies as st

import reference
import upsweep
from places import BFLOAT16, FLOATS, TYPES, NumPy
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
