"""`sequential=True` gives NumPy's bits, and by default a line's neighbours do not matter."""

import itertools

import numpy as np
import pytest

import upsweep
from places import BFLOAT16

SHAPE = (3, 700, 5)


def fractions(seed, shape, dtype="f4"):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(dtype)


def assert_same_bits(actual, expected):
    assert actual.dtype == expected.dtype
    bits = f"u{expected.itemsize}"
    np.testing.assert_array_equal(actual.view(bits), expected.view(bits))


def loop(a, b, state=None):
    """Along the first axis, in the arrays' own type."""
    states = np.empty_like(b)
    for t in range(len(b)):
        states[t] = state = b[t] if state is None else a[t] * state + b[t]
    return states


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_sums_and_products_are_numpys(place, dtype):
    x = fractions(1, SHAPE, dtype)
    x[0, 0, 0] = -0.0
    for axis in range(3):
        sums = upsweep.cumsum(place.put(x), axis, sequential=True)
        assert_same_bits(place.get(sums), np.cumsum(x, axis))
        products = upsweep.cumprod(place.put(1 + x / 8), axis, sequential=True)
        assert_same_bits(place.get(products), np.cumprod(1 + x / 8, axis))


def test_every_option_keeps_the_order(kernel_place):
    x = fractions(2, 30_000)
    x[[29_000, 29_500]] = np.inf, -np.inf
    on_place, get = kernel_place.put(x), kernel_place.get
    with np.errstate(invalid="ignore"):
        expected = np.cumsum(x)
    np.testing.assert_array_equal(get(upsweep.cumsum(on_place, sequential=True)), expected)

    x, on_place = x[:29_000], on_place[:29_000]
    backwards = upsweep.cumsum(on_place, reverse=True, include_initial=True, sequential=True)
    assert_same_bits(get(backwards)[:-1], np.cumsum(x[::-1])[::-1])
    edges = np.array([0, 3, 3, 17_000, 29_000])
    segments = upsweep.cumsum(on_place, offsets=kernel_place.put(edges), sequential=True)
    parts = [np.cumsum(part) for part in np.split(x, edges)]
    assert_same_bits(get(segments), np.concatenate(parts))


def test_the_other_functions(kernel_place):
    x = fractions(3, SHAPE)
    put, get = kernel_place.put, kernel_place.get
    assert_same_bits(get(upsweep.cummax(put(x), 1, sequential=True)), np.maximum.accumulate(x, 1))
    assert_same_bits(get(upsweep.cummin(put(x), 1, sequential=True)), np.minimum.accumulate(x, 1))
    logarithms = upsweep.logcumsumexp(put(x), 1, sequential=True)
    np.testing.assert_allclose(get(logarithms), np.logaddexp.accumulate(x, 1), 1e-5, 1e-5)
    integers = (x * 1000).astype("i8")
    assert_same_bits(get(upsweep.cumsum(put(integers), 1, sequential=True)), np.cumsum(integers, 1))


@pytest.mark.parametrize("dtype", [np.dtype("f2"), BFLOAT16])
def test_halves_follow_a_loop_in_float32(kernel_place, dtype):
    x = fractions(4, SHAPE, dtype)
    sums = upsweep.cumsum(kernel_place.put(x), 1, sequential=True)
    assert_same_bits(kernel_place.get(sums), np.cumsum(x.astype("f4"), 1).astype(dtype))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_recurrences_are_a_numpy_loop(place, dtype):
    a, b = fractions(5, (900, 7), dtype), fractions(6, (900, 7), dtype)
    start = fractions(7, 7, dtype)
    down = upsweep.linear_recurrence(place.put(a), place.put(b), 0, sequential=True)
    assert_same_bits(place.get(down), loop(a, b))
    options = {"initial": place.put(start), "reverse": True, "sequential": True}
    along = upsweep.linear_recurrence(0.99, place.put(b.T.copy()), **options)
    assert_same_bits(place.get(along), loop([0.99] * 900, b[::-1], start)[::-1].T)


def test_chunks_and_single_steps_hand_on_the_state(kernel_place):
    a, b = (kernel_place.put(fractions(seed, (4, 300, 6))) for seed in (8, 9))
    whole = kernel_place.get(upsweep.linear_recurrence(a, b, 1, sequential=True))
    for edges in ([0, 1, 130, 131, 299, 300], range(301)):
        state, parts = None, []
        for steps in itertools.starmap(slice, itertools.pairwise(edges)):
            h = upsweep.linear_recurrence(
                a[:, steps], b[:, steps], 1, initial=state, sequential=True
            )
            state = h[:, -1]
            parts.append(kernel_place.get(h))
        assert_same_bits(np.concatenate(parts, 1), whole)


def test_a_row_gives_the_bits_that_it_gives_alone(kernel_place):
    for width in (5, 333, 50_257):
        x = kernel_place.put(fractions(10, (9, width)))
        sums, states = upsweep.cumsum(x, 1), upsweep.linear_recurrence(0.999, x)
        for row in (1, 8):
            assert_same_bits(*map(kernel_place.get, (sums[row], upsweep.cumsum(x[row]))))
            alone = upsweep.linear_recurrence(0.999, x[row])
            assert_same_bits(*map(kernel_place.get, (states[row], alone)))


def test_gradients_keep_the_order_too(torch_place):
    operators = pytest.importorskip("upsweep.torch")
    torch, put, get = torch_place.module, torch_place.put, torch_place.get
    a, b, weights = (fractions(seed, (40_000, 2)) for seed in (11, 12, 13))
    a = 1 - abs(a) / 1000
    terms = put(b).requires_grad_()

    sums = operators.cumsum(terms, 0, sequential=True)
    assert_same_bits(get(sums.detach()), np.cumsum(b, 0))
    (gradient,) = torch.autograd.grad(sums, terms, put(weights))
    assert_same_bits(get(gradient), np.cumsum(weights[::-1], 0)[::-1])

    states = operators.linear_recurrence(put(a), terms, 0, sequential=True)
    assert_same_bits(get(states.detach()), loop(a, b))
    (gradient,) = torch.autograd.grad(states, terms, put(weights))
    assert_same_bits(get(gradient), loop(np.roll(a, -1, 0)[::-1], weights[::-1])[::-1])
