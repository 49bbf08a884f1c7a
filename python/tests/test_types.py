"""A result has the type that the caller's library would give it, and nothing narrows unseen."""

import itertools

import numpy as np
import pytest

import upsweep
from places import BFLOAT16, FLOATS, TYPES, Jax, Torch, place_named
from reference import assert_same


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_sums_and_products_have_the_librarys_type(place, dtype):
    x = place.put(np.array([1, 1, 0], dtype))
    if isinstance(place, Torch):
        expected = x.cpu().cumsum(0).dtype
    else:
        expected = np.cumulative_sum(np.ones(1, dtype)).dtype
    sums, products = upsweep.cumsum(x), upsweep.cumprod(x)
    assert sums.dtype == products.dtype == expected
    assert (place.get(sums).tolist(), place.get(products).tolist()) == ([1, 2, 2], [1, 1, 0])


def test_a_sum_of_a_tensor_of_bytes_is_signed(torch_place):
    assert (upsweep.cumsum(torch_place.put(np.array([0, 1, 1], "u1"))) - 1).tolist() == [-1, 0, 1]


def product_type(place, a, b):
    """The library's own, or None if it has none."""
    if isinstance(place, Torch):
        try:
            return np.dtype(str(place.module.result_type(a, b)).removeprefix("torch."))
        except RuntimeError:
            return None
    if isinstance(place, Jax):
        return place.module.result_type(a, b)
    return (np.ones(1, a.dtype) * np.ones(1, b.dtype)).dtype


@pytest.mark.parametrize("shape", [(3,), ()], ids=str)
def test_a_recurrence_has_the_type_of_a_times_b(place, shape):
    pairs = list(itertools.product(TYPES, TYPES))
    # JAX compiles for each pair.
    for of_a, of_b in place.sample(pairs[::5] if isinstance(place, Jax) else pairs, 10, shape):
        a, b = place.put(np.ones(shape, of_a)), place.put(np.ones(3, of_b))
        common = product_type(place, a, b)
        if common is None:
            with pytest.raises(TypeError, match="^a and b have no common type"):
                upsweep.linear_recurrence(a, b)
        else:
            h = place.get(upsweep.linear_recurrence(a, b))
            assert_same(h, np.array([1, 2, 3], place.sum_type(common)))


@pytest.mark.parametrize("name", ["numpy", "cupy-gpu"])
def test_a_narrow_a_does_not_narrow_b(name):
    place = place_named(name)
    for a, b, expected in [
        (np.array([0.5, 0.5], "f2"), np.array([100_000] * 2, "i4"), [100_000, 150_000]),
        (np.array([1, 1], "f4"), np.array([2**24, 1], "i4"), [2**24, 2**24 + 1]),
        (np.array([1, 1], "i1"), np.array([2**63, 0], "u8"), [2**63, 2**63]),
    ]:
        h = upsweep.linear_recurrence(place.put(a), place.put(b))
        assert_same(place.get(h), np.array(expected, "f8"))


def assert_decays_slowly(h):
    assert h.dtype == BFLOAT16
    assert float(h[-1]) == pytest.approx((1 - 0.999**2000) / 0.001, rel=2**-8)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_0d_tensor_keeps_its_precision_but_does_not_widen(torch_place, dtype):
    a, b = torch_place.put(np.array(0.999, dtype)), torch_place.put(np.ones(2000, BFLOAT16))
    assert_decays_slowly(torch_place.get(upsweep.linear_recurrence(a, b)))


def test_a_traced_number_keeps_its_precision_but_does_not_widen(jax_place):
    b = jax_place.put(np.ones(2000, BFLOAT16))
    assert_decays_slowly(jax_place.get(jax_place.jax.jit(upsweep.linear_recurrence)(0.999, b)))


@pytest.mark.parametrize("name", ["numpy", "cupy-gpu", "jax-cpu", "jax-gpu"])
def test_an_integer_that_the_state_cannot_hold_is_refused(name):
    place = place_named(name)
    signed, unsigned = place.put(np.ones(3, "i1")), place.put(np.ones(3, "u1"))
    with pytest.raises(ValueError, match="^a is -1, which is out of range"):
        upsweep.linear_recurrence(-1, unsigned)
    for b, initial in [
        (unsigned, np.array(-5)),
        (unsigned, np.array(-5, "i1")),
        (signed, np.array(2**63, "u8")),
    ]:
        with pytest.raises(TypeError if place.on_gpu else ValueError, match="^initial .* of range"):
            upsweep.linear_recurrence(1, b, initial=place.put(initial))


