"""Results, gradients and tangents of every function, against plain loops in float64."""

import numpy as np
import pytest

import problems
import reference
import upsweep
from places import BFLOAT16, Jax

KINDS = [*problems.CUMULATIVE, "linear_recurrence"]
LONG = {"rows": ((3, 20_011), 1), "columns": ((2, 3001, 64), 1)}


@pytest.mark.parametrize("part", range(4))
@pytest.mark.parametrize("kind", KINDS)
def test_every_option(training_place, kind, part):
    seeds = range(part, 100 if kind == "linear_recurrence" else 24, 4)
    # JAX compiles for each.
    seeds = seeds[: len(seeds) // 3 if isinstance(training_place, Jax) else None]
    for seed in training_place.sample(seeds, 1, part):
        problems.check(training_place, problems.problem(kind, seed))


@pytest.mark.parametrize(
    ("operator", "marking", "exclusive", "initial"),
    [
        ("pairs", "", False, False),
        ("complex pairs", "flags", False, True),
        ("soft maximum", "offsets", True, True),
        ("attention", "keys", False, False),
        ("matrices", "offsets", False, True),
    ],
)
def test_operators(training_place, operator, marking, exclusive, initial):
    fixed = {"operator": operator, "marking": marking, "exclusive": exclusive, "initial": initial}
    shape = LONG["columns"] if operator == "pairs" else ((2, 701, 3), 1)
    problems.check(
        training_place, problems.problem("associative_scan", len(operator), *shape, **fixed)
    )


@pytest.mark.parametrize("form", LONG)
@pytest.mark.parametrize(
    ("kind", "fixed"),
    [
        ("linear_recurrence", {"a": "whole", "marking": ""}),
        ("linear_recurrence", {"a": "channel", "marking": "offsets"}),
        ("linear_recurrence", {"a": "step", "marking": "flags"}),
        ("cumprod", {"marking": "offsets", "form": "exclusive"}),
    ],
    ids=["whole", "channel", "step", "cumprod"],
)
def test_through_many_tiles(torch_place, kind, fixed, form):
    states = {"initial": True, "final": True, "sequential": False, "complex": False}
    problem = problems.problem(kind, len(form), *LONG[form], **fixed, **states)
    problems.check(torch_place, problem, has_tangents=False)


NARROW = [("f4", "f4"), (BFLOAT16, BFLOAT16), ("f4", BFLOAT16), ("f2", "f2")]


def check_narrow_types(place, of_a, of_b, shape, a_shape=None):
    """Every item of both gradients."""
    generator = np.random.default_rng(3)
    a = (1 - generator.random(a_shape or shape) / 256).astype(of_a)
    b, dh = generator.normal(size=(2, *shape)).astype(of_b)

    def function(a, b):
        return (upsweep.linear_recurrence(a, b, 1, dtype=b.dtype),)

    (h,), (da, db) = place.vjp(function, [place.put(a), place.put(b)], [place.put(dh)])
    assert (h.dtype, da.dtype, db.dtype) == (b.dtype, a.dtype, b.dtype)
    exact, whole = np.dtype("f8"), np.broadcast_to(a, shape)
    states = reference.recurrence(a, b, 1, exact)
    for_b = reference.recurrence(np.roll(whole, -1, 1), dh, 1, exact, reverse=True)
    for_a = for_b * np.insert(h.astype(exact)[:, :-1], 0, 0, 1)
    for_a = for_a.sum(tuple(np.flatnonzero(np.array(a.shape) == 1)), keepdims=True)
    for found, wanted in ((h, states), (db, for_b), (da, for_a)):
        rounding = 2**-8 if found.itemsize == 2 else 0
        np.testing.assert_allclose(found.astype(exact), wanted, rounding, 2e-5 * abs(wanted).max())


@pytest.mark.parametrize("shape", [(24, 4096), (2, 1500, 256)], ids=["rows", "columns"])
@pytest.mark.parametrize(("of_a", "of_b"), NARROW, ids=lambda each: np.dtype(each).name)
def test_narrow_types(torch_place, of_a, of_b, shape):
    check_narrow_types(torch_place, of_a, of_b, shape)


@pytest.mark.parametrize("a_shape", [(1, 1, 256), (2, 1500, 1)], ids=["channel", "step"])
def test_narrow_types_with_a_broadcast(training_place, a_shape):
    check_narrow_types(training_place, "f4", BFLOAT16, (2, 1500, 256), a_shape)


def gradient(place, function, x, arriving=None):
    x = np.array(x, float)
    arriving = np.ones_like(x) if arriving is None else np.array(arriving, float)
    return place.vjp(lambda x: (function(x),), [place.put(x)], [place.put(arriving)])[1][0].tolist()


def test_a_product_is_right_at_zeros(training_place):
    assert gradient(training_place, upsweep.cumprod, [2, 0, 3, 0, 5]) == [1, 8, 0, 0, 0]


def test_the_last_item_of_an_exclusive_product_has_no_effect(training_place):
    def product(x):
        return upsweep.cumprod(x, exclusive=True)

    assert gradient(training_place, product, [2, 3, np.nan]) == [4, 2, 0]


def test_the_latest_of_equals_takes_the_gradient_of_an_extreme(training_place):
    assert gradient(training_place, upsweep.cummax, [1, 3, 3, 2, np.nan, 9]) == [1, 1, 2, 0, 2, 0]
    found = gradient(training_place, upsweep.cummin, [3, 1, 2, 0], [1, 1, 1, np.inf])
    assert found == [1, 2, 0, np.inf]


def test_masked_items_have_no_share_in_a_log_sum(training_place):
    x = [-np.inf, -np.inf, 700, -np.inf, 700]
    found = gradient(training_place, upsweep.logcumsumexp, x, [0, 0, 1, 1, 1])
    np.testing.assert_allclose(found, [0, 0, 2.5, 0, 0.5])


def test_ties_in_an_operator_have_a_loops_gradients(training_place):
    def running_maximum(x):
        return upsweep.associative_scan(training_place.module.maximum, x)

    last = np.arange(5000) == 4999
    found = gradient(training_place, running_maximum, np.ones(5000), last)
    assert found[-20:] == [0.5**power for power in range(20, 0, -1)]
    assert sum(found) == pytest.approx(1)


def check_isolation(place, marking, is_constant):
    """The middle one of three sequences is all NaN, and so is the gradient that arrives for it."""
    steps = np.arange(3000)[:, None]
    is_spoilt = (steps // 1000 == 1) & np.ones(8, bool)
    marks = {"offsets": [0, 1000, 2000, 3000], "flags": steps[:, 0] % 1000 == 0}[marking]
    a = np.ones(8) if is_constant else np.where(is_spoilt, np.nan, 1.0)
    b, marks = np.where(is_spoilt, np.nan, 1.0), {marking: place.put(marks)}

    def function(a, b):
        return (upsweep.linear_recurrence(a, b, 0, **marks),)

    (h,), (da, db) = place.vjp(function, [place.put(a), place.put(b)], [place.put(b)])
    np.testing.assert_array_equal(h, (steps % 1000 + 1) * b)
    np.testing.assert_array_equal(db, (1000 - steps % 1000) * b)
    if not is_constant:
        np.testing.assert_array_equal(da[~is_spoilt], ((h - 1) * db)[~is_spoilt])


@pytest.mark.parametrize("is_constant", [False, True])
@pytest.mark.parametrize("marking", ["offsets", "flags"])
def test_nothing_crosses_between_sequences(torch_place, marking, is_constant):
    check_isolation(torch_place, marking, is_constant)


def check_range_with_one_gate(place, dtype, exponent):
    """The gate's powers leave the type's range, and neither a state nor a gradient does."""
    n = 2 * exponent
    b, dh = np.zeros((2, 5000), dtype)
    b[0] = dh[n - 1] = 2.0**-exponent
    b[n], inputs = -(2.0**exponent), [place.put(np.array(2, dtype))]

    def function(a, b):
        return (upsweep.linear_recurrence(a, b),)

    _, (da, db) = place.vjp(function, [*inputs, place.put(b)], [place.put(dh)])
    np.testing.assert_array_equal(db[:n], 2.0 ** (np.arange(n)[::-1] - exponent))
    assert not db[n:].any() and da == pytest.approx((n - 1) / 4)


@pytest.mark.parametrize(("dtype", "exponent"), [("f4", 120), ("f8", 1000)])
def test_the_gradient_of_one_gate_stays_in_range(training_place, dtype, exponent):
    check_range_with_one_gate(training_place, dtype, exponent)


def test_a_line_without_steps_passes_its_state_through(training_place):
    def function(a, b, initial):
        return upsweep.linear_recurrence(a, b, initial=initial, return_final=True)

    empty, initial, arriving = map(training_place.put, (np.ones((2, 0)), [3.0, 4], [5.0, 6]))
    (_, final), found = training_place.vjp(function, [empty, empty, initial], [empty, arriving])
    assert (final.tolist(), found[2].tolist()) == ([3, 4], [5, 6])
