"""Products and recurrences stay in range wherever a plain loop does."""

import numpy as np
import pytest

import upsweep
from places import FLOATS, place_named

LENGTHS = [65, 601, 100_000]


@pytest.mark.parametrize("n", LENGTHS)
@pytest.mark.parametrize("dtype", FLOATS)
def test_a_zero_outlasts_any_growth(place, dtype, n):
    x = np.minimum(np.arange(n), 60_000).astype(dtype)
    assert not place.get(upsweep.cumprod(place.put(x))).any()

    b = np.zeros((n, 3), dtype)
    b[-1] = 1
    assert (place.get(upsweep.linear_recurrence(2.0, place.put(b), axis=0)) == b).all()


@pytest.mark.parametrize("n", LENGTHS)
def test_an_infinity_outlasts_any_decay(place, n):
    b = np.ones(n, "f4")
    b[0] = -np.inf
    assert (place.get(upsweep.linear_recurrence(0.5, place.put(b))) == -np.inf).all()


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_products_that_wander_over_the_whole_range(place, dtype):
    random = np.random.default_rng(1)
    most = np.finfo(dtype).maxexp - 8
    powers = np.round(most * np.sin(np.cumsum(random.uniform(0, 0.9, 80_000)))).astype(int)
    x = np.ldexp(random.choice([-1, 1], powers.size), np.diff(powers, prepend=0)).astype(dtype)
    expected = np.multiply.accumulate(x)
    assert np.isfinite(expected).all() and expected.all()
    assert (place.get(upsweep.cumprod(place.put(x))) == expected).all()
    backwards = upsweep.cumprod(place.put(x[::-1]), reverse=True, offsets=place.put([0, x.size]))
    assert (place.get(backwards)[::-1] == expected).all()


def test_factors_near_one_do_not_drift(place):
    x = np.random.default_rng(2).uniform(1 - 1e-4, 1 + 1e-4, 10**6).astype("f4")
    exact = np.multiply.accumulate(x.astype("f8"))
    loops_error = np.abs(np.multiply.accumulate(x) / exact - 1).max()
    assert np.abs(place.get(upsweep.cumprod(place.put(x))) / exact - 1).max() <= 2 * loops_error


@pytest.mark.parametrize("name", ["torch-cpu", "torch-gpu"])
@pytest.mark.parametrize("n", [8192, 50_000])
def test_gradients_through_a_gate_over_one(name, n):
    place = place_named(name)
    recur = pytest.importorskip("upsweep.torch").linear_recurrence
    b = place.put(np.ones(n, "f4")).requires_grad_()
    a = place.put(np.full(n, 1.05, "f4")).requires_grad_()
    recur(a, b)[:8].sum().backward()
    states = np.cumsum(1.05 ** np.arange(8))
    for_b = np.pad(states[::-1], (0, n - 8))
    for_a = for_b * np.pad(states, (1, n - 9))
    np.testing.assert_allclose(place.get(b.grad), for_b, rtol=1e-5)
    np.testing.assert_allclose(place.get(a.grad), for_a, rtol=1e-5)


@pytest.mark.parametrize("name", ["torch-cpu", "torch-gpu"])
def test_second_gradients_through_a_gate_over_one(name):
    place = place_named(name)
    recur = pytest.importorskip("upsweep.torch").linear_recurrence
    grad = place.module.autograd.grad

    def second_gradient(n):
        a = place.put(np.full(n, 1.05, "f4")).requires_grad_()
        (first,) = grad(recur(a, place.put(np.ones(n, "f4")))[:8].sum(), a, create_graph=True)
        return place.get(grad(first.sum(), a)[0])

    expected = np.pad(second_gradient(8), (0, 8184))
    np.testing.assert_allclose(second_gradient(8192), expected, rtol=1e-5)