def test_an_initial_that_fits_is_taken(place):
    for b, initial in [("u1", "u4"), ("u1", bool), ("i1", "u4"), ("f4", "f8"), ("f2", "i8")]:
        first = place.put(np.ones((), initial))
        h = upsweep.linear_recurrence(1, place.put(np.ones(2, b)), initial=first)
        assert_same(place.get(h), np.array([2, 3], place.sum_type(np.dtype(b))))


@pytest.mark.parametrize("name", ["numpy", "torch-cpu", "jax-cpu"])
def test_on_a_cpu_the_values_of_initial_decide(name):
    place = place_named(name)
    for b, initial in [("u1", np.array(5)), ("i1", np.array(5, "u8")), ("f4", np.array(-np.inf))]:
        h = upsweep.linear_recurrence(1, place.put(np.ones(1, b)), initial=place.put(initial))
        assert h.tolist() == [initial + 1]


@pytest.mark.parametrize("dtype", FLOATS[:3], ids=str)
def test_a_double_initial_does_not_overflow_the_state(place, dtype):
    b, initial = place.put(np.ones((2, 2), dtype)), place.put(np.array([0, 1e300]))
    if place.on_gpu:
        h = upsweep.linear_recurrence(0, b, initial=initial)
        assert_same(place.get(h), np.ones((2, 2), dtype))
    else:
        with pytest.raises(ValueError, match="^initial has an item that is out of range"):
            upsweep.linear_recurrence(0, b, initial=initial)


def test_a_traced_initial_goes_by_its_type(jax_place):
    put, jit = jax_place.put, jax_place.jax.jit
    recur = jit(lambda b, initial: upsweep.linear_recurrence(0, b, initial=initial))
    assert_same(jax_place.get(recur(put(np.ones(2, "f4")), put(1e300))), np.ones(2, "f4"))
    with pytest.raises(TypeError, match="^initial holds int64, which may be out of range"):
        recur(put(np.ones(2, "u1")), put(-5))


@pytest.mark.parametrize("value", [2**32 + 1, 1e300])
def test_numpy_inputs_are_not_wrapped_for_jax(jax_place, value):
    with jax_place.jax.enable_x64(False):
        b = jax_place.put(np.ones(2, "f4"))
        with pytest.raises(ValueError, match="^a .* need 64 bits"):
            upsweep.linear_recurrence(np.array(value), b)
        with pytest.raises(ValueError, match="^initial .* need 64 bits"):
            upsweep.linear_recurrence(1, b, initial=np.array(value))
        h = upsweep.linear_recurrence(np.array(0.1), b, initial=np.array(0))
        assert h.tolist() == pytest.approx([1, 1.1])


@pytest.mark.parametrize(("dtype", "tie"), [(FLOATS[0], 2**-11), (BFLOAT16, 2**-8)], ids=str)
def test_doubles_become_halves_as_in_the_librarys_own_cast(place, dtype, tie):
    """These lie so near a tie that a stop at float32 would land on it."""
    x = place.put(np.array([[1 + tie + 2**-40], [1 + 3 * tie - 2**-40]]))
    half = place.dtype(dtype)
    expected = place.get(x.to(half) if isinstance(place, Torch) else x.astype(half))
    for function in (upsweep.cumsum, upsweep.cumprod, upsweep.cummax, upsweep.cummin):
        assert_same(place.get(function(x, 1, dtype=half)), expected)
    longer = upsweep.cumsum(x, 1, dtype=half, include_initial=True)
    assert_same(place.get(longer)[:, 1:], expected)


@pytest.mark.parametrize("dtype", FLOATS[:2], ids=str)
def test_numbers_are_rounded_to_the_state_and_not_to_a_half(place, dtype):
    b, number = place.put(np.array([-1], dtype)), 1 + 2**-13 + 2**-40
    for a, initial in [(number, 1), (1, number)]:
        assert place.get(upsweep.linear_recurrence(a, b, initial=initial)).tolist() == [2**-13]


def test_a_0_d_half_keeps_its_precision_beside_the_other_half():
    torch = pytest.importorskip("torch")
    a = torch.tensor(0.999, dtype=torch.float16)
    h = upsweep.linear_recurrence(a, torch.ones(5000, dtype=torch.bfloat16))
    assert h.dtype == torch.bfloat16
    assert float(h[-1]) == pytest.approx((1 - float(a) ** 5000) / (1 - float(a)), rel=0.01)
