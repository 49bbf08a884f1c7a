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


# Each takes one row of a mask, and a row of ones that is the same on every device.
POSITIONS = {
    "x": lambda mask, ones: upsweep.cumsum(mask),
    "cummax": lambda mask, ones: upsweep.cummax(mask),
    "flags": lambda mask, ones: upsweep.cumsum(ones, flags=mask),
    "a": lambda mask, ones: upsweep.linear_recurrence(mask, ones),
    "b": lambda mask, ones: upsweep.linear_recurrence(1, mask),
    "initial": lambda mask, ones: upsweep.linear_recurrence(1, ones, initial=mask[0]),
    "none": lambda mask, ones: upsweep.cumsum(ones) * mask,
}


@pytest.mark.parametrize("varying", POSITIONS)
def test_gradients_through_shard_map(varying):
    jax = place_named("jax-cpu").jax
    split, whole = jax.sharding.PartitionSpec("batch"), jax.sharding.PartitionSpec()
    mesh = jax.sharding.Mesh(np.array(jax.devices("cpu")[:2]), ("batch",))
    masks, ones = np.array([[1, 0, 1, 1], [0, 0, 1, 0]]), np.ones(4, int)

    def look_up(table, mask, ones):
        return table[POSITIONS[varying](mask[0], ones)][None]

    sharded = jax.shard_map(look_up, mesh=mesh, in_specs=(whole, split, whole), out_specs=split)
    gradient = jax.jit(jax.grad(lambda table: sharded(table, masks, ones).sum()))(np.zeros(6))
    positions = np.concatenate([POSITIONS[varying](mask, ones) for mask in masks])
    assert gradient.tolist() == np.bincount(positions, minlength=6).tolist()


@pytest.mark.parametrize("is_traced", [False, True])
def test_numbers_that_compare_equal_keep_their_signs_and_types(jax_place, is_traced):
    def recur(a, b, initial=None):
        function = functools.partial(upsweep.linear_recurrence, a, initial=initial)
        return jax_place.get((jax_place.jax.jit(function) if is_traced else function)(b))

    floats, integers = jax_place.put([1.0, -0.0]), jax_place.put([1, 1])
    for zero in (0.0, -0.0, 0, -0.0):
        assert np.signbit(recur(zero, floats)[1]) == np.signbit(zero)
        assert np.signbit(recur(1, floats[1:], zero)[0]) == np.signbit(zero)
    for one, dtype in [(1, "i8"), (1.0, "f8"), (True, "i8")]:
        assert_same(recur(one, integers), np.array([1, 2], dtype))


def test_a_nan_compiles_once(jax_place, caplog):
    b = jax_place.put(np.ones(11))
    with jax_place.jax.log_compiles():
        for is_first in (True, False):
            caplog.clear()
            assert np.isnan(jax_place.get(upsweep.linear_recurrence(float("nan"), b))[1:]).all()
            assert ("Compiling" in caplog.text) == is_first


def test_a_numpy_input_may_be_overwritten_at_once():
    place = place_named("jax-cpu")
    slow = place.jax.jit(lambda x: functools.reduce(place.module.matmul, [x] * 20)[:, 0])
    # JAX borrows only memory that is aligned so.
    room = np.zeros(256 + 64, bool)
    flags = room[-room.ctypes.data % 64 :][:256]
    for _ in range(2):
        flags[:] = False
        sums = upsweep.cumsum(slow(place.put(np.eye(256))), flags=flags)
        flags[:] = True
        assert sums.tolist() == [1] * 256
