import functools

import numpy as np
import pytest

import reference
import upsweep
from places import place_named
from reference import assert_same, random_items


def test_under_jit_and_vmap(jax_place):
    jax = jax_place.jax
    x = np.arange(12.0).reshape(3, 4)
    flags = np.array([0, 0, 1, 0])

    def model(row, flags):
        return upsweep.linear_recurrence(0.5, upsweep.cumsum(row + 1, flags=flags), initial=2.0)

    result = jax.jit(jax.vmap(model, (0, None)))(jax_place.put(x), jax_place.put(flags))
    sums = np.stack([reference.segmented_scan("cumsum", row + 1, [2]) for row in x])
    assert_same(jax_place.get(result), reference.recurrence(0.5, sums, 1, x.dtype, 2.0))


@pytest.mark.parametrize("shape", [(3, 1, 4), (2, 3, 4), (1, 0, 2), (1, 1, 1)], ids=str)
def test_include_initial_along_each_axis(jax_place, shape):
    x = random_items(np.random.default_rng(8), "cumsum", np.dtype("i2"), shape)
    for axis in range(3):
        options = {"include_initial": True, "reverse": axis != 0}
        sums = upsweep.cumsum(jax_place.put(x), axis, **options)
        assert_same(jax_place.get(sums), reference.scan("cumsum", x, axis, **options))


def test_results_follow_queued_work(jax_place):
    x = jax_place.put(np.zeros(1 << 22, "i8"))
    for _ in range(20):
        x = jax_place.module.diff(upsweep.cumsum(x + 1, include_initial=True))
    assert (jax_place.get(x) == 20).all()


def test_defaults_have_32_bits_without_x64(jax_place):
    generator, int32 = np.random.default_rng(6), np.dtype("i4")
    a, b = random_items(generator, "cumprod", int32, (2, 2, 3001, 5))
    with jax_place.jax.enable_x64(False):
        mask = jax_place.put([True, True])
        assert_same(jax_place.get(upsweep.cumsum(mask)), np.array([1, 2], "i4"))
        assert upsweep.logcumsumexp(mask).dtype == np.float32
        with pytest.raises(TypeError, match="^dtype is int64"):
            upsweep.cumsum(mask, dtype="int64")
        for axis in (1, 2):
            h = upsweep.linear_recurrence(jax_place.put(a), jax_place.put(b), axis, initial=-3)
            assert_same(jax_place.get(h), reference.recurrence(a, b, axis, int32, -3))


def test_out_is_refused(jax_place):
    x = jax_place.put([1.0])
    with pytest.raises(TypeError, match="^out cannot be given"):
        upsweep.cumsum(x, out=x)


@pytest.mark.parametrize(
    ("name", "marks"), [("keys", [1e9, 1e9 + 1]), ("flags", [0, 2**32]), ("offsets", [0, 2**32])]
)
def test_marks_are_never_narrowed_with_loss(jax_place, name, marks):
    with jax_place.jax.enable_x64(False):
        x = jax_place.put([1, 1])
        with pytest.raises(ValueError, match=f"^{name} .* need 64 bits"):
            upsweep.cumsum(x, **{name: np.array(marks)})
        assert upsweep.cumsum(x, **{name: np.array([0, 1])}).tolist() == [1, 1]


def test_a_call_does_not_wait_for_the_device():
    place = place_named("jax-gpu")
    jax, x = place.jax, place.put(np.eye(8192, dtype="f4"))
    slow = jax.jit(lambda x: functools.reduce(place.module.matmul, [x] * 100))
    upsweep.cumsum(slow(x), 1).block_until_ready()
    product = slow(x)
    sums = upsweep.cumsum(product, 1)
    assert not product.is_ready()
    assert (place.get(sums)[:, -1] == 1).all()
